"""The network of a still figure, with its legend."""

from typing import Any

import numpy as np
from matplotlib import patches
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.lines import Line2D

from graphstream.core.graph import Edges
from graphstream.typing import Array
from graphstream.views import sentences, theme
from graphstream.views.frames import Frame, strongest
from graphstream.views.placement import Placement

# Past these limits a picture is too crowded to read.
_MOST_EDGES = 700
_EDGES = 40
_EDGES_A_NODE = 2
_MOST_NAMED_NODES = 90
_FULL_SCALE_QUANTILE = 0.97  # so that a few huge values, such as twin shares, do not set a scale
_HEAD = 0.93  # its radius
_GROUP_POINTS = 9  # across a group's diamond
_ARROWS = {
    theme.POSITIVE: "Leads: a rise predicts a later rise",
    theme.NEGATIVE: "Leads: a rise predicts a later fall",
    theme.UNSIGNED: "Leads, with no one sign or none recorded",
    theme.ACCENT: "Spillover: a share of the target's variance",
}
_LINES = {
    theme.SHARED: "Linked in the same row",
    theme.NEGATIVE: "Move oppositely, all else equal",
}


def draw_network(axes: Axes, frame: Frame, placement: Placement, time: str) -> None:
    """Draw a frame's strongest edges, and the leads of its groups."""
    count = len(placement.nodes)
    places = placement.nodes[["x", "y"]].to_numpy()
    diameter = np.clip(65 / np.sqrt(count), 3, 9)  # in points
    most = min(_MOST_EDGES, _EDGES + _EDGES_A_NODE * count)
    if placement.on_head:
        _head(axes)
    else:
        _discs(axes, placement)

    edges = _rows(frame.edges, strongest(frame.edges, most))
    all_leads = _rows(frame.group_edges, frame.group_edges["lag"] > 0)
    leads = _rows(all_leads, strongest(all_leads, most))
    centres = np.array([places[group.members].mean(axis=0) for group in frame.groups]).reshape(
        -1, 2
    )
    _edges(axes, frame, edges, places, places, diameter)
    _edges(axes, frame, leads, centres, places, diameter)
    for number in np.unique(leads["source"]):
        axes.plot(*centres[number], "D", color=theme.INK, ms=_GROUP_POINTS / 1.4, zorder=3)
        _name(axes, frame.groups[number].short, centres[number], _GROUP_POINTS)
    _nodes(axes, frame, placement, diameter)
    _legend(axes, frame, edges, leads)

    drawn = len(edges["lag"]) + len(leads["lag"])
    total = frame.count + len(all_leads["lag"])
    shown = f"the strongest {drawn:,} of " if drawn < total else ""
    axes.set(aspect="equal", title=f"Network at {time}: {shown}{sentences.count(total, 'edge')}")
    axes.set_axis_off()


def tones(frame: Frame, edges: Edges) -> Array:
    """Each edge's colour, by its sign and by whether it is a lead."""
    sign = edges.get("sign", np.zeros(len(edges["lag"])))
    if frame.kind == "spillovers":
        return np.full(len(sign), theme.ACCENT)
    cases = {theme.NEGATIVE: sign < 0, theme.SHARED: edges["lag"] == 0, theme.POSITIVE: sign > 0}
    return np.select(list(cases.values()), list(cases), theme.UNSIGNED)


def share(weights: Array) -> Array:
    """The sizes of weights, on a scale from 0 to 1."""
    sizes = np.abs(weights)
    if not sizes.any():
        return sizes
    return np.clip(sizes / np.quantile(sizes[sizes > 0], _FULL_SCALE_QUANTILE), 0, 1)


def _rows(edges: Edges, rows: Array) -> Edges:
    return {name: column[rows] for name, column in edges.items()}


def _discs(axes: Axes, placement: Placement) -> None:
    centred: Any = {"weight": "bold", "ha": "center", "va": "center"}
    for disc in placement.clusters.itertuples():
        tint: Any = {"color": disc.color, "alpha": 0.07, "lw": 0}
        axes.add_patch(patches.Circle((disc.x, disc.y), disc.radius, **tint))
        axes.text(disc.x, disc.label_y, disc.name, color=disc.color, **centred)


