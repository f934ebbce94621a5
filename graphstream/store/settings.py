"""All that must be the same for a run to go on from a store."""

import json
from pathlib import Path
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


def describe(source: Source, learner: Learner, every: int) -> Settings:
    """The settings of the `run`, the identity of the `source` and its `files`, as JSON."""
    run = {"learner": type(learner).__name__, "every": every} | objects.parameters(learner)
    files = [str(file.resolve()) for file in source.files]
    return _as_json({"run": run, "source": source.identity(), "files": files})


def check_run(path: Path, stored: Settings, given: Settings) -> None:
    """Refuse another kind of learner, another rate of snapshots or another source."""
    for name in ("learner", "every"):
        _check(path, "other settings", name, stored["run"], given["run"])
    for name in stored["source"] | given["source"]:
        _check(path, "a different source", name, stored["source"], given["source"])


def check_parameters(path: Path, stored: Settings, given: Settings, restored: Learner) -> None:
    """Refuse other parameters of the learner, naming the first that differs.

    One that the store does not know was added by a later release. It counts as its default, which
    is what the `restored` learner has been given.
    """
    run = _filled(stored["run"], _as_json(objects.parameters(restored)))
    for name in run | given["run"]:
        _check(path, "other settings", name, run, given["run"])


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
