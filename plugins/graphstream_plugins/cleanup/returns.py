"""Prices to log returns."""

import numpy as np

from graphstream import Block, Report
from graphstream.typing import Array
from graphstream_plugins.cleanup import jumps
from graphstream_plugins.cleanup.cases import report_cells


def widened(state: Array, nodes: int, fill: float = np.nan) -> Array:
    """Per-node state, with room on its last axis for the nodes that have joined."""
    if state.shape[-1] == nodes:
        return state
    return np.concatenate([state, np.full((*state.shape[:-1], nodes - state.shape[-1]), fill, state.dtype)], axis=-1)


class Returns:
    """Each return comes from the prices of two consecutive rows, or is missing."""

    def __init__(self, report: Report, drop_jumps: bool):
        self.report = report
        self.drop_jumps = drop_jumps
        self._last = np.zeros(0)  # log prices
        self._recent = np.zeros((0, 0))  # returns, jumps included
        self._started = False

    def rebase(self, prices: Array) -> None:
        """Take the next returns from these prices of the last row, where there are any."""
        self._last = widened(self._last, len(prices))
        np.log(prices, out=self._last, where=prices > 0)

    def convert(self, block: Block) -> Block:
        """The returns of the next rows. The first row of a stream has none, and is left out."""
        self.report.add("Prices were turned into log returns (values=signal leaves them as they are)")
        levels = self._logarithms(block)
        returns = np.empty_like(levels)
        returns[0] = levels[0] - widened(self._last, len(block.nodes))
        np.subtract(levels[1:], levels[:-1], out=returns[1:])
        self._last = levels[-1].copy()
        if block.gaps is not None:
            returns[block.gaps] = np.nan
        block = Block(block.times, block.nodes, returns, block.gaps)[0 if self._started else 1 :]
        self._started = True
        self._screen(block)
        return block

    def _logarithms(self, block: Block) -> Array:
        prices = block.values
        if (impossible := prices <= 0).any():
            report_cells(self.report, "Prices of zero or below give missing returns", block, impossible)
            prices = np.where(impossible, np.nan, prices)
        return np.log(prices)

    def _screen(self, block: Block) -> None:
        recent = widened(self._recent, len(block.nodes))
        self._recent = np.concatenate([recent, block.values[-jumps.MEMORY :]])[-jumps.MEMORY :]
        false, real = jumps.classify(recent, block.values)
        fate = "are missing returns (jumps=keep keeps them)" if self.drop_jumps else "were kept"
        report_cells(self.report, f"Jumps that look like a split, a change of unit or a bad tick {fate}", block, false)
        report_cells(self.report, "Large jumps of one series alone were kept as real", block, real)
        if self.drop_jumps:
            block.values[false] = np.nan
