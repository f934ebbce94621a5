"""Turns rows as a source has them into rows as a learner should see them."""

from collections.abc import Container, Hashable
from typing import Any

import numpy as np
import pandas as pd

from graphstream import Block, GraphstreamError, Report
from graphstream.errors import check_choice
from graphstream_plugins.cleanup.calendars import MINUTE, ClosedMarkets, ThinRows
from graphstream_plugins.cleanup.currencies import CurrencyCloses
from graphstream_plugins.cleanup.diagnostics import Diagnostics
from graphstream_plugins.cleanup.pauses import PauseDetector
from graphstream_plugins.cleanup.reporting import report_rows
from graphstream_plugins.cleanup.returns import LogReturns


class Cleaner:
    """The clean-up of one pass over a stream.

    Parameters
    ----------
    report
        Where each step is recorded.
    values
        What the rows hold. ``"prices"`` become log returns; ``"returns"`` and ``"signal"`` keep
        their values.
    measure
        ``"returns"``, or ``"volatility"`` for the absolute value of each return. With ``"range"``,
        the rows are those of `log_range_variance`, and keep their values.
    jumps
        ``"drop"`` makes the return missing at a split, a change of unit or a bad tick. ``"keep"``
        only names it.
    adjusted
        True if all prices are known to be adjusted for splits, or else the nodes whose prices are,
        in a collection that may grow. No fall of theirs is taken for a split.

    Examples
    --------
    >>> import pandas as pd
    >>> days = pd.bdate_range("2024-01-01", periods=4)
    >>> prices = Block(days, ("XYZ",), np.array([[400.0], [404.0], [101.0], [102.0]]))
    >>> Cleaner(Report()).clean(prices).values.round(3).ravel().tolist()
    [0.01, nan, 0.01]
    """

    def __init__(
        self,
        report: Report,
        values: str = "prices",
        measure: str = "returns",
        jumps: str = "drop",
        adjusted: bool | Container[Hashable] = False,
    ):
        check_choice("values", values, ("prices", "returns", "signal"))
        check_choice("measure", measure, ("returns", "volatility", "range"))
        check_choice("jumps", jumps, ("drop", "keep"))
        if measure == "volatility" and values == "signal":
            raise GraphstreamError(
                "Volatility needs prices or returns. Give values=prices or values=returns."
            )
        self.report = report
        self.measure = measure
        self._returns = None
        if values == "prices" and measure != "range":
            self._returns = LogReturns(report, jumps == "drop", adjusted)
        self._currencies = CurrencyCloses(report) if self._returns else None
        self._thin_rows = None
        if values != "signal" or measure == "range":
            additive = values == "returns" and measure != "range"
            self._thin_rows = ThinRows(report, additive)
        self._closed = ClosedMarkets(shortest_bar=0 if self._thin_rows else MINUTE)
        self._pauses = PauseDetector()
        self._diagnostics = Diagnostics(report)
        self._nodes: tuple[Hashable, ...] = ()
        self._column_of: dict[Hashable, int] = {}
        self._last_time: Any = None
        self._last_step: Any = None  # the time of the last row that was not skipped

    def clean(self, block: Block) -> Block:
        """Clean the next rows.

        Rows no later than the last one cleaned are skipped, but their prices replace the remembered
        ones: start each poll a few rows back, and a vendor's re-adjustment makes no false jump.

        Parameters
        ----------
        block
            Final rows, with rising times.

        Returns
        -------
        Block
            The rows to learn, with a column for every node seen so far.

        Examples
        --------
        The vendor halves its history between two polls, and the return is still 1%.

        >>> import pandas as pd
        >>> cleaner = Cleaner(Report())
        >>> first = cleaner.clean(Block(pd.Index([0]), ("XYZ",), np.array([[200.0]])))
        >>> poll = Block(pd.Index([0, 1]), ("XYZ",), np.array([[100.0], [101.0]]))
        >>> cleaner.clean(poll).values.round(3).tolist()
        [[0.01]]
        """
        block = self._align_columns(block)
        block = self._drop_infinite(block)
        dated = isinstance(block.times, pd.DatetimeIndex)
        if self._currencies and dated and len(block):
            block = self._currencies.align(block)
        block = self._skip_known(block)
        if not len(block):
            return block
        self._last_time = block.times[-1]
        if self._thin_rows and dated:
            block = self._thin_rows.skip(block)
            if not len(block):
                return block
        self._last_step = block.times[-1]

        block = self._mark_pauses(block)
        self._diagnostics.check_presence(block)
        measured = self._measured(block)
        return self._closed.mark(block, measured) if dated else measured

    def summarise(self) -> None:
        """Name the blank, constant, identical and ended series.

        Call it after the last row, or once a live source has caught up.

        Examples
        --------
        >>> import pandas as pd
        >>> cleaner = Cleaner(Report(), values="signal")
        >>> rows = cleaner.clean(Block(pd.RangeIndex(6), ("flat",), np.ones((6, 1))))
        >>> cleaner.summarise()
        >>> cleaner.report.lines()
        ['Constant series can have no edges (1): flat.']
        """
        self._diagnostics.summarise(self._nodes)
        if self._currencies:
            self._currencies.summarise()

    def _measured(self, block: Block) -> Block:
        if self._returns:
            block = self._returns.convert(block)
        self._diagnostics.check_values(block)
        if self.measure == "volatility":
            self.report.add("Volatility is tracked, as the absolute value of each return")
            block = Block(block.times, block.nodes, np.abs(block.values), block.gaps)
        elif self.measure == "range":
            self.report.add("Volatility is tracked, as the log of each bar's range-based variance")
        return block

    def _align_columns(self, block: Block) -> Block:
        """The block with a column for every node seen so far, in the order of their arrival."""
        values = np.asarray(block.values, float)
        if block.nodes != self._nodes:
            known = self._column_of
            columns = [known.setdefault(node, len(known)) for node in block.nodes]
            self._nodes = tuple(known)
            if block.nodes != self._nodes:  # a block that only adds nodes needs no copy
                values = np.full((len(block), len(known)), np.nan)
                values[:, columns] = block.values
        return Block(block.times, self._nodes, values, block.gaps)

    def _drop_infinite(self, block: Block) -> Block:
        infinite = np.isinf(block.values)
        if not infinite.any():
            return block
        self.report.add("Infinite values are missing", int(infinite.sum()))
        values = np.where(infinite, np.nan, block.values)
        return Block(block.times, block.nodes, values, block.gaps)

    def _skip_known(self, block: Block) -> Block:
        if self._last_time is None or not len(block) or block.times[0] > self._last_time:
            return block
        n_known = int(block.times.searchsorted(self._last_time, side="right"))
        last_step = int(block.times.searchsorted(self._last_step))
        if self._returns and last_step < n_known and block.times[last_step] == self._last_step:
            self._returns.rebase(block.values[last_step])
        return block[n_known:]

    def _mark_pauses(self, block: Block) -> Block:
        gaps = self._pauses.find(block.times)
        if block.gaps is not None:
            gaps |= block.gaps
        if not gaps.any():
            return Block(block.times, block.nodes, block.values)
        step = "No lag or return reaches across a pause in the times"
        report_rows(self.report, step, block.times[gaps])
        return Block(block.times, block.nodes, block.values, gaps)
