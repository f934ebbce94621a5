"""Algorithm 1 of Shen and Giannakis (2018) as a river estimator."""

import contextlib
import copy
import functools
from collections.abc import Callable, Iterator
from typing import Any, ClassVar

import numpy as np

from graphstream.core.graph import Graph, edge_table
from graphstream.core.kernel import Kernel, as_kernel
from graphstream.core.learner import Learner
from graphstream.core.regularizer import Regularizer, as_regularizer
from graphstream.errors import GraphstreamError, check_choice, check_flag, check_number
from graphstream.svarm.constraints import constrain
from graphstream.svarm.features.fourier import tabulate_fourier
from graphstream.svarm.features.names import feature_names
from graphstream.svarm.features.scaling import fit_scale, standardize
from graphstream.svarm.features.table import GRID, REACH, eigenfunctions, tabulate
from graphstream.svarm.gradient.buffer import WINDOW, RowBuffer
from graphstream.svarm.gradient.dictionary import Dictionary
from graphstream.svarm.gradient.ensemble import COPIED, DENSE_NODES, Ensemble, Executor
from graphstream.svarm.gradient.expansion import Rule
from graphstream.svarm.gradient.feature_map import FeatureMap
from graphstream.svarm.gradient.losses import LOSSES, row_losses, standardized_losses
from graphstream.svarm.norms import assemble
from graphstream.typing import Array

_BLOCK = 32  # rows learned at once: enough for matrix products, few enough for forecasts to keep up
_EIGENFUNCTIONS = 6  # by default; the default kernel's later ones carry little variance
_FOURIER_FEATURES = 40  # by default; being random, they take more for the same fit
_DIVERGED = 1e12  # a mean error that no stable run reaches
_LARGEST_ERROR = 1e300  # keeps the surprise finite where standardising overflows


class GradientSVARM(Learner):
    """Online kernel SVARM by functional gradient descent, for networks too large for `KernelSVARM`.

    This is Algorithm 1 of the paper. An edge's weight is the norm of its function in the kernel's
    space. It is asserted when that norm passes `threshold` times the most that the steps' own noise
    would give it. This is no test, so there are no p-values.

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
        Whether to standardise each series, from its past alone.
    instantaneous
        Whether the model has terms at lag 0. Their edges are undirected.
    features, seed
        The features of each input, by default 6 eigenfunctions or 40 Fourier features, and the
        seed of the latter.
    threshold
        Above 1 asserts fewer edges, and 0 asserts every function that is not zero.
    patience
        A node is dropped once it has been missing for this many rows on end.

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
        "losses": "_losses",
    }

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

        kind = Dictionary if expansion == "dictionary" else FeatureMap
        self._ensemble: Ensemble | None = Ensemble([kind.empty(rule) for rule in self._rules])
        self._buffer = RowBuffer(int(lags), bool(scale), past=np.zeros((lags, 0)))
        self._losses = np.zeros(0)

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
        constant = np.ones((len(GRID), 1))
        spectrum, functions = eigenfunctions(table, count, without=constant)
        if not len(spectrum):
            raise GraphstreamError(
                f"The kernel {type(kernel).__name__} is all but constant. Make it narrower."
            )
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
        rows = 6 * 8 * WINDOW * nodes  # with the copies that a refit of the scale makes
        return function * functions + scores + rows

    # Learning.

    def _reindex(self, origin: Array) -> None:
        self._executor.reindex(origin)
        self._buffer.reindex(origin)
        self._forget("_names")

    def _gap(self) -> None:
        self._buffer.run = 0

    def _learn(self, values: Array) -> None:
        self._buffer.push(values)
        # A dictionary steps row by row, so without a scale to fit it has nothing to wait for.
        size = 1 if self.expansion == "dictionary" and not self.scale else _BLOCK
        losses = []
        while len(self._buffer.pending) >= size:
            block, usable = self._buffer.pop(size)
            if self._nodes:
                errors = self._executor.by_target("learn", block, usable)
            else:
                errors = np.zeros((size, 0))
            losses.append(_checked_losses(errors))
        if losses:
            self._losses = np.concatenate([self._losses, *losses])[-LOSSES:]

    # The graph.

    def _graph(self) -> Graph:
        if not self._nodes:
            return Graph([], edge_table(*np.zeros((5, 0))), True)
        # Copies learn the rows that still wait, so a look at the graph changes nothing.
        buffer = copy.copy(self._buffer)
        block, usable = buffer.pop(len(buffer.pending))
        axes = buffer.axes()
        parts = self._executor.look(block, usable, axes.grids(), self.threshold)
        graph = assemble(self._nodes, [part.functions for part in parts], axes)

        by_node = np.argsort(np.concatenate([part.functions.targets for part in parts]))
        errors = np.hstack([part.errors for part in parts]).take(by_node, axis=1)
        losses = np.concatenate([self._losses, _checked_losses(errors)])
        graph.arrays["misfit"] = standardized_losses(losses)
        if len(self._rules) > 1:
            graph.arrays["kernel_weights"] = np.hstack([part.shares for part in parts])[:, by_node]
        graph.info["notes"] = self._notes(buffer.past)
        constrain(graph, buffer.past)
        return graph

    def _notes(self, recent: Array) -> list[str]:
        notes = []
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

    def _predict(self, values: Array) -> Array:
        """The forecasts of these rows and the one after, in deviations, each from its past."""
        unknown = np.full((1, len(self._nodes)), np.nan)
        recent = self._buffer.recent(np.concatenate([values, unknown]))
        lags = self._rules[0].lags
        forecasts = []
        for start in range(self.lags, len(recent), _BLOCK):
            rows = np.arange(start, min(start + _BLOCK, len(recent)))
            inputs = recent[rows[:, None] - lags]
            if self.instantaneous:
                inputs[:, 0] = np.nan  # the present is not known yet
            forecasts.append(self._executor.by_target("predict", inputs))
        return np.concatenate(forecasts)

    def _forecast(self) -> Array:
        buffer = self._buffer
        centre = buffer.centre
        if len(buffer.pending) and not buffer.spread.all():
            # A series without a scale yet stands at its mean so far.
            unscaled = (buffer.spread == 0) & np.isfinite(buffer.pending).any(0)
            mean, _ = fit_scale(buffer.pending)
            centre = np.where(unscaled, mean, centre)
        no_rows = np.empty((0, len(self._nodes)))
        return centre + buffer.spread * self._predict(no_rows)[0]

    def _score(self, values: Array) -> float:
        _, features = self._transform(values[None])
        return float(features[0, -1])  # the surprise

    def _transform(self, values: Array) -> tuple[list[str], Array]:
        forecasts = self._predict(values)
        errors = standardize(values, self._buffer.centre, self._buffer.spread) - forecasts[:-1]
        surprise = row_losses(np.log1p(np.minimum(np.abs(errors), _LARGEST_ERROR)))
        columns = [forecasts[1:], errors.clip(-REACH, REACH), surprise[:, None]]
        features = np.concatenate(columns, axis=1)
        return self._names, np.where(np.isnan(features), 0, features)


def _checked_losses(errors: Array) -> Array:
    """The loss of each row, unless the updates have diverged."""
    losses = row_losses(errors)
    if (losses > _DIVERGED).any():
        raise GraphstreamError(
            "The updates have diverged. Lower the step or leave it out, and keep scale on."
        )
    return losses
