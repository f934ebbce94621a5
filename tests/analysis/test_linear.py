import numpy as np
import pytest
from analysis.made import graph, planted
from statsmodels.tsa.vector_ar.var_model import ma_rep

import graphstream as gs
from graphstream import analysis


def model(seed=0, lags=3, rate=128):
    rng = np.random.default_rng(seed)
    mixing = rng.normal(size=(4, 4))
    arrays = {"coefficients": rng.normal(size=(lags, 4, 4)) / 6, "covariance": mixing @ mixing.T}
    return graph(nodes="abcd", arrays=arrays, info={"rate": rate})


@pytest.mark.parametrize(("lags", "horizon"), [(1, 1), (1, 10), (3, 10), (3, 2)])
def test_diebold_yilmaz_matches_the_formula_on_statsmodels_responses(lags, horizon):
    made = model(lags=lags)
    sigma, unit = made.arrays["covariance"], np.eye(4)
    responses = ma_rep(made.arrays["coefficients"].transpose(0, 2, 1), horizon - 1)
    theta = np.zeros((4, 4))
    for i, j in np.ndindex(4, 4):
        above = sum((unit[i] @ a @ sigma @ unit[j]) ** 2 for a in responses) / sigma[j, j]
        theta[i, j] = above / sum(unit[i] @ a @ sigma @ a.T @ unit[i] for a in responses)
    theta *= 100 / theta.sum(1, keepdims=True)
    np.testing.assert_allclose(analysis.diebold_yilmaz(made, horizon), theta.T)


def test_the_total_index_is_the_mean_share_from_others():
    table = analysis.diebold_yilmaz(model())
    assert analysis.connectedness(model(), analysis.diebold_yilmaz) == pytest.approx(
        100 - np.diag(table).mean()
    )


def test_a_constant_series_owes_nothing_to_others():
    made = graph(
        nodes="ab", arrays={"coefficients": np.zeros((1, 2, 2)), "covariance": np.diag([1.0, 0])}
    )
    np.testing.assert_allclose(analysis.diebold_yilmaz(made), 100 * np.eye(2))


@pytest.mark.parametrize("generalized", [False, True])
def test_coherence_matches_the_formula(generalized):
    made = model()
    a = np.eye(4) - sum(
        c.T * np.exp(-2j * np.pi * 10 / 128 * lag)
        for lag, c in enumerate(made.arrays["coefficients"], 1)
    )
    a = np.abs(a) / (np.sqrt(np.diag(made.arrays["covariance"]))[:, None] if generalized else 1)
    found = analysis.partial_directed_coherence(made, {"ten": (10, 10)}, generalized=generalized)
    np.testing.assert_allclose(found.loc["ten"], (a / np.sqrt((a**2).sum(0))).T)


def test_default_bands_stop_at_half_the_rate_and_given_ones_must():
    bands = analysis.partial_directed_coherence(model(rate=20)).index.unique("band")
    assert list(bands) == ["delta", "theta", "alpha"]
    with pytest.raises(gs.GraphstreamError, match="10 Hz"):
        analysis.partial_directed_coherence(model(rate=20), {"beta": (13, 30)})
    with pytest.raises(gs.GraphstreamError, match="rate="):
        analysis.partial_directed_coherence(model(rate=None))


def test_the_linear_tracker_gives_the_planted_share_and_coherence():
    tracker = gs.KernelSVARM(lags=1, kernel="linear")
    tracker.learn_many(planted(rows=1500))
    table = analysis.diebold_yilmaz(tracker.graph())
    assert table.loc["x", "y"] == pytest.approx(100 * 2.25 / 3.25, abs=5)
    assert table.loc["y", "x"] < 1
    alpha = analysis.partial_directed_coherence(tracker.graph(), rate=128).loc["alpha"]
    assert alpha.loc["x", "y"] == pytest.approx(1.5 / np.sqrt(3.25), abs=0.05)
    assert alpha.loc["y", "x"] < 0.1


@pytest.mark.parametrize("generalized", [False, True])
def test_the_transfer_function_is_the_fourier_transform_of_statsmodels_responses(generalized):
    made = model()
    responses = ma_rep(made.arrays["coefficients"].transpose(0, 2, 1), 1279)
    gain = np.abs(np.fft.fft(responses, axis=0)[100])  # 10 Hz of 128, as (target, source)
    gain *= np.sqrt(np.diag(made.arrays["covariance"])) if generalized else 1
    found = analysis.directed_transfer_function(made, {"ten": (10, 10)}, generalized=generalized)
    np.testing.assert_allclose(found.loc["ten"].T, gain / np.linalg.norm(gain, axis=1)[:, None])
