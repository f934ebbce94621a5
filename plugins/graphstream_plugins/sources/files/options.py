"""The options of a table source, and the limits on its input."""

import re
from collections.abc import Hashable
from dataclasses import dataclass
from typing import Any

import pandas as pd

from graphstream.errors import GraphstreamError, check_choice, check_flag, check_number

MAX_COLUMNS = 100_000
MAX_LINE = 16 << 20  # characters
MAX_FILES = 100_000
MAX_WORKBOOK = 200 << 20  # bytes
MAX_CELLS = 500_000_000  # rows times series, of tables that have to be sorted or joined in memory


@dataclass
class Options:
    """What a user may settle. Each None is decided from the data. ``docs/files.md`` describes them all."""

    values: str | None = None
    measure: str = "returns"
    jumps: str = "drop"
    unfinished: str = "drop"
    time: Hashable | None = None
    ticker: Hashable | None = None
    price: Hashable | None = None
    columns: Any = None
    start: Any = None
    end: Any = None
    dayfirst: bool | None = None
    date_format: str | None = None
    decimal: str | None = None
    separator: str | None = None
    encoding: str | None = None
    sheet: str | None = None
    sectors: Any = None
    closes: Any = None
    follow: bool = False
    speed: float | None = None

    def __post_init__(self) -> None:
        check_choice("unfinished", self.unfinished, ("drop", "keep"))
        check_flag("follow", self.follow)
        if self.dayfirst is not None:
            check_flag("dayfirst", self.dayfirst)
        if self.decimal not in (None, ".", ","):
            raise GraphstreamError(f"decimal must be '.' or ',', not {self.decimal!r}.")
        if self.speed is not None:
            check_number("speed", self.speed, 0, above=True)
        if self.separator in ("tab", r"\t"):
            self.separator = "\t"
        if self.separator is not None and self.separator not in set(",;\t| :~^"):
            raise GraphstreamError(
                f"separator must be one character, such as ';', or 'tab', not {self.separator!r}."
            )
        if self.encoding is not None:
            try:
                "a".encode(self.encoding)
            except (LookupError, TypeError, ValueError):
                raise GraphstreamError(
                    f"Unknown encoding {self.encoding!r}. Give a name such as cp1252."
                ) from None
        if self.date_format is not None:
            try:
                pd.to_datetime(["2024"], format=self.date_format, errors="coerce")
            except (ValueError, TypeError, re.error):
                raise GraphstreamError(
                    f"{self.date_format!r} is no date format. Write it as %d/%m/%Y."
                ) from None
        if self.columns is not None:
            listed = hasattr(self.columns, "__iter__") and not isinstance(self.columns, str)
            self.columns = [
                str(name).strip()
                for name in (self.columns if listed else str(self.columns).split(","))
            ]
