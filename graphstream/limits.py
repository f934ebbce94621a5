"""The largest sizes that graphstream takes on."""

import psutil

from graphstream.errors import GraphstreamError

MAX_NODES = 100_000


def check_size(nodes: int, needed: int, alternative: str) -> None:
    """Refuse a network of too many nodes, or one that needs more bytes than this process can have."""
    if nodes > MAX_NODES:
        raise GraphstreamError(f"{nodes:,} nodes are past the limit of {MAX_NODES:,}. Track fewer series.")
    room = psutil.virtual_memory().total
    if needed > room:
        raise GraphstreamError(
            f"{nodes:,} nodes need about {needed / 1e9:,.1f} GB, and there are {room / 1e9:,.1f} GB. {alternative}"
        )
