"""The causal estimate: a Laplacian that follows a window of rows."""

import functools
import math
from collections.abc import Hashable, Sequence
from dataclasses import replace
from typing import ClassVar

import numpy as np

from graphstream.core import rows
from graphstream.core.graph import Graph
from graphstream.core.learner import Learner
from graphstream.core.prior import as_exogenous, exogenous_mask, unmatched_notes
from graphstream.core.regularizer import Regularizer
from graphstream.errors import check_choice, check_number
from graphstream.laplacian.features import Features
from graphstream.laplacian.inputs import bytes_needed
from graphstream.laplacian.options import (
    Degree,
    Mask,
    check_consistency,
    check_structure,
    plain_mask,
    structure_on,
)
from graphstream.laplacian.relations import TIED_ROWS, Relations, find_relations, narrowed
from graphstream.laplacian.result import Fit, empty_graph, to_graph
from graphstream.laplacian.ring import Ring
from graphstream.laplacian.sampling.own_past import REACH, OwnPast, fit_own_past
from graphstream.laplacian.sampling.similarity import FEWEST_ROWS, SIMILARITIES, Sample, summarise
from graphstream.laplacian.solvers import pairs
from graphstream.laplacian.solvers.problem import Solution, Structure
from graphstream.laplacian.solvers.single.solve import solve
from graphstream.numeric.autoregression import rows_since_gap
from graphstream.numeric.cores import cores_for
from graphstream.typing import Array

