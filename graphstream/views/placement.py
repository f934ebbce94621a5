"""One place for each node, for the whole history: in its group's disc, or on the scalp.

A place is a complex number, x + iy.
"""

from dataclasses import dataclass
from string import ascii_uppercase

import numpy as np
import pandas as pd
from scipy import sparse
from scipy.optimize import linear_sum_assignment

from graphstream.core.graph import Graph, edge_table
from graphstream.errors import writable
from graphstream.typing import Array
from graphstream.views import theme
from graphstream.views.buffer import FrameBuffer
from graphstream.views.scalp import electrodes

_SAMPLED_FRAMES = 60  # enough to average out the edges that come and go
_LARGEST_RING = 12  # a group of up to this many nodes is a ring, not a disc
_MOST_GROUPS_IN_RING = 5  # more would leave a large hole in the middle
_LARGEST_ASSIGNMENT = 600  # the cost is cubic, so a larger group stands in the order of its names
_ASSIGNMENT_ROUNDS = 8
_DISC_MARGIN = 0.6  # around the outermost nodes, in units of the distance between neighbours
_LABEL_GAP = 0.03  # between a disc and its name
_DIRECTIONS = 48  # tried around a disc, for a place for the next
_RECENT_DISCS = 60  # earlier discs are enclosed by these, so there is no room beside them
_GOLDEN_ANGLE = np.pi * (3 - np.sqrt(5))


@dataclass(frozen=True)
class Placement:
    """Where things are drawn, within the unit circle.

    Attributes
    ----------
    nodes
        `name`, `x`, `y`, `group`, `color`, and `rank`, the node's row and column in the matrix.
    groups
        `name` and `color`; `x`, `y` and `radius` of the disc; `label_y`; and the `first` rank and
        the `size` in the matrix.
    informed
        Whether there were edges to go by.
    """

    nodes: pd.DataFrame
    groups: pd.DataFrame
    informed: bool


def arrange(buffer: FrameBuffer, earlier: Placement | None = None) -> Placement:
    """Group the nodes, and put linked ones near each other.

    Those of an `earlier` placement stay near their places.
    """
    weights = _mean_weights(buffer)
    if earlier and not earlier.informed:
        earlier = None
    group_names = np.array(_group_names(buffer, weights, earlier), object)
    codes, names = pd.factorize(group_names, sort=True)
    sizes = np.bincount(codes)
    colors = np.resize(theme.GROUPS, len(names))
    first_ranks = np.cumsum(sizes) - sizes
    groups = pd.DataFrame({"name": names, "color": colors, "first": first_ranks, "size": sizes})

    places = electrodes(buffer.nodes) if buffer.sampled else None
    if places is None:
        places, discs = _in_discs(codes, weights, earlier)
        groups = groups.assign(**discs)
    else:
        groups = _around_a_head(groups)
    nodes = {
        "name": list(map(writable, buffer.nodes)),
        "x": places.real,
        "y": places.imag,
        "group": names[codes],
        "color": colors[codes],
        "rank": np.argsort(np.argsort(codes, kind="stable")),
    }
    return Placement(pd.DataFrame(nodes), groups, informed=weights.nnz > 0)


def _around_a_head(groups: pd.DataFrame) -> pd.DataFrame:
    """The groups' names become a legend at the top left, and the only disc is the head."""
    legend_y = 0.98 - 0.06 * np.arange(len(groups))
    groups = groups.assign(x=-0.88, y=legend_y, radius=0.0, label_y=legend_y)
    no_members = {"name": "", "color": theme.MUTED, "first": 0, "size": 0}
    groups.loc[len(groups)] = no_members | {"x": 0.0, "y": 0.0, "radius": 0.95, "label_y": -1.08}
    return groups


def _in_discs(
    codes: Array, weights: sparse.csr_array, earlier: Placement | None
) -> tuple[Array, dict[str, Array]]:
    """The nodes' places, and the columns that describe the groups' discs."""
    slots = [_slots(size) for size in np.bincount(codes)]
    radii = np.array([np.abs(spots).max() + _DISC_MARGIN for spots in slots])
    in_ring = len(radii) <= _MOST_GROUPS_IN_RING
    centres = _ring(radii) if in_ring else _cluster(radii)

    reach = (np.abs(centres) + radii).max()  # shrink it all into the unit circle
    slots = [(spots + centre) / reach for spots, centre in zip(slots, centres, strict=True)]
    centres = centres / reach
    radii = radii / reach

    named_below = in_ring & (centres.imag < -0.01)  # so that names stand outside the ring
    label_y = centres.imag + np.where(named_below, -1, 1) * (radii + _LABEL_GAP)
    discs = {"x": centres.real, "y": centres.imag, "radius": radii, "label_y": label_y}
    return _assign(slots, codes, weights, earlier), discs


def _mean_weights(buffer: FrameBuffer) -> sparse.csr_array:
    """The symmetric weights of the average graph, from frames spread back from the last."""
    step = len(buffer.frames) // _SAMPLED_FRAMES + 1
    frames = buffer.frames[::-step]

    def column(name: str) -> Array:
        return np.concatenate([frame.edges[name] for frame in frames])

    count = len(buffer.nodes)
    ends = (column("source"), column("target"))
    weights = sparse.csr_array((column("weight").astype(float), ends), shape=(count, count))
    return (weights + weights.T) / len(frames)


