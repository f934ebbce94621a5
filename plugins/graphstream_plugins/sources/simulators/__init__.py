"""Simulated networks with known edges."""
