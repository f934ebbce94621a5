"""Final bars on disk, one file for each ticker and interval."""

import contextlib
import dataclasses
import json
import os
import tempfile
import urllib.parse
from dataclasses import dataclass
from pathlib import Path

import pandas as pd

import graphstream as gs
from graphstream_plugins.sources.yahoo.bars import Bars
from graphstream_plugins.sources.yahoo.hours import Hours


@dataclass(frozen=True)
class Held:
    """Every bar that Yahoo has with a label from `first` to `last`."""

    bars: Bars
    first: int
    last: float


class Cache:
    """A file that is missing or damaged is a miss. Without a folder, nothing is kept."""

    def __init__(self, folder: Path | None, interval: str, report: gs.Report) -> None:
        self.folder, self.report = folder and folder / interval, report

    def read(self, ticker: str, start: int) -> Held | None:
        """The bars from `start` on, if those held reach back to it."""
        if self.folder:
            with contextlib.suppress(OSError, ValueError, KeyError, TypeError):
                saved = json.loads((self.folder / _name(ticker)).read_bytes())
                closes = pd.Series(saved["closes"], pd.Index(saved["labels"], "int64"), float)
                if saved["first"] <= start <= saved["last"]:
                    closes = closes if saved["first"] == start else closes.loc[start:]
                    return Held(Bars(closes, Hours(**saved["hours"]), 0), start, saved["last"])
        return None

    def write(self, ticker: str, held: Held) -> None:
        if not self.folder:
            return
        closes = held.bars.closes.loc[: held.last]
        saved = {"first": held.first, "last": held.last, "hours": dataclasses.asdict(held.bars.hours)}
        text = json.dumps(saved | {"labels": closes.index.tolist(), "closes": closes.tolist()})
        try:
            self.folder.mkdir(parents=True, exist_ok=True)
            with tempfile.NamedTemporaryFile("w", dir=self.folder, delete=False) as draft:
                draft.write(text)
            os.replace(draft.name, self.folder / _name(ticker))
        except OSError as error:
            self.report.add(f"Prices are not cached, since {self.folder} cannot be written: {error.strerror}")


def _name(ticker: str) -> str:
    return f"bars-{urllib.parse.quote(ticker, safe='')}.json"  # the prefix keeps CON and PRN legal on Windows
