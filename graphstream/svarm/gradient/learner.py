"""Algorithm 1 of Shen and Giannakis (2018) as a river estimator."""

import contextlib
import copy
import functools
from collections.abc import Callable, Hashable, Iterator, Sequence
from typing import Any, ClassVar

import numpy as np

from graphstream.core import rows
from graphstream.core.graph import Graph, edge_table
from graphstream.core.kernel import Kernel, as_kernel
from graphstream.core.learner import Learner
from graphstream.core.prior import Prior, as_exogenous, as_prior, unmatched_notes
from graphstream.core.regularizer import Regularizer, as_regularizer
from graphstream.errors import GraphstreamError, check_choice, check_flag, check_number
from graphstream.numeric.compiled import compiled
from graphstream.svarm.constraints import constrain
from graphstream.svarm.features.fourier import tabulate_fourier
from graphstream.svarm.features.names import feature_names
from graphstream.svarm.features.table import REACH, centred_eigenfunctions, tabulate
from graphstream.svarm.gradient.blend import RIVALS, blend, charge
from graphstream.svarm.gradient.buffer import WINDOW, RowBuffer, Span
from graphstream.svarm.gradient.dictionary import Dictionary
from graphstream.svarm.gradient.ensemble import COPIED, DENSE_NODES, Ensemble, Executor
from graphstream.svarm.gradient.expansion import Rule
from graphstream.svarm.gradient.feature_map import FeatureMap
from graphstream.svarm.norms import assemble, edge_prior
from graphstream.typing import Array

_BLOCK = 32  # rows learned at once: enough for matrix products, few enough for forecasts to keep up
_EIGENFUNCTIONS = 6  # by default; the default kernel's later ones carry little variance
_FOURIER_FEATURES = 40  # by default; being random, they take more for the same fit
_LEAST_EVIDENCE = 2.5  # standard errors on the latest rows, which six coincidences cannot reach
_LARGEST_ERROR = 1e300  # keeps the surprise finite where standardising overflows


