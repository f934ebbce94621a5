"""Holds back the new rows of a followed folder until all its files have them."""

from collections.abc import Hashable

import numpy as np
import pandas as pd

from graphstream import Block, Report
from graphstream_plugins.sources.files.rows.align import merge
from graphstream_plugins.sources.files.times.spacing import steps_between

_RECENT_ROWS = 5  # at the start, a series that ends earlier than these has ended for good
_PATIENCE_STEPS = 2  # bars to wait
_SHORTEST_PATIENCE = 600  # seconds, since a script may take minutes to refresh a folder
_LONGEST_PATIENCE = 86_400  # markets close up to a day apart


class Stragglers:
    """Passes on the rows up to the last that every running series has reached.

    A series that stays behind for too long is given up, until it catches up by itself.

    Attributes
    ----------
    awaited
        The series for which rows are held back.
    """

    def __init__(self, report: Report):
        self.awaited: list[Hashable] = []
        self._report = report
        self._withheld: Block | None = None
        self._passed: pd.Index | None = None  # the last time that was passed on
        self._waited = 0
        self._patience = float(_SHORTEST_PATIENCE)

    def admit(self, block: Block) -> Block:
        """Of all the rows that the files now hold, those that need not wait."""
        if self._withheld is not None:  # a file may hold nothing but its latest row
            block = merge([self._withheld, block], Report())
        present = ~np.isnan(block.values)
        if not present.any():
            return block
        ends = np.where(present, np.arange(len(block))[:, None], -1).max(axis=0)
        if self._passed is None:
            running = (ends >= 0) & (ends >= ends.max() - _RECENT_ROWS)
        else:
            running = (ends >= 0) & (block.times[ends] >= self._passed[0])
        reached = ends[running].min(initial=ends.max())

        if self._passed is None or block.times[reached] > self._passed[0]:
            self._passed = block.times[reached : reached + 1]
            self._waited = 0
        self._withheld = None
        self.awaited = []
        if reached < ends.max():
            self._withheld = block[reached : ends.max() + 1]
            self.awaited = [block.nodes[at] for at in np.flatnonzero(running & (ends == reached))]
            self._patience = _patience(block.times)
        return block[: reached + 1]

    def wait_a_second(self) -> Block | None:
        """The rows that were held back, once they have waited long enough."""
        if self._withheld is None:
            return None
        self._waited += 1
        if self._waited < self._patience:
            return None
        step = "Series whose files fell behind were no longer waited for"
        self._report.add(step, len(self.awaited), map(str, self.awaited))
        block = self._withheld
        self._passed = block.times[-1:]
        self._withheld = None
        self.awaited = []
        return block


def _patience(times: pd.Index) -> float:
    step = steps_between(times[-_RECENT_ROWS:]).min() if isinstance(times, pd.DatetimeIndex) else 0
    return float(np.clip(_PATIENCE_STEPS * step, _SHORTEST_PATIENCE, _LONGEST_PATIENCE))
