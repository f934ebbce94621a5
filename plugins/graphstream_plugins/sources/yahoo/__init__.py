"""Yahoo Finance, past and live."""

from collections.abc import Callable

import graphstream as gs


@gs.hookimpl
def register_sources(register: Callable[..., None]) -> None:
    register("yahoo", f"{__name__}.source:Yahoo")
