"""The cheap methods that a run is scored beside, and its paired comparisons with them."""
