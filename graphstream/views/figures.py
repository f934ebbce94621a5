"""Still figures, drawn by matplotlib, which needs no browser."""

import io
import logging
import os
import warnings
from collections.abc import Iterable
from pathlib import Path
from typing import IO, Any

import matplotlib
import numpy as np
from matplotlib import dates, patches
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.colors import to_rgba_array
from matplotlib.figure import Figure

from graphstream.core.graph import Edges, Graph
from graphstream.errors import GraphstreamError, writable
from graphstream.typing import Array
from graphstream.views import theme
from graphstream.views.buffer import FrameBuffer
from graphstream.views.frames import Frame, strongest
from graphstream.views.marks import timeline_marks
from graphstream.views.placement import Placement, arrange

_STYLE: Any = {
    "font.size": 8,
    "text.color": theme.INK,
    "text.parse_math": False,  # a name with dollar signs is no formula
    "svg.fonttype": "none",  # text stays text
    "axes.titlelocation": "left",
    "axes.titleweight": "bold",
    "axes.titlesize": 9,
    "axes.edgecolor": theme.RULE,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "xtick.color": theme.MUTED,
    "ytick.color": theme.MUTED,
}
# Past these limits a picture is too crowded to read. The first four are the page's too.
_MOST_DRAWN_EDGES = 700
_DRAWN_EDGES = 60
_DRAWN_EDGES_A_NODE = 3
_MOST_NAMED_NODES = 90
_MOST_NAMED_ROWS = 36
_MOST_CELLS = 200  # along a side of the matrix, so that a cell is never under a pixel
_DRIVERS = 10
_FULL_SCALE_QUANTILE = 0.97  # so that a few huge values, such as twin shares, do not set a scale


class Picture(Figure):
    """A figure that a notebook shows without pyplot."""

    def _repr_png_(self) -> bytes:
        image = io.BytesIO()
        save_figure(self, image, ".png", dpi=self.dpi)
        return image.getvalue()


def plot(graphs: Iterable[Graph], path: str | os.PathLike[str] | None = None) -> Figure:
    """Draw the figure of snapshots that are already at hand.

    Parameters
    ----------
    graphs
        The snapshots, in time order.
    path
        Where to save the figure too, as ``.png``, ``.svg`` or ``.pdf``.

    Examples
    --------
    >>> import graphstream as gs
    >>> graph = gs.Graph("AB", gs.edge_table([0], [1], 1, [0.5], True), directed=True, time=0)
    >>> plot([graph]).axes[-1].get_title("left")
    'Top drivers'
    """
    if path is not None and Path(path).suffix.lower() not in (".png", ".svg", ".pdf"):
        raise GraphstreamError(
            f"Cannot save a figure as {Path(path).name}. End the name in .png, .svg or .pdf."
        )
    figure = draw_figure(FrameBuffer.of(graphs))
    if path is not None:
        save_figure(figure, Path(path).expanduser(), Path(path).suffix)
    return figure


def save_figure(figure: Figure, file: Path | IO[bytes], suffix: str, dpi: float = 150) -> None:
    """Write a figure, with one note in place of a warning for each character that the font lacks.

    Parameters
    ----------
    figure
        From `draw_figure`.
    file
        A path, or a file that is open for bytes.
    suffix
        The format, as the ending of a name. In ``".svg"``, text stays text.
    dpi
        Pixels an inch.

    Examples
    --------
    >>> image = io.BytesIO()
    >>> save_figure(draw_figure(FrameBuffer()), image, ".svg")
    >>> b"Nothing to draw" in image.getvalue()
    True
    """
    form = suffix.removeprefix(".").lower()
    with matplotlib.rc_context(_STYLE), warnings.catch_warnings(record=True) as caught:
        warnings.filterwarnings("always", "Glyph")
        figure.savefig(file, format=form, dpi=dpi)
    others = [each for each in caught if not str(each.message).startswith("Glyph")]
    for each in others:
        warnings.warn_explicit(each.message, each.category, each.filename, each.lineno)
    lacks_glyphs = len(others) < len(caught)
    if lacks_glyphs and form != "svg":  # the viewer of an SVG brings its own fonts
        logging.getLogger("graphstream").warning(
            "The figure's font lacks some characters of the names, which show as boxes. "
            "Use .svg or .html."
        )


