"""Tells whether rows without times are the samples of a waveform, such as EEG."""

import numpy as np

from graphstream.typing import Array

TELLING_ROWS = (128, 256, 512, 1024)
"""The lengths of a stream at which the question is put."""

ROWS_A_STEP = 32
"""The rows of a waveform that are judged together: about as many as a blink lasts."""

_SMOOTH = 0.6  # the autocorrelation of the values. That of returns is near 0
_RHYTHMIC = 0.2  # that of the moves: a walk's is 0, and a pull to a level gives less than this
_STANDARD_ERRORS = 3.5  # that it must also pass
_LAGS = range(1, 14)  # half a cycle of the alpha rhythm, at up to 256 rows a second


def is_waveform(values: Array) -> bool:
    """Whether the median series is smooth, and one of its moves tells of a later one.

    >>> moves = np.random.default_rng(0).normal(size=(128, 3))
    >>> wave = np.sin(np.arange(128) / 2)[:, None] + 0.1 * moves
    >>> is_waveform(moves), is_waveform(moves.cumsum(axis=0)), is_waveform(wave)
    (False, False, True)
    """
    ranges = np.ptp(values, axis=0)
    varies = ranges > 0  # NaN leaves a series with holes out
    values = values[:, varies] / ranges[varies]
    if not values.size or _autocorrelation(values, 1) < _SMOOTH:
        return False
    moves = np.diff(values, axis=0)
    bar = max(_RHYTHMIC, _STANDARD_ERRORS / len(moves) ** 0.5)
    return any(abs(_autocorrelation(moves, lag)) > bar for lag in _LAGS)


def _autocorrelation(values: Array, lag: int) -> float:
    centred = values - values.mean(axis=0)
    products = (centred[lag:] * centred[:-lag]).sum(axis=0)
    squares = np.maximum(np.square(centred).sum(axis=0), np.finfo(float).tiny)
    return float(np.median(products / squares))
