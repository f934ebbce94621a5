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

_BLOCK = 32  # rows learned at once


class GradientSVARM(Learner):
    """Online kernel SVARM by functional gradient descent, for networks too large for `KernelSVARM`.

    An edge's weight is the norm of its function in the kernel's space. It is asserted when that norm passes
    `threshold` times the most that the steps' own noise would give it. This is no test, so there are no p-values.

    Parameters
    ----------
    lags
        The longest lag.
    kernel
        A kernel or its name. Several, in a list, run side by side, weighted for each target by their recent errors.
    regularizer, penalty
        Ω and λ. None or "none" is the paper's update (14), "l2" is (16) and "l1" is (17).
    step
        η. By default it is set on each row so that no run can diverge.
    expansion
        "features" for the kernel's leading eigenfunctions, "fourier" for random Fourier features, or "dictionary"
        to keep samples, as the paper does.
    budget
        The samples that a dictionary keeps.
    scale
        Whether to standardise each series, from its past alone.
    instantaneous
        Whether the model has terms at lag 0. Their edges are undirected.
    features, seed
        The features of each input, by default 6 eigenfunctions or 40 Fourier features, and the seed of the latter.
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
    Y. Shen and G. B. Giannakis, "Online identification of directional graph topologies capturing dynamic and
    nonlinear dependencies", 2018.
    """

    _smaller = "Use fewer lags, features or samples, or spread the targets over a Ray cluster."

    _saved: ClassVar[dict[str, str]] = {"bank": "_bank", "input": "_feed", "losses": "_losses"}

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
        check_number("step", 1 if step is None else step, 0, 1e9, above=True)
        check_number("penalty", penalty, 0, 1e9)
        check_choice("expansion", expansion, ("features", "fourier", "dictionary"))
        check_number("budget", budget, 1, 1_000_000, whole=True)
        check_flag("scale", scale)
        check_flag("instantaneous", instantaneous)
        check_number("features", 1 if features is None else features, 1, 10_000, whole=True)
        check_number("threshold", threshold, 0, 1e9)
        check_number("seed", seed, 0, whole=True)
        self.lags, self.kernel, self.regularizer, self.step, self.penalty = lags, kernel, regularizer, step, penalty
        self.expansion, self.budget, self.scale, self.instantaneous = expansion, budget, scale, instantaneous
        self.features, self.threshold, self.seed = features, threshold, seed
        kind = Dictionary if expansion == "dictionary" else FeatureMap
        self._bank: Ensemble | None = Ensemble([kind.empty(rule) for rule in self._rules])
        self._feed = RowBuffer(int(lags), bool(scale), np.zeros((lags, 0)))
        self._losses = np.zeros(0)

    @property
    def min_rows(self) -> int:
        return self.lags + _BLOCK

    @contextlib.contextmanager
    def sharded(self, make_executor: Callable[[Ensemble, list[Rule]], Executor]) -> Iterator[Executor]:
        """Let another executor, such as Ray actors, hold the functions for a while."""
        executor = vars(self)["_executor"] = make_executor(self._executor.gather(), self._rules)
        self._bank = None
        try:
            yield executor
        finally:
            self._forget("_executor")
            with contextlib.suppress(GraphstreamError):  # the learner says so if it is used again
                self._bank = executor.gather()
            executor.close()

    def __getstate__(self) -> dict[str, Any]:
        return super().__getstate__() | {"_bank": self._executor.gather()}

    @functools.cached_property
    def _executor(self) -> Executor:
        if self._bank is None:
            raise GraphstreamError(
                "This learner's functions ended with its Ray workers: they were lost, or too large for one machine. "
                "Use the snapshots that track gave, or start a new learner."
            )
        return Executor(self._bank, self._rules)

    @functools.cached_property
    def _rules(self) -> list[Rule]:
        kernels = self.kernel if isinstance(self.kernel, list | tuple) else [self.kernel]
        if not kernels:
            raise GraphstreamError("The list of kernels is empty. Give at least one.")
        regularizer, lags = as_regularizer(self.regularizer), np.arange(int(not self.instantaneous), self.lags + 1)
        return [
            Rule(kernel, *self._feature_table(kernel), regularizer, lags, self.step, self.penalty, self.budget)
            for kernel in map(as_kernel, kernels)
        ]

    def _feature_table(self, kernel: Kernel) -> tuple[Array, Array]:
        table, count = tabulate(kernel), self.features or 6
        if self.expansion == "fourier":
            count = self.features or 40
            table = tabulate_fourier(kernel, count, self.seed)
        spectrum, functions = eigenfunctions(table, count, without=np.ones((len(GRID), 1)))
        if not len(spectrum):
            raise GraphstreamError(f"The kernel {type(kernel).__name__} is all but constant. Make it narrower.")
        return np.ascontiguousarray(functions * np.sqrt(spectrum)), spectrum

    def _bytes_needed(self, nodes: int) -> int:
        dictionary = self.expansion == "dictionary"
        function = sum(8 * (self.budget + 2) if dictionary else 4 * len(rule.spectrum) for rule in self._rules)
        held = 2 * self._executor.share(nodes) + 2 * min(nodes, COPIED)  # twice, while the set of nodes changes
        return function * (self.lags + 1) * nodes * held + 16 * min(nodes, DENSE_NODES) ** 2 + 48 * WINDOW * nodes

    def _reindex(self, origin: Array) -> None:
        self._executor.reindex(origin)
        self._feed.reindex(origin)
        self._forget("_names")

    def _gap(self) -> None:
        self._feed.run = 0

    def _learn(self, values: Array) -> None:
        self._feed.push(values)
        block = 1 if self.expansion == "dictionary" and not self.scale else _BLOCK  # nothing to wait for
        losses = [self._losses]
        while len(self._feed.pending) >= block:
            rows = self._feed.pop(block)
            errors = self._executor.by_target("learn", *rows) if self._nodes else np.zeros((block, 0))
            losses.append(self._checked(errors))
        if len(losses) > 1:
            self._losses = np.concatenate(losses)[-LOSSES:]

    def _checked(self, errors: Array) -> Array:
        losses = row_losses(errors)
        if (losses > 1e12).any():
            raise GraphstreamError("The updates have diverged. Lower the step or leave it out, and keep scale on.")
        return losses

    def _graph(self) -> Graph:
        if not self._nodes:
            return Graph([], edge_table(*np.zeros((5, 0))), True)
        feed = copy.copy(self._feed)
        rows, axes = feed.pop(len(feed.pending)), feed.axes()
        parts, errors, shares = zip(*self._executor.look(*rows, axes.grids(), self.threshold), strict=True)
        graph = assemble(self._nodes, list(parts), axes)
        order = np.argsort(np.concatenate([part.targets for part in parts]))
        losses = np.concatenate([self._losses, self._checked(np.hstack(errors).take(order, 1))])
        graph.arrays["misfit"] = standardized_losses(losses)
        if len(self._rules) > 1:
            graph.arrays["kernel_weights"] = np.hstack(shares)[:, order]
        graph.info["notes"] = self._notes(feed)
        constrain(graph, feed.past)
        return graph

    def _notes(self, feed: RowBuffer) -> list[str]:
        notes = []
        if self._n_rows < self.min_rows:
            notes.append(f"Only {self._n_rows} rows so far; edges need at least {self.min_rows}.")
        if not self.scale and self.expansion != "dictionary" and (np.abs(feed.past) > REACH).any():
            notes.append(f"Features end at ±{REACH:g}, and some values lie further out. Turn scale on.")
        if len(self._nodes) > DENSE_NODES:
            notes.append(f"Past {DENSE_NODES:,} nodes, only the asserted edges have scores.")
        return notes

    def _ahead(self, values: Array) -> tuple[Array, Array]:
        """In deviations: the forecasts of these rows and the one after, from the past alone, and the rows' errors."""
        recent = self._feed.recent(np.concatenate([values, np.full((1, len(self._nodes)), np.nan)]))
        parts = []
        for start in range(self.lags, len(recent), _BLOCK):
            inputs = recent[np.arange(start, min(start + _BLOCK, len(recent)))[:, None] - self._rules[0].lags]
            if self.instantaneous:
                inputs[:, 0] = np.nan
            parts.append(self._executor.by_target("predict", inputs))
        forecasts = np.concatenate(parts)
        return forecasts, standardize(values, self._feed.centre, self._feed.spread) - forecasts[:-1]

    def _forecast(self) -> Array:
        feed = self._feed
        centre = feed.centre
        if len(feed.pending) and not feed.spread.all():  # a series without a scale yet stands at its mean so far
            waiting = (feed.spread == 0) & np.isfinite(feed.pending).any(0)
            centre = np.where(waiting, fit_scale(feed.pending)[0], centre)
        return centre + feed.spread * self._ahead(np.empty((0, len(self._nodes))))[0][0]

    def _score(self, values: Array) -> float:
        return float(self._transform(values[None])[1][0, -1])

    def _transform(self, values: Array) -> tuple[list[str], Array]:
        forecasts, errors = self._ahead(values)
        surprise = row_losses(np.log1p(np.minimum(np.abs(errors), 1e300)))
        features = np.concatenate([forecasts[1:], errors.clip(-REACH, REACH), surprise[:, None]], axis=1)
        return self._names, np.where(np.isnan(features), 0, features)

    @functools.cached_property
    def _names(self) -> list[str]:
        return feature_names(self._nodes)