class GradientSVARM(Learner):
    """Online kernel SVARM by functional gradient descent, for networks too large for `KernelSVARM`.

    This is Algorithm 1 of the paper. An edge's weight is the norm of its function in the kernel's
    space. It is asserted when that norm passes `threshold` times the most that the steps' own noise
    would give it, and the latest rows bear it out. This is no test, so there are no p-values.

    Parameters
    ----------
    lags
        The longest lag.
    kernel
        A kernel or its name. Several, in a list, run side by side, weighted for each target by
        their recent errors.
    regularizer, penalty
        Ω and λ. None or "none" is the paper's update (14), "l2" is (16) and "l1" is (17).
    step
        η. By default it is set on each row so that no run can diverge.
    expansion
        "features" for the kernel's leading eigenfunctions, "fourier" for random Fourier features,
        or "dictionary" to keep samples, as the paper does.
    budget
        The samples that a dictionary keeps.
    scale
        Whether to standardise each series, and account for its own past. Without, the updates see
        the values as they are.
    instantaneous
        Whether the model has terms at lag 0. Their edges are undirected.
    features, seed
        The features of each input, by default 6 eigenfunctions or 40 Fourier features, and the
        seed of the latter.
    threshold
        Above 1 asserts fewer edges, and 0 asserts every function that is not zero.
    patience
        A node is dropped once it has been missing for this many rows on end.
    prior
        A source × target DataFrame of weights, or a function of two names. 1 is neutral, more
        lowers the norm that an edge must reach, and 0 keeps its function at zero.
    exogenous
        The names of series that may drive, and are not driven.

    Notes
    -----
    The features are ``forecast_NODE`` and ``error_NODE``, in deviations, and ``surprise``, the mean
    of log(1 + |error|), which is also the score. With several kernels, a graph's
    ``arrays["kernel_weights"]`` holds their (kernel, target) shares. `mutate` can change
    `threshold`.

    Examples
    --------
    >>> import graphstream as gs
    >>> source = gs.open_source("svar", nodes=4, parents=1, nonlinear=True)
    >>> model = gs.GradientSVARM(lags=2)
    >>> model.learn_many(source.to_frame())
    >>> gs.evaluation.auroc(model.graph(), source.truth())
    1.0

    References
    ----------
    Y. Shen and G. B. Giannakis, "Online identification of directional graph topologies capturing
    dynamic and nonlinear dependencies", 2018.
    """

    _smaller = "Use fewer lags, features or samples, or spread the targets over a Ray cluster."

    _saved: ClassVar[dict[str, str]] = {
        "bank": "_ensemble",
        "input": "_buffer",
        "forecast_losses": "_forecast_losses",
    }

    _mutable: ClassVar[tuple[str, ...]] = ("threshold",)

    def __init__(
        self,
        lags: int = 2,
        kernel: Kernel | str | list[Kernel | str] = "gaussian",
        regularizer: Regularizer | str | None = "l1",
        step: float | None = None,
        penalty: float = 0.01,
        expansion: str = "features",
        budget: int = 500,
        scale: bool = True,
        instantaneous: bool = True,
        features: int | None = None,
        threshold: float = 1.0,
        seed: int = 0,
        patience: int = 250,
        prior: Prior | None = None,
        exogenous: Sequence[Hashable] | None = None,
    ):
        super().__init__(patience)
        check_number("lags", lags, 1, 100, whole=True)
        if step is not None:
            check_number("step", step, 0, 1e9, above=True)
        check_number("penalty", penalty, 0, 1e9)
        check_choice("expansion", expansion, ("features", "fourier", "dictionary"))
        check_number("budget", budget, 1, 1_000_000, whole=True)
        check_flag("scale", scale)
        check_flag("instantaneous", instantaneous)
        if features is not None:
            check_number("features", features, 1, 10_000, whole=True)
        check_number("threshold", threshold, 0, 1e9)
        check_number("seed", seed, 0, whole=True)
        self.lags = lags
        self.kernel = kernel
        self.regularizer = regularizer
        self.step = step
        self.penalty = penalty
        self.expansion = expansion
        self.budget = budget
        self.scale = scale
        self.instantaneous = instantaneous
        self.features = features
        self.threshold = threshold
        self.seed = seed
        self.prior = as_prior(prior)
        self.exogenous = as_exogenous(exogenous)

        kind = Dictionary if expansion == "dictionary" else FeatureMap
        self._ensemble: Ensemble | None = Ensemble([kind.empty(rule) for rule in self._rules])
        self._buffer = RowBuffer.empty(int(lags), bool(scale))
        self._forecast_losses = np.zeros((0, RIVALS))

    @property
    def min_rows(self) -> int:
        """The rows needed before `graph` can show an edge: the lags, and one block.

        Examples
        --------
        >>> GradientSVARM(lags=2).min_rows
        34
        """
        return self.lags + _BLOCK

    @contextlib.contextmanager
    def sharded(
        self, make_executor: Callable[[Ensemble, list[Rule]], Executor]
    ) -> Iterator[Executor]:
        """Let another executor, such as Ray actors, hold the functions during a ``with`` block.

        Parameters
        ----------
        make_executor
            Makes the executor from the functions so far and the update rule of each kernel.

        Examples
        --------
        >>> model = GradientSVARM()
        >>> with model.sharded(Executor):
        ...     model.learn_one({"a": 1.0, "b": 2.0})
        >>> model.nodes
        ['a', 'b']
        """
        executor = make_executor(self._executor.gather(), self._rules)
        self._executor = executor
        self._ensemble = None
        try:
            yield executor
        finally:
            self._forget("_executor")
            with contextlib.suppress(GraphstreamError):  # the learner says so if it is used again
                self._ensemble = executor.gather()
            executor.close()

    def __getstate__(self) -> dict[str, Any]:
        return super().__getstate__() | {"_ensemble": self._executor.gather()}

    # What follows from the parameters and the state.

    @functools.cached_property
    def _executor(self) -> Executor:
        if self._ensemble is None:
            raise GraphstreamError(
                "This learner's functions ended with its Ray workers: they were lost, or too large "
                "for one machine. Use the snapshots that track gave, or start a new learner."
            )
        return Executor(self._ensemble, self._rules)

    @functools.cached_property
    def _names(self) -> list[str]:
        return feature_names(self._nodes)

    @functools.cached_property
    def _edge_prior(self) -> Array | None:
        return edge_prior(self.prior, self.exogenous, self._nodes)

    @functools.cached_property
    def _rules(self) -> list[Rule]:
        kernels = self.kernel if isinstance(self.kernel, list | tuple) else [self.kernel]
        if not kernels:
            raise GraphstreamError("The list of kernels is empty. Give at least one.")
        regularizer = as_regularizer(self.regularizer)
        return [self._rule(as_kernel(kernel), regularizer) for kernel in kernels]

    def _rule(self, kernel: Kernel, regularizer: Regularizer) -> Rule:
        table = tabulate(kernel)  # also refuses a function that is no kernel
        count = self.features or _EIGENFUNCTIONS
        if self.expansion == "fourier":
            count = self.features or _FOURIER_FEATURES
            table = tabulate_fourier(kernel, count, self.seed)
        spectrum, functions = centred_eigenfunctions(table, count, type(kernel).__name__)
        return Rule(
            kernel=kernel,
            table=np.ascontiguousarray(functions * np.sqrt(spectrum)),
            spectrum=spectrum,
            regularizer=regularizer,
            lags=np.arange(0 if self.instantaneous else 1, self.lags + 1),
            step=self.step,
            penalty=self.penalty,
            budget=self.budget,
        )

    def _bytes_needed(self, nodes: int) -> int:
        if self.expansion == "dictionary":  # doubles: the coefficients, and two for the norm
            function = 8 * (self.budget + 2) * len(self._rules)
        else:  # singles
            function = 4 * sum(len(rule.spectrum) for rule in self._rules)
        targets = self._executor.share(nodes) + min(nodes, COPIED)
        functions = 2 * targets * (self.lags + 1) * nodes  # twice, while the set of nodes changes
        scores = 2 * 8 * min(nodes, DENSE_NODES) ** 2  # in parts, and assembled
        window = 8 * 8 * WINDOW * nodes  # with the copies that a refit or a graph makes
        is_neutral = self.prior is None and not self.exogenous
        prior = 0 if is_neutral else 2 * 8 * nodes**2  # here, and beside the functions
        return function * functions + scores + window + prior

    # Learning.

    def _reindex(self, origin: Array) -> None:
        self._forget("_names")
        self._forget("_edge_prior")
        self._executor.reindex(origin, self._edge_prior)
        self._buffer.reindex(origin)
        self._forecast_losses = rows.carry(self._forecast_losses, origin)

    def _gap(self) -> None:
        self._buffer.run = 0

    def _learn(self, values: Array) -> None:
        self._buffer.push(values)
        # A dictionary steps row by row, so without a scale to fit it has nothing to wait for.
        size = 1 if self.expansion == "dictionary" and not self.scale else _BLOCK
        while len(self._buffer.pending) >= size:
            block = self._buffer.pop(size)
            if not self._nodes:
                continue
            forecasts = self._executor.by_target("learn", block.inputs)
            own_past = self._buffer.own_past
            if own_past is not None:
                self._forecast_losses = charge(self._forecast_losses, own_past, block, forecasts)

    # The graph.

    def _graph(self) -> Graph:
        if not self._nodes:
            return Graph([], edge_table(*np.zeros((5, 0)), sign=np.zeros(0, np.int8)), True)
        # Copies learn the rows that still wait, so a look at the graph changes nothing.
        buffer = copy.copy(self._buffer)
        block = buffer.pop(len(buffer.pending))
        axes = buffer.axes()
        parts = self._executor.look(block.inputs, axes.grids(), self.threshold)
        functions = [part.functions for part in parts]
        latest = buffer.learned()
        news = None
        least_evidence = -np.inf
        if buffer.own_past is not None and self.threshold > 0:
            news = buffer.own_past.news(latest.inputs.present, latest.predicted)
            least_evidence = _LEAST_EVIDENCE * min(self.threshold, 1)
        graph = assemble(
            self._nodes, functions, axes, latest.inputs, self._edge_prior, news, least_evidence
        )

        if len(self._rules) > 1:
            by_node = np.argsort(np.concatenate([part.targets for part in functions]))
            graph.arrays["kernel_weights"] = np.hstack([part.shares for part in parts])[:, by_node]
        graph.info["notes"] = self._notes(buffer.past)
        constrain(graph, buffer.past)
        return graph

    def _notes(self, recent: Array) -> list[str]:
        notes = unmatched_notes(self.prior, self.exogenous, self._nodes)
        if self.scale and self._buffer.own_past is None:
            notes.append(
                "This learner was started by an earlier release, so it does not take out each "
                "series' own past. Start a new one for series that wander, cycle or trend."
            )
        if self._n_rows < self.min_rows:
            notes.append(f"Only {self._n_rows} rows so far; edges need at least {self.min_rows}.")
        if not self.scale and self.expansion != "dictionary" and (np.abs(recent) > REACH).any():
            notes.append(
                f"Features end at ±{REACH:g}, and some values lie further out. Turn scale on."
            )
        if len(self._nodes) > DENSE_NODES:
            notes.append(f"Past {DENSE_NODES:,} nodes, only the asserted edges have scores.")
        return notes

    # Forecasts and features.

    def _predict(self, span: Span) -> Array:
        """The forecasts of these rows, in deviations, each from its past."""
        count = len(span.inputs.usable)
        lags = self._rules[0].lags
        parts = []
        for start in range(0, count, _BLOCK):
            rows_now = min(_BLOCK, count - start)
            inputs = _pasts(span.inputs.lagged[start:], span.depth[start - count :], lags, rows_now)
            parts.append(self._executor.by_target("predict", inputs))
        network = np.concatenate(parts, dtype=float)
        if self._buffer.own_past is None:
            return network
        return blend(self._forecast_losses, self._buffer.own_past, span, network)

    def _forecast(self) -> Array:
        return self._forecast_ahead(1)[0]

    def _forecast_ahead(self, horizon: int) -> Array:
        buffer = self._buffer
        spread = np.where(buffer.spread > 0, buffer.spread, np.nan)  # no scale yet, so no forecast
        forecasts = np.empty((horizon, len(self._nodes)))
        for row in range(horizon):
            [deviations] = self._predict(buffer.ahead(forecasts[:row], 1))
            forecasts[row] = buffer.centre + spread * deviations
        return forecasts

    def _score(self, values: Array) -> float:
        _, features = self._transform(values[None])
        return float(features[0, -1])  # the surprise

    def _transform(self, values: Array) -> tuple[list[str], Array]:
        span = self._buffer.ahead(values, len(values) + 1)
        forecasts = self._predict(span)
        return self._names, _features(span.values[-len(forecasts) :], forecasts)