def draw_figure(buffer: FrameBuffer) -> Figure:
    """Draw the last snapshot's network, matrix and top drivers, over a timeline if there are more.

    Parameters
    ----------
    buffer
        The snapshots.

    Examples
    --------
    >>> import graphstream as gs
    >>> graph = gs.Graph("AB", gs.edge_table([0], [1], 1, [0.5], True), directed=True, time=0)
    >>> [axes.get_label() for axes in draw_figure(FrameBuffer.of([graph])).axes]
    ['network', 'matrix', 'drivers']
    """
    has_timeline = len(buffer.frames) > 1
    with matplotlib.rc_context(_STYLE):
        figure = Picture(figsize=(11, 8.2 if has_timeline else 6.6), layout="constrained")
        if not buffer.nodes:
            excuse = "Nothing to draw: the learner has not had enough rows for a graph."
            figure.text(0.5, 0.5, excuse, ha="center")
            return figure
        rows: Any = [["network", "matrix"], ["network", "drivers"]]
        heights = [3.0, 2.0]
        if has_timeline:
            rows.append(["timeline", "timeline"])
            heights.append(1.2)
        axes = figure.subplot_mosaic(rows, width_ratios=[2, 1], height_ratios=heights)

        frame = buffer.frames[-1]
        placement = arrange(buffer)
        has_arrows = (frame.drives > 0).any()
        outward = frame.drives if has_arrows else frame.shared
        _network(axes["network"], frame, placement, outward, buffer.label(frame.time))
        _matrix(axes["matrix"], frame, placement)
        title = "Top drivers" if has_arrows else "Most connected"
        _drivers(axes["drivers"], placement, outward, title)
        if has_timeline:
            _timeline(axes["timeline"], buffer)
        if frame.note:
            figure.supxlabel(writable(frame.note), fontsize=8, color=theme.MUTED, wrap=True)
    return figure


def _network(axes: Axes, frame: Frame, placement: Placement, outward: Array, time: str) -> None:
    count = len(placement.nodes)
    most = min(_MOST_DRAWN_EDGES, _DRAWN_EDGES + _DRAWN_EDGES_A_NODE * count)
    kept = strongest(frame.edges, most)
    edges = {name: column[kept] for name, column in frame.edges.items()}
    smallest_diameter = np.clip(65 / np.sqrt(count), 3, 9)  # in points
    diameters = smallest_diameter * (1 + _share(outward))

    centred: Any = {"weight": "bold", "ha": "center", "va": "center"}
    for group in placement.groups.itertuples():
        disc = patches.Circle((group.x, group.y), group.radius, color=group.color, alpha=0.07, lw=0)
        axes.add_patch(disc)
        axes.text(group.x, group.label_y, group.name, color=group.color, **centred)
    _edges(axes, edges, placement, diameters)
    _nodes(axes, placement, outward, diameters)

    shown = f"{len(kept):,} of {frame.count:,}" if len(kept) < frame.count else f"{frame.count:,}"
    axes.set(aspect="equal", title=f"Network at {time}: {shown} edges")
    axes.set_axis_off()


def _edges(axes: Axes, edges: Edges, placement: Placement, diameters: Array) -> None:
    """Grey lines for undirected edges, and over them arrows in their drivers' colours."""
    places = placement.nodes[["x", "y"]].to_numpy()
    colors = placement.nodes["color"].to_numpy()
    source = edges["source"]
    target = edges["target"]
    directed = edges["directed"]
    room = np.clip(10 / np.sqrt(len(source) + 1), 0.55, 1)  # many edges are drawn thinner
    widths = room * (0.4 + 2 * _share(edges["weight"]))

    segments: Any = np.stack([places[source], places[target]], axis=1)[~directed]
    grey: Any = {"colors": theme.SHARED, "alpha": 0.55, "zorder": 1}
    axes.add_collection(LineCollection(segments, linewidths=widths[~directed], **grey))
    for start, end, width in zip(source[directed], target[directed], widths[directed], strict=True):
        arrow = patches.FancyArrowPatch(
            places[start],
            places[end],
            arrowstyle="-|>",
            connectionstyle="arc3,rad=0.08",  # bowed, so that the two ways of a pair both show
            mutation_scale=6 + 2 * width,
            shrinkB=diameters[end] / 2 + 1,
            color=colors[start],
            lw=width,
            alpha=0.85,
            zorder=2,
        )
        axes.add_artist(arrow)
        arrow.set_in_layout(False)  # measuring hundreds of arrows is slow


