"""All that must be the same for a run to go on from a store."""

import inspect
import json
import zlib
from collections.abc import Iterator
from pathlib import Path
from types import CodeType
from typing import Any

import numpy as np
import pandas as pd

from graphstream.core.kernel import Kernel
from graphstream.core.learner import Learner
from graphstream.core.regularizer import Regularizer
from graphstream.core.source import Source
from graphstream.errors import GraphstreamError
from graphstream.state import objects

Settings = dict[str, Any]

_OURS = ("graphstream", "graphstream_plugins", "river")  # migrations answer for changes in these
_PLAIN = bool | int | float | str | bytes
_PROBE = np.linspace(-3, 3, 7)  # the values at which a kernel is tried, in standard deviations
_PROBE_DECIMALS = 6  # machines may differ in later ones


def describe(source: Source, learner: Learner, every: int) -> Settings:
    """The settings of the `run`, the `source`'s identity, its `files` and the plugins' `code`."""
    run = {"learner": type(learner).__name__, "every": every} | objects.parameters(learner)
    files = [str(file.resolve()) for file in source.files]
    code = list(filter(None, map(_fingerprint, objects.plugins_in(learner))))
    origin = {"source": source.identity(), "title": str(source.title), "files": files}
    return _as_json({"run": run, **origin, "code": code})


def check_run(path: Path, stored: Settings, given: Settings) -> None:
    """Refuse another kind of learner or another source."""
    _check(path, "other settings", "learner", stored["run"], given["run"])
    for name in stored["source"] | given["source"]:
        _check(path, "a different source", name, stored["source"], given["source"])


def check_parameters(path: Path, stored: Settings, given: Settings, restored: Learner) -> None:
    """Refuse other parameters of the learner, naming the first that differs.

    One that the store does not know was added by a later release. It counts as its default, which
    is what the `restored` learner has been given.
    """
    run = _filled(stored["run"], _as_json(objects.parameters(restored)))
    for name in run | given["run"]:
        if name != "every":  # it has no effect on what is learned
            _check(path, "other settings", name, run, given["run"])


def has_other_code(stored: Settings, given: Settings) -> bool:
    """Whether a plugin has changed, so that the state which it saved may mean something else."""
    return bool(stored.get("code", given["code"]) != given["code"])


def _fingerprint(plugin: Any) -> int:
    """A checksum of the code of a user's classes, without comments. A built-in plugin has 0."""
    classes = [cls for cls in type(plugin).__mro__ if cls.__module__.split(".")[0] not in _OURS]
    words: list[Any] = []
    for cls in classes:
        for name, member in sorted(vars(cls).items()):
            function = getattr(member, "fget", None) or getattr(member, "__func__", member)
            if inspect.isfunction(function):
                words += [name, *_instructions(function.__code__, function.__doc__)]
            elif isinstance(member, _PLAIN) and not name.startswith("__"):
                words += [name, member]
    if words and isinstance(plugin, Kernel):  # its values also show changes in what it calls
        values = np.round(plugin(_PROBE[:, None], _PROBE), _PROBE_DECIMALS) + 0.0  # no −0
        words += np.ravel(values).tolist()
    return zlib.crc32(repr(words).encode()) if words else 0


def _instructions(code: CodeType, docstring: str | None) -> Iterator[Any]:
    yield code.co_code
    yield code.co_names
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _instructions(constant, None)
        elif isinstance(constant, _PLAIN | tuple) and constant != docstring:
            yield constant


def _check(path: Path, what: str, name: str, stored: Settings, given: Settings) -> None:
    was = stored.get(name)
    now = given.get(name)
    if was != now:
        raise GraphstreamError(
            f"The store {path} was made with {what}: {name} was {was!r:.80}, "
            f"and is now {now!r:.80}. Run it as before, or name a new store."
        )


def _filled(stored: Any, defaults: Any) -> Any:
    """Stored settings with the keys that they lack, also within a kernel or a list of them."""
    if isinstance(stored, dict) and isinstance(defaults, dict):
        return defaults | {key: _filled(value, defaults.get(key)) for key, value in stored.items()}
    if isinstance(stored, list) and isinstance(defaults, list) and len(stored) == len(defaults):
        return list(map(_filled, stored, defaults))
    return stored


def _as_json(settings: Settings) -> Settings:
    return dict(json.loads(json.dumps(settings, default=_plain)))


def _plain(value: Any) -> Any:
    if isinstance(value, Kernel | Regularizer):
        return {type(value).__name__: objects.parameters(value)}
    if isinstance(value, pd.DataFrame):
        return value.to_dict("split")
    if isinstance(value, set | frozenset):
        return sorted(value, key=repr)
    if isinstance(value, np.ndarray | np.generic):
        return value.tolist()
    return str(value)
