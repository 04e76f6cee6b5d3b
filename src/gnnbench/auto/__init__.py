"""`model=auto`: a small, varied set of methods, blended on validation."""
