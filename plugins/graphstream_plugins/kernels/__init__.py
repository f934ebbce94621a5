"""Built-in kernels."""

import graphstream as gs
from graphstream.hookspecs import Register


@gs.hookimpl
def register_kernels(register: Register) -> None:
    register("linear", "graphstream_plugins.kernels.standard:Linear")
    register("gaussian", "graphstream_plugins.kernels.standard:Gaussian")
