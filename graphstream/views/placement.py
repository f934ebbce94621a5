"""One place for each node, for the whole history: in its cluster's disc, or on the scalp.

A place is a complex number, x + iy.
"""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy import sparse
from scipy.optimize import linear_sum_assignment

from graphstream.core.graph import Graph, edge_table
from graphstream.errors import writable
from graphstream.typing import Array
from graphstream.views import theme
from graphstream.views.buffer import FrameBuffer
from graphstream.views.frames import Frame
from graphstream.views.names import shortened
from graphstream.views.scalp import electrodes

_SAMPLED_FRAMES = 60  # enough to average out the edges that come and go
_LARGEST_RING = 12  # a cluster of up to this many nodes is a ring, not a disc
_MOST_CLUSTERS_IN_RING = 5  # more would leave a large hole in the middle
_LARGEST_ASSIGNMENT = 600  # the cost is cubic, so a larger cluster stands in the order of its names
_ASSIGNMENT_ROUNDS = 8
_DISC_MARGIN = 0.6  # around the outermost nodes, in units of the distance between neighbours
_LABEL_GAP = 0.03  # between a disc and its name
_DIRECTIONS = 48  # tried around a disc, for a place for the next
_RECENT_DISCS = 60  # earlier discs are enclosed by these, so there is no room beside them
_CENTRAL_MEMBERS = 10  # stand for a group, so that a group of thousands costs no more
_GOLDEN_ANGLE = np.pi * (3 - np.sqrt(5))


@dataclass(frozen=True)
class Placement:
    """Where things are drawn, within the unit circle. A cluster is a sector or a community.

    Attributes
    ----------
    nodes
        `name`, its `short` form, `x`, `y`, the number of its `cluster`, `color`, and `rank`, the
        node's row and column in the matrix.
    clusters
        `name`, `short` and `color`; `x`, `y` and `radius` of the disc; `label_y`; and the `first`
        rank and the `size` in the matrix. On a head there are no discs.
    informed, snapshots
        Whether there were edges to go by, and from how many snapshots.
    """

    nodes: pd.DataFrame
    clusters: pd.DataFrame
    on_head: bool
    by_sector: bool
    informed: bool
    snapshots: int


def arrange(buffer: FrameBuffer, earlier: Placement | None = None) -> Placement:
    """Cluster the nodes, and put linked ones near each other.

    Those of an `earlier` placement stay as near their places as their clusters allow.
    """
    weights = _mean_weights(buffer)
    if earlier and not earlier.informed:
        earlier = None
    names = list(map(writable, buffer.nodes))
    short = shortened(names)
    places = electrodes(buffer.nodes) if buffer.sampled else None
    on_head = places is not None
    by_sector = any(node in buffer.sectors for node in buffer.nodes)
    if by_sector:
        labels = [writable(buffer.sectors.get(node, "Other")) for node in buffer.nodes]
    else:
        labels = [""] * len(names) if on_head else _communities(short, weights)
    codes, titles = pd.factorize(np.array(labels, object), sort=by_sector)
    sizes = np.bincount(codes)
    colors = np.resize(theme.CLUSTERS, len(titles))
    clusters = {"name": titles, "short": shortened(titles), "color": colors, "size": sizes}
    clusters["first"] = np.cumsum(sizes) - sizes
    if places is None:
        places, discs = _in_discs(codes, weights, earlier)
        clusters |= discs
    nodes = {
        "name": names,
        "short": short,
        "x": places.real,
        "y": places.imag,
        "cluster": codes,
        "color": colors[codes],
        "rank": np.argsort(np.argsort(codes, kind="stable")),
    }
    tables = pd.DataFrame(nodes), pd.DataFrame(clusters)
    return Placement(*tables, on_head, by_sector, weights.nnz > 0, buffer.count)


def _in_discs(
    codes: Array, weights: sparse.csr_array, earlier: Placement | None
) -> tuple[Array, dict[str, Array]]:
    """The nodes' places, and the columns that describe the clusters' discs."""
    slots = [_slots(size) for size in np.bincount(codes)]
    radii = np.array([np.abs(spots).max() + _DISC_MARGIN for spots in slots])
    in_ring = len(radii) <= _MOST_CLUSTERS_IN_RING
    centres = _ring(radii) if in_ring else _packed(radii)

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
    ties = [tie for frame in frames for tie in _ties(frame)]
    source, target, weight = map(np.concatenate, zip(*ties, strict=True))
    count = len(buffer.nodes)
    sizes = np.abs(weight).astype(float)
    weights = sparse.csr_array((sizes, (source, target)), shape=(count, count))
    return (weights + weights.T) / len(frames)


def _ties(frame: Frame) -> Iterator[tuple[Array, Array, Array]]:
    """Sources, targets and weights: of the edges, and from each group to what moves with it."""
    yield frame.edges["source"], frame.edges["target"], frame.edges["weight"]
    edges = frame.group_edges
    for number, group in enumerate(frame.groups):
        rows = (edges["source"] == number) & (edges["lag"] == 0)
        central = group.members[:_CENTRAL_MEMBERS]
        source, target = np.meshgrid(central, edges["target"][rows])
        weight = np.repeat(edges["weight"][rows] / len(central), len(central))
        yield source.ravel(), target.ravel(), weight


def _communities(names: list[str], weights: sparse.csr_array) -> list[str]:
    """Each node's community in the average graph, named after its best connected member."""
    if len(names) <= _LARGEST_RING or not weights.nnz:
        return [""] * len(names)
    pairs = sparse.triu(weights, k=1, format="coo")
    mean = Graph(names, edge_table(pairs.row, pairs.col, 0, pairs.data, False), directed=False)
    labels = mean.communities().to_numpy()
    sizes = pd.Series(labels[labels >= 0]).value_counts()
    sizes = sizes[sizes > 1].head(len(theme.CLUSTERS) - 1)  # one colour is for "Other"
    strengths = weights.sum(axis=1)
    hubs = {label: np.where(labels == label, strengths, -1).argmax() for label in sizes.index}
    return [f"Around {names[hubs[label]]}" if label in hubs else "Other" for label in labels]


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


def _packed(radii: Array) -> Array:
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
    """Give each node a slot of its cluster: near its earlier place, or else near its neighbours."""
    places = np.zeros(len(codes), complex)
    members = [np.flatnonzero(codes == code) for code in range(len(slots))]
    for cluster, spots in zip(members, slots, strict=True):
        places[cluster] = spots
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
        for cluster, spots in zip(members, slots, strict=True):
            places[cluster] = _nearest_slots(pulls[cluster], places, spots)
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
