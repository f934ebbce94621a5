"""Past one process, on Ray: shards of a GradientSVARM as actors, and independent work as tasks."""

from graphstream.distributed.sweep import sweep
from graphstream.distributed.workers import Workers

__all__ = ["Workers", "sweep"]
