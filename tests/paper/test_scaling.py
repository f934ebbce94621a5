import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from graphstream.svarm.features.scaling import fit_scale


def fenced_moments(values):
    values = values[~np.isnan(values)]
    if not len(values):
        return 0, 0
    median = np.median(values)
    distances = np.abs(values - median)
    unit = np.quantile(distances, 0.9, method="lower")
    if unit == 0 and distances.any():
        unit = np.quantile(distances[distances > 0], 0.5, method="lower")
    fenced = np.clip(values, median - 5 * unit, median + 5 * unit)
    return fenced.mean(), fenced.std()


@given(st.integers(0, 999), st.integers(1, 200))
def test_the_scale_is_the_mean_and_deviation_within_the_fences(seed, rows):
    random = np.random.default_rng(seed)
    values = random.standard_cauchy((rows, 5))
    values *= random.random(values.shape) < [1, 1, 0.05, 0, 1]
    values[random.random(values.shape) < [0, 0.3, 0.1, 0, 1]] = np.nan
    expected = np.array([fenced_moments(column) for column in values.T])
    assert np.column_stack(fit_scale(values)) == pytest.approx(expected, abs=1e-9)
