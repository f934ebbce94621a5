"""Imports the libraries that are optional."""

import importlib
from typing import Any

import graphstream as gs


def require(module: str, extra: str) -> Any:
    """The module, or an error that says how to install it."""
    try:
        return importlib.import_module(module)
    except ImportError:
        raise gs.GraphstreamError(
            f"This source needs {module}. "
            f'In your clone of graphstream, run: pip install ".[{extra}]"'
        ) from None
