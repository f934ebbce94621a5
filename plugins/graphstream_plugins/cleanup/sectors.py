"""Sector labels, from a file or a mapping."""

import os
from collections.abc import Hashable
from typing import Any

from graphstream import GraphstreamError


def read_sectors(given: Any) -> dict[Hashable, str]:
    """A label for each node, from None, a dict, a Series, or a table with a ticker and a sector column."""
    if given is None:
        return {}
    if isinstance(given, str | os.PathLike) or hasattr(given, "columns"):
        from graphstream_plugins.sources.files.labels import read_labels

        return read_labels(given, "sector")
    if not hasattr(given, "items"):
        raise GraphstreamError(f"sectors must be a file or a mapping from ticker to sector, not {given!r:.40}.")
    return {node: str(label) for node, label in given.items() if label is not None and label == label}
