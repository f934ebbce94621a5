"""The default directed tracker."""

import contextlib
import functools
import math
from typing import Any, ClassVar

import numpy as np

from graphstream.core.graph import Graph, edge_table
from graphstream.core.learner import Learner
from graphstream.core.regularizer import Regularizer, as_regularizer
from graphstream.errors import check_flag, check_number
from graphstream.numeric import cores
from graphstream.svarm.features.basis import Basis, make_basis
from graphstream.svarm.features.names import feature_names
from graphstream.svarm.tracker.change import Watch
from graphstream.svarm.tracker.estimate import estimate
from graphstream.svarm.tracker.fit import Fit, regularize
from graphstream.svarm.tracker.forecast import look_ahead
from graphstream.svarm.tracker.regression import Regression
from graphstream.svarm.tracker.selection import Selection, select
from graphstream.svarm.tracker.window import Window
from graphstream.typing import Array

_STEP = 32  # rows between looks for a change
_BATCH = 128  # rows between updates of the Gram matrix, once the memory is long
_YOUNG = 512
_REFERENCE_AGE = 1024  # the most rows that one reference fit judges
_LARGE = 128  # nodes, past which batches and references last twice as long
_TIGHT, _LOOSE = (
    1.6,
    4.0,
)  # how far a variance may drift, when the reference is due anyway and when it is not
_EPOCH, _LONGEST_EPOCH = 2048, 32_768  # rows: the window holds between one and two epochs
_MOST_LAGS = 100


