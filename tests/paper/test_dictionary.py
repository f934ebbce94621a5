import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import graphstream as gs


def gaussian(x, y):
    return np.exp(-(np.subtract.outer(x, y) ** 2) / 2)


def algorithm_1(y, lags, update, step, penalty, budget=10**6, first_lag=0):
    """Updates (14), (16) and (17), one function at a time: the pairs' norms, and functions."""
    nodes = range(y.shape[1])
    terms = [
        (i, j, lag)
        for i in nodes
        for j in nodes
        for lag in range(first_lag, lags + 1)
        if lag or i != j
    ]
    alpha, samples = ({term: np.zeros(0) for term in terms} for _ in range(2))

    def f(term, x):
        return gaussian(x, samples[term]) @ alpha[term]

    def norm(term):
        return np.sqrt(max(alpha[term] @ f(term, samples[term]), 0))

    for t in range(lags, len(y)):
        error = [
            y[t, j] - sum(f((i, k, lag), y[t - lag, i]) for i, k, lag in terms if k == j)
            for j in nodes
        ]
        for term in terms:
            i, j, lag = term
            kept = 1 - step * penalty if update == "l2" else 1
            alpha[term] = np.append(kept * alpha[term], step * error[j])[-budget:]
            samples[term] = np.append(samples[term], y[t - lag, i])[-budget:]
            if update == "l1" and norm(term) > 0:
                alpha[term] *= max(0, 1 - step * penalty / norm(term))
    squares = np.zeros((len(nodes),) * 2)
    for term in terms:
        squares[term[:2]] += norm(term) ** 2 * (term[0] != term[1])
    return np.sqrt(squares), f


def learned(y, **settings):
    model = gs.GradientSVARM(expansion="dictionary", scale=False, **settings)
    model.learn_many(pd.DataFrame(y))
    return model


@pytest.mark.parametrize("update", [None, "l2", "l1"])
@pytest.mark.parametrize("budget", [7, 1000])
def test_the_updates_are_those_of_the_paper(update, budget):
    y = gs.open_source("svar", nodes=3, rows=70, nonlinear=True).to_frame().to_numpy()
    model = learned(y, regularizer=update, step=0.05, penalty=0.3, budget=budget)
    expected, _ = algorithm_1(y, 2, update, 0.05, 0.3, budget)
    assert expected.max() > 0.01
    np.testing.assert_allclose(model.graph().scores(), expected, rtol=0, atol=1e-9)


@given(
    st.integers(0, 999),
    st.integers(1, 3),
    st.floats(0.001, 0.1),
    st.floats(0, 1),
    st.integers(2, 30),
)
def test_forecasts_are_those_of_the_paper(seed, lags, step, penalty, budget):
    y = np.random.default_rng(seed).normal(size=(35, 2))  # min_rows, at three lags
    model = learned(y, lags=lags, step=step, penalty=penalty, budget=budget, instantaneous=False)
    _, f = algorithm_1(y, lags, "l1", step, penalty, budget, first_lag=1)
    expected = [
        sum(f((i, j, lag), y[-lag, i]) for i in range(2) for lag in range(1, lags + 1))
        for j in range(2)
    ]
    np.testing.assert_allclose(list(model.forecast_one().values()), expected, rtol=0, atol=1e-9)


def test_a_curve_is_the_function_up_to_a_constant():
    y = np.random.default_rng(0).normal(size=(40, 2))
    curve = learned(y, step=0.1, threshold=0).graph().response(0, 1)[2]
    _, f = algorithm_1(y, 2, "l1", 0.1, 0.01)
    assert np.ptp(curve - f((0, 1, 2), curve.index.to_numpy())) < 1e-9 < np.ptp(curve)


def test_a_dictionary_ranks_the_edges_of_a_nonlinear_network():
    source = gs.open_source("svar", nonlinear=True, seed=11)
    assert (
        gs.evaluation.auroc(
            gs.History(gs.track(source, "gradient:expansion=dictionary", 1500))[-1], source.truth()
        )
        > 0.85
    )