@compiled
def _pasts(lagged: Array, depth: Array, lags: Array, count: int) -> Array:
    """The (rows, lags, sources) inputs of the first rows: NaN at lag 0, and before a gap."""
    inputs = np.empty((count, len(lags), lagged.shape[1]))
    for t in range(count):
        for k, lag in enumerate(lags):
            is_known = 0 < lag <= depth[t]
            for i in range(lagged.shape[1]):
                inputs[t, k, i] = lagged[t + lags[-1] - lag, i] if is_known else np.nan
    return inputs


@compiled
def _features(values: Array, forecasts: Array) -> Array:
    """For all rows but the last: the next forecasts, the errors, and the surprise. 0 is unknown."""
    nodes = values.shape[1]
    features = np.zeros((len(values) - 1, 2 * nodes + 1))
    for t in range(len(features)):
        total = 0.0
        known = 0
        for i in range(nodes):
            if not np.isnan(forecasts[t + 1, i]):
                features[t, i] = forecasts[t + 1, i]
            error = values[t, i] - forecasts[t, i]
            if not np.isnan(error):
                features[t, nodes + i] = min(max(error, -REACH), REACH)
                total += np.log1p(min(abs(error), _LARGEST_ERROR))
                known += 1
        features[t, -1] = total / max(known, 1)
    return features
