"""How a single graph's solve uses the cores."""

import contextlib
from typing import Any

from graphstream.svarm.cores import spread

_LARGE = 400  # nodes. On smaller matrices, BLAS's threads save little on an idle machine and crawl on a busy one.


def cores_for(nodes: int) -> contextlib.AbstractContextManager[Any]:
    """A context in which BLAS keeps to one core, unless the network is large."""
    return spread(nodes**3) if nodes < _LARGE else contextlib.nullcontext()
