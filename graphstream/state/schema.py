"""Declares which classes may be saved, and under which tag."""

from collections.abc import Callable
from typing import TypeVar

Class = TypeVar("Class", bound=type)

RECORDS: dict[str, type] = {}
"""The dataclass behind each tag."""

TAGS: dict[type, str] = {}
"""The tag of each dataclass."""

PLUGIN_BASES: dict[str, type] = {}
"""The base class of each kind of plugin that may be saved."""


def record(tag: str) -> Callable[[Class], Class]:
    """Let a dataclass be saved. Its tag and the names of its fields are part of the format.

    The class may be renamed or moved freely. Changing its tag or a field needs a migration.
    """

    def declare(cls: Class) -> Class:
        RECORDS[tag] = cls
        TAGS[cls] = tag
        return cls

    return declare


def plugin_base(kind: str) -> Callable[[Class], Class]:
    """Let a class's subclasses be saved, by their names in the registry and their parameters."""

    def declare(cls: Class) -> Class:
        PLUGIN_BASES[kind] = cls
        return cls

    return declare
