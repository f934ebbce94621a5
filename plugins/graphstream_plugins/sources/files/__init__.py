"""Tables: files, folders, standard input and DataFrames.

`graphstream_plugins.tables` turns what the user gave into a `Table` of labelled cells. From there,
the folders follow the way that a file travels. Each imports only from those above it.

============  ====================================================================================
``times/``    Cells become times. Their spacing tells daily bars from intraday ones and signals.
``layout/``   Which columns are the time, the ticker and the values; whether those are prices.
``reading/``  One table becomes blocks of numbers, or is refused for what its rows show.
``rows/``     Blocks become one stream of final rows: sorted, joined and followed.
``memory``    The latest rows, as a store carries them from one run to the next.
``losses``    Why prices give no returns, if they do not.
``source``    `TableSource` hands the rows to the clean-up that all sources share.
============  ====================================================================================

Two conventions hold throughout. Columns go by their position in the table, since labels may repeat
or be missing. A live stream yields None for each quiet second, so that its reader never hangs.
"""

import os
from typing import Any

from graphstream import Register, hookimpl


def _is_one_table(spec: Any) -> bool:
    is_path = isinstance(spec, str | os.PathLike)
    # Methods are looked up on the type, since a frame offers its columns as attributes.
    is_frame = hasattr(type(spec), "__arrow_c_stream__") or getattr(spec, "ndim", None) == 2
    is_stream = hasattr(type(spec), "read")
    return is_path or is_frame or is_stream


def _accepts(spec: Any) -> bool:
    parts = spec if isinstance(spec, list | tuple) else [spec]
    return all(map(_is_one_table, parts))


@hookimpl
def register_sources(register: Register) -> None:
    """Register the source ``table``, which is imported on first use."""
    register("table", "graphstream_plugins.sources.files.source:TableSource", accepts=_accepts)
