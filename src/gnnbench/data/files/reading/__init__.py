"""From a file, a sheet or a frame to a table of cells, and from cells to numbers."""
