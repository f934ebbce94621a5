import time

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.integrate import solve_ivp

import graphstream as gs
from graphstream import testing

NAMES = ["market", "svar", "paper", "lorenz96"]


def pairs(graph):
    return set(graph.edges()[["source", "target", "lag"]].itertuples(index=False, name=None))


@pytest.mark.parametrize("name", NAMES)
def test_a_simulator_conforms_and_a_longer_run_extends_a_shorter(name):
    testing.check_source(name)
    short, long, other = (
        gs.open_source(name, **options) for options in ({"rows": 300}, {"rows": 700}, {"seed": 1})
    )
    pd.testing.assert_frame_equal(short.to_frame(), long.to_frame()[:300])
    assert short.identity() == long.identity() != other.identity()
    assert not np.allclose(short.to_frame(), other.to_frame()[:300])


@pytest.mark.parametrize(
    ("spec", "noise"),
    [
        ("svar:nodes=6,nonlinear=0.5,instantaneous=1,drift=0.5,switches=150", 1),
        ("paper:nodes=6", 0.1),
    ],
)
def test_the_true_curves_explain_all_but_the_noise(spec, noise):
    source = gs.open_source(spec, rows=300)
    y = source.to_frame().to_numpy()
    shocks = y[2:].copy()
    for t in range(2, 300):
        truth = source.truth(t)
        grid, centre, spread = (truth.arrays[name] for name in ("curve_grid", "centre", "spread"))
        ends = (truth.table[name] for name in ("source", "target", "lag"))
        for i, j, lag, curve in zip(*ends, truth.arrays["curves"], strict=True):
            shocks[t - 2, j] -= spread[j] * np.interp(
                y[t - lag, i], centre[i] + spread[i] * grid, curve
            )
    assert shocks.std(0).mean() == pytest.approx(noise, rel=0.07)
    assert y.std(0).mean() > 1.15 * noise


@given(st.integers(0, 99), st.integers(1, 7), st.integers(0, 3), st.floats(0.1, 5), st.floats(0, 1))
def test_no_linear_network_diverges(seed, parents, instantaneous, strength, drift):
    settings = {
        "parents": parents,
        "instantaneous": instantaneous,
        "strength": strength,
        "drift": drift,
    }
    assert (
        np.abs(
            gs.open_source("svar", nodes=8, rows=500, seed=seed, **settings).to_frame().to_numpy()
        ).max()
        < 100
    )


@pytest.mark.parametrize("noise", ["gaussian", "laplace", "uniform", "student"])
def test_each_noise_has_variance_1(noise):
    y = gs.open_source("svar", parents=0, rows=5000, noise=noise).to_frame().to_numpy()
    assert np.var(y[1:] - 0.2 * y[:-1]) == pytest.approx(1, abs=0.06)


def test_a_switch_rewires_its_share_of_the_nodes_on_its_row():
    source = gs.open_source("svar", nodes=40, switches=[100, 200], rewire=0.25)
    assert source.changes == [100, 200]
    assert pairs(source.truth(0)) == pairs(source.truth(99))
    assert (
        len({target for _, target, _ in pairs(source.truth(99)) ^ pairs(source.truth(100))}) == 10
    )


def test_the_papers_edges_appear_and_disappear_as_it_says():
    source = gs.open_source("paper", pattern="p2", nodes=40)
    first, second, third = (pairs(source.truth(row)) for row in (799, 800, 1500))
    assert first < second > third
    assert len(first) / 3120 == pytest.approx(0.3, abs=0.03)
    assert len(second - first) / (3120 - len(first)) == pytest.approx(0.1, abs=0.03)
    assert len(second - third) / len(second) == pytest.approx(0.1, abs=0.03)


def test_lorenz_96_follows_its_equation():
    y = gs.open_source("lorenz96", nodes=6, rows=2, noise=0).to_frame().to_numpy()
    exact = solve_ivp(
        lambda t, x: (np.roll(x, -1) - np.roll(x, 2)) * np.roll(x, 1) - x + 10,
        (0, 0.05),
        y[0],
        rtol=1e-9,
    )
    np.testing.assert_allclose(y[1], exact.y[:, -1], atol=1e-4)


def test_the_market_has_sectors_tails_and_a_crisis():
    source = gs.open_source("market")
    frame = source.to_frame()
    (start, _), (stop, _) = source.annotations
    calm = frame[:start]
    crisis = frame[start:stop]
    assert (frame.index.day_of_week < 5).all()
    assert calm.kurtosis().mean() > 0.5
    assert calm.BANK5.corr(calm.BANK1) > calm.OIL5.corr(calm.BANK1) + 0.15
    assert crisis.std().mean() > 1.5 * calm.std().mean()
    assert set(source.truth(start).edges().source) == {"BANK1"}
    assert pairs(source.truth(stop)) == pairs(source.truth("2016-01-02")) == pairs(source.truth(0))


def test_a_live_market_gives_the_same_rows_no_faster_than_its_speed():
    live = gs.open_source("market", rows=5, speed=100)
    assert live.live
    start = time.monotonic()
    frame = live.to_frame()
    assert time.monotonic() - start > 0.035  # four waits; a slow machine only takes longer
    pd.testing.assert_frame_equal(frame, gs.open_source("market", rows=5).to_frame())


@pytest.mark.parametrize(
    ("spec", "cause"),
    [
        ("svar:node=3", "Did you mean 'nodes'"),
        ("svar:30", "NAME=VALUE"),
        ("paper:pattern=p3", "p1"),
        ("svar:rows=0", "rows"),
    ],
)
def test_a_bad_setting_is_named(spec, cause):
    with pytest.raises(gs.GraphstreamError, match=cause):
        gs.open_source(spec)
