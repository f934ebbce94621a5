"""Declares which classes may be saved, and under which tag."""

from collections.abc import Callable
from typing import TypeVar

Record = TypeVar("Record", bound=type)

RECORDS: dict[str, type] = {}
"""The dataclass behind each tag."""

PLUGIN_BASES: dict[str, type] = {}
"""The base class of each kind of plugin that may be saved."""


def plugin_base(kind: str) -> Callable[[Record], Record]:
    """Let a class's subclasses be saved, by their names in the registry and their parameters."""

    def declare(cls: Record) -> Record:
        PLUGIN_BASES[kind] = cls
        return cls

    return declare


def record(tag: str) -> Callable[[Record], Record]:
    """Let a dataclass be saved. Its tag and the names of its fields are part of the format.

    The class may be renamed or moved freely. Changing its tag or a field needs a migration.
    """

    def declare(cls: Record) -> Record:
        RECORDS[tag] = cls
        return cls

    return declare
