"""Declares which classes may be saved, and under which tag."""

from collections.abc import Callable
from typing import TypeVar

Record = TypeVar("Record", bound=type)

RECORDS: dict[str, type] = {}
"""The dataclass behind each tag."""


def record(tag: str) -> Callable[[Record], Record]:
    """Let a dataclass be saved. Its tag and the names of its fields are part of the format.

    The class may be renamed or moved freely. Changing its tag or a field needs a migration.
    """

    def declare(cls: Record) -> Record:
        RECORDS[tag] = cls
        return cls

    return declare
