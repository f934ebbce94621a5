"""The rows that a VAR is fitted to: a window of them, or all of them in bounded memory."""

from dataclasses import dataclass, field

import numpy as np

from graphstream.core.rows import carry
from graphstream.numeric.moments import Moments, equivalent_rows, moments
from graphstream.numeric.var import stack
from graphstream.state.schema import record
from graphstream.typing import Array

ARCHIVE_STEP = 1024  # rows that move to the archives at once
_CONDENSED = 2  # rows a column in a condensed era
_JOININGS = 2  # so many are remembered; a series that joined before them has had time to be learned
ROWS_A_COLUMN = _CONDENSED * (_JOININGS + 2)  # an archive holds no more: its eras, and new rows
_LARGEST = 1e150  # the square of a larger value would overflow


@record("var.archive")
@dataclass
class Archive:
    """Weighted, stacked rows of one depth, which stand for any number of real ones."""

    depth: int
    rows: Array
    weights: Array

    def add(self, stacked: Array) -> None:
        """Take more rows, and condense them if they are many."""
        self.rows = np.concatenate([self.rows, stacked])
        self.weights = np.concatenate([self.weights, np.ones(len(stacked))])
        count, width = self.rows.shape
        if count > max(ARCHIVE_STEP, ROWS_A_COLUMN * width):
            cuts = self._joinings()
            eras = zip(np.split(self.rows, cuts), np.split(self.weights, cuts), strict=True)
            rows, weights = zip(*(_condensed(*era, self.depth) for era in eras), strict=True)
            self.rows = np.concatenate(rows)
            self.weights = np.concatenate(weights)

    def reindex(self, origin: Array) -> None:
        """Follow a change of nodes."""
        by_lag = np.split(self.rows, self.depth + 1, axis=1)
        self.rows = np.hstack([carry(part, origin, axis=1, fill=np.nan) for part in by_lag])

    def _joinings(self) -> Array:
        """The rows at which series last joined.

        The eras between are condensed apart, or a newcomer's first few rows would fill in its
        whole past, and that guess would be kept as if it had been observed.
        """
        starts = np.unique(np.isnan(self.rows).argmin(axis=0))
        era_before = np.diff(starts, prepend=0)
        return starts[era_before >= _CONDENSED * self.rows.shape[1]][-_JOININGS:]


def _condensed(rows: Array, weights: Array, lags: int) -> tuple[Array, Array]:
    if len(rows) <= _CONDENSED * rows.shape[1]:
        return rows, weights
    return equivalent_rows(moments(rows, weights, lags))


@record("var.sample")
@dataclass
class Sample:
    """The recent rows as they came and, where there is no window, archives of the earlier ones.

    Attributes
    ----------
    fewest_lags, most_lags
        The orders that may be asked for.
    depths
        For each recent row, how many rows lead up to it without a gap.
    next_depth
        The same for the row to come.
    """

    window: int | None
    fewest_lags: int
    most_lags: int
    values: Array = field(default_factory=lambda: np.zeros((0, 0)))
    depths: Array = field(default_factory=lambda: np.zeros(0, np.int64))
    next_depth: int = 0
    archives: list[Archive] = field(default_factory=list)

    def add(self, values: Array) -> None:
        """Take consecutive rows, and let go of those that are too old."""
        depths = np.arange(self.next_depth, self.next_depth + len(values))
        self.next_depth += len(values)
        depths[np.isnan(values).all(axis=1)] = 0  # an empty row has nothing to predict
        self.values = np.concatenate([self.values, values.clip(-_LARGEST, _LARGEST)])
        self.depths = np.concatenate([self.depths, depths])
        if self.window is not None:
            self._keep_from(-self.window)
            return
        while len(self.values) >= ARCHIVE_STEP + self.most_lags:
            self._archive_oldest()

    def reindex(self, origin: Array) -> None:
        """Follow a change of nodes. A new one is missing from the rows so far."""
        self.values = carry(self.values, origin, axis=1, fill=np.nan)
        if not (origin >= 0).any():
            self._keep_from(len(self.values))
            self.archives = []
            self.next_depth = 0
        for archive in self.archives:
            archive.reindex(origin)

    def latest(self, most: int) -> Array:
        """The last rows since the last gap."""
        count = min(most, self.next_depth, len(self.values))
        return self.values[len(self.values) - count :]

    def count(self, lags: int) -> float:
        """How many rows have this many lags."""
        archived = sum(archive.weights.sum() for archive in self.archives if archive.depth >= lags)
        return len(self._usable(lags)) + float(archived)

    def moments(self, lags: int) -> Moments:
        """The moments of all the stacked rows that have this many lags."""
        stacked = stack(self.values, self._usable(lags), lags)
        archives = [archive for archive in self.archives if archive.depth >= lags]
        if not archives:
            return moments(stacked, lags=lags)
        rows = [archive.rows[:, : stacked.shape[1]] for archive in archives]
        weights = [archive.weights for archive in archives]
        weights.append(np.ones(len(stacked)))
        return moments(np.concatenate([*rows, stacked]), np.concatenate(weights), lags)

    def _usable(self, lags: int) -> Array:
        return lags + np.flatnonzero(self.depths[lags:] >= lags)

    def _keep_from(self, start: int) -> None:
        self.values = self.values[start:]
        self.depths = self.depths[start:]

    def _archive_oldest(self) -> None:
        """Move the oldest rows, each to the archive for as many lags as it has."""
        stop = ARCHIVE_STEP + self.most_lags
        depths = np.minimum(self.depths[:stop], self.most_lags)
        by_depth = {archive.depth: archive for archive in self.archives}
        for depth in np.unique(depths[depths >= self.fewest_lags]).tolist():
            stacked = stack(self.values, np.flatnonzero(depths == depth), depth)
            if depth not in by_depth:
                by_depth[depth] = Archive(depth, stacked[:0], np.zeros(0))
            by_depth[depth].add(stacked)
        self.archives = list(by_depth.values())
        self.depths[:stop] = 0  # those that stay serve only as lags
        self._keep_from(ARCHIVE_STEP)
