"""Final bars on disk, one file for each ticker and interval."""

import dataclasses
import json
import urllib.parse
from dataclasses import dataclass
from pathlib import Path

import pandas as pd

import graphstream as gs
from graphstream_plugins.sources.yahoo.bars import Bars
from graphstream_plugins.sources.yahoo.hours import TradingHours


@dataclass(frozen=True)
class CachedBars:
    """Every bar with a label from `first` to `last`; the oldest came at the time `fetched`."""

    bars: Bars
    first: int
    last: float
    fetched: float


class Cache:
    """A file that is missing or damaged is a miss. Without a folder, nothing is kept."""

    def __init__(self, folder: Path | None, interval: str, report: gs.Report) -> None:
        self.folder = None if folder is None else folder / interval
        self.report = report

    def read(self, ticker: str, start: int) -> CachedBars | None:
        """The bars from `start` on, if those on disk reach back to it."""
        if self.folder is None:
            return None
        try:
            saved = json.loads((self.folder / _file_name(ticker)).read_bytes())
            if not saved["first"] <= start <= saved["last"]:
                return None
            table = pd.DataFrame(saved["bars"], pd.Index(saved["labels"], "int64"), dtype=float)
            if start > saved["first"]:  # the same range gives just what Yahoo gave for it
                table = table.loc[start:]
            bars = Bars(table[["close", "range"]], TradingHours(**saved["hours"]))
            return CachedBars(bars, start, saved["last"], saved["fetched"])
        except (OSError, ValueError, KeyError, TypeError):
            return None

    def write(self, ticker: str, cached: CachedBars) -> None:
        """Replace a ticker's file. A failure is reported, and does not stop the run."""
        if self.folder is None:
            return
        table = cached.bars.table.loc[: cached.last]
        saved = {
            "first": cached.first,
            "last": cached.last,
            "fetched": cached.fetched,
            "hours": dataclasses.asdict(cached.bars.hours),
            "labels": table.index.tolist(),
            "bars": table.to_dict("list"),
        }
        try:
            self.folder.mkdir(parents=True, exist_ok=True)
            with gs.atomic_write(self.folder / _file_name(ticker)) as file:
                file.write(json.dumps(saved).encode())
        except OSError as error:
            self.report.add(
                f"Prices are not cached, since {self.folder} cannot be written: {error.strerror}"
            )


def _file_name(ticker: str) -> str:
    # The prefix keeps the tickers CON and PRN legal on Windows.
    return f"bars-{urllib.parse.quote(ticker, safe='')}.json"
