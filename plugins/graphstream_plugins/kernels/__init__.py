"""Built-in kernels."""

import graphstream as gs
from graphstream import Register


@gs.hookimpl
def register_kernels(register: Register) -> None:
    for name in ("Linear", "Gaussian", "Laplacian", "Matern", "Polynomial", "Downside", "Sum"):
        register(name.lower(), f"{__name__}.standard:{name}")
    register("rbf", f"{__name__}.standard:Gaussian")  # saved state takes the first name of a class
