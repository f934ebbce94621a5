"""From a window of rows to a similarity matrix, on arrays."""
