"""Alerts that reach a person: `sink` says what is sent and when, and `service` sends it."""
