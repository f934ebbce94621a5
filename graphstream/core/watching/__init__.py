"""Turns snapshots into events."""