_HALF_LIVES = 20  # older rows weigh under a millionth, and are dropped
_WARM_SHARE = 0.25  # of the window: a solve that is further off is no better a start than a guess
_WARM_NODES = 50  # a smaller graph gains too little from a warm start to give up exact repeats,
_WARM_STEP = 5  # unless it is solved at least this often
_WARM_TURN = 16  # consecutive snapshots for one core, of which only the first starts cold
_THREADED_NODES = 100  # a smaller graph is solved mostly under Python's lock
_WINDOW_COPIES = 8  # that `summarise` holds at its peak
_SCHEDULED = ("_scheduled", "_features", "_own_past")  # what each scheduled solve renews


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
        "robust" takes out each series' own past, tames outliers, and allows edges only between
        series that move together beyond chance. "pearson" is the plain correlation, and its graph
        is always connected.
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
    exogenous
        The names of series to control for, such as an index. They are regressed out of the others,
        and get no edge.

    Notes
    -----
    The features are ``algebraic_connectivity``, ``change`` (the share of the weight that moved at
    the last solve), ``degree_NODE``, ``closeness_NODE`` (one over its mean effective resistance)
    and ``residual_NODE`` (its value less its neighbours' mean, in deviations). The score is about
    1 on a usual row. Forecasts come from each series' own past alone.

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

    _takes_controls = True
    _saved: ClassVar[dict[str, str]] = {
        "ring": "_ring",
        "due": "_due",
        "previous": "_previous",
        "start": "_start",
        "start_rows": "_start_rows",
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
        exogenous: Sequence[Hashable] | None = None,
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
        self.exogenous = as_exogenous(exogenous)
        self._ring = Ring(self._capacity)
        # Solves are lazy: a scheduled one runs only when something asks for its result.
        self._due = 0  # the number of rows at the last scheduled solve
        self._previous: Solution | None = None  # the scheduled solve before that, if it ran
        # Without a tie, the latest solve of any kind is where the next one starts its search.
        self._start: Solution | None = None
        self._start_rows = 0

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
    def _tested_span(self) -> int:
        """The rows that decide which series are related."""
        if self.consistency and self.half_life is None:
            return max(self.window, TIED_ROWS)
        return self._span

    @property
    def _capacity(self) -> int:
        """Enough rows to run the last two scheduled solves late."""
        return self._tested_span + 2 * self.step

    def _bytes_needed(self, nodes: int) -> int:
        rows_held = self._capacity + _WINDOW_COPIES * self._span
        return bytes_needed(nodes) + np.dtype(float).itemsize * nodes * rows_held

    @property
    def _snapshots_a_turn(self) -> int:
        if self.consistency or len(self._nodes) < _THREADED_NODES:
            return 0  # a tied solve needs the one before
        return _WARM_TURN if self._starts_warm else 1

    def _reindex(self, origin: Array) -> None:
        self._ring.reindex(origin)
        if self._previous and self.consistency:
            self._previous = _carry(self._previous, origin)
        else:
            self._previous = None
        if self._start:
            self._start = _carry(self._start, origin)
        self._forget("_structure", "_is_exogenous", *_SCHEDULED)

    def _adopted(self) -> None:
        self._forget("_structure", "_is_exogenous", *_SCHEDULED)

    def _gap(self) -> None:
        self._ring.mark_gap()

    def _learn(self, values: Array) -> None:
        seen = self._n_rows
        while len(values):
            # Solves fall due at the first full window, and every `step` rows before and after it.
            until_due = 1 + (self.window - seen - 1) % self.step
            part = values[:until_due]
            values = values[until_due:]
            self._ring.keep(part, seen)
            seen += len(part)
            if len(part) == until_due:
                self._previous = self._outgoing()
                self._due = seen
                self._forget(*_SCHEDULED)

    def _outgoing(self) -> Solution | None:
        """The scheduled solve that is about to be replaced, if the tie needs it or it has run."""
        if self.consistency:
            is_kept = self._due >= self.window and len(self._nodes) > 0
        else:
            is_kept = "_scheduled" in vars(self)
        return self._scheduled.solution if is_kept else None

    def _sample(self, stop: int, span: int) -> Sample:
        """The window of at most `span` rows that ends after `stop` rows."""
        values, gaps = self._ring.window(stop, span)
        weights = None
        if self.half_life is not None:
            age = np.arange(len(values))[::-1]
            weights = 0.5 ** (age / self.half_life)
        return summarise(values, self.similarity, weights, gaps, self._is_exogenous)

    def _relations(self, stop: int, sample: Sample, previous: Solution | None) -> Relations | None:
        """Which series of the window that ends after `stop` rows are related."""
        if self.similarity != "robust":
            return None
        if min(self._tested_span, stop) > self._span:
            sample = self._sample(stop, self._tested_span)
        relations = find_relations(sample)
        if previous and self.consistency:  # within a set, it is for the tie to let an edge go
            return relations._replace(clear=relations.clear | (previous.weights > 0))
        return relations

    def _solve(self, stop: int, previous: Solution | None) -> Fit:
        with cores_for(len(self._nodes)):
            sample = self._sample(stop, self._span)
            relations = self._relations(stop, sample, previous)
            structure = narrowed(self._structure, relations)
            solution = solve(sample, structure, previous, self.consistency, self._distance)
        return Fit(sample, relations, solution)

    def _solve_untied(self, stop: int) -> Fit:
        """Solve from the latest solution, if that is near enough to help."""
        is_near = abs(stop - self._start_rows) <= max(_WARM_SHARE * self.window, _WARM_STEP)
        fit = self._solve(stop, self._start if is_near and self._starts_warm else None)
        if self._starts_warm:
            self._start = fit.solution
            self._start_rows = stop
        return fit

    @property
    def _starts_warm(self) -> bool:
        """Never with several local optima, where the result would depend on who looked when."""
        gains = len(self._nodes) >= _WARM_NODES or self.step <= _WARM_STEP
        return gains and self.components == 1 and not self.sparsity

    @functools.cached_property
    def _structure(self) -> Structure:
        return structure_on(
            self._nodes, self.nu, self.degree, self.components, self.sparsity, self.mask
        )

    @functools.cached_property
    def _is_exogenous(self) -> Array:
        return exogenous_mask(self.exogenous or self._controls, self._nodes)

    @functools.cached_property
    def _own_past(self) -> OwnPast:
        """The forecasts' model."""
        span = min(self.window, self._span)
        values, gaps = self._ring.window(self._due, span)
        depth = rows_since_gap(gaps)
        return fit_own_past(values, depth).where_it_helps(values, depth)

    @functools.cached_property
    def _distance(self) -> Regularizer:
        return check_consistency(self.consistency, self.regularizer)

    @functools.cached_property
    def _scheduled(self) -> Fit:
        if self.consistency:
            return self._solve(self._due, self._previous)
        return self._solve_untied(self._due)

    @functools.cached_property
    def _features(self) -> Features:
        sample, _, solution = self._scheduled
        earlier = self._previous or self._solve(self._due - self.step, None).solution
        return Features(self._nodes, sample, solution, earlier)

    def _fit_now(self) -> Fit:
        """The window that ends now. Between scheduled solves, no later graph is tied to it."""
        if self._n_rows == self._due:
            if not self.consistency and "_scheduled" not in vars(self):
                # Python 3.11 computes a cached property under one lock for all instances.
                self._scheduled = self._solve_untied(self._due)
            return self._scheduled
        if not self.consistency:
            return self._solve_untied(self._n_rows)
        is_tied = self._due >= self.window
        return self._solve(self._n_rows, self._scheduled.solution if is_tied else None)

    def _graph(self) -> Graph:
        if not self._nodes:
            return empty_graph()
        fit = self._fit_now()
        graph = to_graph(self._nodes, fit, self._structure)
        graph.info.update(memory=fit.sample.size, looks_ahead=False)
        graph.info["notes"] += unmatched_notes(None, self.exogenous, self._nodes)
        if self._n_rows < self.window:
            note = f"The window holds only {self._n_rows} of its {self.window} rows so far."
            graph.info["notes"].append(note)
        return graph

    def _forecast(self) -> Array:
        return self._forecast_ahead(1)[0]

    def _forecast_ahead(self, horizon: int) -> Array:
        past, depth = self._ring.lead_in(self._n_rows, REACH, horizon)
        return self._own_past.forecast(past, depth, horizon)

    def _score(self, values: Array) -> float:
        adjustment = self._scheduled.sample.adjustment
        reach = REACH if adjustment.own_past else 0
        past, depth = self._ring.lead_in(self._n_rows, reach, 1)
        adjusted = adjustment.apply(np.concatenate([past, values[None]]), depth)
        return self._features.surprise(adjusted[-1])

    def _transform(self, values: Array) -> tuple[list[str], Array]:
        return self._features.names, self._features.transform(values)


def _carry(solution: Solution, origin: Array) -> Solution:
    """A solution on a new set of nodes."""
    matrix = pairs.expand(solution.weights, len(solution.present))
    matrix = rows.carry(matrix, origin, axis=0)
    matrix = rows.carry(matrix, origin, axis=1)
    present = rows.carry(solution.present, origin)
    return replace(solution, weights=pairs.condense(matrix), present=present)
