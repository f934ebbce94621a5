"""A kernel means what its author wrote."""

import numpy as np
import pandas as pd
import pytest

import graphstream as gs
from graphstream.svarm.features.basis import make_basis
from graphstream.svarm.features.table import GRID


def test_a_kernel_that_vanishes_on_rises_conforms_and_has_no_line():
    gs.testing.check_kernel("downside")
    basis = make_basis("downside")
    assert not basis.straight
    (function,) = basis.table.T
    assert np.corrcoef(function, np.minimum(GRID, 0))[0, 1] == pytest.approx(1)


def test_the_linear_kernel_is_the_line_alone():
    basis = make_basis("linear")
    assert basis.straight
    np.testing.assert_array_equal(basis.table, GRID[:, None])


@pytest.mark.parametrize(
    ("kernel", "straight", "functions"),
    [
        ("auto", True, 5),
        ("gaussian", False, 5),
        ("polynomial", True, 3),
        ("polynomial:degree=2,offset=0", False, 1),
        (["linear", "downside"], True, 2),
    ],
)
def test_the_line_comes_first_only_where_the_space_holds_it(kernel, straight, functions):
    basis = make_basis(kernel)
    assert basis.straight == straight == np.array_equal(basis.table[:, 0], GRID)
    assert basis.table.shape[1] == functions


def test_a_constant_kernel_is_refused():
    with pytest.raises(gs.GraphstreamError, match="all but constant"):
        make_basis("gaussian:width=1e9")


def online(frame, kernel):
    model = gs.GradientSVARM(kernel=kernel)
    model.learn_many(frame)
    return model.graph()


@pytest.mark.parametrize("fit", [online, gs.fit_svarm])
def test_under_the_downside_kernel_falls_lead_and_rises_are_flat(fit):
    a, falls, rises = np.random.default_rng(0).normal(size=(3, 1500))
    falls[1:] += np.minimum(a[:-1], 0)
    rises[1:] += np.maximum(a[:-1], 0)
    graph = fit(pd.DataFrame({"a": a, "falls": falls, "rises": rises}), kernel="downside")
    assert graph.edges().target[0] == "falls"
    curve = graph.response("a", "falls")[1]
    assert np.ptp(curve.loc[0.2:]) < 1e-6
    assert curve.iloc[0] < -2
