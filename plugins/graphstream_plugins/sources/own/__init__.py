"""Rows that the user's own code makes: an iterable of dicts, or a source that needs a clean-up."""

from collections.abc import AsyncIterable, Iterable, Mapping
from typing import Any

from graphstream import Register, hookimpl

_HERE = "graphstream_plugins.sources.own"


def _is_source(spec: Any) -> bool:
    return hasattr(type(spec), "blocks") and hasattr(type(spec), "identity")


def _is_rows(spec: Any) -> bool:
    is_array = hasattr(type(spec), "ndim")
    if is_array or isinstance(spec, str | bytes | Mapping):
        return False
    return isinstance(spec, Iterable | AsyncIterable)


@hookimpl
def register_sources(register: Register) -> None:
    """Register the sources ``rows`` and ``cleaned``, which are imported on first use."""
    register("rows", f"{_HERE}.rows:RowSource", accepts=_is_rows)
    register("cleaned", f"{_HERE}.cleaned:CleanedSource", accepts=_is_source)
