"""Simulated networks with known edges."""

import graphstream as gs
from graphstream import Register


@gs.hookimpl
def register_sources(register: Register) -> None:
    register("market", f"{__name__}.market:Market")
    register("svar", f"{__name__}.svar:StructuralVAR")
    register("paper", f"{__name__}.paper:PaperNetwork")
    register("lorenz96", f"{__name__}.lorenz:Lorenz96")