def _head(axes: Axes) -> None:
    outline: Any = {"fill": False, "color": theme.SHARED}
    nose = [(-0.1, _HEAD), (0, _HEAD + 0.12), (0.1, _HEAD)]
    axes.add_patch(patches.Circle((0, 0), _HEAD, **outline))
    axes.add_patch(patches.Polygon(nose, closed=False, **outline))
    for side, name in ((-1, "Left"), (1, "Right")):
        axes.add_patch(patches.Ellipse((side * (_HEAD + 0.04), 0), 0.08, 0.28, **outline))
        axes.text(side * 0.9, 0.62, name, color=theme.MUTED, ha="center")


def _edges(
    axes: Axes, frame: Frame, edges: Edges, origins: Array, places: Array, diameter: float
) -> None:
    """Lines for undirected edges, and over them arrows. `origins` are the sources' places."""
    starts = origins[edges["source"]]
    ends = places[edges["target"]]
    directed = edges["directed"]
    colors = tones(frame, edges)
    room = np.clip(8 / np.sqrt(len(ends) + 1), 0.55, 1)  # many edges are drawn thinner
    widths = room * (0.4 + 1.6 * share(edges["weight"]))

    segments: Any = np.stack([starts, ends], axis=1)[~directed]
    faint: Any = {"colors": colors[~directed].tolist(), "alpha": 0.55, "zorder": 1}
    axes.add_collection(LineCollection(segments, linewidths=widths[~directed], **faint))
    for at in np.flatnonzero(directed):
        arrow = patches.FancyArrowPatch(
            starts[at],
            ends[at],
            arrowstyle="-|>",
            connectionstyle="arc3,rad=0.08",  # bowed, so that the two ways of a pair both show
            mutation_scale=6 + 2 * widths[at],
            shrinkB=diameter / 2,
            color=colors[at],
            lw=widths[at],
            alpha=0.85,
            zorder=2,
        )
        axes.add_artist(arrow)
        arrow.set_in_layout(False)  # measuring hundreds of arrows is slow


def _nodes(axes: Axes, frame: Frame, placement: Placement, diameter: float) -> None:
    """A dot for each node, with its name. A large network names only those of the ranking."""
    nodes = placement.nodes.iloc[frame.present]
    rim: Any = {"edgecolors": "white", "linewidths": 0.5, "zorder": 3}
    axes.scatter(nodes["x"], nodes["y"], diameter**2, nodes["color"].to_numpy(), **rim)
    if len(nodes) > _MOST_NAMED_NODES:
        nodes = nodes.loc[[rank.number for rank in frame.ranking if not rank.is_group]]
    for node in nodes.itertuples():
        _name(axes, node.short, (node.x, node.y), diameter)


def _name(axes: Axes, name: str, place: Any, diameter: float) -> None:
    style: Any = {"textcoords": "offset points", "ha": "center", "va": "top", "fontsize": 7}
    backing = {"facecolor": "white", "alpha": 0.6, "lw": 0, "pad": 0.3}
    axes.annotate(name, place, xytext=(0, -diameter / 2 - 2), zorder=4, bbox=backing, **style)


def _legend(axes: Axes, frame: Frame, edges: Edges, leads: Edges) -> None:
    """A key for each kind of mark that was drawn."""
    colors = tones(frame, edges)
    lagged = edges["lag"] > 0
    of_arrows = {*colors[lagged], *tones(frame, leads)}
    keys = [
        Line2D([], [], color=color, label=text, marker=">", markersize=4)
        for color, text in _ARROWS.items()
        if color in of_arrows
    ]
    keys += [
        Line2D([], [], color=color, label=text, alpha=0.55)
        for color, text in _LINES.items()
        if color in colors[~lagged]
    ]
    if len(leads["lag"]):
        label = "A group of series that move as one"
        keys.append(Line2D([], [], color=theme.INK, label=label, marker="D", lw=0))
    if keys:
        axes.legend(handles=keys, loc="upper center", bbox_to_anchor=(0.5, 0), ncols=2)
