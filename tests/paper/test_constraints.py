import numpy as np
import pandas as pd
import pytest
from scipy.signal import lfilter

import graphstream as gs
from graphstream.svarm.constraints import _may_be_bound, _twins, find_constraints


def online(frame):
    model = gs.GradientSVARM()
    model.learn_many(frame)
    return model.graph()


def noise(nodes):
    return np.random.default_rng(3).normal(size=(1000, nodes))


def links(graph):
    return set(graph.edges()[["source", "target", "lag"]].itertuples(index=False, name=None))


@pytest.mark.parametrize("fit", [online, gs.fit_svarm])
@pytest.mark.parametrize("factor", [1, -3])
def test_a_series_does_not_drive_its_copy(fit, factor):
    series = lfilter([1], [1, -0.6], noise(2), axis=0)
    graph = fit(pd.DataFrame({"a": series[:, 0], "b": series[:, 1], "copy": factor * series[:, 0]}))
    assert {link for link in links(graph) if "b" not in link} == {("a", "copy", 0)}
    assert "a and copy" in graph.info["notes"][-1]
    assert len(graph.arrays["curves"]) == len(graph.table["lag"])


@pytest.mark.parametrize("fit", [online, gs.fit_svarm])
def test_an_average_reference_links_no_channels_and_spares_other_series(fit):
    values = noise(8)
    values[:, :6] -= values[:, :6].mean(1, keepdims=True)
    values[:, 7] += values[:, 6]
    graph = fit(pd.DataFrame(values))
    assert {link for link in links(graph) if not link[2]} == {(6, 7, 0)}
    assert "6 series that obey a linear constraint" in graph.info["notes"][-1]


def test_the_search_for_twins_finds_what_comparing_every_pair_does():
    random = np.random.default_rng(0)
    series = random.normal(size=(1500, 100))[random.integers(1500, size=2000)] * random.choice(
        [-1, 1], (2000, 1)
    )
    series += random.normal(size=series.shape) * random.uniform(0, 1.5e-3, (2000, 1))
    series /= np.linalg.norm(series, axis=1, keepdims=True)
    expected = np.argwhere(np.triu(np.abs(series @ series.T) > 1 - 5e-7, 1))
    assert len(expected) > 100
    np.testing.assert_array_equal(_twins(series), expected)


@pytest.mark.parametrize("channels", [3, 8, 60])
@pytest.mark.parametrize("rounding", [0, 0.01])
def test_the_screen_passes_a_reference_among_many_series_on(channels, rounding):
    values = noise(60)
    values[:, :channels] -= values[:, :channels].mean(1, keepdims=True)
    values += rounding * np.random.default_rng(0).normal(size=values.shape)
    _, bound, _ = find_constraints(values, np.zeros(60), np.ones(60))
    assert np.flatnonzero(bound).tolist() == list(range(channels))


def test_the_screen_spares_a_market_the_full_search():
    values = noise(61)
    steps = values[:, 1:] + values[:, :1]
    assert not _may_be_bound(steps / np.linalg.norm(steps, axis=0))


def test_a_few_series_with_faintly_negative_partial_correlations_are_no_reference():
    precision = np.full((5, 5), 0.12) + 0.88 * np.eye(5)
    random = np.random.default_rng(0)
    walks = [
        random.multivariate_normal(np.zeros(5), np.linalg.inv(precision), 250).cumsum(0)
        for _ in range(20)
    ]
    assert not any(find_constraints(walk, np.zeros(5), np.ones(5)).bound.any() for walk in walks)
