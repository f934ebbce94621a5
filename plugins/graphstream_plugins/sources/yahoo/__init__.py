"""Yahoo Finance, past and live."""
