"""How many cores a solve uses."""

import contextlib
import functools
from typing import Any

from threadpoolctl import ThreadpoolController

_LARGE = 200  # nodes. On smaller matrices, BLAS's threads cost more than they save.


def cores_for(nodes: int) -> contextlib.AbstractContextManager[Any]:
    """A context in which BLAS keeps to one core, unless the network is large."""
    return _controller().limit(limits=1) if nodes < _LARGE else contextlib.nullcontext()


@functools.cache
def _controller() -> ThreadpoolController:
    return ThreadpoolController().select(user_api="blas")
