"""The causal estimate: a Laplacian that follows a window of rows."""

import functools
import math
from dataclasses import replace
from typing import ClassVar, NamedTuple

import numpy as np

from graphstream.core import rows
from graphstream.core.graph import Graph
from graphstream.core.learner import Learner
from graphstream.core.regularizer import Regularizer
from graphstream.errors import check_choice, check_number
from graphstream.laplacian.features import Features
from graphstream.laplacian.inputs import bytes_needed
from graphstream.laplacian.misfit import Misfit
from graphstream.laplacian.options import (
    Degree,
    Mask,
    check_consistency,
    check_structure,
    plain_mask,
    structure_on,
)
from graphstream.laplacian.result import empty_graph, to_graph
from graphstream.laplacian.solvers import pairs
from graphstream.laplacian.solvers.problem import Solution, Structure
from graphstream.laplacian.solvers.similarity import FEWEST_ROWS, SIMILARITIES, Sample, summarise
from graphstream.laplacian.solvers.single.solve import solve
from graphstream.numeric.cores import cores_for
from graphstream.typing import Array

_HALF_LIVES = 20  # older rows weigh under a millionth, and are dropped
_WARM_ROWS = 5  # without a tie, a solve starts from an earlier one that is at most this old
_WINDOW_COPIES = 6  # that `summarise` holds at its peak


class _Fit(NamedTuple):
    """A window, and its graph."""

    sample: Sample
    solution: Solution


