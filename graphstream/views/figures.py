"""Still figures, drawn by matplotlib, which needs no browser."""

import io
import logging
import os
import textwrap
import warnings
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import IO, Any

import matplotlib
import numpy as np
from matplotlib import dates, patches
from matplotlib.axes import Axes
from matplotlib.colors import to_rgba_array
from matplotlib.figure import Figure

from graphstream.core.graph import Graph
from graphstream.errors import GraphstreamError, writable
from graphstream.typing import Array
from graphstream.views import theme
from graphstream.views.buffer import FrameBuffer, Mark
from graphstream.views.drawing import draw_network, share, tones
from graphstream.views.frames import RANKINGS, Frame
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
    "legend.frameon": False,
    "legend.fontsize": 7,
    "xtick.color": theme.MUTED,
    "ytick.color": theme.MUTED,
}
_MOST_NAMED_ROWS = 36  # a larger matrix names its clusters instead
_MOST_CELLS = 200  # along a side of the matrix, so that a cell is never under a pixel
_BARS = 10
_HEADING_LETTERS = 150  # that fit across the figure
_MARK_LETTERS = 24
_MOST_NAMED_MARKS = 40  # of one kind; a few names among more would seem to be all there is
_TIMELINE_LETTERS = 190  # that fit across the timeline
_MATRIX_TITLES = {
    "leads": "Row leads column; grey: same row",
    "links": "Links, which have no direction",
    "spillovers": "Spillovers, from row to column",
}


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
        draw_network(axes["network"], frame, placement, buffer.label(frame.time))
        _matrix(axes["matrix"], frame, placement)
        _ranking(axes["drivers"], frame, placement)
        if has_timeline:
            _timeline(axes["timeline"], buffer)
        heading = ": ".join(filter(None, [buffer.title, frame.verdict]))
        figure.suptitle(textwrap.fill(writable(heading), _HEADING_LETTERS), fontsize=9)
        if frame.notes:
            notes = writable(" ".join(frame.notes))
            figure.supxlabel(notes, fontsize=8, color=theme.MUTED, wrap=True)
    return figure


def _matrix(axes: Axes, frame: Frame, placement: Placement) -> None:
    nodes = placement.nodes
    clusters = placement.clusters
    count = len(nodes)
    image = _matrix_image(frame, nodes["rank"].to_numpy())
    axes.imshow(image, extent=(0, count, count, 0), interpolation="nearest")
    for cluster in clusters.itertuples():
        corner = (cluster.first, cluster.first)
        rim: Any = {"edgecolor": cluster.color, "fill": False, "lw": 0.6}
        axes.add_patch(patches.Rectangle(corner, cluster.size, cluster.size, **rim))
    if count > _MOST_NAMED_ROWS:
        ticks = clusters["first"] + clusters["size"] / 2
        names = clusters["short"]
    else:
        ticks = nodes["rank"] + 0.5
        names = nodes["short"]
    axes.set_xticks(ticks, names, rotation=90, fontsize=6)
    axes.set_yticks(ticks, names, fontsize=6)
    axes.tick_params(length=0)
    axes.set_title(_MATRIX_TITLES[frame.kind])


def _matrix_image(frame: Frame, ranks: Array) -> Array:
    """RGBA cells: grey within a row, then pale for a group's lead, and over those the leads."""
    side = min(len(ranks), _MOST_CELLS)
    cells = ranks * side // len(ranks)
    edges = frame.edges
    row = cells[edges["source"]]
    column = cells[edges["target"]]
    lagged = edges["lag"] > 0
    both_ways = ~edges["directed"]
    colors = to_rgba_array(np.where(lagged, tones(frame, edges), theme.MUTED))
    colors[:, -1] = 0.2 + 0.8 * np.sqrt(share(edges["weight"]))  # opacity
    image = np.zeros((side, side, 4))
    image[column[both_ways], row[both_ways]] = colors[both_ways]
    image[row[~lagged], column[~lagged]] = colors[~lagged]
    of_groups = frame.group_edges
    pale = to_rgba_array(tones(frame, of_groups), alpha=0.3)
    for at in np.flatnonzero(of_groups["lag"]):
        members = frame.groups[of_groups["source"][at]].members
        image[cells[members], cells[of_groups["target"][at]]] = pale[at]
    image[row[lagged], column[lagged]] = colors[lagged]
    return image


def _ranking(axes: Axes, frame: Frame, placement: Placement) -> None:
    title, unit = RANKINGS[frame.kind]
    axes.set_title(title)
    if not frame.ranking:
        axes.text(0, 0.9, "None at this time.", color=theme.MUTED, transform=axes.transAxes)
        axes.set_axis_off()
        return
    names = []
    for row, rank in enumerate(frame.ranking):
        if rank.is_group:
            names.append(frame.groups[rank.number].short)
            axes.barh(row, rank.value, height=0.62, color=theme.INK)
        else:
            node = placement.nodes.iloc[rank.number]
            names.append(node["short"])
            axes.barh(row, rank.value, height=0.62, color=node["color"])
    axes.set_yticks(range(len(names)), names)
    axes.locator_params(axis="x", integer=True)
    axes.set(ylim=(_BARS - 0.4, -0.6), xlim=(0, None), xlabel=unit)


def _timeline(axes: Axes, buffer: FrameBuffer) -> None:
    frames = buffer.frames
    times = buffer.axis(frame.time for frame in frames)
    shares = np.array([frame.connectedness for frame in frames])
    axes.plot(times, shares, color=theme.ACCENT)
    title = "Connectedness (missing)" if np.isnan(shares).all() else "Connectedness"
    zone = getattr(frames[-1].time, "tzinfo", None)
    axes.set(title=title, xmargin=0, ymargin=0.35, xlabel=f"Time in {zone}" if zone else "")
    if times[0] < times[-1]:
        axes.set_xlim(times[0], times[-1])
    if warm_up := [at for at, frame in enumerate(frames) if frame.warming_up]:
        axes.axvspan(times[0], times[warm_up[-1]], color=theme.RULE, lw=0, label="Warm-up")
    _marks(axes, buffer, buffer.annotations, "Annotation", theme.MARK, level=0.92)
    _marks(axes, buffer, buffer.alerts, "Alert", theme.ALERT, level=0.08)
    if axes.get_legend_handles_labels()[0]:
        axes.legend(loc="lower right", bbox_to_anchor=(1, 1), ncols=3, borderaxespad=0)
    if buffer.dated:
        axes.xaxis.set_major_formatter(dates.ConciseDateFormatter(axes.xaxis.get_major_locator()))


def _marks(
    axes: Axes, buffer: FrameBuffer, marks: Sequence[Mark], name: str, color: str, level: float
) -> None:
    """A line for each mark, and its words where the next mark leaves room for them."""
    if not marks:
        return
    across: Any = {"transform": axes.get_xaxis_transform()}  # heights are shares of the chart's
    places = buffer.axis(mark.time for mark in marks)
    if len(marks) > _MOST_NAMED_MARKS:
        axes.vlines(places, level - 0.05, level + 0.05, color=color, lw=0.6, label=name, **across)
        return
    axes.vlines(places, 0, 1, color=color, lw=0.8, ls="--", label=name, **across)
    start, end = axes.get_xlim()
    rooms = np.diff(axes.convert_xunits(places), append=end) / (end - start) * _TIMELINE_LETTERS
    for place, mark, room in zip(places, marks, rooms, strict=True):
        text = f" {writable(mark.label)[:_MARK_LETTERS]}"
        if len(text) <= room:
            axes.text(place, level, text, color=color, fontsize=7, va="center", **across)
