"""The built-in learners, by the names that the command knows."""

import graphstream as gs
from graphstream import Register


@gs.hookimpl
def register_learners(register: Register) -> None:
    register("svarm", "graphstream:KernelSVARM")
    register("gradient", "graphstream:GradientSVARM")
    register("laplacian", "graphstream:RollingLaplacian")
    register("var", "graphstream:RollingVAR")
