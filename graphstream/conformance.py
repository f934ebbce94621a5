"""Holds a learner to the five rules. `graphstream.testing` offers the check."""

import logging
import math
import pickle
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np
import pandas as pd

from graphstream import registry
from graphstream.core.graph import Graph
from graphstream.core.learner import Learner
from graphstream.errors import GraphstreamError
from graphstream.typing import Array

_ROWS = 300  # of the test stream, beyond the learner's `min_rows`
_NODES = list("abcde")
_TOLERANCE = 2e-3  # leaves room for a solver's, and for single precision
_MISSING = 0.1  # the share of holes in the two series that have them
_LONG_STREAM = 6000  # rows, by which every built-in memory is full
_GROWTH = 1.05  # a state that is this much larger after twice the rows grows
_DOUBLINGS = 4  # of the long stream: a window of up to some 50,000 rows counts as bounded


def check_learner(learner: Any, tolerance: float = _TOLERANCE) -> None:
    """The learner keeps the five rules, on a simulated stream of five series named a to e.

    It works on clones. Of the fifth rule it checks the memory, and not the time.

    Parameters
    ----------
    learner
        A learner, or the name of one.
    tolerance
        By how much two graphs may differ and count as the same, as a share of the largest score.

    Examples
    --------
    >>> check_learner("laplacian:window=60")
    """
    learner = registry.resolve("learner", learner)
    if not isinstance(learner, Learner):
        raise GraphstreamError(f"{learner!r:.40} is no instance of graphstream.Learner.")
    trial = _Trial(learner, tolerance)
    with _quiet():
        trial.answers_from_the_start()
        trial.sees_no_later_row()
        trial.ignores_looks_and_blocks()
        trial.ignores_units()
        trial.learns_no_missing_value()
        trial.follows_the_nodes()
        trial.stays_small()