class RollingLaplacian(Learner):
    """An undirected network of the latest rows, by the Laplacian-constrained likelihood.

    Every `step` rows it minimises

        n · [tr(LS) − log gdet L] + δ · d(L_previous, L),

    where S is the similarity of the window's n rows. It never looks ahead.

    Parameters
    ----------
    window
        The rows behind each graph.
    step
        The rows between scheduled solves. Features and scores use the last one; `graph` is always
        up to date.
    consistency
        δ: how firmly each scheduled graph is tied to the one before, from the first full window on.
    regularizer
        The distance d: "l2" (squared Frobenius), "l1", or any other regularizer, by name or as an
        instance.
    similarity
        "robust" scales each row by its own size and clips outliers before correlating. "pearson"
        does neither.
    half_life
        Weigh rows exponentially instead. `window` is then only the number of rows before the first
        full graph.
    nu
        The degrees of freedom of a Student-t likelihood. None is Gaussian.
    degree
        Fix each node's degree: one number, or a dict by node.
    components
        Split the graph into this many components. Degrees are then fixed, at 1 by default.
    sparsity
        The strength of the concave penalty Σ log(1 + weight / 0.01). Try 0.01 to 0.1.
    mask
        The allowed edges: a DataFrame of flags, a list of pairs, or a dict from node to side for a
        bipartite graph.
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

    _saved: ClassVar[dict[str, str]] = {
        "ring": "_ring",
        "misfit": "_misfit",
        "due": "_due",
        "previous": "_previous",
    }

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
        check_number("window", window, low=FEWEST_ROWS, high=1e7, whole=True)
        check_number("step", step, low=1, high=1e7, whole=True)
        check_consistency(consistency, regularizer)
        check_choice("similarity", similarity, SIMILARITIES)
        if half_life is not None:
            check_number("half_life", half_life, low=1, high=1e6)
        check_structure(nu, degree, components, sparsity)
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
        # Solves are lazy: a scheduled one runs only when something asks for its result.
        self._due = 0  # the number of rows at the last scheduled solve
        self._previous: Solution | None = None  # the scheduled solve before that, if it ran

    @property
    def min_rows(self) -> int:
        """The rows of the first full window.

        Examples
        --------
        >>> RollingLaplacian(window=63).min_rows
        63
        """
        return self.window

    @property
    def _span(self) -> int:
        """The rows behind one graph."""
        if self.half_life is None:
            return self.window
        return math.ceil(_HALF_LIVES * self.half_life)

    @property
    def _capacity(self) -> int:
        """Enough rows to run the last two scheduled solves late."""
        return self._span + 2 * self.step

    def _bytes_needed(self, nodes: int) -> int:
        rows_held = self._capacity + _WINDOW_COPIES * self._span
        return bytes_needed(nodes) + np.dtype(float).itemsize * nodes * rows_held

    def _reindex(self, origin: Array) -> None:
        self._ring = rows.carry(self._ring, origin, axis=1, fill=np.nan)
        if self._previous and self.consistency:
            self._previous = _carry(self._previous, origin)
        else:
            self._previous = None
        self._misfit.reindex(origin)
        self._forget("_structure", "_scheduled", "_features")

    def _gap(self) -> None:
        """There are no lags."""

    def _learn(self, values: Array) -> None:
        self._misfit.learn(values)
        seen = self._n_rows
        while len(values):
            # Solves fall due at the first full window, and every `step` rows before and after it.
            until_due = 1 + (self.window - seen - 1) % self.step
            part = values[:until_due]
            values = values[until_due:]
            self._keep(part, seen)
            seen += len(part)
            if len(part) == until_due:
                self._previous = self._outgoing()
                self._due = seen
                self._forget("_scheduled", "_features")

    def _outgoing(self) -> Solution | None:
        """The scheduled solve that is about to be replaced, if the tie needs it or it has run."""
        if self.consistency:
            is_kept = self._due >= self.window and len(self._nodes) > 0
        else:
            is_kept = "_scheduled" in vars(self)
        return self._scheduled.solution if is_kept else None

    def _keep(self, values: Array, seen: int) -> None:
        """Put rows in the ring, which doubles until it reaches its capacity."""
        stop = seen + len(values)
        if len(self._ring) < min(stop, self._capacity):
            more = min(2 * stop, self._capacity) - len(self._ring)
            self._ring = np.vstack([self._ring, np.full((more, len(self._nodes)), np.nan)])
        self._ring[np.arange(seen, stop) % self._capacity] = values

    def _sample(self, stop: int) -> Sample:
        """The window that ends after this many rows."""
        times = np.arange(max(stop - self._span, 0), max(stop, 0))
        weights = None
        if self.half_life is not None:
            age = stop - 1 - times
            weights = 0.5 ** (age / self.half_life)
        return summarise(self._ring.take(times % self._capacity, axis=0), self.similarity, weights)

    def _solve(self, stop: int, previous: Solution | None) -> _Fit:
        with cores_for(len(self._nodes)):
            sample = self._sample(stop)
            solution = solve(sample, self._structure, previous, self.consistency, self._distance)
        return _Fit(sample, solution)

    def _may_start_warm(self, age: int) -> bool:
        """Never with several local optima, where the result would depend on who looked when."""
        return age <= _WARM_ROWS and self.components == 1 and not self.sparsity

    @functools.cached_property
    def _structure(self) -> Structure:
        return structure_on(
            self._nodes, self.nu, self.degree, self.components, self.sparsity, self.mask
        )

    @functools.cached_property
    def _distance(self) -> Regularizer:
        return check_consistency(self.consistency, self.regularizer)

    @functools.cached_property
    def _scheduled(self) -> _Fit:
        follows = self.consistency or self._may_start_warm(self.step)
        return self._solve(self._due, self._previous if follows else None)

    @functools.cached_property
    def _features(self) -> Features:
        sample, solution = self._scheduled
        earlier = self._previous or self._solve(self._due - self.step, None).solution
        return Features(self._nodes, sample, solution, earlier)

    def _fit_now(self) -> _Fit:
        """The window that ends now. Between scheduled solves, it leaves no trace on later ones."""
        age = self._n_rows - self._due
        if age == 0:
            return self._scheduled
        follows = self._due >= self.window if self.consistency else self._may_start_warm(age)
        return self._solve(self._n_rows, self._scheduled.solution if follows else None)

    def _graph(self) -> Graph:
        if not self._nodes:
            return empty_graph()
        sample, solution = self._fit_now()
        graph = to_graph(self._nodes, sample, self._structure, solution)
        graph.info.update(memory=sample.size, looks_ahead=False)
        graph.arrays["misfit"] = self._misfit.levels
        if self._n_rows < self.window:
            note = f"The window holds only {self._n_rows} of its {self.window} rows so far."
            graph.info["notes"].append(note)
        return graph

    def _forecast(self) -> Array:
        centre = self._scheduled.sample.centre
        joined_since = np.isnan(centre)
        if joined_since.any():
            latest = self._sample(self._n_rows).centre
            centre = np.nan_to_num(np.where(joined_since, latest, centre))
        return centre

    def _score(self, values: Array) -> float:
        return self._features.surprise(values)

    def _transform(self, values: Array) -> tuple[list[str], Array]:
        return self._features.names, self._features.transform(values)


def _carry(solution: Solution, origin: Array) -> Solution:
    """A solution on a new set of nodes."""
    matrix = pairs.expand(solution.weights, len(solution.present))
    matrix = rows.carry(matrix, origin, axis=0)
    matrix = rows.carry(matrix, origin, axis=1)
    present = rows.carry(solution.present, origin)
    return replace(solution, weights=pairs.condense(matrix), present=present)
