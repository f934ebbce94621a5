"""Makes room for series that join a stream after its start."""

import numpy as np

from graphstream.typing import Array


def widened(state: Array, n_nodes: int, fill: float = np.nan) -> Array:
    """Per-node state, with room on its last axis for the nodes that have joined."""
    joined = n_nodes - state.shape[-1]
    if not joined:
        return state
    room = np.full((*state.shape[:-1], joined), fill, state.dtype)
    return np.concatenate([state, room], axis=-1)
