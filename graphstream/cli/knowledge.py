"""Reads ``--prior`` and ``--exogenous`` into the learner's parameters."""

import csv
from pathlib import Path

import pandas as pd

from graphstream.errors import GraphstreamError

_EDGE_COLUMNS = ["source", "target", "weight"]


def split_names(text: str) -> list[str]:
    """The names between the commas.

    >>> split_names("SPY, ^VIX")
    ['SPY', '^VIX']
    """
    return [name.strip() for name in text.split(",") if name.strip()]


def read_prior(path: str) -> pd.DataFrame:
    """The source × target cells of a CSV file: a matrix, or a line for each pair."""
    cells = _read_cells(path)
    header = cells.iloc[0].fillna("").str.lower().tolist()
    body = cells.iloc[1:]
    if {"source", "target"} <= set(header):
        if any(header.count(name) != 1 for name in _EDGE_COLUMNS):
            raise GraphstreamError(
                f"The prior {path} lists edges, so it needs the columns source, target and weight."
            )
        return _to_matrix(body.set_axis(header, axis=1)[_EDGE_COLUMNS], path)
    if body.empty or body.shape[1] == 1:
        raise GraphstreamError(
            f"The prior {path} has no weights. Give the columns source, target and weight, "
            "or a row for each source and a column for each target."
        )
    sources = body.iloc[:, 0].tolist()
    targets = cells.iloc[0, 1:].tolist()
    return pd.DataFrame(body.iloc[:, 1:].to_numpy(), sources, targets)


def _read_cells(path: str) -> pd.DataFrame:
    """Every cell as text, so that a ticker such as NA or 0700 stays as it is."""
    try:
        with Path(path).expanduser().open(encoding="utf-8-sig", newline="") as file:
            dialect = csv.Sniffer().sniff(file.readline(), delimiters=",;\t")
            file.seek(0)
            lines = list(csv.reader(file, delimiter=dialect.delimiter, skipinitialspace=True))
    except OSError as error:
        raise GraphstreamError(f"Cannot read {path}: {error.strerror}. Check the path.") from error
    except (UnicodeError, csv.Error) as error:
        raise GraphstreamError(f"The prior {path} is no table. Save it as CSV in UTF-8.") from error
    by_line = [{at: cell.strip() or None for at, cell in enumerate(line)} for line in lines]
    cells = pd.DataFrame(by_line, dtype=object)
    cells = cells.dropna(how="all").dropna(how="all", axis=1)
    if cells.empty:
        raise GraphstreamError(f"The prior {path} is empty. Add its weights.")
    if cells.iloc[0, 1:].isna().any():
        raise GraphstreamError(f"The prior {path} has a column with no name. Check its first line.")
    return cells


def _to_matrix(edges: pd.DataFrame, path: str) -> pd.DataFrame:
    repeated = edges[edges.duplicated(["source", "target"])]
    if len(repeated):
        source, target, _ = repeated.iloc[0]
        raise GraphstreamError(f"The prior {path} repeats {source} to {target}. Give it once.")
    return edges.set_index(["source", "target"])["weight"].unstack()
