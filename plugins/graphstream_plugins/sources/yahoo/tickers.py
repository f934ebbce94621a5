"""The tickers that a user lists, on the command line or in a file."""

import os
import re
from collections.abc import Hashable, Iterable
from pathlib import Path
from typing import Any

import graphstream as gs

MAX_TICKERS = 10_000
_SYMBOL = re.compile(r"\^?[A-Z0-9][A-Z0-9.=&_-]{0,29}")
_SEPARATORS = re.compile(r"[\s,;]+")
_HEADING = re.compile(r"(yahoo[ _]?)?(ticker|symbol|ticker[ _]symbol|stock)s?", re.IGNORECASE)
_ENDINGS = (".txt", ".csv", ".tsv", ".xlsx")


def read_tickers(given: Any) -> tuple[list[str], dict[Hashable, str], list[Path]]:
    """The distinct symbols in capitals, their sectors where a file gives them, and the file if there is one."""
    if isinstance(given, os.PathLike) or (isinstance(given, str) and _names_a_file(given)):
        path = Path(os.fspath(given).removeprefix("@")).expanduser()
        words, sectors = _read_file(path)
        return _symbols(words, f" in {path}"), sectors, [path]
    text = given if isinstance(given, str) else " ".join(str(part).removeprefix("yahoo:") for part in given)
    return _symbols(_SEPARATORS.split(text), ""), {}, []


def _names_a_file(text: str) -> bool:
    return text.startswith("@") or text.lower().endswith(_ENDINGS)


def _symbols(words: Iterable[str], where: str) -> list[str]:
    symbols = list(dict.fromkeys(word.strip().removeprefix("$").upper() for word in words if word.strip()))
    if not symbols:
        raise gs.GraphstreamError(f"There are no tickers{where}. Name them as in yahoo:AAPL,MSFT or yahoo:@list.txt.")
    if len(symbols) > MAX_TICKERS:
        raise gs.GraphstreamError(f"{len(symbols):,} tickers are past the limit of {MAX_TICKERS:,}. Track fewer.")
    if odd := next((symbol for symbol in symbols if not _SYMBOL.fullmatch(symbol)), None):
        raise gs.GraphstreamError(f"{odd!r:.40}{where} is not a ticker. Use Yahoo's symbols, such as BRK-B or SAP.DE.")
    return symbols


def _read_file(path: Path) -> tuple[list[str], dict[Hashable, str]]:
    """The column under a heading such as Symbol, or else every word of the file."""
    from graphstream_plugins.sources.files.labels import read_cells

    rows = [row for row in read_cells(path) if any(row)]
    numbered = any(row[0] == "1" for row in rows)  # then a lone "#" heads the row numbers of a table
    rows = [row for row in rows if not row[0].startswith("#") or (numbered and row[0] == "#")]
    for at, row in enumerate(rows):
        if any(map(_HEADING.fullmatch, row)):
            return _read_table(row, [cells for cells in rows[at + 1 :] if cells != row])
    words = [word for row in rows for word in _SEPARATORS.split(" ".join(row).partition("#")[0])]
    # "Ford" beside F is a name, though FORD is a ticker too.
    if name := next((word for word in words if word not in (word.upper(), word.lower())), None):
        raise gs.GraphstreamError(
            f"{path} holds other text than tickers, such as {name!r:.40}. Head the column of tickers with 'Symbol'."
        )
    return words, {}


def _read_table(header: list[str], rows: list[list[str]]) -> tuple[list[str], dict[Hashable, str]]:
    headed = [at for at, cell in enumerate(header) if _HEADING.fullmatch(cell)]
    symbol = min(headed, key=lambda at: header[at].lower().startswith("stock"))  # beside a Symbol, that is a name
    sector = next((at for at, cell in enumerate(header) if "sector" in cell.lower()), None)
    rows = [row + [""] * (len(header) - len(row)) for row in rows]
    rows = [row for row in rows if row[symbol].lower() != "total"]
    labelled = [] if sector is None else [(row[symbol], row[sector]) for row in rows if row[sector]]
    return [row[symbol].partition("#")[0] for row in rows], dict(labelled)
