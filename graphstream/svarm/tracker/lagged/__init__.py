"""Stage 6: the test of each lagged term."""
