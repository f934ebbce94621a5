import json

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from laplacian.oracles import likelihood, market, matrix, optimum
from scipy.sparse.csgraph import connected_components

import graphstream as gs
from graphstream.laplacian.solvers import pairs
from graphstream.laplacian.solvers.certificate import duality_gap
from graphstream.laplacian.solvers.single import newton


def resistances(laplacian):
    inverse = np.linalg.pinv(laplacian, hermitian=True, rcond=1e-12)
    return inverse.diagonal()[:, None] + inverse.diagonal() - 2 * inverse


@pytest.mark.parametrize("rows", [200, 5])
def test_the_graph_is_cvxpys_even_with_fewer_rows_than_nodes(rows):
    similarity = market(rows).corr()
    graph = gs.learn_laplacian(similarity)
    lowest, [best] = optimum([similarity], [1])
    assert likelihood(matrix(graph), similarity) == pytest.approx(lowest, abs=1e-6)
    np.testing.assert_allclose(matrix(graph), best, atol=1e-3, rtol=1e-3)
    assert graph.info["certified"]
    assert not graph.directed
    json.dumps(graph.info, allow_nan=False)


@given(st.integers(2, 60), st.integers(8, 120), st.integers(0, 1000))
def test_resistances_equal_costs_on_edges_and_stay_below_them_elsewhere(nodes, rows, seed):
    similarity = market(rows, nodes, seed=seed).corr()
    laplacian = matrix(gs.learn_laplacian(similarity))
    ratio = resistances(laplacian) / (2 - 2 * similarity.to_numpy() + np.eye(nodes))
    assert ratio.max() < 1.005
    assert ratio[laplacian < 0].min() > 0.995


@given(st.integers(0, 1000), st.floats(1e-4, 0.1))
def test_the_certificate_bounds_the_true_gap(seed, noise):
    similarity = market(seed=seed).corr()
    best = matrix(gs.learn_laplacian(similarity))
    weights = -pairs.condense(best) * np.exp(noise * np.random.default_rng(seed).normal(size=28))
    laplacian = pairs.laplacian(weights, 8)
    gradient = pairs.condense(2 - 2 * similarity.to_numpy() - resistances(laplacian))
    errors = np.where(weights > 0, gradient, np.minimum(gradient, 0))
    true = likelihood(laplacian, similarity) - likelihood(best, similarity)
    assert 0 < true <= duality_gap(*pairs.ends(8), weights, errors, 8) < 100 * true


def test_a_solve_that_is_cut_short_says_so(monkeypatch):
    monkeypatch.setattr(newton, "_MAX_STEPS", 1)
    graph = gs.learn_laplacian(market(nodes=30).corr())
    assert not graph.info["certified"]
    assert "missed its certificate" in graph.info["notes"][0]


def test_a_covariance_of_tiny_returns_scales_the_weights():
    covariance = market().cov() * 1e4
    np.testing.assert_allclose(
        matrix(gs.learn_laplacian(covariance * 1e-12)) * 1e-12,
        matrix(gs.learn_laplacian(covariance)),
        atol=1e-6,
    )


def test_rows_are_matched_to_columns_by_label():
    similarity = market().corr()
    np.testing.assert_allclose(
        matrix(gs.learn_laplacian(similarity[::-1])), matrix(gs.learn_laplacian(similarity))
    )


@pytest.mark.parametrize("degree", [0.3, 1, np.linspace(1, 2, 8)])
def test_fixed_degrees_reach_cvxpys_optimum(degree):
    similarity = market().corr()
    asked = dict(zip(similarity, degree, strict=True)) if np.ndim(degree) else degree
    laplacian = matrix(gs.learn_laplacian(similarity, degree=asked))
    np.testing.assert_allclose(laplacian.diagonal(), degree, rtol=1e-4)
    assert likelihood(laplacian, similarity) == pytest.approx(
        optimum([similarity], [1], degree)[0], abs=1e-4
    )


def test_a_mask_in_any_form_reaches_cvxpys_optimum():
    similarity = market().corr()
    side = np.arange(8) % 2
    allowed = side[:, None] != side
    lowest = optimum([similarity], [1], allowed=allowed)[0]
    listed = [(f"s{i}", f"s{j}") for i, j in zip(*np.nonzero(np.triu(allowed)), strict=True)]
    for mask in (
        pd.DataFrame(allowed, similarity.index, similarity.index),
        listed,
        pd.Series(side, similarity.index),
    ):
        laplacian = matrix(gs.learn_laplacian(similarity, mask=mask))
        assert likelihood(laplacian, similarity) == pytest.approx(lowest, abs=1e-6)
        assert not np.triu(laplacian, 1)[~allowed].any()


