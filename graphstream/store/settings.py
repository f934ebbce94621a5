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
from graphstream.state import behaviour, objects
from graphstream.store.fingerprint import fingerprint

Settings = dict[str, Any]


def describe(source: Source, learner: Learner, every: int) -> Settings:
    """The `run`'s settings, the `source`'s identity, its `files` and what its plugins do."""
    run = {"learner": type(learner).__name__, "every": every} | objects.parameters(learner)
    files = [str(file.resolve()) for file in source.files]
    origin = {"source": source.identity(), "title": str(source.title), "files": files}
    plugins = {
        "behaviour": behaviour.of_parameters(learner),
        "fingerprint": fingerprint(type(learner)),
    }
    return _as_json({"run": run, **origin, **plugins})


def check_run(path: Path, stored: Settings, given: Settings) -> None:
    """Refuse another kind of learner or another source."""
    _check(path, "other settings", "learner", stored["run"], given["run"])
    for name in stored["source"] | given["source"]:
        # A user may have to confirm what an earlier run guessed. The rows show if it was otherwise.
        if name == "values" and stored["source"].get(name) is None:
            continue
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


def has_other_code(stored: Settings, given: Settings, learner: Learner) -> bool:
    """Whether a plugin has changed, so that the state which it saved may mean something else."""
    for python, checksum in given["fingerprint"].items():
        if stored.get("fingerprint", {}).get(python, checksum) != checksum:
            return True
    recorded = stored.get("behaviour", {})
    return bool(behaviour.changes(recorded, lambda: behaviour.of_parameters(learner)))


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
