import functools

import pytest
from plugins.test_learner import CrossProducts

import graphstream as gs

LEARNERS = {
    "kernel": gs.KernelSVARM,
    "gradient": gs.GradientSVARM,
    "laplacian": functools.partial(gs.RollingLaplacian, window=60),
    "var": functools.partial(gs.RollingVAR, window=60),
    "plugin": CrossProducts,
}


@pytest.fixture(params=LEARNERS)
def make(request):
    return LEARNERS[request.param]
