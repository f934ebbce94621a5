"""Measures on a Graph or a History."""
