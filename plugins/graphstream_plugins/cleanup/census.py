"""Names the series that need a word: late, interrupted, ended, blank, constant or identical."""

from collections import defaultdict
from collections.abc import Hashable, Iterable

import numpy as np

from graphstream import Block, Report
from graphstream.typing import Array
from graphstream_plugins.cleanup.cases import report_cells
from graphstream_plugins.cleanup.returns import widened


class Census:
    """Watches the rows go by, in memory that does not grow with them."""

    def __init__(self, report: Report):
        self.report = report
        self._rows = 0
        self._seen = np.zeros(0, bool)
        self._present = np.zeros(0, bool)  # on the last row
        self._low = np.zeros(0)
        self._high = np.zeros(0)
        self._alike: list[list[int]] = []
        self._named: set[tuple[str, str]] = set()

    def count_presence(self, block: Block) -> None:
        """Report the series that start late, and those that come back after missing values."""
        present = ~np.isnan(block.values)
        seen, last = (widened(state, len(block.nodes), False) for state in (self._seen, self._present))
        if not self._rows:
            seen = last = present[0]
        if not (last.all() and present.all()):
            starts = present & ~np.vstack([last, present[:-1]])
            known = np.logical_or.accumulate(np.vstack([seen, present[:-1]]))
            report_cells(self.report, "Series that start late join then", block, starts & ~known)
            step = "Stretches without a value stay missing, and nothing spans them; they end at"
            report_cells(self.report, step, block, starts & known)
            seen = seen | present.any(0)
        self._seen, self._present = seen.copy(), present[-1].copy()
        self._rows += len(block)

    def compare(self, block: Block) -> None:
        """Keep track of which series have been constant, or equal to another, so far."""
        if not len(block):
            return
        if newcomers := list(range(len(self._low), len(block.nodes))):
            blank = np.flatnonzero(np.isnan(self._low)).tolist()
            self._alike = [group for group in self._alike if not np.isnan(self._low[group[0]])] + [blank + newcomers]
        self._low, self._high = (widened(state, len(block.nodes)) for state in (self._low, self._high))
        for values in (block.values[:8], block.values[8:]):  # a few rows clear most series, and the rest is skipped
            if len(values):
                flat = np.flatnonzero(~(self._low < self._high))
                self._low[flat] = np.fmin(self._low[flat], np.fmin.reduce(values[:, flat]))
                self._high[flat] = np.fmax(self._high[flat], np.fmax.reduce(values[:, flat]))
                self._alike = [part for group in self._alike for part in _equal_columns(values, group)]

    def summarise(self, nodes: tuple[Hashable, ...]) -> None:
        """Report what holds of the rows so far. No series is named twice for one thing."""
        names = np.array([str(node) for node in nodes[: len(self._seen)]], object)
        self._name("Series without any value are left out", names[~self._seen])
        self._name("Series that have no value on the last row", names[self._seen & ~self._present])
        if self._rows > 4:
            self._name("Constant series can have no edges", names[np.flatnonzero(self._low == self._high)])
            twins = [group for group in self._alike if self._low[group[0]] < self._high[group[0]]]
            self._name("Identical series cannot be told apart", (" = ".join(names[group[:5]]) for group in twins))
        if 0 < self._rows < self._seen.sum():
            self.report.add("There are fewer rows than series, so expect few edges")

    def _name(self, step: str, names: Iterable[str]) -> None:
        if fresh := [name for name in names if (step, name) not in self._named]:
            self._named.update((step, name) for name in fresh)
            self.report.add(step, len(fresh), fresh)


def _equal_columns(values: Array, group: list[int]) -> list[list[int]]:
    """The sets of two or more columns of a group that agree to single precision."""
    with np.errstate(over="ignore"):
        columns = np.nan_to_num(values.T[group].astype(np.float32), nan=np.inf)
    parts = defaultdict(list)
    for node, column in zip(group, columns, strict=True):
        parts[column.tobytes()].append(node)
    return [part for part in parts.values() if len(part) > 1]
