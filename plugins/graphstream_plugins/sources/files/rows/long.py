"""Spreads the rows of a long table into a column for each ticker."""

from collections import defaultdict
from collections.abc import Iterator

import numpy as np
import pandas as pd
import pyarrow as pa

from graphstream import Block, Report
from graphstream.typing import Array
from graphstream_plugins.cleanup import format_time
from graphstream_plugins.sources.files.rows.align import REPEATS, ticks
from graphstream_plugins.sources.files.tables.names import tidy

_CELLS = 1 << 21  # in a block


class Long:
    """Rows of a time, a ticker and a value."""

    def __init__(self, times: pd.Index, tickers: pa.Array, values: Array, report: Report):
        self.times, self.values, self.report = times, values, report
        coded = tickers.dictionary_encode(null_encoding="encode")
        spellings = [tidy(name or "") for name in coded.dictionary.cast(pa.string()).to_pylist()]
        codes, self.names = pd.factorize(np.array(spellings, object))
        self.codes = codes.take(coded.indices.to_numpy())
        self._unite_spellings()

    def nameless(self) -> int | None:
        """The first row that has a value but no ticker."""
        if "" not in self.names:
            return None
        rows = np.flatnonzero((self.names == "")[self.codes] & ~np.isnan(self.values))
        return int(rows[0]) if len(rows) else None

    def blocks(self, wanted: list[str] | None) -> Iterator[Block]:
        """The wanted tickers, or all."""
        chosen = np.array(
            [name != "" and (wanted is None or name in wanted) for name in self.names]
        )
        rows = slice(None) if chosen.all() else chosen[self.codes]
        return self._spread(self.times[rows], self.codes[rows], self.values[rows])

    def _unite_spellings(self) -> None:
        """``aapl`` is AAPL, unless both have a row for one time, as a share and its preferred stock would."""
        alike = defaultdict(list)
        for code, name in enumerate(self.names):
            alike[name.casefold().rstrip(".")].append(code)
        for group in (group for group in alike.values() if len(group) > 1):
            rows = np.isin(self.codes, group)
            if self.times[rows].is_unique:
                self.codes[rows] = usual = np.bincount(self.codes[rows]).argmax()
                cases = [
                    f"{self.names[code]} as {self.names[usual]}" for code in group if code != usual
                ]
                self.report.add(
                    "Other spellings of a ticker were read as the usual one", len(cases), cases
                )

    def _spread(self, times: pd.Index, codes: Array, values: Array) -> Iterator[Block]:
        rows, moments = _numbered(times)
        seen = np.bincount(codes, minlength=len(self.names)) > 0
        used = np.flatnonzero(seen)
        columns = codes if seen.all() else (seen.cumsum() - 1)[codes]
        if len(moments) * len(used) > _CELLS:
            for half in (slice(len(times) // 2), slice(len(times) // 2, None)):
                yield from self._spread(times[half], codes[half], values[half])
        elif len(times):
            cells = rows * len(used) + columns
            wide = np.full(len(moments) * len(used), np.nan)
            wide[cells] = values
            if np.count_nonzero(~np.isnan(wide)) < len(values):  # blanks or repeats
                given = np.flatnonzero(~np.isnan(values))
                stale = pd.Index(cells[given]).duplicated(keep="last")
                wide[cells[given[~stale]]] = values[given[~stale]]
                cases = (
                    f"{self.names[codes[at]]} on {format_time(times[at])}"
                    for at in given[stale][: Report.EXAMPLES]
                )
                if stale.any():
                    self.report.add(REPEATS, int(stale.sum()), cases)
            yield Block(moments, tuple(self.names[used]), wide.reshape(len(moments), len(used)))


def _numbered(times: pd.Index) -> tuple[Array, pd.Index]:
    """The rank of each time, and the distinct times in order. Only the first of a run of equal times is hashed."""
    plain = ticks(times)
    changes = plain[1:] != plain[:-1]
    if 4 * np.count_nonzero(changes) >= len(times):
        return times.factorize(sort=True)
    starts = np.append(0, np.flatnonzero(changes) + 1)
    ranks, moments = times[starts].factorize(sort=True)
    return ranks.repeat(np.diff(starts, append=len(times))), moments
