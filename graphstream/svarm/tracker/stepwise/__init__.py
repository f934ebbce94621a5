"""Stages 2 and 3: a sparse regression for each target, which serves the lags and lag 0 alike."""
