"""From cells to times, and what their spacing says."""
