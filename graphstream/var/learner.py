"""The rolling vector autoregression as a learner."""

import functools
import itertools
from collections.abc import Hashable, Iterable
from typing import Any, ClassVar, Literal

import numpy as np

from graphstream.core import prior as priors
from graphstream.core.graph import Graph, edge_table
from graphstream.core.learner import Learner
from graphstream.errors import GraphstreamError, check_number, listing
from graphstream.numeric import spillovers, var
from graphstream.typing import Array
from graphstream.var.sample import ARCHIVE_STEP, ROWS_A_COLUMN, Sample

_MOST_LAGS = 1000
_MOST_AUTOMATIC_LAGS = 20  # two cycles of the alpha rhythm at 100 Hz, and a month of trading days
_USUAL_WINDOW = 200  # that of Diebold and Yilmaz
_FIRST_ROWS = 30  # without a window, fewer targets than this make no snapshot
_FILLING_ROWS = 20  # how far before its lags a forecast starts to fill in missing values
_LARGEST_ERROR = 1e100  # in deviations; the square of a larger one could overflow


class RollingVAR(Learner):
    """A least-squares vector autoregression, whose graph is the table of Diebold and Yilmaz.

    An edge's weight is the percentage of its target's forecast error variance that is due to its
    source, in the generalised decomposition, and its `lag` is the horizon. Every pair has an edge,
    and none is tested. ``graph.info["spillover_index"]`` is their total.

    With under two rows a coefficient, the fit is shrunk towards no links, and a note says so.

    Parameters
    ----------
    lags
        The order, or "auto" to choose one up to 20 by the Bayesian information criterion.
    window
        The number of latest rows to fit, or None for all. "auto" is 200, or all of pooled trials.
    horizon
        How many rows ahead the decomposed forecast looks.
    exogenous
        Series to control for, such as an index. They may drive, and are not driven.
    prior
        A source × target frame of weights, or a function of two names. A pair with 0 has no
        coefficients and no edge. Other weights matter only to a shrunk fit.
    patience
        A node is dropped once it has been missing for this many rows on end.

    Notes
    -----
    The features are each node's spillovers to and from the others, as fractions, and their mean.
    `mutate` can change `horizon`, `exogenous` and `prior`.

    References
    ----------
    Diebold and Yilmaz (2012). Better to give than to receive: predictive directional measurement
    of volatility spillovers. International Journal of Forecasting, 28(1).

    Examples
    --------
    >>> import pandas as pd
    >>> rows = pd.DataFrame(np.random.default_rng(0).normal(size=(2000, 2)), columns=["a", "b"])
    >>> rows["b"] -= rows["a"].shift(fill_value=0)
    >>> model = RollingVAR(lags=1, window=None)
    >>> model.learn_many(rows)
    >>> edge = model.graph().edges().iloc[0]
    >>> print(edge.source, edge.target, round(edge.weight, -1), edge.sign)
    a b 50.0 -1
    """

    _takes_controls = True
    _saved: ClassVar[dict[str, str]] = {"sample": "_sample"}
    _mutable = ("horizon", "exogenous", "prior")

    def __init__(
        self,
        lags: int | Literal["auto"] = 2,
        window: int | Literal["auto"] | None = "auto",
        horizon: int = spillovers.USUAL_HORIZON,
        exogenous: Iterable[Hashable] | None = None,
        prior: priors.Prior | None = None,
        patience: int = 250,
    ):
        super().__init__(patience)
        if lags == "auto":
            orders = 1, _MOST_AUTOMATIC_LAGS
        elif isinstance(lags, str):
            raise GraphstreamError(f"lags must be a whole number or 'auto', not {lags!r}.")
        else:
            check_number("lags", lags, 1, _MOST_LAGS, whole=True)
            orders = int(lags), int(lags)
        if window not in (None, "auto"):
            check_number("window", window, orders[0] + 2, whole=True)  # a variance needs two rows
        check_number("horizon", horizon, 1, spillovers.LONGEST_HORIZON, whole=True)
        self.lags = lags
        self.window = window
        self.horizon = horizon
        self.exogenous = priors.as_exogenous(exogenous)
        self.prior = priors.as_prior(prior)
        self._sample = Sample(self._window, *orders)

    @property
    def _window(self) -> int | None:
        if self.window == "auto":
            return None if self._traits.pooled else _USUAL_WINDOW
        return None if self.window is None else int(self.window)

    @property
    def min_rows(self) -> int:
        """The rows before the first snapshot: a full window, so that all snapshots compare."""
        return self._window or self._sample.fewest_lags + _FIRST_ROWS

    def _learn(self, values: Array) -> None:
        self._sample.add(values)
        self._forget("_fit")

    def _gap(self) -> None:
        self._sample.next_depth = 0

    def _reindex(self, origin: Array) -> None:
        self._sample.reindex(origin)
        self._mutated()

    def _adopted(self) -> None:
        self._sample.window = self._window
        if self._window is not None:
            self._sample.archives = []
        self._mutated()

    def _mutated(self) -> None:
        self._forget("_fit", "_is_exogenous", "_pair_weights")

    def _bytes_needed(self, nodes: int) -> int:
        lags = self._sample.most_lags
        if self._window and self.lags == "auto":
            lags = min(lags, self._window // (var.ROWS_A_COEFFICIENT * max(nodes, 1)) + 1)
        width = nodes * (lags + 1)
        rows = self._window or 2 * ARCHIVE_STEP + ROWS_A_COLUMN * width
        copies = 6  # of the stacked rows and of their covariance, while missing values are filled
        return np.dtype(float).itemsize * copies * width * (rows + width)

    def _graph(self) -> Graph:
        fit = self._fit
        arrays = {"coefficients": fit.coefficients, "covariance": fit.covariance}
        if self._is_exogenous.any():
            arrays["exogenous"] = self._is_exogenous
        shares, signs = spillovers.generalized(
            fit.coefficients, fit.covariance, self.horizon, arrays.get("exogenous")
        )
        shown = shares > 0
        if self._pair_weights is not None:
            shown &= self._pair_weights > 0
        shown[priors.exogenous_mask(self._controls, self._nodes)] = False
        source, target = np.nonzero(shown)
        table = edge_table(source, target, self.horizon, shares[shown], True, sign=signs[shown])
        between = table["weight"][source != target]
        info: dict[str, Any] = {
            "lags": len(fit.coefficients),
            "horizon": int(self.horizon),
            "spillover_index": float(between.sum()) / max(len(shares), 1),
            "shrunk": fit.shrunk,
            "notes": self._notes(),
        }
        return Graph(self._nodes, table, directed=True, info=info, arrays=arrays)

    def _forecast(self) -> Array:
        return self._forecast_ahead(1)[0]

    def _forecast_ahead(self, horizon: int) -> Array:
        recent = self._sample.latest(len(self._fit.coefficients) + _FILLING_ROWS)
        with np.errstate(over="ignore", invalid="ignore"):  # an explosive model, far ahead
            forecasts = var.extend(self._fit, recent, horizon)
        forecasts[:, self._fit.idle] = np.nan
        return forecasts

    def _score(self, values: Array) -> float:
        """The mean squared error of the forecast, in units of each residual's variance."""
        errors = values - self._forecast()
        judged = np.isfinite(errors)
        if not judged.any():
            return 0.0
        sizes = np.abs(errors[judged]) / np.sqrt(self._fit.covariance.diagonal()[judged])
        return float(np.mean(np.square(np.minimum(sizes, _LARGEST_ERROR))))

    def _transform(self, values: Array) -> tuple[list[str], Array]:
        """Each node's spillovers to and from the others, as fractions, which suit a regressor."""
        names, percentages = super()._transform(values)
        return names, percentages / 100

    @functools.cached_property
    def _fit(self) -> var.VarFit:
        lags = self._order()
        return var.solve_var(self._sample.moments(lags), lags, self._pair_weights)

    def _order(self) -> int:
        """The given order, or the best of those for which there are rows enough."""
        sample = self._sample
        for most in range(sample.most_lags, sample.fewest_lags, -1):
            # The candidates are compared on the same rows, so the longest must leave most of them.
            needed = var.ROWS_A_COEFFICIENT * ((most + 1) * len(self._nodes) + 1)
            if sample.count(most) >= max(needed, sample.count(1) / 2):
                return var.best_order(sample.moments(most), most)
        return sample.fewest_lags

    @functools.cached_property
    def _is_exogenous(self) -> Array:
        return priors.exogenous_mask(self.exogenous or self._controls, self._nodes)

    @functools.cached_property
    def _pair_weights(self) -> Array | None:
        """The prior, with zeros into the exogenous series. None if all pairs are alike."""
        if self.prior is None and not (self.exogenous or self._controls):
            return None
        weights = priors.prior_weights(self.prior, self._nodes)
        weights[:, self._is_exogenous] = 0
        np.fill_diagonal(weights, 1)
        return weights

    def _notes(self) -> list[str]:
        notes = self._fit.notes()
        if self._fit.idle.any():
            idle = listing(itertools.compress(self._nodes, self._fit.idle))
            notes.append(f"Constant, or with too few values to have edges: {idle}.")
        if self._pair_weights is not None:
            notes += priors.unmatched_notes(self.prior, self.exogenous, self._nodes)
        return notes
