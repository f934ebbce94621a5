"""Pictures of a history: the interactive page behind the report and the dashboard, and figures.

The names below are what a sink needs in order to draw. Each is imported on first use, since SciPy
and matplotlib are slow to import and most runs need neither.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from graphstream.views.buffer import FrameBuffer
    from graphstream.views.figures import draw_figure, plot, save_figure
    from graphstream.views.report import explore, render_report

__all__ = ["FrameBuffer", "draw_figure", "explore", "plot", "render_report", "save_figure"]

_HOMES = {
    "FrameBuffer": "buffer",
    "draw_figure": "figures",
    "explore": "report",
    "plot": "figures",
    "render_report": "report",
    "save_figure": "figures",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)
