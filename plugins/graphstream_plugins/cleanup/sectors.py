"""Sector labels, from a file or a mapping."""

import os
from collections.abc import Hashable
from typing import Any

import pandas as pd

from graphstream import GraphstreamError
from graphstream_plugins.tables.labels import read_labels


def read_sectors(given: Any) -> dict[Hashable, str]:
    """The sector of each node that has one.

    Parameters
    ----------
    given
        None, a dict, a Series, or a file or DataFrame with a ticker and a sector column.

    Examples
    --------
    >>> read_sectors({"XOM": "Energy", "NEW": None})
    {'XOM': 'Energy'}
    """
    if given is None:
        return {}
    if isinstance(given, str | os.PathLike) or hasattr(given, "columns"):
        return read_labels(given, "sector")
    if not hasattr(given, "items"):
        raise GraphstreamError(
            f"sectors must be a file or a mapping from ticker to sector, not {given!r:.40}."
        )
    # For a label that is a list, isna gives an array, which has no truth value.
    return {node: str(label) for node, label in given.items() if pd.isna(label) is not True}
