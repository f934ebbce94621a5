"""Finds plugins through pluggy, and builds what they register by name."""

from graphstream.registry.lookup import (
    BUILT_IN,
    create,
    entries,
    factory,
    files,
    find_source,
    load_code,
    load_plugin,
    open_store,
    problems,
    resolve,
)
from graphstream.registry.manager import KINDS
from graphstream.registry.options import parse_value, terms

__all__ = [
    "BUILT_IN",
    "KINDS",
    "create",
    "entries",
    "factory",
    "files",
    "find_source",
    "load_code",
    "load_plugin",
    "open_store",
    "parse_value",
    "problems",
    "resolve",
    "terms",
]
