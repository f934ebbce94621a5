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
    """Every bar that Yahoo has with a label from `first` to `last`."""

    bars: Bars
    first: int
    last: float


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
            closes = pd.Series(saved["closes"], pd.Index(saved["labels"], "int64"), float)
            if start > saved["first"]:  # the same range gives just what Yahoo gave for it
                closes = closes.loc[start:]
            return CachedBars(Bars(closes, TradingHours(**saved["hours"])), start, saved["last"])
        except (OSError, ValueError, KeyError, TypeError):
            return None

    def write(self, ticker: str, cached: CachedBars) -> None:
        """Replace a ticker's file. A failure is reported, and does not stop the run."""
        if self.folder is None:
            return
        closes = cached.bars.closes.loc[: cached.last]
        saved = {
            "first": cached.first,
            "last": cached.last,
            "hours": dataclasses.asdict(cached.bars.hours),
            "labels": closes.index.tolist(),
            "closes": closes.tolist(),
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
