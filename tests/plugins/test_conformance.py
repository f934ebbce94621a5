import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.gaussian_process import kernels as reference

import graphstream as gs
from graphstream import testing
from graphstream.core.kernel import as_kernel
from graphstream.core.regularizer import as_regularizer

KERNELS = {
    "linear": reference.DotProduct(0),
    "gaussian:width=2": reference.RBF(2),
    "laplacian:width=2": reference.Matern(2, nu=0.5),
    "matern": reference.Matern(1, nu=1.5),
    "matern:smoothness=2.5,width=3": reference.Matern(3, nu=2.5),
    "matern:smoothness=0.5": reference.Matern(1, nu=0.5),
    "polynomial:offset=4": reference.DotProduct(2) ** 3,
    "linear+gaussian": reference.DotProduct(0) + reference.RBF(),
    "sum:weight=3": reference.DotProduct(0) + 3 * reference.RBF(),
}


def kernel_of(function):
    return type("Mine", (gs.Kernel,), {"__call__": lambda self, x, y: function(x, y)})()


def regularizer_of(prox):
    return type(
        "Mine",
        (gs.Regularizer,),
        {"value": lambda self, z: z, "prox": lambda self, z, step: prox(z, step)},
    )()


@pytest.mark.parametrize("name", KERNELS)
def test_a_built_in_kernel_conforms_and_agrees_with_scikit_learn(name):
    testing.check_kernel(name)
    x = np.linspace(-3, 4, 30)
    np.testing.assert_allclose(
        as_kernel(name).clone()(x[:, None], x), KERNELS[name](x[:, None]), atol=1e-12
    )


@given(st.floats(0, 1), st.floats(0.001, 30))
def test_the_built_in_regularizers_conform(ratio, knee):
    for name in ("none", "l1", "l2", f"elastic_net:ratio={ratio}", f"mcp:knee={knee}"):
        testing.check_regularizer(name)
    assert as_regularizer(f"mcp:knee={knee}").prox(np.array([2 * knee]), knee / 2) == 2 * knee


@pytest.mark.parametrize(
    ("function", "cause"),
    [
        (lambda x, y: x + 0 * y, "not symmetric"),
        (lambda x, y: np.abs(x - y), "positive semi-definite"),
        (lambda x, y: np.where(x == y, np.inf, 0), "not finite"),
        (lambda x, y: min(x, y), "failed on arrays"),
    ],
)
@pytest.mark.parametrize(
    "use",
    [
        testing.check_kernel,
        lambda kernel: gs.GradientSVARM(kernel=kernel, expansion="dictionary"),
        lambda kernel: list(gs.track("svar", gs.KernelSVARM(kernel=kernel))),
        lambda kernel: gs.fit_svarm(gs.open_source("svar"), kernel=kernel),
    ],
)
def test_a_function_that_is_no_kernel_is_refused_when_first_used(function, cause, use):
    with pytest.raises(gs.GraphstreamError, match=cause):
        use(kernel_of(function))


def test_subtler_faults_of_a_kernel_are_found():
    class Forgetful(gs.Kernel):
        def __init__(self, width=1):
            self.w = width

        def __call__(self, x, y):
            return x * y

    faults = {"self.width": Forgetful(), "too narrow": "gaussian:width=0.02"}
    faults["more than the pair"] = kernel_of(lambda x, y: x * y / np.size(x))
    for cause, kernel in faults.items():
        with pytest.raises(gs.GraphstreamError, match=cause):
            testing.check_kernel(kernel)


@pytest.mark.parametrize(
    ("prox", "cause"),
    [
        (lambda z, step: np.maximum(z - 2 * step, 0), "minimises"),
        (lambda z, step: z - step, "minimises"),
        (lambda z, step: z * np.nan, "minimises"),
        (lambda z, step: max(z - step, 0), "failed on arrays"),
    ],
)
def test_a_wrong_proximal_step_is_refused_when_first_used(prox, cause):
    with pytest.raises(gs.GraphstreamError, match=cause):
        gs.GradientSVARM(regularizer=regularizer_of(prox))


@pytest.mark.parametrize(
    ("prox", "cause"),
    [
        (lambda z, step: np.maximum(z - 1.01 * step, 0), "minimises"),
        (lambda z, step: np.maximum(z - step, 0, out=z), "changes its arguments"),
    ],
)
def test_subtler_faults_of_a_regularizer_are_found(prox, cause):
    with pytest.raises(gs.GraphstreamError, match=cause):
        testing.check_regularizer(regularizer_of(prox))


def block(times=(0, 1), nodes=("a", "b"), values=None, gaps=None):
    return gs.Block(pd.Index(times), nodes, np.ones((2, 2)) if values is None else values, gaps)


@pytest.mark.parametrize(
    ("blocks", "cause"),
    [
        (lambda: [{"a": 1}], "yields a dict"),
        (list, "no rows"),
        (lambda: [block(), block()], "repeat or fall"),
        (lambda: [block(nodes=("a", "a"))], "distinct names"),
        (lambda: [block(values=np.ones((2, 3)))], "array of floats"),
        (lambda: [block(gaps=np.array([1]))], "one flag a row"),
        (lambda: [block(values=np.random.default_rng().random((2, 2)))], "second reading"),
    ],
)
def test_the_faults_of_a_source_are_found(blocks, cause):
    with pytest.raises(gs.GraphstreamError, match=cause):
        testing.check_source(type("Mine", (gs.Source,), {"blocks": lambda self: iter(blocks())})())
