"""The options of a table source, and the limits on its input."""

import os
import re
from collections.abc import Hashable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pandas as pd

from graphstream.errors import GraphstreamError, check_choice, check_flag, check_number

# Each limit lies far above real use, and turns a wrong input into a quick refusal.
MAX_COLUMNS = 100_000
MAX_LINE = 16 << 20  # characters
MAX_FILES = 100_000
MAX_WORKBOOK = 200 << 20  # bytes
MAX_CELLS = 500_000_000  # rows times series, of tables that have to be sorted or joined in memory

_SEPARATORS = frozenset(",;\t| :~^")


@dataclass
class Options:
    """What a user may settle. Each None is decided from the data. See ``docs/files.md``."""

    values: str | None = None
    measure: str = "returns"
    jumps: str = "drop"
    unfinished: str = "drop"
    time: Hashable | None = None
    ticker: Any = None
    price: Hashable | None = None
    segment: Any = None
    columns: Any = None
    missing: Any = None
    repeats: str = "check"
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
    rate: float | None = None
    follow: bool = False
    speed: float | None = None

    def __post_init__(self) -> None:
        check_choice("unfinished", self.unfinished, ("drop", "keep"))
        check_choice("repeats", self.repeats, ("check", "last"))
        check_flag("follow", self.follow)
        if self.dayfirst is not None:
            check_flag("dayfirst", self.dayfirst)
        if self.decimal not in (None, ".", ","):
            raise GraphstreamError(f"decimal must be '.' or ',', not {self.decimal!r}.")
        if self.rate is not None:
            check_number("rate", self.rate, 1)
        if self.speed is not None:
            check_number("speed", self.speed, 0, above=True)
        if self.separator is not None:
            self.separator = _as_separator(self.separator)
        if self.encoding is not None:
            _check_encoding(self.encoding)
        if self.date_format is not None:
            _check_date_format(self.date_format)
        if self.columns is not None:
            self.columns = as_names(self.columns)
        if self.missing is not None:
            self.missing = _as_markers(self.missing)

    def label_files(self) -> list[Path]:
        """The files of sectors and closing times, which are read, but hold no series."""
        given = (self.sectors, self.closes)
        return [Path(path) for path in given if isinstance(path, str | os.PathLike)]


def _as_separator(given: str) -> str:
    if given in ("tab", r"\t"):
        return "\t"
    if given not in _SEPARATORS:
        raise GraphstreamError(
            f"separator must be one character, such as ';', or 'tab', not {given!r}."
        )
    return given


def _check_encoding(encoding: str) -> None:
    try:
        "a".encode(encoding)  # unlike codecs.lookup, this refuses codecs such as base64
    except (LookupError, TypeError, ValueError):
        message = f"Unknown encoding {encoding!r}. Give a name such as cp1252."
        raise GraphstreamError(message) from None


def _check_date_format(date_format: str) -> None:
    try:
        pd.to_datetime(["2024"], format=date_format, errors="coerce")
    except (ValueError, TypeError, re.error):
        message = f"{date_format!r} is no date format. Write it as %d/%m/%Y."
        raise GraphstreamError(message) from None


def _as_markers(given: Any) -> list[float]:
    if given is False or str(given) == "none":
        return []
    try:
        return [float(marker) for marker in as_names(given)]
    except ValueError:
        message = f"missing must be numbers, such as -999,0, or none, not {given!r}."
        raise GraphstreamError(message) from None


def as_names(given: Any) -> list[str]:
    """The names in a list, or in a text that sets them off by commas."""
    if isinstance(given, str) or not hasattr(given, "__iter__"):
        given = str(given).split(",")
    return [str(name).strip() for name in given]