class _Trial:
    """One learner, one stream, and a method for each thing that must hold."""

    def __init__(self, learner: Learner, tolerance: float):
        self.name = type(learner).__name__
        self.tolerance = tolerance
        self.frame = _stream(learner.min_rows + _ROWS)
        try:
            self.blank = learner.clone()
        except AttributeError as error:
            raise GraphstreamError(
                f"{self.name} cannot be cloned. "
                f"Keep its parameter {error.name!r} in an attribute of that name."
            ) from None

    def answers_from_the_start(self) -> None:
        model = self.fed()
        for row in self.frame[:3].to_dict("records"):
            _look(model, row)
            model.learn_one(row)

    def sees_no_later_row(self) -> None:
        cut = len(self.frame) - _ROWS // 2
        model = self.fed(self.frame[:cut])
        snapshot = model.graph()
        then = _numbers(snapshot)
        model.learn_many(self.frame[cut:].iloc[::-1] * [3, -1, 1, -2, 1])
        model.graph()
        self.require(
            self.same(then, _numbers(snapshot)),
            "rule 1: later rows change a graph that it has given. Give each graph its own arrays",
        )

    def ignores_looks_and_blocks(self) -> None:
        whole = self.result(self.frame)
        self.require(
            self.same(whole, self.result(self.frame)),
            "rule 2: the same rows give two results. Seed its randomness, and share no state",
        )
        cuts = [1, 2, 9, 70, 71, 200, len(self.frame) - 5]
        parts = [self.frame.iloc[part] for part in np.split(np.arange(len(self.frame)), cuts)]
        self.require(
            self.same(whole, self.result(*parts)),
            "rule 2: the size of the blocks changes its graph. Treat each row alike",
        )
        model = self.fed()
        for part in parts:
            model.learn_many(part)
            _look(model, dict.fromkeys(_NODES, 9.0))
        self.require(
            self.same(whole, _numbers(model.graph())),
            "rule 2: looking at it changes its later graphs. Change the state only in _learn",
        )

    def ignores_units(self) -> None:
        plain = self.result(self.frame)
        self.require(
            self.same(plain, self.result(self.frame * [1e-4, 1, 1e3, 7, 0.1])),
            "rule 3: the unit of a series changes its graph. Standardise each series",
        )
        self.require(
            self.same(plain, self.result(self.frame + np.array([50, 0, -20, 3, 100]))),
            "rule 3: the offset of a series changes its graph. Centre each series",
        )

    def learns_no_missing_value(self) -> None:
        """Offsets are known to change nothing, but they move a stand-in such as 0 far out."""
        holed = self.frame.copy()
        is_missing = np.random.default_rng(1).random(len(holed)) < _MISSING
        holed.loc[is_missing, ["d", "e"]] = math.nan
        result = self.result(holed)
        is_emptied = self.result(self.frame).any() and not result.any()
        self.require(
            np.isfinite(result).all() and not is_emptied,
            "rule 4: missing values spoil its graph. Leave NaN out of what it learns",
        )
        self.require(
            self.same(result, self.result(holed + 100)),
            "rule 4: it learns a missing value as a number. Leave NaN out of what it learns",
        )

    def follows_the_nodes(self) -> None:
        model = self.fed(self.frame.drop(columns="b"))
        model.patience = 10
        model.learn_many(self.frame.drop(columns="d"))
        graph = model.graph()
        self.require(
            graph.nodes == list("abce") and np.isfinite(_numbers(graph)).all(),
            "rule 4: its graph does not follow nodes that join and leave. Mend its _reindex",
        )

    def stays_small(self) -> None:
        rows = _stream(_LONG_STREAM)
        model = self.fed(rows)
        for _ in range(_DOUBLINGS):
            size = _size(model)
            for _ in range(model.n_rows // len(rows)):
                model.learn_many(rows)
            if _size(model) < _GROWTH * size:
                return
        self.require(False, "rule 5: its state grows with the stream. Keep a window, or sums")

    def fed(self, *frames: pd.DataFrame) -> Learner:
        model = self.blank.clone()
        for frame in frames:
            model.learn_many(frame)
        return model

    def result(self, *frames: pd.DataFrame) -> Array:
        return _numbers(self.fed(*frames).graph())

    def same(self, first: Array, second: Array) -> bool:
        if first.shape != second.shape:
            return False
        largest = np.abs(np.nan_to_num(first)).max(axis=(1, 2), keepdims=True, initial=0)
        return bool(np.isclose(first, second, 0, self.tolerance * largest, equal_nan=True).all())

    def require(self, holds: Any, fault: str) -> None:
        if not holds:
            raise GraphstreamError(f"{self.name} breaks {fault}.")


def _stream(rows: int) -> pd.DataFrame:
    """a drives b at once and a row later, and b drives c likewise. d and e stand apart."""
    values = np.random.default_rng(0).standard_normal((rows, len(_NODES)))
    for source in (0, 1):
        values[:, source + 1] += 0.7 * values[:, source]
        values[1:, source + 1] += 0.6 * values[:-1, source]
    return pd.DataFrame(values, columns=_NODES)


def _numbers(graph: Graph) -> Array:
    """A copy of the scores and the weights."""
    return np.array([graph.scores(), graph.adjacency()], float)


def _look(model: Learner, row: dict[Any, Any]) -> None:
    model.graph()
    model.forecast(2)
    model.score_one(row)
    model.transform_one(row)


def _size(model: Learner) -> int:
    """The bytes of the learner's own state, without the base's bounded record of recent rows."""
    state = model.__getstate__()
    del state["_monitor"]
    return len(pickle.dumps(state))


@contextmanager
def _quiet() -> Iterator[None]:
    """Hold back the notes that the trial's own changes of nodes would cause."""
    logger = logging.getLogger("graphstream")
    level = logger.level
    logger.setLevel(logging.ERROR)
    try:
        yield
    finally:
        logger.setLevel(level)
