"""Data frames and NetworkX graphs on their way into the file reader, and results on their way back."""
