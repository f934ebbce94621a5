"""Tables: files, folders, standard input and DataFrames."""

import os
from typing import Any

from graphstream import Register, hookimpl


def _is_table(spec: Any) -> bool:
    if isinstance(spec, list | tuple):
        return all(_is_table(part) and not isinstance(part, list | tuple) for part in spec)
    framed = hasattr(type(spec), "__arrow_c_stream__") or getattr(spec, "ndim", None) == 2
    return isinstance(spec, str | os.PathLike) or framed or hasattr(type(spec), "read")


@hookimpl
def register_sources(register: Register) -> None:
    register("table", "graphstream_plugins.sources.files.source:TableSource", accepts=_is_table)
