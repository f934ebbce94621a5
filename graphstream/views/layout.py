"""One place for each node, for the whole history: in a disc for its sector or community, or on the scalp."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy import sparse
from scipy.optimize import linear_sum_assignment

from graphstream.core.graph import Graph, edge_table
from graphstream.typing import Array
from graphstream.views import theme
from graphstream.views.recording import Recording
from graphstream.views.scalp import electrodes

_SAMPLE = 60  # frames averaged for the layout
_RING = 12  # a group of up to this many nodes is a ring, not a disc
_FEW = 5  # up to this many groups stand in a ring
_TUNED = 600  # in a larger group, nodes stand in the order of their names
_GOLDEN_ANGLE = np.pi * (3 - np.sqrt(5))


@dataclass(frozen=True)
class Layout:
    """Where things are drawn, within the unit circle.

    Attributes
    ----------
    nodes
        `name`, `x`, `y`, `group`, `color`, and `rank`, the node's row and column in the matrix.
    groups
        `name`, `color`, `x`, `y` and `radius` of the disc, `label_y`, and `first` rank and `size` in the matrix.
    informed
        Whether there were edges to go by.
    """

    nodes: pd.DataFrame
    groups: pd.DataFrame
    informed: bool


def arrange(recording: Recording, earlier: Layout | None = None) -> Layout:
    """Group the nodes, and put linked ones near each other. Those of an `earlier` layout stay near their places."""
    weights = _mean_weights(recording)
    earlier = earlier if earlier and earlier.informed else None
    codes, names = pd.factorize(np.array(_groups(recording, weights, earlier), object), sort=True)
    sizes = np.bincount(codes)
    colors = np.resize(theme.GROUPS, len(names))
    groups = pd.DataFrame({"name": names, "color": colors, "first": np.cumsum(sizes) - sizes, "size": sizes})
    places = electrodes(recording.nodes) if recording.sampled else None
    if places is None:
        places, discs = _in_discs(codes, weights, earlier)
        groups = groups.assign(**discs)
    else:  # the groups' names are a legend, and the one disc is the head
        legend = 0.98 - 0.06 * np.arange(len(names))
        groups = groups.assign(x=-0.88, y=legend, radius=0.0, label_y=legend)
        groups.loc[len(groups)] = ["", theme.MUTED, 0, 0, 0.0, 0.0, 0.95, -1.08]
    nodes = {"name": list(map(str, recording.nodes)), "x": places.real, "y": places.imag, "group": names[codes]}
    nodes |= {"color": colors[codes], "rank": np.argsort(np.argsort(codes, kind="stable"))}
    return Layout(pd.DataFrame(nodes), groups, weights.nnz > 0)


def _in_discs(codes: Array, weights: sparse.csr_array, earlier: Layout | None) -> tuple[Array, dict[str, Array]]:
    slots = [_slots(size) for size in np.bincount(codes)]
    radii = np.array([np.abs(spots).max() + 0.6 for spots in slots])
    few = len(radii) <= _FEW
    centres = _ring(radii) if few else _cluster(radii)
    reach = (np.abs(centres) + radii).max()
    slots = [(spots + centre) / reach for spots, centre in zip(slots, centres, strict=True)]
    centres, radii = centres / reach, radii / reach
    label_y = centres.imag + np.where((centres.imag < -0.01) & few, -1, 1) * (radii + 0.03)
    discs = {"x": centres.real, "y": centres.imag, "radius": radii, "label_y": label_y}
    return _seat(slots, codes, weights, earlier), discs


def _mean_weights(recording: Recording) -> sparse.csr_array:
    frames = recording.frames[:: -(len(recording.frames) // _SAMPLE + 1)]
    source, target, weight = (np.concatenate([f.edges[n] for f in frames]) for n in ("source", "target", "weight"))
    weights = sparse.csr_array((weight.astype(float), (source, target)), shape=(len(recording.nodes),) * 2)
    return (weights + weights.T) / len(frames)


def _groups(recording: Recording, weights: sparse.csr_array, earlier: Layout | None) -> list[str]:
    if any(node in recording.sectors for node in recording.nodes):
        return [str(recording.sectors.get(node, "Other")) for node in recording.nodes]
    if earlier:
        known = earlier.nodes["group"].tolist()
        return known + [known[closest] for closest in weights[len(known) :, : len(known)].toarray().argmax(1)]
    if len(recording.nodes) <= _RING or not weights.nnz:
        return [""] * len(recording.nodes)
    pairs = sparse.triu(weights, format="coo")
    mean = Graph(recording.nodes, edge_table(pairs.row, pairs.col, 0, pairs.data, False), directed=False)
    labels = mean.communities().to_numpy()
    common = pd.Series(labels).value_counts().head(len(theme.GROUPS) - 1)
    names = {label: f"Community {chr(ord('A') + at)}" for at, label in enumerate(common[common > 1].index)}
    return [names.get(label, "Other") for label in labels]


def _slots(size: int) -> Array:
    """Points about one apart, as complex numbers: a ring, or the seeds of a sunflower."""
    steps = np.arange(size)
    if size <= _RING:
        return 1j * np.exp(-2j * np.pi * (steps + 0.25) / size) * (size > 1) / (2 * np.sin(np.pi / max(size, 2)))
    return 0.6 * np.sqrt(steps + 0.5) * np.exp(1j * _GOLDEN_ANGLE * steps)


def _ring(radii: Array) -> Array:
    """Centres for discs, clockwise from the top, with a gap between any two."""
    if len(radii) == 1:
        return np.zeros(1, complex)
    padded = 1.12 * radii + 0.1 * radii.mean()
    turns = 1j * np.exp(-2j * np.pi * (np.cumsum(padded) - padded / 2) / padded.sum())
    first, second = np.triu_indices(len(radii), 1)
    return turns * ((padded[first] + padded[second]) / np.abs(turns[first] - turns[second])).max()


def _cluster(radii: Array) -> Array:
    """Centres for many discs: from the largest down, each beside another and as near the middle as there is room."""
    order = np.argsort(-radii, kind="stable")
    padded = (radii + 0.17 * radii.mean())[order]
    centres = np.zeros(len(radii), complex)
    turns = np.exp(2j * np.pi * np.arange(48) / 48)
    for at in range(1, len(radii)):
        recent = slice(max(at - 60, 0), at)
        beside = (centres[recent, None] + np.outer(padded[recent] + padded[at], turns)).ravel()
        free = beside[(np.abs(beside[:, None] - centres[:at]) > padded[:at] + padded[at] - 1e-6).all(1)]
        centres[at] = free[np.abs(free).argmin()] if len(free) else (centres.real + padded).max() + padded[at]
    return centres[np.argsort(order)]


def _seat(slots: list[Array], codes: Array, weights: sparse.csr_array, earlier: Layout | None) -> Array:
    """Give each node a slot of its group: near its earlier place if it has one, or else near its neighbours."""
    places = np.zeros(len(codes), complex)
    members = [np.flatnonzero(codes == code) for code in range(len(slots))]
    for group, spots in zip(members, slots, strict=True):
        places[group] = spots
    if earlier:
        known = np.arange(len(codes)) < len(earlier.nodes)
        places[known] = earlier.nodes["x"] + 1j * earlier.nodes["y"]
        weights = sparse.diags_array(known.astype(float), format="csr")
    else:
        weights = weights + sparse.diags_array(weights.sum(1) / 2)  # inertia, or neighbours swap places for ever
    for _ in range(1 if earlier else 8):
        for group, spots in zip(members, slots, strict=True):
            rows = weights[group]
            if len(group) > _TUNED or not rows.nnz:
                places[group] = spots
            else:
                cost = np.outer(rows.sum(1), np.abs(spots) ** 2) - 2 * np.outer(rows @ places, spots.conj()).real
                places[group] = spots[linear_sum_assignment(cost)[1]]
    return places
