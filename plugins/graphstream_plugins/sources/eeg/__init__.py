"""EEG recordings and live LSL streams."""
