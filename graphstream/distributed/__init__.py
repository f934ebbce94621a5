"""Past one process, on Ray: a GradientSVARM's shards as actors, and independent work as tasks."""

from graphstream.distributed.sweep import sweep
from graphstream.distributed.workers import Workers

__all__ = ["Workers", "sweep"]
