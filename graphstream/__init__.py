"""Track, live, which time series drive which.

This file is the whole public surface. Each name is imported on first use, so that the command starts fast.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from graphstream.errors import GraphstreamError as GraphstreamError
    from graphstream.graph import Edges as Edges
    from graphstream.graph import Graph as Graph
    from graphstream.history import History as History
    from graphstream.hookspecs import hookimpl as hookimpl
    from graphstream.kernel import Kernel as Kernel
    from graphstream.laplacian.joint import smooth_laplacians as smooth_laplacians
    from graphstream.laplacian.rolling import RollingLaplacian as RollingLaplacian
    from graphstream.laplacian.selection import choose_consistency as choose_consistency
    from graphstream.laplacian.static import fit_laplacian as fit_laplacian
    from graphstream.laplacian.static import learn_laplacian as learn_laplacian
    from graphstream.learner import Learner as Learner
    from graphstream.loop import track as track
    from graphstream.registry import load_plugin as load_plugin
    from graphstream.regularizer import Regularizer as Regularizer
    from graphstream.report import Report as Report
    from graphstream.sink import FileSink as FileSink
    from graphstream.sink import Sink as Sink
    from graphstream.source import Block as Block
    from graphstream.source import Source as Source
    from graphstream.source import open_source as open_source
    from graphstream.state import load as load
    from graphstream.svarm.batch import choose_lags as choose_lags
    from graphstream.svarm.batch import fit_svarm as fit_svarm
    from graphstream.svarm.gradient import GradientSVARM as GradientSVARM
    from graphstream.svarm.tracker import KernelSVARM as KernelSVARM

_HOMES = {
    "Block": "source",
    "Edges": "graph",
    "FileSink": "sink",
    "GradientSVARM": "svarm.gradient",
    "Graph": "graph",
    "GraphstreamError": "errors",
    "History": "history",
    "Kernel": "kernel",
    "KernelSVARM": "svarm.tracker",
    "Learner": "learner",
    "Regularizer": "regularizer",
    "Report": "report",
    "RollingLaplacian": "laplacian.rolling",
    "Sink": "sink",
    "Source": "source",
    "choose_consistency": "laplacian.selection",
    "choose_lags": "svarm.batch",
    "fit_laplacian": "laplacian.static",
    "fit_svarm": "svarm.batch",
    "hookimpl": "hookspecs",
    "learn_laplacian": "laplacian.static",
    "load": "state",
    "load_plugin": "registry",
    "open_source": "source",
    "smooth_laplacians": "laplacian.joint",
    "track": "loop",
}
_MODULES = ("analysis", "distributed", "evaluation", "events", "testing")
__all__ = list(_HOMES)


def __getattr__(name: str) -> Any:
    if name in _MODULES:
        return import_module(f"graphstream.{name}")
    if name not in _HOMES:
        raise AttributeError(f"module 'graphstream' has no attribute {name!r}")
    found = globals()[name] = getattr(import_module(f"graphstream.{_HOMES[name]}"), name)
    return found


def __dir__() -> list[str]:
    return [*__all__, *_MODULES]