def _group_names(
    buffer: FrameBuffer, weights: sparse.csr_array, earlier: Placement | None
) -> list[str]:
    """Each node's sector if any has one, and otherwise its community."""
    nodes = buffer.nodes
    if any(node in buffer.sectors for node in nodes):
        return [writable(buffer.sectors.get(node, "Other")) for node in nodes]
    if earlier:  # a newcomer joins the group of its strongest neighbour
        known = earlier.nodes["group"].tolist()
        new_to_known = weights[len(known) :, : len(known)].toarray()
        return known + [known[neighbour] for neighbour in new_to_known.argmax(axis=1)]
    if len(nodes) <= _LARGEST_RING or not weights.nnz:
        return [""] * len(nodes)

    pairs = sparse.triu(weights, format="coo")
    mean = Graph(nodes, edge_table(pairs.row, pairs.col, 0, pairs.data, False), directed=False)
    labels = mean.communities().to_numpy()
    sizes = pd.Series(labels).value_counts().head(len(theme.GROUPS) - 1)  # a colour is for "Other"
    letters = zip(sizes[sizes > 1].index, ascii_uppercase, strict=False)
    names = {label: f"Community {letter}" for label, letter in letters}
    return [names.get(label, "Other") for label in labels]


def _slots(size: int) -> Array:
    """Points about one apart: a ring, or the seeds of a sunflower."""
    if size == 1:
        return np.zeros(1, complex)
    steps = np.arange(size)
    if size <= _LARGEST_RING:
        chord = 2 * np.sin(np.pi / size)
        return _clockwise((steps + 0.25) / size) / chord
    return 0.6 * np.sqrt(steps + 0.5) * np.exp(1j * _GOLDEN_ANGLE * steps)


def _clockwise(turns: Array) -> Array:
    """Points on the unit circle, by their share of a turn from the top."""
    return 1j * np.exp(-2j * np.pi * turns)


def _ring(radii: Array) -> Array:
    """Centres for discs, clockwise from the top, with a gap between any two."""
    if len(radii) == 1:
        return np.zeros(1, complex)
    padded = 1.12 * radii + 0.1 * radii.mean()
    directions = _clockwise((np.cumsum(padded) - padded / 2) / padded.sum())
    first, second = np.triu_indices(len(radii), 1)
    needed = padded[first] + padded[second]
    apart = np.abs(directions[first] - directions[second])
    return directions * (needed / apart).max()


def _cluster(radii: Array) -> Array:
    """Centres for many discs: from the largest down, each beside another and near the middle."""
    order = np.argsort(-radii, kind="stable")
    padded = (radii + 0.17 * radii.mean())[order]
    centres = np.zeros(len(radii), complex)
    directions = np.exp(2j * np.pi * np.arange(_DIRECTIONS) / _DIRECTIONS)
    for disc in range(1, len(radii)):
        recent = slice(max(disc - _RECENT_DISCS, 0), disc)
        offsets = np.outer(padded[recent] + padded[disc], directions)
        candidates = (centres[recent, None] + offsets).ravel()
        distances = np.abs(candidates[:, None] - centres[:disc])
        touching = padded[:disc] + padded[disc] - 1e-6  # to touch is not to overlap
        free = candidates[(distances > touching).all(axis=1)]
        if len(free):
            centres[disc] = free[np.abs(free).argmin()]
        else:
            centres[disc] = (centres.real + padded).max() + padded[disc]
    return centres[np.argsort(order)]


def _assign(
    slots: list[Array], codes: Array, weights: sparse.csr_array, earlier: Placement | None
) -> Array:
    """Give each node a slot of its group: near its earlier place, or else near its neighbours."""
    places = np.zeros(len(codes), complex)
    members = [np.flatnonzero(codes == code) for code in range(len(slots))]
    for group, spots in zip(members, slots, strict=True):
        places[group] = spots
    if earlier:
        known = np.arange(len(codes)) < len(earlier.nodes)
        places[known] = earlier.nodes["x"] + 1j * earlier.nodes["y"]
        pulls = sparse.diags_array(known.astype(float), format="csr")
        rounds = 1
    else:
        inertia = sparse.diags_array(weights.sum(1) / 2)  # or neighbours swap places for ever
        pulls = weights + inertia
        rounds = _ASSIGNMENT_ROUNDS
    for _ in range(rounds):
        for group, spots in zip(members, slots, strict=True):
            places[group] = _nearest_slots(pulls[group], places, spots)
    return places


def _nearest_slots(pulls: sparse.csr_array, places: Array, slots: Array) -> Array:
    """The slots in the order that minimises the sum of pull × squared distance to `places`."""
    if len(slots) > _LARGEST_ASSIGNMENT or not pulls.nnz:
        return slots
    # The square is expanded, and the term that does not depend on the slot is left out.
    squares = np.outer(pulls.sum(1), np.abs(slots) ** 2)
    products = np.outer(pulls @ places, slots.conj()).real
    _, chosen = linear_sum_assignment(squares - 2 * products)
    return slots[chosen]
