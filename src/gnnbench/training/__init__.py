"""The one training loop, and what it logs and saves."""