def _nodes(axes: Axes, placement: Placement, outward: Array, diameters: Array) -> None:
    """A dot for each node, with its name. A large network names only each group's leader."""
    nodes = placement.nodes
    places = nodes[["x", "y"]].to_numpy()
    rim: Any = {"edgecolors": "white", "linewidths": 0.5, "zorder": 3}
    axes.scatter(places[:, 0], places[:, 1], diameters**2, nodes["color"].to_numpy(), **rim)
    named = nodes.iloc[_leading(outward, len(nodes), above=-np.inf)]
    if len(named) > _MOST_NAMED_NODES:
        named = named.drop_duplicates("group")
    style: Any = {"textcoords": "offset points", "ha": "center", "va": "top", "fontsize": 7}
    for node in named.index:
        below = (0, -diameters[node] / 2 - 1)
        axes.annotate(nodes["name"][node], places[node], xytext=below, zorder=4, **style)


def _matrix(axes: Axes, frame: Frame, placement: Placement) -> None:
    nodes = placement.nodes
    groups = placement.groups
    count = len(nodes)
    image = _matrix_image(frame.edges, nodes["rank"].to_numpy())
    axes.imshow(image, extent=(0, count, count, 0), interpolation="nearest")
    for group in groups.itertuples():
        corner = (group.first, group.first)
        tint: Any = {"color": group.color, "alpha": 0.1, "lw": 0}
        axes.add_patch(patches.Rectangle(corner, group.size, group.size, **tint))
    if count > _MOST_NAMED_ROWS:
        ticks = groups["first"] + groups["size"] / 2
        names = groups["name"]
    else:
        ticks = nodes["rank"] + 0.5
        names = nodes["name"]
    axes.set_xticks(ticks, names.str[:24], rotation=90, fontsize=6)
    axes.set_yticks(ticks, names.str[:24], fontsize=6)
    axes.tick_params(length=0)
    axes.set_title("Each row drives the columns" if frame.edges["directed"].any() else "Matrix")


def _matrix_image(edges: Edges, ranks: Array) -> Array:
    """RGBA cells: grey both ways for an undirected edge, and over that blue for a directed one."""
    side = min(len(ranks), _MOST_CELLS)
    cells = ranks * side // len(ranks)
    row = cells[edges["source"]]
    column = cells[edges["target"]]
    directed = edges["directed"]
    colors = np.where(directed[:, None], to_rgba_array(theme.ACCENT), to_rgba_array(theme.MUTED))
    colors[:, -1] = 0.2 + 0.8 * np.sqrt(_share(edges["weight"]))  # opacity
    image = np.zeros((side, side, 4))
    image[column[~directed], row[~directed]] = colors[~directed]
    image[row[~directed], column[~directed]] = colors[~directed]
    image[row[directed], column[directed]] = colors[directed]
    return image


def _drivers(axes: Axes, placement: Placement, outward: Array, title: str) -> None:
    top = _leading(outward, _DRIVERS, above=0)
    rows = np.arange(len(top))
    axes.barh(rows, outward[top], height=0.62, color=placement.nodes["color"][top].tolist())
    axes.set_yticks(rows, placement.nodes["name"][top].str[:17])
    axes.set(ylim=(_DRIVERS - 0.4, -0.6), xlim=(0, None), title=title, xlabel="Weight to others")


def _timeline(axes: Axes, buffer: FrameBuffer) -> None:
    times = buffer.axis(frame.time for frame in buffer.frames)
    axes.plot(times, [frame.connectedness for frame in buffer.frames], color=theme.ACCENT)
    axes.set(title="Connectedness", xmargin=0, ymargin=0.3)
    if times[0] < times[-1]:
        axes.set_xlim(times[0], times[-1])
    across: Any = {"transform": axes.get_xaxis_transform()}  # heights are shares of the chart's
    words: Any = {"fontsize": 7, "va": "center", "clip_on": True}
    for marks in timeline_marks(buffer):
        places = buffer.axis(marks.times)
        bottom = 0 if marks.ruled else 0.92
        axes.vlines(places, bottom, 1, color=marks.color, lw=0.8, ls="--", **across)
        if marks.named:
            for place, label in zip(places, marks.labels, strict=True):
                text = f" {writable(label)}"
                axes.text(place, marks.level, text, color=marks.color, **words, **across)
    if buffer.dated:
        axes.xaxis.set_major_formatter(dates.ConciseDateFormatter(axes.xaxis.get_major_locator()))


def _share(values: Array) -> Array:
    """Values on a scale from 0 to 1."""
    positive = values[values > 0]
    if not len(positive):
        return values * 0  # an absent node stays NaN
    return np.clip(values / np.quantile(positive, _FULL_SCALE_QUANTILE), 0, 1)


def _leading(outward: Array, most: int, above: float) -> Array:
    """The nodes with the most weight, from the first down. Absent ones are left out."""
    order = np.argsort(-outward, kind="stable")[:most]
    return order[outward[order] > above]
