"""Turns rows as a source has them into rows as a learner should see them."""

from collections.abc import Hashable
from typing import Any

import numpy as np

from graphstream import Block, GraphstreamError, Report
from graphstream.errors import check_choice
from graphstream_plugins.cleanup.cases import report_rows
from graphstream_plugins.cleanup.census import Census
from graphstream_plugins.cleanup.pauses import Pauses
from graphstream_plugins.cleanup.returns import Returns

VALUES = ("prices", "returns", "signal")


class Cleaner:
    """The clean-up of one pass over a stream.

    Parameters
    ----------
    report
        Where each step is recorded.
    values
        What the rows hold. ``"prices"`` become log returns; ``"returns"`` and ``"signal"`` keep their values.
    measure
        ``"returns"``, or ``"volatility"`` for the absolute value of each return.
    jumps
        ``"drop"`` makes the return missing at a split, a change of unit or a bad tick. ``"keep"`` only names it.

    Examples
    --------
    >>> import pandas as pd
    >>> days = pd.bdate_range("2024-01-01", periods=4)
    >>> prices = Block(days, ("XYZ",), np.array([[400.0], [404.0], [101.0], [102.0]]))
    >>> Cleaner(Report()).clean(prices).values.round(3).ravel().tolist()
    [0.01, nan, 0.01]
    """

    def __init__(self, report: Report, values: str = "prices", measure: str = "returns", jumps: str = "drop"):
        check_choice("values", values, VALUES)
        check_choice("measure", measure, ("returns", "volatility"))
        check_choice("jumps", jumps, ("drop", "keep"))
        if measure == "volatility" and values == "signal":
            raise GraphstreamError("Volatility needs prices or returns. Give values=prices or values=returns.")
        self.report = report
        self.measure = measure
        self._returns = Returns(report, jumps == "drop") if values == "prices" else None
        self._pauses = Pauses()
        self._census = Census(report)
        self._nodes: tuple[Hashable, ...] = ()
        self._time: Any = None

    def clean(self, block: Block) -> Block:
        """The next rows, whose times must rise. The result has a column for every node seen so far.

        Rows no later than the last one cleaned are skipped. If that last time is among them, its prices replace the
        remembered ones: start each poll with it, and a vendor's re-adjustment makes no false jump.
        """
        block = self._skip_known(self._widen(block))
        if not len(block):
            return block
        self._time = block.times[-1]
        gaps = self._pauses.find(block.times)
        if block.gaps is not None:
            gaps |= block.gaps
        report_rows(self.report, "No lag or return reaches across a pause in the times", block.times[gaps])
        block = Block(block.times, block.nodes, block.values, gaps if gaps.any() else None)
        self._census.count_presence(block)
        if self._returns:
            block = self._returns.convert(block)
        self._census.compare(block)
        if self.measure == "volatility":
            self.report.add("Volatility is tracked, as the absolute value of each return")
            block = Block(block.times, block.nodes, np.abs(block.values), block.gaps)
        return block

    def summarise(self) -> None:
        """Name the blank, constant, identical and ended series. Call it after the last row, or once caught up."""
        self._census.summarise(self._nodes)

    def _widen(self, block: Block) -> Block:
        if block.nodes != self._nodes:
            self._nodes = tuple(dict.fromkeys(self._nodes + block.nodes))
        values = np.asarray(block.values, float)
        if block.nodes != self._nodes:
            position = {node: at for at, node in enumerate(self._nodes)}
            values = np.full((len(block), len(self._nodes)), np.nan)
            values[:, [position[node] for node in block.nodes]] = block.values
        if (infinite := np.isinf(values)).any():
            self.report.add("Infinite values are missing", int(infinite.sum()))
            values = np.where(infinite, np.nan, values)
        return Block(block.times, self._nodes, values, block.gaps)

    def _skip_known(self, block: Block) -> Block:
        if self._time is None or not len(block) or block.times[0] > self._time:
            return block
        known = int(block.times.searchsorted(self._time, side="right"))
        if self._returns and block.times[known - 1] == self._time:
            self._returns.rebase(block.values[known - 1])
        return block[known:]
