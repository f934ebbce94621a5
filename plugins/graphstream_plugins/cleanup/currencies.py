"""Moves Yahoo's daily currency prices to the day whose close they are."""

from collections.abc import Hashable

import numpy as np
import pandas as pd

from graphstream import Block, Report, format_time
from graphstream.typing import Array
from graphstream_plugins.cleanup.calendars import LONGEST_CLOSURE, seconds_of
from graphstream_plugins.cleanup.columns import widened


def is_currency(node: Hashable) -> bool:
    """Whether a name is Yahoo's symbol for an exchange rate, such as ``EURUSD=X``."""
    return str(node).upper().endswith("=X")


class CurrencyCloses:
    """Yahoo's daily "close" of a currency is the price at the start of that day.

    Beside other series, each day therefore takes the price of the currencies' next day. Its row is
    held until then, so that no row changes once it has been given out.
    """

    def __init__(self, report: Report):
        self.report = report
        self._first_times: list[pd.Timestamp] = []  # two, which show whether the rows are days
        self._held: Block | None = None
        self._currencies = np.zeros(0, bool)

    def align(self, block: Block) -> Block:
        """The rows whose closes are all known. Rows that come again replace those held."""
        if len(self._first_times) < 2:
            self._first_times = sorted({*self._first_times, *block.times[:2]})[:2]
        if len(self._currencies) != len(block.nodes):
            self._currencies = np.array([is_currency(node) for node in block.nodes])
        block = self._after_held(block)
        if self._currencies.all() or not self._currencies.any() or not self._are_days():
            return block
        self.report.add(
            "Yahoo's daily close of a currency (=X) is that day's open, so the next day's is used"
        )

        columns = np.flatnonzero(self._currencies)
        rows = np.flatnonzero(~np.isnan(block.values[:, columns]).all(axis=1))
        if not len(rows):
            return block
        seconds = seconds_of(block.times)
        values = block.values.copy()
        values[:, columns] = np.nan
        followed = np.diff(seconds[rows]) <= LONGEST_CLOSURE
        next_rows = rows[1:][followed]
        values[np.ix_(rows[:-1][followed], columns)] = block.values[np.ix_(next_rows, columns)]

        aligned = Block(block.times, block.nodes, values, block.gaps)
        if seconds[-1] - seconds[rows[-1]] > LONGEST_CLOSURE:  # the currencies have ended
            return aligned
        self._held = block[rows[-1] :]
        return aligned[: rows[-1]]

    def summarise(self) -> None:
        """Name the day that is held."""
        if self._held is not None:
            step = "The last day waits for the currencies' next price"
            self.report.add(step, examples=[format_time(self._held.times[0])])

    def _are_days(self) -> bool:
        times = self._first_times
        on_dates = all(time == time.normalize() for time in times)
        return on_dates and (times[-1] - times[0]).total_seconds() <= LONGEST_CLOSURE

    def _after_held(self, block: Block) -> Block:
        if self._held is None:
            return block
        held = self._held[self._held.times < block.times[0]]
        self._held = None
        values = np.concatenate([widened(held.values, len(block.nodes)), block.values])
        gaps = np.concatenate([_gaps(held), _gaps(block)])
        return Block(held.times.append(block.times), block.nodes, values, gaps)


def _gaps(block: Block) -> Array:
    return np.zeros(len(block), bool) if block.gaps is None else block.gaps
