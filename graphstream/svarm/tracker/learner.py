"""The default directed tracker."""

import contextlib
import functools
import math
from typing import Any, ClassVar

import numpy as np

from graphstream.core.graph import Graph, edge_table
from graphstream.core.learner import Learner
from graphstream.core.prior import (
    as_exogenous,
    as_prior,
    exogenous_mask,
    prior_weights,
    unmatched_notes,
)
from graphstream.core.regularizer import Regularizer, as_regularizer
from graphstream.core.source import Source
from graphstream.core.traits import Traits
from graphstream.errors import GraphstreamError, check_flag, check_number
from graphstream.numeric import cores, heap, limits
from graphstream.numeric.var import fit_var
from graphstream.svarm.features.basis import Basis, make_basis
from graphstream.svarm.features.names import feature_names
from graphstream.svarm.pooling import MOST_POOLED_ROWS, pool
from graphstream.svarm.tracker import settings
from graphstream.svarm.tracker.description import describe
from graphstream.svarm.tracker.estimate import estimate
from graphstream.svarm.tracker.fitting import Fits, Options
from graphstream.svarm.tracker.forecast import Predictor, fit_predictor, look_ahead
from graphstream.svarm.tracker.memory import Memory
from graphstream.typing import Array

_MOST_LAGS = 100
_MOST_EXOGENOUS = settings.MOST_TERMS // 2  # each takes a term of every model
_WINDOWS = (64, 40_000)  # the shortest and the longest that may be asked for
_FEWEST_ROWS = 32  # for a first graph
# Forecasts come from a fit that is renewed at these intervals, up to these numbers of rows.
_REFITS = ((128, 8), (512, 32), (math.inf, 128))
_LONGEST_REFIT = 256  # the interval for many nodes, whose fit takes long
_MANY_NODES = 128
_THREADED_VALUES = 30_000  # and pairs: with fewer, a solve is mostly under Python's lock


