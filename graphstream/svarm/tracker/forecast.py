"""Forecasts, errors and surprise for rows that have not been learned."""

import numpy as np

from graphstream.numeric.compiled import compiled
from graphstream.svarm.features.table import REACH
from graphstream.svarm.tracker.window import featurize
from graphstream.typing import Array


@compiled
def look_ahead(
    values: Array,
    past: tuple[Array, int, int, int],
    scales: Array,
    means: Array,
    table: Array,
    columns: Array,
    coefficients: Array,
    noise: Array,
) -> Array:
    """(1 + rows, 2 · nodes + 1): after each row, the forecasts in deviations, the row's errors and its surprise.

    The first line holds the forecasts of the first row. `past` is the window's features, where they stop,
    how many of the last rows no gap cuts off, and the number of lags.
    """
    (rows, nodes), (kept, stop, known, lags) = values.shape, past
    features, out = (
        np.zeros((len(kept), lags + rows), np.float32),
        np.zeros((1 + rows, 2 * nodes + 1)),
    )
    for line in range(len(kept)):
        for lag in range(1, known + 1):
            features[line, lags - lag] = kept[line, stop - lag]
    featurize(values, np.arange(nodes), scales, means, table, features, lags)
    for t in range(rows + 1):
        count = 0
        for j in range(nodes):
            out[t, j] = means[0, j] + coefficients[j, 0]
            for k in range(1, columns.shape[1]):
                if columns[j, k] >= 0:
                    function, term = divmod(columns[j, k], lags * nodes)
                    out[t, j] += (
                        coefficients[j, k]
                        * features[function * nodes + term % nodes, lags + t - 1 - term // nodes]
                    )
            if t and scales[1, j] > 0 and not np.isnan(values[t - 1, j]):
                error = ((values[t - 1, j] - scales[0, j]) / scales[1, j] - out[t - 1, j]) / noise[
                    j
                ]
                out[t, nodes + j] = min(max(error, -REACH), REACH)
                out[t, -1] += np.log1p(
                    min(error * error, 1e12)
                )  # the negative log likelihood under heavy tails
                count += 1
        out[t, -1] /= max(count, 1)
    return out
