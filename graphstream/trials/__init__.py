"""Trials and conditions, and the way back to MNE."""

from graphstream.trials.conditions import contrast
from graphstream.trials.containers import to_mne
from graphstream.trials.timing import by_time

__all__ = ["by_time", "contrast", "to_mne"]
