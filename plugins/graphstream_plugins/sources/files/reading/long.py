"""Spreads the rows of a long table into a column for each ticker."""

from collections import defaultdict
from collections.abc import Iterator

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from graphstream import Block, Report
from graphstream.typing import Array
from graphstream_plugins.cleanup import format_time
from graphstream_plugins.sources.files.reading.repeats import REPEATS
from graphstream_plugins.sources.files.times.spacing import as_numbers
from graphstream_plugins.tables.names import tidy

_BLOCK_CELLS = 1 << 21  # rows that would spread wider than this are halved
_SHORTEST_RUN = 4  # rows for a time, on average, above which it pays to hash each run once


class LongRows:
    """Rows of a time, a ticker and a value. The ticker's parts are joined by spaces.

    Attributes
    ----------
    has_repeats
        Whether a block so far had several values for one time and ticker.
    """

    def __init__(self, times: pd.Index, parts: list[pa.Array], values: Array, report: Report):
        self.has_repeats = False
        self._times = times
        self._values = values
        self._report = report
        tickers = parts[0]
        if len(parts) > 1:
            texts = [part.cast(pa.string()).fill_null("") for part in parts]
            tickers = pc.binary_join_element_wise(*texts, " ")
        coded = tickers.dictionary_encode(null_encoding="encode")
        spellings = [tidy(name or "") for name in coded.dictionary.cast(pa.string()).to_pylist()]
        codes, self._names = pd.factorize(np.array(spellings, object))
        self._codes = codes.take(coded.indices.to_numpy())  # each row's place among the names
        self._unite_spellings()

    def without_ticker(self) -> Array:
        """The rows that have a value but no ticker."""
        if "" not in self._names:
            return np.zeros(0, int)
        nameless = (self._names == "")[self._codes]
        return np.flatnonzero(nameless & ~np.isnan(self._values))

    def to_frame(self, wanted: list[str] | None) -> pd.DataFrame:
        """The time, ticker and value of the wanted rows, under their positions."""
        columns = {"time": self._times, "ticker": self._names[self._codes], "value": self._values}
        return pd.DataFrame(columns)[self._chosen(wanted)[self._codes]]

    def _chosen(self, wanted: list[str] | None) -> Array:
        chosen = self._names != ""
        if wanted is not None:
            chosen &= np.array([name in wanted for name in self._names])
        return np.asarray(chosen)

    def blocks(self, wanted: list[str] | None) -> Iterator[Block]:
        """The wanted tickers, or all."""
        chosen = self._chosen(wanted)
        rows = slice(None) if chosen.all() else chosen[self._codes]
        return self._spread(self._times[rows], self._codes[rows], self._values[rows])

    def _unite_spellings(self) -> None:
        """Read ``aapl`` as AAPL, unless they share a time, as common and preferred stock do."""
        alike = defaultdict(list)
        for code, name in enumerate(self._names):
            alike[name.casefold().rstrip(".")].append(code)
        for group in alike.values():
            if len(group) == 1:
                continue
            rows = np.isin(self._codes, group)
            if not self._times[rows].is_unique:
                continue
            usual = np.bincount(self._codes[rows]).argmax()
            self._codes[rows] = usual
            others = [self._names[code] for code in group if code != usual]
            cases = [f"{other} as {self._names[usual]}" for other in others]
            step = "Other spellings of a ticker were read as the usual one"
            self._report.add(step, len(cases), cases)

    def _spread(self, times: pd.Index, codes: Array, values: Array) -> Iterator[Block]:
        if not len(times):
            return
        rows, distinct_times = _rank_times(times)
        occurs = np.bincount(codes, minlength=len(self._names)) > 0
        nodes = tuple(self._names[occurs])
        size = len(distinct_times) * len(nodes)
        if size > _BLOCK_CELLS:
            middle = len(times) // 2
            for half in (slice(None, middle), slice(middle, None)):
                yield from self._spread(times[half], codes[half], values[half])
            return

        columns = codes if occurs.all() else (occurs.cumsum() - 1)[codes]
        cells = rows * len(nodes) + columns
        wide = np.full(size, np.nan)
        wide[cells] = values
        if np.count_nonzero(~np.isnan(wide)) < len(values):
            # Some rows are blank or repeat a cell, whose last value has to be the one that stays.
            filled = np.flatnonzero(~np.isnan(values))
            replaced = pd.Index(cells[filled]).duplicated(keep="last")
            kept = filled[~replaced]
            wide[cells[kept]] = values[kept]
            self._report_repeats(times, codes, filled[replaced])
        yield Block(distinct_times, nodes, wide.reshape(len(distinct_times), len(nodes)))

    def _report_repeats(self, times: pd.Index, codes: Array, dropped: Array) -> None:
        if len(dropped):
            self.has_repeats = True
            examples = dropped[: Report.EXAMPLES]
            cases = [f"{self._names[codes[at]]} on {format_time(times[at])}" for at in examples]
            self._report.add(REPEATS, len(dropped), cases)


def _rank_times(times: pd.Index) -> tuple[Array, pd.Index]:
    """The rank of each time, and the distinct times in order."""
    numbers = as_numbers(times)
    changes = numbers[1:] != numbers[:-1]
    if _SHORTEST_RUN * np.count_nonzero(changes) >= len(times):
        return times.factorize(sort=True)
    run_starts = np.append(0, np.flatnonzero(changes) + 1)
    run_lengths = np.diff(run_starts, append=len(times))
    ranks, distinct_times = times[run_starts].factorize(sort=True)
    return ranks.repeat(run_lengths), distinct_times
