"""The solvers' building blocks, each against SciPy or a dense NumPy transcription."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from laplacian.oracles import market, matrix
from scipy.sparse import csgraph

import graphstream as gs
from graphstream.laplacian.solvers import connectivity, iterate, pairs
from graphstream.laplacian.solvers.penalty import Degrees, Penalty
from graphstream.laplacian.solvers.single.hessian import hessian_at, multiply


def random_weights(nodes, density, seed):
    random = np.random.default_rng(seed)
    count = nodes * (nodes - 1) // 2
    return random.uniform(0.1, 2, count) * (random.random(count) < density)


def iterate_at(weights, nodes):
    return iterate.Iterate(weights[None], np.full((1, nodes, nodes), 1 / nodes), np.ones(1))


@given(st.integers(2, 20), st.floats(0, 0.5), st.integers(0, 1000))
def test_components_are_scipys(nodes, density, seed):
    weights = random_weights(nodes, density, seed)
    count, expected = csgraph.connected_components(pairs.expand(weights, nodes))
    labels = connectivity.label_components(weights > 0, nodes)
    np.testing.assert_array_equal(labels[:, None] == labels, expected[:, None] == expected)
    assert connectivity.laplacian_rank(labels) == nodes - count


@given(st.integers(2, 20), st.floats(0, 1), st.integers(0, 1000))
def test_the_spanning_forest_is_as_cheap_as_scipys(nodes, density, seed):
    cost = pairs.expand(random_weights(nodes, density, seed), nodes)
    parent = connectivity.spanning_forest(np.where(cost > 0, cost, pairs.FORBIDDEN))
    expected = csgraph.minimum_spanning_tree(cost).sum()
    assert cost[np.arange(nodes), parent].sum() == pytest.approx(expected)


def test_a_product_with_the_hessian_is_that_of_the_dense_matrix():
    nodes = 7
    weights = random_weights(nodes, density=1, seed=0)
    first, second = pairs.ends(nodes)
    incidence = np.eye(nodes)[first] - np.eye(nodes)[second]
    inverse = np.linalg.pinv(pairs.laplacian(weights, nodes), rcond=1e-12)
    degrees = Degrees(np.full((1, nodes), 20.0))
    dense = np.square(incidence @ inverse @ incidence.T)
    dense += degrees.rho * np.abs(incidence) @ np.abs(incidence).T

    edges = np.arange(len(weights))
    hessian = hessian_at(iterate_at(weights, nodes), Penalty(degrees=degrees), edges)
    vector = np.random.default_rng(1).normal(size=len(weights))
    found = np.empty(len(weights))
    multiply(hessian, vector, found)
    np.testing.assert_allclose(found, dense @ vector, atol=1e-5)


def test_an_iterate_never_moves_to_weights_that_lapack_refused():
    weights = np.ones(3)
    current = iterate_at(weights, 3)
    indefinite = -weights[None]
    log_det = current.factorise(indefinite)
    assert log_det == -np.inf
    with pytest.raises(gs.GraphstreamError, match="singular"):
        current.move_to(indefinite, log_det)
    np.testing.assert_allclose(current.weights, [weights])
    np.testing.assert_allclose(current.resistance, 2 / 3)


def test_a_chain_whose_inverse_fails_midway_is_finite_and_says_so(monkeypatch):
    invert = iterate.lapack.invert_factored
    successes = iter([True] * 6)  # the start and two steps, of two graphs each

    def failing(factor):
        return invert(factor) and next(successes, False)

    monkeypatch.setattr(iterate.lapack, "invert_factored", failing)
    for graph in gs.smooth_laplacians(market(), 100):
        assert np.isfinite(matrix(graph)).all()
        assert not graph.info["certified"]
        assert "missed its certificate" in graph.info["notes"][0]
