"""Prices to log returns."""

from collections.abc import Container, Hashable

import numpy as np

from graphstream import Block, Report
from graphstream.typing import Array
from graphstream_plugins.cleanup import jumps
from graphstream_plugins.cleanup.columns import widened
from graphstream_plugins.cleanup.levels import names_a_level
from graphstream_plugins.cleanup.reporting import report_cells


class LogReturns:
    """Each return comes from the prices of two consecutive rows, or is missing."""

    def __init__(self, report: Report, drop_jumps: bool, adjusted: bool | Container[Hashable]):
        self.report = report
        self.drop_jumps = drop_jumps
        self.adjusted = adjusted
        self._last_log_prices = np.zeros(0)
        # False jumps stay in these, so that the recovery from a bad tick can be recognised.
        self._recent_returns = np.zeros((0, 0))
        self._splits = jumps.SplitRecord()
        self._started = False

    def rebase(self, prices: Array) -> None:
        """Take the next returns from these prices of the last row, where there are any."""
        self._last_log_prices = widened(self._last_log_prices, len(prices))
        np.log(prices, out=self._last_log_prices, where=prices > 0)

    def convert(self, block: Block) -> Block:
        """The returns of the next rows. The first row of a stream has none, and is left out."""
        self.report.add(
            "Prices were turned into log returns (values=signal leaves them as they are)"
        )
        log_prices = self._log_prices(block)
        returns = np.empty_like(log_prices)
        returns[0] = log_prices[0] - widened(self._last_log_prices, len(block.nodes))
        np.subtract(log_prices[1:], log_prices[:-1], out=returns[1:])
        self._last_log_prices = log_prices[-1].copy()
        if block.gaps is not None:
            returns[block.gaps] = np.nan

        block = Block(block.times, block.nodes, returns, block.gaps)
        if not self._started:
            block = block[1:]
            self._started = True
        self._screen_jumps(block)
        return block

    def _log_prices(self, block: Block) -> Array:
        prices = block.values
        impossible = prices <= 0
        if impossible.any():
            step = "Prices of zero or below give missing returns"
            report_cells(self.report, step, block, impossible)
            prices = np.where(impossible, np.nan, prices)
        return np.log(prices)

    def _is_adjusted(self, node: Hashable) -> bool:
        if names_a_level(node):  # only shares split
            return True
        return self.adjusted if isinstance(self.adjusted, bool) else node in self.adjusted

    def _screen_jumps(self, block: Block) -> None:
        """Name the jumps among these returns, and blank the false ones in place."""
        recent = widened(self._recent_returns, len(block.nodes))
        latest = block.values[-jumps.MEMORY :]
        self._recent_returns = np.concatenate([recent, latest])[-jumps.MEMORY :]
        found = jumps.classify(
            recent, block.values, lambda at: self._is_adjusted(block.nodes[at]), self._splits
        )

        fate = "were kept"
        if self.drop_jumps:
            fate = "are missing returns (if they are real moves, give jumps=keep)"
        step = f"Jumps that look like a split, a change of unit or a bad tick {fate}"
        report_cells(self.report, step, block, found.false)
        step = "Large jumps of one series alone were kept as real"
        report_cells(self.report, step, block, found.real)
        if self.drop_jumps:
            block.values[found.false] = np.nan
