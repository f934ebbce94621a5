"""Track, live, which time series drive which.

This file is the whole public surface. Each name is imported on first use, so that the command
starts fast.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from graphstream.core.curves import CURVE_GRID as CURVE_GRID
    from graphstream.core.graph import Graph as Graph
    from graphstream.core.graph import edge_table as edge_table
    from graphstream.core.history import History as History
    from graphstream.core.kernel import Kernel as Kernel
    from graphstream.core.kernel import as_kernel as as_kernel
    from graphstream.core.learner import Learner as Learner
    from graphstream.core.regularizer import Regularizer as Regularizer
    from graphstream.core.report import Report as Report
    from graphstream.core.rows import to_pandas as to_pandas
    from graphstream.core.sink import FileSink as FileSink
    from graphstream.core.sink import Sink as Sink
    from graphstream.core.source import CLOSED as CLOSED
    from graphstream.core.source import Block as Block
    from graphstream.core.source import Source as Source
    from graphstream.core.source import open_source as open_source
    from graphstream.core.source import paced as paced
    from graphstream.core.traits import Traits as Traits
    from graphstream.drafts import atomic_write as atomic_write
    from graphstream.errors import GraphstreamError as GraphstreamError
    from graphstream.errors import listing as listing
    from graphstream.forecaster import Forecaster as Forecaster
    from graphstream.laplacian.joint import smooth_laplacians as smooth_laplacians
    from graphstream.laplacian.rolling import RollingLaplacian as RollingLaplacian
    from graphstream.laplacian.selection import choose_consistency as choose_consistency
    from graphstream.laplacian.static import fit_laplacian as fit_laplacian
    from graphstream.laplacian.static import learn_laplacian as learn_laplacian
    from graphstream.notify.sink import Notifier as Notifier
    from graphstream.numeric.compiled import compiled as compiled
    from graphstream.numeric.limits import MAX_NODES as MAX_NODES
    from graphstream.numeric.limits import memory_room as memory_room
    from graphstream.registry import load_plugin as load_plugin
    from graphstream.registry.hookspecs import Register as Register
    from graphstream.registry.hookspecs import hookimpl as hookimpl
    from graphstream.store.models import load as load
    from graphstream.store.reader import Snapshots as Snapshots
    from graphstream.svarm.batch.estimator import choose_lags as choose_lags
    from graphstream.svarm.batch.estimator import fit_svarm as fit_svarm
    from graphstream.svarm.gradient.learner import GradientSVARM as GradientSVARM
    from graphstream.svarm.tracker.learner import KernelSVARM as KernelSVARM
    from graphstream.times import format_time as format_time
    from graphstream.tracking import track as track
    from graphstream.typing import Edges as Edges
    from graphstream.var.learner import RollingVAR as RollingVAR

_HOMES = {
    "Block": "core.source",
    "CLOSED": "core.source",
    "CURVE_GRID": "core.curves",
    "Edges": "typing",
    "FileSink": "core.sink",
    "Forecaster": "forecaster",
    "GradientSVARM": "svarm.gradient.learner",
    "Graph": "core.graph",
    "GraphstreamError": "errors",
    "History": "core.history",
    "Kernel": "core.kernel",
    "KernelSVARM": "svarm.tracker.learner",
    "Learner": "core.learner",
    "MAX_NODES": "numeric.limits",
    "Notifier": "notify.sink",
    "Register": "registry.hookspecs",
    "Regularizer": "core.regularizer",
    "Report": "core.report",
    "RollingLaplacian": "laplacian.rolling",
    "RollingVAR": "var.learner",
    "Sink": "core.sink",
    "Snapshots": "store.reader",
    "Source": "core.source",
    "Traits": "core.traits",
    "as_kernel": "core.kernel",
    "atomic_write": "drafts",
    "choose_consistency": "laplacian.selection",
    "choose_lags": "svarm.batch.estimator",
    "compiled": "numeric.compiled",
    "edge_table": "core.graph",
    "fit_laplacian": "laplacian.static",
    "fit_svarm": "svarm.batch.estimator",
    "format_time": "times",
    "hookimpl": "registry.hookspecs",
    "learn_laplacian": "laplacian.static",
    "listing": "errors",
    "load": "store.models",
    "load_plugin": "registry",
    "memory_room": "numeric.limits",
    "open_source": "core.source",
    "paced": "core.source",
    "smooth_laplacians": "laplacian.joint",
    "to_pandas": "core.rows",
    "track": "tracking",
}
_MODULES = ("analysis", "distributed", "evaluation", "events", "testing", "trials", "views")
__all__ = list(_HOMES)


def __getattr__(name: str) -> Any:
    if name in _MODULES:
        return import_module(f"graphstream.{name}")
    if name not in _HOMES:
        raise AttributeError(f"module 'graphstream' has no attribute {name!r}")
    found = getattr(import_module(f"graphstream.{_HOMES[name]}"), name)
    globals()[name] = found
    return found


def __dir__() -> list[str]:
    return [*__all__, *_MODULES]