def test_a_mask_that_splits_the_nodes_gives_each_part_its_own_graph():
    similarity = market().corr()
    half = np.arange(8) < 4
    graph = gs.learn_laplacian(
        similarity, mask=pd.DataFrame(half[:, None] == half, similarity.index, similarity.index)
    )
    np.testing.assert_allclose(
        matrix(graph)[:4, :4], matrix(gs.learn_laplacian(similarity.iloc[:4, :4])), atol=1e-4
    )


def test_degrees_that_the_mask_cannot_give_are_reported():
    similarity = market().corr()
    graph = gs.learn_laplacian(
        similarity, degree=1, mask={name: name == "s0" for name in similarity}
    )
    assert not graph.info["certified"]
    assert "these degrees" in graph.info["notes"][0]


@pytest.mark.parametrize("nu", [None, 4])
def test_components_are_the_planted_sectors(nu):
    graph = gs.fit_laplacian(market(400, 24, 4), components=4, nu=nu)
    assert (
        connected_components(graph.adjacency().to_numpy())[1].tolist()
        == np.repeat(range(4), 6).tolist()
    )
    np.testing.assert_allclose(matrix(graph).diagonal(), 1, atol=1e-4)
    assert graph.info["certified"]


def test_more_components_than_pairs_of_nodes_are_reported():
    assert "4 components, not 7" in gs.fit_laplacian(market(), components=7).info["notes"][0]


def test_sparsity_removes_edges_and_stops_at_a_stationary_point():
    similarity = market(nodes=30).corr()
    found = [
        matrix(gs.learn_laplacian(similarity, sparsity=strength)) for strength in (0, 0.01, 0.1)
    ]
    counts = [np.count_nonzero(laplacian < 0) for laplacian in found]
    assert counts[0] > counts[1] > counts[2] >= 2 * 29
    edges = found[1] < 0
    cost = 2 - 2 * similarity.to_numpy()[edges] + 0.01 / (0.01 - found[1][edges])
    np.testing.assert_allclose(resistances(found[1])[edges], cost, rtol=2e-3)


def test_student_t_is_the_fixed_point_of_reweighting_rows():
    frame = market(300) / np.sqrt(np.random.default_rng(1).chisquare(3, (300, 1)))
    rows, weights = ((frame - frame.mean()) / frame.std(ddof=0)).to_numpy(), np.ones(300)
    for _ in range(80):
        laplacian = matrix(gs.learn_laplacian(rows.T * weights @ rows / 300))
        weights = (8 + 4) / (4 + np.einsum("ti,ij,tj->t", rows, laplacian, rows))
    np.testing.assert_allclose(
        matrix(gs.fit_laplacian(frame, "pearson", nu=4)), laplacian, atol=2e-3
    )


@pytest.mark.parametrize(
    ("similarity", "cause"),
    [
        (market(), "square"),
        (np.zeros(3), "square"),
        (np.array([[1, 0.5], [0.1, 1]]), "symmetric"),
        (np.array([[1, 2], [2, 1]]), "beyond"),
        (np.array([[0, 2], [2, 0]]), "distances"),
        (pd.DataFrame(np.eye(2), ["a", "b"], ["a", "c"]), "labels"),
        (pd.DataFrame([[1, "x"], ["x", 1]]), "not a number"),
    ],
)
def test_what_is_no_similarity_is_refused(similarity, cause):
    with pytest.raises(gs.GraphstreamError, match=cause):
        gs.learn_laplacian(similarity)


def test_a_mask_of_other_names_is_refused():
    with pytest.raises(gs.GraphstreamError, match="no pair"):
        gs.learn_laplacian(market().corr(), mask=[("a", "b")])


def test_variances_too_far_apart_to_factorise_give_no_empty_certified_graph():
    frame = market()
    frame["s0"] *= 1e12
    try:
        certified = gs.learn_laplacian(frame.cov()).info["certified"]
    except gs.GraphstreamError:  # rounding decides whether LAPACK refuses the matrix
        certified = False
    assert not certified
