"""How a solve uses the cores."""

import contextlib
from typing import Any

from graphstream.numeric.cores import spread

_SMALL = 64  # nodes. LAPACK's inverse wakes its threads at any size, so no matrix counts as smaller.
_LARGE = 800  # nodes. On smaller matrices, BLAS's threads save little on an idle machine and crawl on a busy one.


def cores_for_chain(nodes: int, graphs: int) -> contextlib.AbstractContextManager[Any]:
    """A ``map`` that shares the graphs among the cores, while BLAS keeps to one."""
    return spread(graphs * max(nodes, _SMALL) ** 3)


def cores_for(nodes: int) -> contextlib.AbstractContextManager[Any]:
    """A context in which BLAS keeps to one core, unless the network is large."""
    return cores_for_chain(nodes, 1) if nodes < _LARGE else contextlib.nullcontext()
