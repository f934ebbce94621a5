"""Yahoo Finance, past and live."""

from collections.abc import Callable
from typing import Any

import graphstream as gs


def is_spaced_list(spec: Any) -> bool:
    """Whether `spec` is what a shell makes of ``yahoo:AAPL, MSFT``."""
    return isinstance(spec, list) and bool(spec) and isinstance(spec[0], str) and spec[0].startswith("yahoo:")


@gs.hookimpl
def register_sources(register: Callable[..., None]) -> None:
    register("yahoo", f"{__name__}.source:Yahoo", is_spaced_list)