class KernelSVARM(Learner):
    """Tracks which series drive which, with a test of every edge.

    Each series is a sum of smooth functions of the others' past and present values, plus noise.
    Only `lags` needs setting: the penalty, the kernel and the memory set themselves.

    Parameters
    ----------
    lags
        The furthest lag to consider. Surplus lags cost little.
    kernel
        "auto" for a dictionary of a linear and three Gaussian kernels; or a name, a Kernel, or a list of them.
        "linear" gives the linear SVARM.
    regularizer
        A name or a Regularizer, which shrinks the chosen terms. None fits every term by plain least squares.
    half_life
        The age, in rows, at which a row counts half. With None, the memory is long until the network changes.
    instantaneous
        Whether to look for edges at lag 0.
    fdr
        The false discovery rate at which edges are asserted.
    penalty
        The regularizer's weight. None is half a standard error. Zero is the same as no regularizer.
    window
        About how many rows count, once that many have come. By default some 2,700, or as many as `half_life` needs.
    patience
        A node is dropped once it has been missing for this many rows on end.

    Examples
    --------
    >>> import numpy as np, pandas as pd
    >>> x, y, z = np.random.default_rng(0).standard_normal((3, 500))
    >>> y[1:] += np.abs(x[:-1])
    >>> model = KernelSVARM(lags=1)
    >>> model.learn_many(pd.DataFrame({"x": x, "y": y, "z": z}))
    >>> model.graph().edges()[["source", "target", "lag", "nonlinear"]].round(1)
      source target  lag  nonlinear
    0      x      y    1        1.0

    References
    ----------
    Shen and Giannakis, "Online identification of directional graph topologies capturing dynamic and
    nonlinear dependencies".
    """

    _smaller = "Use fewer lags, kernel='linear', or GradientSVARM (--learner gradient)."

    _saved: ClassVar[dict[str, str]] = {
        "memory": "_window",
        "change_detector": "_watch",
        "judged": "_judged",
        "changed": "_changed",
    }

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
            check_number("window", window, 2 * _STEP, 40_000, whole=True)
        self.lags, self.kernel, self.regularizer, self.half_life = (
            lags,
            kernel,
            regularizer,
            half_life,
        )
        self.instantaneous, self.fdr, self.penalty, self.window = (
            instantaneous,
            fdr,
            penalty,
            window,
        )
        rows = _EPOCH if half_life is None else min(max(8 * half_life, 128), _LONGEST_EPOCH)
        epoch = math.ceil((0.75 * window if window else rows) / _STEP) * _STEP
        decay = 0.5 ** (1 / (half_life or math.inf))
        self._window = Window.empty(
            int(lags), epoch, decay, self._regularizer is not None, self._basis.table
        )
        self._watch = Watch()
        self._judged = 0  # rows since the reference fit was made
        self._changed: int | None = None  # the row at which the network last changed

    @property
    def min_rows(self) -> int:
        return _STEP * (1 + (self.lags + 15) // _STEP)

    @functools.cached_property
    def _basis(self) -> Basis:
        return make_basis(self.kernel)

    @functools.cached_property
    def _regularizer(self) -> Regularizer | None:
        """None for plain least squares."""
        regularizer = as_regularizer(self.regularizer)
        return regularizer if self.penalty != 0 and np.any(regularizer.value(np.ones(1))) else None

    def _bytes_needed(self, nodes: int) -> int:
        functions, rows = self._basis.table.shape[1], len(self._window.values)
        columns = nodes * (functions * self.lags + 1)
        plain = 0 if self._regularizer else 8 * (nodes + 4) * columns**2
        return (
            13 * columns**2
            + rows * nodes * (64 + 4 * functions + 4 * self.lags)
            + 400 * self.lags * nodes**2
            + plain
        )

    def _reindex(self, origin: Array) -> None:
        self._watch.reindex(origin, self._window.nodes, self._basis.table.shape[1], self.lags)
        self._window.reindex(origin)
        self._forget("_fit", "_names")

    def _gap(self) -> None:
        self._window.depth = 0

    def _learn(self, values: Array) -> None:
        row = self._n_rows
        with self._cores((row % _STEP + len(values)) // _STEP):
            while len(values):
                due = _STEP - row % _STEP
                self._window.append(values[:due])
                row, values = row + len(values[:due]), values[due:]
                if row % _STEP == 0:
                    self._step(row)

    def _cores(self, busy: int = 1) -> contextlib.AbstractContextManager[Any]:
        """BLAS keeps to one thread, and a large network's targets are shared among the cores."""
        return (
            cores.spread(max(len(self._window.newer) ** 2 * 10, 2**20))
            if busy
            else contextlib.nullcontext()
        )

    def _step(self, row: int) -> None:
        """All that advances on the schedule: the watch for changes, the Gram matrix and the reference fit."""
        window = self._window
        rarity = 1 + (window.nodes > _LARGE)
        since = self._watch.update(window, _STEP)
        self._judged += _STEP
        if since:
            self._watch.reset()
        if since and self.half_life is None:
            kept = min(-(-since // _STEP) * _STEP, window.size, window.epoch - _STEP)
            window.keep_last(kept, since)
            self._changed = row - min(since, kept)
        elif window.size >= _YOUNG and window.stop < min(
            window.committed + _BATCH * rarity, window.split + window.epoch
        ):
            return
        due = min(window.size - window.size // (2 * rarity), _REFERENCE_AGE * rarity)
        stale = self._watch.reference is None or self._judged >= due
        rescaled = window.commit(_TIGHT if stale else _LOOSE)
        self._forget("_fit")
        if window.nodes and window.size >= 3 * _STEP and (stale or rescaled):
            self._watch.refer(window.regression(window.committed))
            self._judged = 0

    def _solve(self, regression: Regression) -> tuple[Selection, Fit]:
        selection = select(regression, everything=self._regularizer is None)
        penalty = (
            0.5 / math.sqrt(max(regression.counts.max(), 1))
            if self.penalty is None
            else self.penalty
        )
        return selection, regularize(regression, selection, self._regularizer, penalty)

    def _graph(self) -> Graph:
        if not self._nodes or self._n_rows < self.min_rows:
            nothing = np.zeros(0)
            table = edge_table(
                nothing,
                nothing,
                0,
                nothing,
                True,
                p_value=nothing,
                q_value=nothing,
                nonlinear=nothing,
            )
            note = f"No edges yet: the tracker is warming up, with {self._n_rows} of the {self.min_rows} rows it needs."
            return Graph(self._nodes, table, True, info={"notes": [note], "fdr": self.fdr})
        with self._cores():
            graph = estimate(
                self._nodes, self._window, self._basis, self._solve, self.instantaneous, self.fdr
            )
        graph.arrays["misfit"] = self._watch.preview(self._window, self._n_rows % _STEP)[
            -self._n_rows :
        ]
        graph.info["changed"] = self._changed
        return graph

    @functools.cached_property
    def _fit(self) -> Fit:
        """The scheduled solve, made when it is first needed."""
        with self._cores():
            return self._solve(self._window.regression(self._window.committed))[1]

    @functools.cached_property
    def _names(self) -> list[str]:
        return feature_names(self._nodes)

    def _ahead(self, values: Array) -> Array:
        window, fit = self._window, self._fit
        past = window.features, window.stop, min(window.depth, self.lags), self.lags
        return look_ahead(
            values,
            past,
            window.scales,
            window.means,
            window.table,
            fit.columns,
            fit.coefficients,
            fit.noise,
        )

    def _forecast(self) -> Array:
        centre, spread = self._window.scales[:2]
        return centre + spread * self._ahead(np.zeros((0, len(centre))))[0, : len(centre)]

    def _score(self, values: Array) -> float:
        return float(self._ahead(values[None])[1, -1])

    def _transform(self, values: Array) -> tuple[list[str], Array]:
        return self._names, self._ahead(values)[1:]

    def _unit_test_skips(self) -> set[str]:
        return {
            "check_transform_many_matches_transform_one"
        }  # it wants the lags frozen within a batch