class KernelSVARM(Learner):
    """Tracks which series drive which, with a test of every edge.

    Each series is a sum of smooth functions of the others' past and present values, plus noise.
    Only `lags` needs setting: the penalty, the kernel, the memory and the length of each series'
    own past set themselves.

    Parameters
    ----------
    lags
        The furthest lag at which one series may drive another. Surplus lags cost little.
    kernel
        "auto" for a dictionary of a linear and three Gaussian kernels; or a name, a Kernel, or a
        list of them. "linear" gives the linear SVARM.
    regularizer
        A name or a Regularizer, which shrinks weights, curves and forecasts. It never decides
        which edges are asserted. With None, forecasts fit every term by plain least squares.
    half_life
        The age, in rows, at which a row counts half. With None, each series remembers the whole
        window, or the rows since what drives it changed.
    instantaneous
        Whether to look for edges at lag 0.
    fdr
        The false discovery rate at which edges are asserted.
    penalty
        The regularizer's weight. None is half a standard error. Zero is the same as no regularizer.
    window
        How many rows count. By default 2,700, twice that for mixed series, or what `half_life`
        needs.
    patience
        A node is dropped once it has been missing for this many rows on end.
    prior
        How likely each edge is: a source × target DataFrame, or a function of two names. 1 is
        neutral, more is likelier, and 0 forbids the edge.
    exogenous
        The names of series to control for, such as an index. They may drive, and are not driven.
        With None, the source's controls are used, which get no edges.
    mixed
        Whether the series are instantaneous mixtures, as EEG channels are. A lagged edge must then
        show what mixing cannot make. With None, the source says.
    pooled
        Whether the stretches between gaps are trials, which all count alike in any order. With
        None, the source says, unless `window` or `half_life` is given.

    Notes
    -----
    The features are ``forecast_NODE`` and ``error_NODE``, in deviations, and ``surprise``, the mean
    of log(1 + error²), which is also the score. `mutate` can change every parameter but `lags`,
    `window`, `half_life` and `pooled`.

    Examples
    --------
    >>> import numpy as np, pandas as pd
    >>> x, y, z = np.random.default_rng(0).standard_normal((3, 500))
    >>> y[1:] += np.abs(x[:-1])
    >>> model = KernelSVARM(lags=1)
    >>> model.learn_many(pd.DataFrame({"x": x, "y": y, "z": z}))
    >>> model.graph().edges()[["source", "target", "lag", "sign", "nonlinear"]].round(1)
      source target  lag  sign  nonlinear
    0      x      y    1     0        1.0

    References
    ----------
    Shen and Giannakis, "Online identification of directional graph topologies capturing dynamic and
    nonlinear dependencies".
    """

    _smaller = "Use fewer lags, kernel='linear', or GradientSVARM (--learner gradient)."
    _takes_controls = True
    _saved: ClassVar[dict[str, str]] = {"memory": "_memory"}
    _mutable = (
        "fdr",
        "instantaneous",
        "regularizer",
        "penalty",
        "kernel",
        "prior",
        "exogenous",
        "mixed",
    )

    def __init__(
        self,
        lags: int = 2,
        kernel: Any = "auto",
        regularizer: Any = "l1",
        half_life: float | None = None,
        instantaneous: bool = True,
        fdr: float = 0.05,
        penalty: float | None = None,
        window: int | None = None,
        patience: int = 250,
        prior: Any = None,
        exogenous: Any = None,
        mixed: bool | None = None,
        pooled: bool | None = None,
    ):
        super().__init__(patience)
        check_number("lags", lags, 1, _MOST_LAGS, whole=True)
        check_number("fdr", fdr, 0, 1, above=True)
        check_flag("instantaneous", instantaneous)
        if half_life is not None:
            check_number("half_life", half_life, 5)
        if penalty is not None:
            check_number("penalty", penalty, 0, 1e6)
        if window is not None:
            check_number("window", window, *_WINDOWS, whole=True)
        for name, flag in (("mixed", mixed), ("pooled", pooled)):
            if flag is not None:
                check_flag(name, flag)
        if pooled and (window or half_life):
            raise GraphstreamError("Pooled trials all count alike. Leave out window and half_life.")
        self.lags = lags
        self.kernel = kernel
        self.regularizer = regularizer
        self.half_life = half_life
        self.instantaneous = instantaneous
        self.fdr = fdr
        self.penalty = penalty
        self.window = window
        self.mixed = mixed
        self.pooled = pooled
        self.prior = as_prior(prior)
        self.exogenous = as_exogenous(exogenous)
        if len(self.exogenous or ()) > _MOST_EXOGENOUS:
            raise GraphstreamError(
                f"exogenous names more than {_MOST_EXOGENOUS} series. Give a few indices of them."
            )
        _ = self._basis, self._regularizer  # a bad one is refused now, and not at the first graph
        self._memory = Memory(self._capacity)

    @property
    def min_rows(self) -> int:
        return _FEWEST_ROWS * (1 + (self.lags + settings.FEWEST_ROWS - 1) // _FEWEST_ROWS)

    @property
    def _span(self) -> int:
        """The rows that are read: the window, and those that its first row's lags reach."""
        if self.window is not None:
            return int(self.window + self.lags)
        if self.half_life is None:
            return int((settings.MIXED_WINDOW if self._mixed else settings.WINDOW) + self.lags)
        needed = max(settings.HALF_LIVES * self.half_life, _WINDOWS[0])
        return int(min(needed, settings.LONGEST_WINDOW) + self.lags)

    @property
    def _mixed(self) -> bool:
        return bool(self._traits.mixed if self.mixed is None else self.mixed)

    def _pools(self, traits: Traits) -> bool:
        if self.pooled is None:
            return traits.pooled and self.window is None and self.half_life is None
        return bool(self.pooled)

    @property
    def _capacity(self) -> int:
        return MOST_POOLED_ROWS if self._pools(self._traits) else self._span + _LONGEST_REFIT

    @property
    def _graph_span(self) -> int:
        """The rows that a graph reads. Forecasts are refitted often, and keep to `_span`."""
        if self._pools(self._traits):
            return min(max(self._memory.count, self._span), MOST_POOLED_ROWS)
        return self._span

    def _check_source(self, source: Source) -> None:
        if self._pools(source.traits) and (source.length or 0) > MOST_POOLED_ROWS:
            raise GraphstreamError(
                f"The trials have {source.length:,} rows, and at most {MOST_POOLED_ROWS:,} can be "
                "pooled. Crop the trials, or give decimate=2 or more."
            )

    @functools.cached_property
    def _basis(self) -> Basis:
        with cores.one_blas_thread():  # on a busy machine, its threads take a second over this
            return make_basis(self.kernel)

    @functools.cached_property
    def _regularizer(self) -> Regularizer | None:
        """None for plain least squares."""
        regularizer = as_regularizer(self.regularizer)
        penalises = self.penalty != 0 and np.any(regularizer.value(np.ones(1)))
        return regularizer if penalises else None

    @functools.cached_property
    def _options(self) -> Options:
        exogenous = exogenous_mask(self.exogenous or self._controls, self._nodes)
        prior = prior_weights(self.prior, self._nodes).astype(np.float32)
        prior[:, exogenous] = 0
        np.fill_diagonal(prior, 1)
        return Options(
            lags=int(self.lags),
            basis=self._basis,
            decay=0.5 ** (1 / (self.half_life or math.inf)),
            forgets_changes=self.half_life is None and not self._pools(self._traits),
            instantaneous=bool(self.instantaneous),
            prior=prior,
            exogenous=exogenous,
            silent=exogenous_mask(self._controls, self._nodes),
            mixed=self._mixed,
        )

    def _bytes_needed(self, nodes: int) -> int:
        functions = self._basis.table.shape[1]
        for_a_value = 100 + 4 * functions + 4 * self.lags
        for_a_pair = 80 + self.lags * (40 + 16 * functions + 12 * self.lags)
        plain = 0 if self._regularizer else 32 * (nodes * functions * self.lags) ** 2
        return for_a_value * self._graph_span * nodes + for_a_pair * nodes**2 + plain

    @property
    def _snapshots_a_turn(self) -> int:
        _ = self._basis  # so that a plugin's kernel is evaluated here, and not in a copy's thread
        is_ours = type(self._regularizer).__module__.startswith("graphstream_plugins.")
        calls_plugins = callable(self.prior) or not (is_ours or self._regularizer is None)
        nodes = len(self._nodes)
        is_small = (min(self._n_rows, self._span) + nodes) * nodes < _THREADED_VALUES
        return 0 if calls_plugins or is_small else 1

    def _reindex(self, origin: Array) -> None:
        self._memory.reindex(origin)
        self._forget("_options", "_predictor", "_names")

    def _mutated(self) -> None:
        if self._memory.capacity != self._capacity:
            self._memory = self._memory.resized(self._capacity)
        self._forget("_basis", "_regularizer", "_options", "_predictor")

    def _gap(self) -> None:
        self._memory.gap_ahead = True

    def _learn(self, values: Array) -> None:
        self._memory.append(values)
        if self._rows_since_refit(self._n_rows + len(values)) < len(values):
            self._forget("_predictor")

    def _cores(self) -> contextlib.AbstractContextManager[Any]:
        """BLAS keeps to one thread, and a large network's targets are shared among the cores."""
        heap.keep_freed_memory()
        rows = min(self._memory.count, self._graph_span)
        return cores.spread(max(rows * len(self._nodes) ** 2, 2**20))

    def _shrink(self, sizes: Array, rows: float) -> Array:
        """The share of each effect that the regularizer keeps."""
        if self._regularizer is None:
            return np.ones(len(sizes))
        penalty = 0.5 / math.sqrt(max(rows, 1)) if self.penalty is None else self.penalty
        shrunk = np.asarray(self._regularizer.prox(sizes.copy(), penalty), float)
        shares: Array = shrunk / np.where(sizes > 0, sizes, np.inf)
        return shares

    def _graph(self) -> Graph:
        if not self._nodes or self._n_rows < self.min_rows:
            return self._warming_up()
        values, gaps = self._memory.latest(self._graph_span)
        pools = self._pools(self._traits)
        if pools:
            nodes = len(self._nodes)
            limits.check_size(nodes, self._bytes_needed(nodes), "Crop or decimate the trials.")
            values, gaps = pool(values, gaps)
        with self._cores():
            fits, evidence = estimate(values, gaps, self._options)
            graph = describe(self._nodes, fits, evidence, self._options, self.fdr, self._shrink)
            if self._basis.straight and self._basis.table.shape[1] == 1:
                self._add_linear_model(graph, values, gaps, fits)
        start = int(max(fits.changes.starts.max(), fits.present.peers.starts.max()))
        graph.info["changed"] = self._n_rows - len(values) + start if start else None
        graph.info["notes"] += unmatched_notes(self.prior, self.exogenous, self._nodes)
        if pools:
            graph.info["trials"] = int(gaps.sum()) + 1
        if pools and len(values) < self._n_rows:
            graph.info["notes"].append(f"Only the latest {len(values):,} rows are pooled.")
        return graph

    def _add_linear_model(self, graph: Graph, values: Array, gaps: Array, fits: Fits) -> None:
        """The whole least-squares VAR: spillovers need the faint links too, and none shrunk."""
        start = int(np.median(fits.changes.starts))
        ages = fits.series.ages[start:].astype(float)
        fit = fit_var(values[start:], self.lags, gaps[start:], ages)
        graph.arrays |= {"coefficients": fit.coefficients, "covariance": fit.covariance}

    def _warming_up(self) -> Graph:
        nothing = np.zeros(0)
        more = dict.fromkeys(["p_value", "q_value", "nonlinear"], nothing)
        table = edge_table(nothing, nothing, 0, nothing, True, sign=nothing.astype(np.int8), **more)
        note = (
            f"No edges yet: the tracker is warming up, with {self._n_rows} of the {self.min_rows} "
            "rows it needs."
        )
        if self._n_rows >= self.min_rows:
            note = "No edges: no series has a value in the latest rows."
        return Graph(self._nodes, table, True, info={"notes": [note], "fdr": self.fdr})

    def _rows_since_refit(self, rows: int) -> int:
        interval = next(interval for limit, interval in _REFITS if rows < limit)
        if len(self._nodes) > _MANY_NODES and interval == _REFITS[-1][1]:
            interval = _LONGEST_REFIT
        return rows % interval

    @functools.cached_property
    def _predictor(self) -> Predictor:
        """The scheduled fit, made when it is first needed."""
        values, gaps = self._memory.latest(self._span, self._rows_since_refit(self._n_rows))
        with self._cores():
            shrink = self._shrink if self._regularizer else None
            return fit_predictor(values, gaps, self._options, shrink)

    @functools.cached_property
    def _names(self) -> list[str]:
        return feature_names(self._nodes)

    def _ahead(self, coming: Array) -> tuple[Array, Array]:
        """`look_ahead`, for rows that follow the last."""
        predictor = self._predictor
        # Twice the reach, so that a missing value within it can itself be predicted.
        recent = self._memory.since_gap(2 * predictor.own_slopes.shape[1])
        return look_ahead(predictor, np.concatenate([recent, coming]), len(recent))

    def _forecast(self) -> Array:
        forecast: Array = self._forecast_ahead(1)[0]
        return forecast

    def _forecast_ahead(self, horizon: int) -> Array:
        return self._ahead(np.full((horizon - 1, len(self._nodes)), np.nan))[0]

    def _score(self, values: Array) -> float:
        return float(self._transform(values[None])[1][0, -1])

    def _transform(self, values: Array) -> tuple[list[str], Array]:
        if self._n_rows < self.min_rows:
            return self._names, np.zeros((len(values), len(self._names)))
        return self._names, self._ahead(values)[1]

    def _unit_test_skips(self) -> set[str]:
        return {"check_transform_many_matches_transform_one"}  # it wants frozen lags in a batch
