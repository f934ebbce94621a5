"""What is worked out from a table of edges: its changes, and its other forms."""
