"""Directed trackers: structural vector autoregressive models with kernels."""
