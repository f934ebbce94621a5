"""The largest sizes that graphstream takes on."""

import contextlib
import functools
from pathlib import Path

import psutil

from graphstream.errors import GraphstreamError

MAX_NODES = 100_000
"""The most series that a learner takes, however much memory there is.

Examples
--------
>>> MAX_NODES
100000
"""

_SMALL = 1 << 24  # bytes that are granted without a look
_MEMBERSHIP = Path("/proc/self/cgroup")
_GROUPS = Path("/sys/fs/cgroup")
_CAP_FILES = {"": "memory.max", "memory": "memory.limit_in_bytes"}  # of cgroup versions 2 and 1


def check_size(nodes: int, needed: int, alternative: str) -> None:
    """Refuse a network of too many nodes, or one that needs more bytes than there is room for."""
    if nodes > MAX_NODES:
        raise GraphstreamError(
            f"{nodes:,} nodes are past the limit of {MAX_NODES:,}. Track fewer series."
        )
    if needed > _SMALL:
        room, bound = memory_room()
        if needed > room:
            raise GraphstreamError(
                f"{nodes:,} nodes need about {needed / 1e9:,.2f} GB of memory, and {bound} leaves "
                f"{max(room, 0) / 1e9:,.2f} GB. {alternative}"
            )


def memory_room() -> tuple[int, str]:
    """The bytes that this process can still take, and the name of the tightest bound on them.

    Examples
    --------
    >>> room, bound = memory_room()
    >>> room > 0
    True
    """
    process = psutil.Process()
    used = process.memory_info()
    bounds = [(cap - used.rss, name) for cap, name in _fixed_caps()]
    if hasattr(process, "rlimit"):
        for limit, taken, name in (
            (psutil.RLIMIT_AS, used.vms, "the limit on address space (ulimit -v)"),
            (psutil.RLIMIT_DATA, used.data, "the limit on data (ulimit -d)"),
        ):
            cap, _ = process.rlimit(limit)
            if cap != psutil.RLIM_INFINITY:
                bounds.append((cap - taken, name))
    return min(bounds)


def _spare_address_space() -> None:
    """Under ``ulimit -v``, have Arrow use the system's allocator.

    Its own reserves 1 GB of address space wherever that fits, so a higher limit left less room.
    """
    process = psutil.Process()
    if hasattr(process, "rlimit") and process.rlimit(psutil.RLIMIT_AS)[0] != psutil.RLIM_INFINITY:
        import pyarrow  # slow to import, and most runs have no such limit

        pyarrow.set_memory_pool(pyarrow.system_memory_pool())


_spare_address_space()


@functools.cache
def _fixed_caps() -> list[tuple[int, str]]:
    """The machine's memory, and the caps of this process's control group and those above it."""
    caps = [(psutil.virtual_memory().total, "this machine")]
    lines = _MEMBERSHIP.read_text().splitlines() if _MEMBERSHIP.exists() else []
    for line in lines:
        _, controllers, name = line.split(":", 2)
        if controllers not in _CAP_FILES:
            continue
        group = Path(name.lstrip("/"))
        for folder in (group, *group.parents):
            file = _GROUPS / controllers / folder / _CAP_FILES[controllers]
            with contextlib.suppress(OSError, ValueError):  # no such group here, or "max"
                caps.append((int(file.read_text()), "the container's memory cap"))
    return caps
