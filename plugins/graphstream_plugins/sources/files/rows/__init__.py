"""From tables to one stream of final rows: sorting, joining and following."""
