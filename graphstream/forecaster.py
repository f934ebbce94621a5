"""A learner behind river's interface for forecasting one series."""

from collections.abc import Hashable, Mapping, Sequence
from typing import Any

import numpy as np
from river.time_series import base

from graphstream import registry
from graphstream.core import rows
from graphstream.core.learner import Learner
from graphstream.errors import GraphstreamError, check_number
from graphstream.typing import Array

_DECAY = 0.5 ** (1 / 250)  # an error counts half after 250 rows
_PENALTIES = np.geomspace(1e-6, 1e4, 21)  # of the ridge, on correlations: from none to no slope
_ROWS_A_SLOPE = 3  # fewer, and cross-validation cannot tell a fit from chance
_LARGEST_ERROR = 1e100  # so that products stay finite

Inputs = Mapping[Any, Any] | None


class Forecaster(base.Forecaster[Any]):
    """Forecasts one series with a learner, as a river ``Forecaster``.

    The learner tracks the target and the exogenous inputs as one network, which captures their
    lagged effects. Where `forecast` is given the inputs to come, it adds their immediate effect:
    the target's past errors are regressed on those of the inputs, with a ridge.

    Parameters
    ----------
    learner
        A learner, which is trained in place, or the name of one.
    target
        The target's name in the learner's graph.

    Examples
    --------
    >>> random = np.random.default_rng(0)
    >>> model = Forecaster("svarm")
    >>> for offer in random.integers(0, 2, 300):
    ...     model.learn_one(100 + 20 * offer + random.normal(), {"offer": offer})
    >>> np.round(model.forecast(2, xs=[{"offer": 1}, {"offer": 0}]), -1).tolist()
    [120.0, 100.0]
    """

    def __init__(self, learner: Learner | str = "svarm", target: Hashable = "target"):
        self.learner: Learner = registry.resolve("learner", learner)
        if not isinstance(self.learner, Learner):
            raise GraphstreamError(
                f"Forecaster takes a learner such as KernelSVARM(), not {learner!r:.40}. "
                "Put other steps before it: StandardScaler() | Forecaster(learner)."
            )
        self.target = target
        self._errors = _Errors()

    def learn_one(self, y: float, x: Inputs = None) -> None:
        """Learn the target's next value, and the inputs of the same time.

        Text and dates among the inputs are left out.

        Examples
        --------
        >>> model = Forecaster()
        >>> model.learn_one(101.5, {"rain": 2, "day": "Monday"})
        >>> model.learner.nodes
        ['rain', 'target']
        """
        row = self._inputs(x) | {self.target: rows.number(self.target, y)}
        if len(row) > 1:
            self._errors.add(row, self.learner.forecast_one())
        self.learner.learn_one(row)

    def forecast(self, horizon: int, xs: Sequence[Inputs] | None = None) -> list[float]:
        """The target's next values. They are 0 before its first one.

        Parameters
        ----------
        horizon
            The number of rows.
        xs
            The inputs of each of those rows. The learner forecasts any that are left out.

        Examples
        --------
        >>> model = Forecaster()
        >>> model.learn_one(101.5)
        >>> model.forecast(2)
        [101.5, 101.5]
        """
        check_number("horizon", horizon, 1, whole=True)
        if xs is not None and len(xs) != horizon:
            raise GraphstreamError(f"xs has {len(xs)} rows. Give one for each of the {horizon}.")
        nodes = self.learner.nodes
        if self.target not in nodes:
            return [0.0] * horizon
        coming = [] if xs is None else [self._inputs(x) for x in xs]
        if any(coming):
            return self._given(coming)
        forecasts = self.learner._forecasts(horizon)[:, nodes.index(self.target)]
        return list(forecasts.tolist())

    def _given(self, coming: list[dict[Hashable, float]]) -> list[float]:
        """Forecast row by row. A copy of the learner takes each row as it is then expected."""
        slopes = self._errors.slopes(self.target)
        learner = self.learner if len(coming) == 1 else self.learner._twin()
        forecasts = []
        for inputs in coming:
            row = learner.forecast_one()
            for node in filter(row.__contains__, inputs):
                row[self.target] += slopes.get(node, 0.0) * (inputs[node] - row[node])
                row[node] = inputs[node]
            forecasts.append(row[self.target])
            if len(forecasts) < len(coming):
                learner.learn_one(row)
        return forecasts

    def _inputs(self, x: Inputs) -> dict[Hashable, float]:
        """The finite numbers among the inputs."""
        if x is None:
            return {}
        if self.target in x:
            raise GraphstreamError(
                f"An input is named {self.target!r}, as the target is. "
                "Give Forecaster another target=."
            )
        numbers = {key: rows.number(key, x[key]) for key in x if rows.is_number(x[key])}
        return {key: value for key, value in numbers.items() if np.isfinite(value)}


class _Errors:
    """The products of the learner's recent errors one row ahead."""

    def __init__(self) -> None:
        self.nodes: tuple[Hashable, ...] = ()
        self.products = np.zeros((0, 0))
        self.count = 0.0

    def add(self, row: dict[Hashable, float], forecasts: dict[Hashable, float]) -> None:
        nodes = tuple(forecasts)
        if nodes != self.nodes:
            origin = rows.positions(nodes, self.nodes)
            self.products = rows.carry(rows.carry(self.products, origin), origin, axis=1)
            self.nodes = nodes
        errors = rows.dict_to_array(row, nodes) - list(forecasts.values())
        errors[~(np.abs(errors) < _LARGEST_ERROR)] = 0  # missing values too
        self.products = _DECAY * self.products + np.outer(errors, errors)
        self.count = _DECAY * self.count + 1

    def slopes(self, target: Hashable) -> dict[Hashable, float]:
        """How much of each input's error shows in the target's."""
        scales = np.sqrt(self.products.diagonal())
        inputs = [at for at, node in enumerate(self.nodes) if scales[at] > 0 and node != target]
        if target not in self.nodes or not inputs:
            return {}
        own = self.nodes.index(target)
        divisors = np.where(scales > 0, scales, 1)
        correlations = self.products / np.outer(divisors, divisors)
        slopes = _ridge(correlations[np.ix_(inputs, inputs)], correlations[inputs, own], self.count)
        slopes *= scales[own] / scales[inputs]
        return {self.nodes[at]: slope for at, slope in zip(inputs, slopes.tolist(), strict=True)}


def _ridge(among: Array, with_target: Array, count: float) -> Array:
    """Slopes from correlations, with the penalty that generalised cross-validation prefers."""
    spectrum, directions = np.linalg.eigh(among)
    along = directions.T @ with_target
    penalties = _PENALTIES[:, None]
    shrunk = along / (spectrum + penalties)
    unexplained = 1 - np.sum(shrunk**2 * (spectrum + 2 * penalties), axis=1)
    freedom = np.sum(spectrum / (spectrum + penalties), axis=1)
    is_supported = _ROWS_A_SLOPE * freedom <= count
    if not is_supported.any():
        return np.zeros(len(along))
    scores = unexplained[is_supported] / (count - freedom[is_supported]) ** 2
    slopes: Array = directions @ shrunk[is_supported][scores.argmin()]
    return slopes
