"""Recognises the numbers that vendors write for a missing value, such as -99.99."""

import functools

import numpy as np

from graphstream.typing import Array

# Negative nines are markers, unless the series is at home near them.
_NINES = (-99, -99.9, -99.99, -999, -999.9, -999.99, -9999, -9999.9, -9999.99, -99999, -999999)
_PERCENT_NINES = (-0.9999, -99.99 / 100)  # after a division by 100
_NEAR_SHARE = 0.01  # of a series' values that may lie beyond half of a marker
# These are common values too, so they are markers only far beyond all of the series.
_CRSP_CODES = (-44, -55, -66, -77, -88)
_POSITIVE_NINES = (999, 999.9, 999.99, 9999, 9999.9, 9999.99, 99999, 99999.9, 999999, 9999999)
_FAR = 20  # times the largest value
_STUDIED_ROWS = 256


def _with_single_precision(markers: tuple[float, ...]) -> Array:
    exact = np.array(markers, float)
    return np.unique(np.concatenate([exact, exact.astype(np.float32)]))


_LIKELY = _with_single_precision((*_NINES, *_PERCENT_NINES))
_POSSIBLE = _with_single_precision((*_CRSP_CODES, *_POSITIVE_NINES))
_ALL = np.concatenate([_LIKELY, _POSSIBLE])


class Markers:
    """The markers of each column, as its first rows show them or as the user gave them.

    Examples
    --------
    >>> values = np.array([[1.5, -120.0], [-99.99, -99.99], [-2.0, -80.0]])
    >>> Markers(values, None).find(values).tolist()
    [[False, False], [True, False], [False, False]]
    """

    def __init__(self, first_rows: Array, given: list[float] | None):
        self._first_rows = first_rows[:_STUDIED_ROWS].copy()
        self._are_given = given is not None
        self._candidates = _ALL if given is None else _with_single_precision(tuple(given))
        self._columns_of: dict[float, Array] = {}

    def find(self, values: Array) -> Array | None:
        """A mask of the cells that hold a marker, or None if none does."""
        if not values.size:
            return None
        lowest = np.fmin.reduce(values, axis=None)
        highest = np.fmax.reduce(values, axis=None)
        found = None
        for marker in self._candidates:
            if not (lowest <= marker <= highest and self._columns(marker).any()):
                continue
            cells = values == marker
            if cells.any():
                cells &= self._columns(marker)
                found = cells if found is None else found | cells
        return found

    def _columns(self, marker: float) -> Array:
        """A mask of the columns in which this number is a marker."""
        if marker not in self._columns_of:
            self._columns_of[marker] = self._judge(marker)
        return self._columns_of[marker]

    def _judge(self, marker: float) -> Array:
        if self._are_given:
            return np.ones(self._first_rows.shape[1], bool)
        if marker in _LIKELY:
            near = np.count_nonzero(self._ordinary < marker / 2, axis=0)
            counts = np.isfinite(self._ordinary).sum(axis=0)
            if marker > -1:  # which only returns in fractions stay clear of
                return np.asarray((near == 0) & (self._largest < 1))
            return np.asarray(near <= _NEAR_SHARE * counts)
        return np.asarray(_FAR * self._largest < abs(marker))

    @functools.cached_property
    def _ordinary(self) -> Array:
        return np.where(np.isin(self._first_rows, _ALL), np.nan, self._first_rows)

    @functools.cached_property
    def _largest(self) -> Array:
        """NaN for a column that has had no ordinary value."""
        return np.asarray(np.fmax.reduce(np.abs(self._ordinary), axis=0))
