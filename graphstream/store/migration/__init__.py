"""Opens format version 1. No other code knows its class and attribute names.

Version 1 stored the private attributes of the classes of its day. They are read here as plain
dicts, never into today's classes, which are reached through their constructors and their declared
fields. Snapshots and rows are plain data in both versions, and come back as they were.
"""

from typing import Any

from graphstream.state import codec, container, objects
from graphstream.store.migration.detector import upgrade_detector
from graphstream.store.migration.learners import upgrade_learner

__all__ = ["READERS", "upgrade_detector"]


def _record(module: str, name: str, fields: dict[str, Any]) -> dict[str, Any]:
    return fields


def _kernel(name: str, given: dict[str, Any], state: object) -> Any:
    return objects.build_plugin("kernel", name, given)


def _regularizer(name: str, given: dict[str, Any], state: object) -> Any:
    return objects.build_plugin("regularizer", name, given)


_VERSION_1: codec.Builders = {
    **codec.DATA_BUILDERS,
    "record": _record,
    "kernel": _kernel,
    "regularizer": _regularizer,
    "learner": upgrade_learner,
}

READERS: container.Readers = {1: _VERSION_1, **container.CURRENT}
"""Every version that a release has written."""
