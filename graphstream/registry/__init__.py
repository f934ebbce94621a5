"""Finds plugins through pluggy, and builds what they register by name."""

from graphstream.registry.lookup import (
    BUILT_IN,
    create,
    entries,
    files,
    find_source,
    load_code,
    load_plugin,
    parse_value,
    problems,
    resolve,
)
from graphstream.registry.manager import KINDS

__all__ = [
    "BUILT_IN",
    "KINDS",
    "create",
    "entries",
    "files",
    "find_source",
    "load_code",
    "load_plugin",
    "parse_value",
    "problems",
    "resolve",
]
