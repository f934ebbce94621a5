"""The causal estimate: a Laplacian that follows a window of rows."""

import functools
import math
from dataclasses import replace
from typing import ClassVar

import numpy as np

from graphstream.core import rows
from graphstream.core.graph import Graph, edge_table
from graphstream.core.learner import Learner
from graphstream.core.regularizer import Regularizer
from graphstream.errors import check_choice, check_number
from graphstream.laplacian.features import Features
from graphstream.laplacian.misfit import Misfit
from graphstream.laplacian.options import (
    Degree,
    Form,
    Mask,
    check_consistency,
    check_form,
    plain_mask,
    resolve_form,
)
from graphstream.laplacian.result import to_graph
from graphstream.laplacian.solvers import pairs
from graphstream.laplacian.solvers.similarity import SIMILARITIES, Sample, summarise
from graphstream.laplacian.solvers.single.solve import Solution, solve
from graphstream.laplacian.static import bytes_needed
from graphstream.numeric.cores import cores_for
from graphstream.typing import Array

_HALF_LIVES = 20  # older rows weigh under a millionth, and are dropped
_NEAR = 5  # without consistency, a solve starts from an earlier one only if that is at most this many rows old


class RollingLaplacian(Learner):
    """An undirected network of the latest rows, by the Laplacian-constrained likelihood.

    Every `step` rows it minimises n·[tr(LS) − log gdet L] + δ·d(L_previous, L), where S is the similarity
    of the window's n rows. It never looks ahead.

    Parameters
    ----------
    window
        The rows behind each graph.
    step
        The rows between scheduled solves. Features and scores use the last one; `graph` is always up to date.
    consistency
        δ: how firmly each scheduled graph is tied to the one before, from the first full window on.
    regularizer
        The distance d: "l2" (squared Frobenius), "l1", or any other regularizer, by name or as an instance.
    similarity
        "robust" scales each row by its own size and clips outliers before correlating. "pearson" does neither.
    half_life
        Weigh rows exponentially instead. `window` is then only the number of rows before the first full graph.
    nu
        The degrees of freedom of a Student-t likelihood. None is Gaussian.
    degree
        Fix each node's degree: one number, or a dict by node.
    components
        Split the graph into this many components. Degrees are then fixed, at 1 by default.
    sparsity
        The strength of the concave penalty Σ log(1 + weight / 0.01). Try 0.01 to 0.1.
    mask
        The allowed edges: a DataFrame of flags, a list of pairs, or a dict from node to side for a bipartite graph.
    patience
        A node is dropped once it has been missing for this many rows on end.

    Examples
    --------
    >>> model = RollingLaplacian(window=200)
    >>> for a, b, c in np.random.default_rng(0).normal(size=(300, 3)):
    ...     model.learn_one({"a": a, "b": a + b / 2, "c": c})
    >>> model.graph().edges().loc[0, ["source", "target"]].tolist()
    ['a', 'b']

    References
    ----------
    Cardoso and Palomar (2020). Learning undirected graphs in financial markets.
    """

    _saved: ClassVar[dict[str, str]] = {"ring": "_ring", "misfit": "_misfit", "due": "_due", "previous": "_previous"}

    def __init__(
        self,
        window: int = 252,
        step: int = 21,
        consistency: float = 0.0,
        regularizer: str | Regularizer = "l2",
        similarity: str = "robust",
        half_life: float | None = None,
        nu: float | None = None,
        degree: Degree = None,
        components: int = 1,
        sparsity: float = 0.0,
        mask: Mask = None,
        patience: int = 250,
    ):
        super().__init__(patience)
        check_number("window", window, 3, 1e7, whole=True)
        check_number("step", step, 1, 1e7, whole=True)
        check_consistency(consistency, regularizer)
        check_choice("similarity", similarity, SIMILARITIES)
        if half_life is not None:
            check_number("half_life", half_life, 1, 1e6)
        check_form(nu, degree, components, sparsity)
        self.window = window
        self.step = step
        self.consistency = consistency
        self.regularizer = regularizer
        self.similarity = similarity
        self.half_life = half_life
        self.nu = nu
        self.degree = degree
        self.components = components
        self.sparsity = sparsity
        self.mask = plain_mask(mask)
        self._ring = np.zeros((0, 0))  # row t is kept at t modulo the capacity
        self._misfit = Misfit()
        self._due = 0  # the rows at the last scheduled solve
        self._previous: Solution | None = None  # the scheduled solve before that, if it was needed

    @property
    def min_rows(self) -> int:
        """The rows of the first full window."""
        return self.window

    @property
    def _span(self) -> int:
        return self.window if self.half_life is None else math.ceil(_HALF_LIVES * self.half_life)

    @property
    def _capacity(self) -> int:
        return self._span + 2 * self.step

    def _bytes_needed(self, nodes: int) -> int:
        return bytes_needed(nodes) + 8 * nodes * (self._capacity + 6 * self._span)

    def _reindex(self, origin: Array) -> None:
        self._ring = rows.carry(self._ring, origin, axis=1, fill=np.nan)
        self._previous = _carry(self._previous, origin) if self._previous and self.consistency else None
        self._misfit.reindex(origin)
        self._forget("_form", "_scheduled", "_features")

    def _gap(self) -> None:
        """There are no lags."""

    def _learn(self, values: Array) -> None:
        self._misfit.learn(values)
        seen = self._n_rows
        while len(values):
            due = seen + 1 + (self.window - seen - 1) % self.step
            part, values = values[: due - seen], values[due - seen :]
            self._keep(part, seen)
            seen += len(part)
            if seen == due:
                self._previous, self._due = self._outgoing(), due
                self._forget("_scheduled", "_features")

    def _outgoing(self) -> Solution | None:
        """The scheduled solve that is about to be replaced. Without a tie, it is kept only if someone needed it."""
        if self.consistency:
            return self._scheduled[1] if self._due >= self.window and self._nodes else None
        return self._scheduled[1] if "_scheduled" in vars(self) else None

    def _keep(self, values: Array, seen: int) -> None:
        stop = seen + len(values)
        if len(self._ring) < min(stop, self._capacity):
            more = min(2 * stop, self._capacity) - len(self._ring)
            self._ring = np.vstack([self._ring, np.full((more, len(self._nodes)), np.nan)])
        self._ring[np.arange(seen, stop) % self._capacity] = values

    def _sample(self, stop: int) -> Sample:
        times = np.arange(max(stop - self._span, 0), max(stop, 0))
        weights = None if self.half_life is None else 0.5 ** ((stop - 1 - times) / self.half_life)
        return summarise(self._ring.take(times % self._capacity, axis=0), self.similarity, weights)

    def _solve(self, stop: int, previous: Solution | None) -> tuple[Sample, Solution]:
        with cores_for(len(self._nodes)):
            sample = self._sample(stop)
            return sample, solve(sample, self._form, previous, self.consistency, self._distance)

    def _may_warm(self, distance: int) -> bool:
        """A form with several local optima never starts warm, or its result would depend on who looked when."""
        return distance <= _NEAR and self.components == 1 and not self.sparsity

    @functools.cached_property
    def _form(self) -> Form:
        return resolve_form(self._nodes, self.nu, self.degree, self.components, self.sparsity, self.mask)

    @functools.cached_property
    def _distance(self) -> Regularizer:
        return check_consistency(self.consistency, self.regularizer)

    @functools.cached_property
    def _scheduled(self) -> tuple[Sample, Solution]:
        return self._solve(self._due, self._previous if self.consistency or self._may_warm(self.step) else None)

    @functools.cached_property
    def _features(self) -> Features:
        return Features(self._nodes, *self._scheduled, self._previous or self._solve(self._due - self.step, None)[1])

    def _graph(self) -> Graph:
        if not self._nodes:
            nothing = np.zeros(0)
            return Graph([], edge_table(nothing, nothing, 0, nothing, False), False, info={"notes": ["No series yet."]})
        if self._n_rows == self._due:
            sample, solution = self._scheduled
        else:
            follows = self._due >= self.window if self.consistency else self._may_warm(self._n_rows - self._due)
            sample, solution = self._solve(self._n_rows, self._scheduled[1] if follows else None)
        graph = to_graph(self._nodes, sample, self._form, solution, memory=sample.size, looks_ahead=False)
        graph.arrays["misfit"] = self._misfit.levels
        if self._n_rows < self.window:
            graph.info["notes"].append(f"The window holds only {self._n_rows} of its {self.window} rows so far.")
        return graph

    def _forecast(self) -> Array:
        centre = self._scheduled[0].centre
        if np.isnan(centre).any():  # a node has joined since
            centre = np.nan_to_num(np.where(np.isnan(centre), self._sample(self._n_rows).centre, centre))
        return centre

    def _score(self, values: Array) -> float:
        return self._features.surprise(values)

    def _transform(self, values: Array) -> tuple[list[str], Array]:
        return self._features.names, self._features.transform(values)


def _carry(solution: Solution, origin: Array) -> Solution:
    """A solution on a new set of nodes."""
    matrix = pairs.expand(solution.weights, len(solution.present))
    weights = pairs.condense(rows.carry(rows.carry(matrix, origin), origin, axis=1))
    return replace(solution, weights=weights, present=rows.carry(solution.present, origin))
