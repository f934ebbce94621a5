"""The tickers that a user lists, on the command line or in a file."""

import os
import re
from collections.abc import Hashable, Iterable
from pathlib import Path
from typing import Any, NamedTuple

import graphstream as gs
from graphstream_plugins.tables.labels import read_cells

MAX_TICKERS = 10_000  # more than are listed on all US exchanges
_SYMBOL = re.compile(r"\^?[A-Z0-9][A-Z0-9.=&_-]{0,29}")
_SEPARATORS = re.compile(r"[\s,;]+")
_HEADING = re.compile(r"(yahoo[ _]?)?(ticker|symbol|ticker[ _]symbol|stock)s?", re.IGNORECASE)
_ENDINGS = (".txt", ".csv", ".tsv", ".xlsx")


class TickerList(NamedTuple):
    """Distinct symbols in capitals, with the file that lists them and its sectors, if any."""

    symbols: list[str]
    sectors: dict[Hashable, str]
    files: list[Path]


def read_tickers(given: Any) -> TickerList:
    """The tickers in a text, a list or a file."""
    if _names_a_file(given):
        path = Path(os.fspath(given).removeprefix("@")).expanduser()
        words, sectors = _read_file(path)
        return TickerList(_symbols(words, where=f" in {path}"), sectors, [path])
    if not isinstance(given, str):
        given = " ".join(str(part).removeprefix("yahoo:") for part in given)
    return TickerList(_symbols(_SEPARATORS.split(given)), sectors={}, files=[])


def _names_a_file(given: Any) -> bool:
    if isinstance(given, str):
        return given.startswith("@") or given.lower().endswith(_ENDINGS)
    return isinstance(given, os.PathLike)


def _symbols(words: Iterable[str], where: str = "") -> list[str]:
    tidied = [word.strip().removeprefix("$").upper() for word in words if word.strip()]
    symbols = list(dict.fromkeys(tidied))
    if not symbols:
        raise gs.GraphstreamError(
            f"There are no tickers{where}. Name them as in yahoo:AAPL,MSFT or yahoo:@list.txt."
        )
    if len(symbols) > MAX_TICKERS:
        raise gs.GraphstreamError(
            f"{len(symbols):,} tickers are past the limit of {MAX_TICKERS:,}. Track fewer."
        )
    for symbol in symbols:
        if not _SYMBOL.fullmatch(symbol):
            raise gs.GraphstreamError(
                f"{symbol!r:.40}{where} is not a ticker. "
                "Use Yahoo's symbols, such as BRK-B or SAP.DE."
            )
    return symbols


def _read_file(path: Path) -> tuple[list[str], dict[Hashable, str]]:
    """The column under a heading such as Symbol and its sectors, or else every word of the file."""
    rows = _without_comments([row for row in read_cells(path) if any(row)])
    for position, header in enumerate(rows):
        if any(map(_HEADING.fullmatch, header)):
            # Tables that were pasted together repeat the header.
            body = [row for row in rows[position + 1 :] if row != header]
            return _read_table(header, body)

    words = []
    for row in rows:
        words += _SEPARATORS.split(_before_comment(" ".join(row)))
    for word in words:
        # Mixed case marks a name: "Ford" beside F is one, though FORD is a ticker too.
        if word not in (word.upper(), word.lower()):
            raise gs.GraphstreamError(
                f"{path} holds other text than tickers, such as {word!r:.40}. "
                "Head the column of tickers with 'Symbol'."
            )
    return words, {}


def _without_comments(rows: list[list[str]]) -> list[list[str]]:
    # Where the rows are numbered, a lone "#" heads that column, and starts no comment.
    numbered = any(row[0] == "1" for row in rows)
    return [row for row in rows if not row[0].startswith("#") or (numbered and row[0] == "#")]


def _before_comment(text: str) -> str:
    return text.partition("#")[0]


def _read_table(header: list[str], rows: list[list[str]]) -> tuple[list[str], dict[Hashable, str]]:
    headed = [column for column, cell in enumerate(header) if _HEADING.fullmatch(cell)]
    # Beside a column headed Symbol, one headed Stock holds the companies' names.
    preferred = [column for column in headed if not header[column].lower().startswith("stock")]
    symbol_column = (preferred or headed)[0]
    sector_columns = [column for column, cell in enumerate(header) if "sector" in cell.lower()]

    words = []
    sectors: dict[Hashable, str] = {}
    for row in rows:
        cells = row + [""] * (len(header) - len(row))
        symbol = cells[symbol_column]
        if symbol.lower() == "total":  # the last line of a portfolio
            continue
        words.append(_before_comment(symbol))
        if sector_columns and (sector := cells[sector_columns[0]]):
            sectors[symbol] = sector
    return words, sectors
