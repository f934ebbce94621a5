"""How two versions of the same rows differ."""

import numpy as np
import pandas as pd

from graphstream.core.source import Block
from graphstream.store import rows
from graphstream.times import format_time

FEW_ROWS = 10  # so many may all be wrong in one source, and say nothing of which source it is

# Differences are measured in each series' own deviation.
_NOISE = 1e-3  # prices in single precision stay under this
_ROUNDING = 0.1  # and prices in cents, after a vendor's re-adjustment, under this
_ONE_DEVIATION = 0.68  # the share of normal values that lie within it
_FLAT = 1e-9  # of its level: the deviation of a constant series
_SAME_SHARE = 0.6  # of the stored values, the same source still gives more than this


def n_same(old: Block, new: Block) -> int:
    """How many rows, from the first on, are the same to the last bit."""
    count = min(len(old), len(new))
    both = rows.join([old[:count], new[:count]])
    was = both[:count]
    now = both[count:]
    same_cells = (was.values == now.values) | (np.isnan(was.values) & np.isnan(now.values))
    same = same_cells.all(axis=1) & (was.times == now.times) & (was.gaps == now.gaps)
    return count if same.all() else int(same.argmin())


class Difference:
    """Two versions, matched by time and series. `scale` has the rows that set each deviation."""

    def __init__(self, old: Block, new: Block, scale: Block | None = None):
        both = rows.join([old, new])
        self._old = _frame(both[: len(old)])
        self._new = _frame(both[len(old) :])
        self._old_nodes = old.nodes
        self._new_nodes = new.nodes
        sample = rows.join([old if scale is None else scale], both.nodes).to_frame()
        spread = (sample - sample.median()).abs().quantile(_ONE_DEVIATION)
        deviation = (spread + _FLAT * sample.abs().median()).to_numpy()
        self._matched = self._new.reindex(self._old.index).to_numpy()
        distance = np.abs(self._matched - self._old.to_numpy())
        self._past_noise = distance > _NOISE * deviation
        self._past_rounding = distance > _ROUNDING * deviation

    def why_unrelated(self) -> str | None:
        """What shows the new rows to be of another source, if anything does."""
        is_shared = [node in self._new_nodes for node in self._old.columns]
        stored = self._old.notna().to_numpy() & is_shared
        lost = stored & np.isnan(self._matched)
        n_kept = stored.sum() - lost.sum() - self._past_rounding.sum()
        if not stored.any() or n_kept > _SAME_SHARE * stored.sum():
            return None
        if lost.sum() > self._past_rounding.sum():
            return f"its rows up to {format_time(self._old.index[-1])} are at other times"
        row, column = np.argwhere(self._past_rounding)[0]
        return (
            f"its values of {self._old.columns[column]!r} differ from the stored ones, "
            f"as do most others, from {format_time(self._old.index[row])} on"
        )

    def first_change(self) -> str | None:
        """What the new version has done, in a few words. None if it only rounds otherwise."""
        for verb, these, those in (
            ("added", self._new_nodes, set(self._old_nodes)),
            ("dropped", self._old_nodes, set(self._new_nodes)),
        ):
            for node in these:
                if node not in those:
                    return f"{verb} the series {node!r}"
        for verb, these_times, those_times in (
            ("withdrawn", self._old.index, self._new.index),
            ("added", self._new.index, self._old.index),
        ):
            for time in these_times[~these_times.isin(those_times)]:
                return f"{verb} the row of {format_time(time)}"

        # A re-adjustment moves most values of a series a little. A correction moves a few.
        is_correction = self._past_noise.sum(axis=0) <= FEW_ROWS
        revised = self._past_rounding | (self._past_noise & is_correction)
        revised |= np.isnan(self._matched) != self._old.isna().to_numpy()
        if not revised.any():
            return None
        row, column = np.argwhere(revised)[0]
        first = f"{self._old.columns[column]!r} at {format_time(self._old.index[row])}"
        if revised.sum() == 1:
            return f"revised {first}"
        return f"revised {revised.sum():,} past values, such as {first}"


def _frame(block: Block) -> pd.DataFrame:
    """The rows, with each time once."""
    return block.to_frame()[~block.times.duplicated()]
