"""Names the series that need a word: late, interrupted, ended, blank, constant or identical."""

from collections import defaultdict
from collections.abc import Hashable, Iterable

import numpy as np

from graphstream import Block, Report
from graphstream.typing import Array
from graphstream_plugins.cleanup.columns import widened
from graphstream_plugins.cleanup.reporting import report_cells

_FIRST_ROWS = 8  # enough to show that most series vary and differ, so their other rows are skipped
_FEWEST_ROWS = 5  # with fewer, series are often constant or equal by chance


class Diagnostics:
    """Checks the series as their rows go by, in memory that does not grow with the rows."""

    def __init__(self, report: Report):
        self.report = report
        self._n_rows = 0
        self._ever_present = np.zeros(0, bool)
        self._last_present = np.zeros(0, bool)
        # A series' range is no longer updated once it is known to vary.
        self._low = np.zeros(0)
        self._high = np.zeros(0)
        self._equal_groups: list[list[int]] = []
        self._reported: set[tuple[str, str]] = set()

    def check_presence(self, block: Block) -> None:
        """Report the series that start late, and those that come back after missing values."""
        present = ~np.isnan(block.values)
        if self._n_rows:
            ever = widened(self._ever_present, len(block.nodes), False)
            last = widened(self._last_present, len(block.nodes), False)
        else:  # a series that is on the first row is not late
            ever = last = present[0]

        if not (last.all() and present.all()):
            appears = present & ~np.vstack([last, present[:-1]])
            seen_before = np.logical_or.accumulate(np.vstack([ever, present[:-1]]))
            step = "Series that start late join then"
            report_cells(self.report, step, block, appears & ~seen_before)
            step = "Stretches without a value stay missing, and nothing spans them; they end at"
            report_cells(self.report, step, block, appears & seen_before)
            ever = ever | present.any(axis=0)

        self._ever_present = ever.copy()
        self._last_present = present[-1].copy()
        self._n_rows += len(block)

    def check_values(self, block: Block) -> None:
        """Keep track of which series have been constant, or equal to another, so far."""
        if not len(block):
            return
        self._admit(len(block.nodes))
        self._compare(block.values[:_FIRST_ROWS])
        if len(block) > _FIRST_ROWS:
            self._compare(block.values[_FIRST_ROWS:])

    def summarise(self, nodes: tuple[Hashable, ...]) -> None:
        """Report what holds of the rows so far. No series is named twice for one thing."""
        names = np.array([str(node) for node in nodes[: len(self._ever_present)]], object)
        ended = self._ever_present & ~self._last_present
        self._report_once("Series without any value are left out", names[~self._ever_present])
        self._report_once("Series that have no value on the last row", names[ended])

        if self._n_rows >= _FEWEST_ROWS:
            constant = np.flatnonzero(self._low == self._high)
            self._report_once("Constant series can have no edges", names[constant])
            varies = self._low < self._high
            groups = [group for group in self._equal_groups if varies[group[0]]]
            identical = [" = ".join(names[group[: Report.EXAMPLES]]) for group in groups]
            self._report_once("Identical series cannot be told apart", identical)

        if 0 < self._n_rows < self._ever_present.sum():
            self.report.add("There are fewer rows than series, so expect few edges")

    def _admit(self, n_nodes: int) -> None:
        """Take in new series. So far they have been blank, and so equal to the other blank ones."""
        joined = list(range(len(self._low), n_nodes))
        if not joined:
            return
        blank = np.isnan(self._low)
        self._equal_groups = [group for group in self._equal_groups if not blank[group[0]]]
        self._equal_groups.append(np.flatnonzero(blank).tolist() + joined)
        self._low = widened(self._low, n_nodes)
        self._high = widened(self._high, n_nodes)

    def _compare(self, values: Array) -> None:
        flat = np.flatnonzero(~(self._low < self._high))  # constant or blank so far
        self._low[flat] = np.fmin(self._low[flat], np.fmin.reduce(values[:, flat]))
        self._high[flat] = np.fmax(self._high[flat], np.fmax.reduce(values[:, flat]))
        still_equal = []
        for group in self._equal_groups:
            still_equal += _equal_columns(values, group)
        self._equal_groups = still_equal

    def _report_once(self, step: str, names: Iterable[str]) -> None:
        fresh = [name for name in names if (step, name) not in self._reported]
        if fresh:
            self._reported.update((step, name) for name in fresh)
            self.report.add(step, len(fresh), fresh)


def _equal_columns(values: Array, group: list[int]) -> list[list[int]]:
    """The sets of two or more columns of a group that agree to single precision."""
    with np.errstate(over="ignore"):
        columns = values.T[group].astype(np.float32)
    columns = np.nan_to_num(columns, nan=np.inf)  # NaN has many bit patterns, and infinity has one
    by_content = defaultdict(list)
    for node, column in zip(group, columns, strict=True):
        by_content[column.tobytes()].append(node)
    return [nodes for nodes in by_content.values() if len(nodes) > 1]
