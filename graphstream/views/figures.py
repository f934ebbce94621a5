"""Still figures, drawn by matplotlib, which needs no browser."""

import io
import logging
import os
import warnings
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import matplotlib
import numpy as np
from matplotlib import dates, patches
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.colors import to_rgba_array
from matplotlib.figure import Figure

from graphstream.core.graph import Graph
from graphstream.errors import GraphstreamError
from graphstream.views import theme
from graphstream.views.frames import Frame, strongest
from graphstream.views.layout import Layout, arrange
from graphstream.views.recording import Recording

_STYLE: Any = {
    **{"font.size": 8, "text.color": theme.INK, "text.parse_math": False, "svg.fonttype": "none"},
    **{"axes.titlelocation": "left", "axes.titleweight": "bold", "axes.titlesize": 9, "axes.edgecolor": theme.RULE},
    **{"axes.spines.top": False, "axes.spines.right": False, "xtick.color": theme.MUTED, "ytick.color": theme.MUTED},
}


class Picture(Figure):
    """A figure that a notebook shows without pyplot."""

    def _repr_png_(self) -> bytes:
        save(self, buffer := io.BytesIO(), ".png", dpi=self.dpi)
        return buffer.getvalue()


def plot(graphs: Iterable[Graph], path: str | os.PathLike[str] | None = None) -> Figure:
    """The figure of some snapshots, saved to `path` if one is given."""
    if path is not None and Path(path).suffix.lower() not in (".png", ".svg", ".pdf"):
        raise GraphstreamError(f"Cannot save a figure as {Path(path).name}. End the name in .png, .svg or .pdf.")
    figure = draw(Recording.of(graphs))
    if path is not None:
        save(figure, Path(path).expanduser(), Path(path).suffix)
    return figure


def save(figure: Figure, file: Any, suffix: str, dpi: float = 150) -> None:
    """Write a figure in the format of a file's ending. In SVG, text stays text."""
    with matplotlib.rc_context(_STYLE), warnings.catch_warnings(record=True) as caught:
        warnings.filterwarnings("always", "Glyph")
        figure.savefig(file, format=suffix[1:].lower(), dpi=dpi)
    others = [each for each in caught if not str(each.message).startswith("Glyph")]
    for each in others:
        warnings.warn_explicit(each.message, each.category, each.filename, each.lineno)
    if len(others) < len(caught) and suffix.lower() != ".svg":
        note = "The figure's font lacks some characters of the names, which show as boxes. Use .svg or .html."
        logging.getLogger("graphstream").warning(note)


def draw(recording: Recording) -> Figure:
    """The last frame's network, matrix and top drivers, over the timeline if there is more than one frame."""
    timed = len(recording.frames) > 1
    with matplotlib.rc_context(_STYLE):
        figure = Picture(figsize=(11, 8.2 if timed else 6.6), layout="constrained")
        if not recording.nodes:
            figure.text(0.5, 0.5, "Nothing to draw: the learner has not had enough rows for a graph.", ha="center")
            return figure
        rows: Any = [["network", "matrix"], ["network", "drivers"], ["timeline"] * 2][: 2 + timed]
        axes = figure.subplot_mosaic(rows, width_ratios=[2, 1], height_ratios=[3, 2, 1.2][: 2 + timed])
        frame, layout = recording.frames[-1], arrange(recording)
        outward = frame.drives if (frame.drives > 0).any() else frame.shared
        _network(axes["network"], frame, layout, outward, recording.label(frame.time))
        _matrix(axes["matrix"], frame, layout)
        _drivers(axes["drivers"], layout, outward, "Most connected" if outward is frame.shared else "Top drivers")
        if timed:
            _timeline(axes["timeline"], recording)
        if frame.note:
            figure.supxlabel(frame.note, fontsize=8, color=theme.MUTED, wrap=True)
    return figure


def _network(axes: Axes, frame: Frame, layout: Layout, outward: Any, time: str) -> None:
    nodes, kept = layout.nodes, strongest(frame.edges, min(700, 60 + 3 * len(layout.nodes)))
    source, target, weight, directed = (frame.edges[n][kept] for n in ("source", "target", "weight", "directed"))
    places, colors = nodes[["x", "y"]].to_numpy(), nodes["color"].to_numpy()
    strength = _share(weight)
    widths = np.clip(10 / np.sqrt(len(kept) + 1), 0.55, 1) * (0.4 + 2 * strength)
    sizes = np.clip(65 / np.sqrt(len(nodes)), 3, 9) * (1 + _share(outward))
    for group in layout.groups.itertuples():
        axes.add_patch(patches.Circle((group.x, group.y), group.radius, color=group.color, alpha=0.07, lw=0))
        axes.text(group.x, group.label_y, group.name, color=group.color, weight="bold", ha="center", va="center")
    lines: Any = np.stack([places[source], places[target]], 1)[~directed]
    axes.add_collection(LineCollection(lines, colors=theme.SHARED, linewidths=widths[~directed], alpha=0.55, zorder=1))
    for start, end, width in zip(source[directed], target[directed], widths[directed], strict=True):
        shape = {"arrowstyle": "-|>", "connectionstyle": "arc3,rad=0.08", "mutation_scale": 6 + 2 * width}
        style = {"color": colors[start], "lw": width, "shrinkB": sizes[end] / 2 + 1, "alpha": 0.85, "zorder": 2}
        axes.add_artist(patches.FancyArrowPatch(places[start], places[end], **shape, **style)).set_in_layout(False)
    axes.scatter(places[:, 0], places[:, 1], sizes**2, colors, edgecolors="white", linewidths=0.5, zorder=3)
    named = nodes.iloc[_leading(outward, len(nodes), floor=-1)]
    for node in (named if len(named) <= 90 else named.drop_duplicates("group")).index:
        below: Any = {"xytext": (0, -sizes[node] / 2 - 1), "textcoords": "offset points", "ha": "center", "va": "top"}
        axes.annotate(nodes["name"][node], places[node], fontsize=7, zorder=4, **below)
    shown = f"{len(kept):,} of " * (len(kept) < frame.count)
    axes.set(aspect="equal", title=f"Network at {time}: {shown}{frame.count:,} edges")
    axes.set_axis_off()


def _matrix(axes: Axes, frame: Frame, layout: Layout) -> None:
    nodes, groups, edges = layout.nodes, layout.groups, frame.edges
    count, directed = len(nodes), edges["directed"]
    row, column = (nodes["rank"].to_numpy()[edges[end]] for end in ("source", "target"))
    row, column = (ranks * min(count, 200) // count for ranks in (row, column))  # a cell is never under a pixel
    paints = to_rgba_array([theme.MUTED, theme.ACCENT])[directed.astype(int)]
    paints[:, 3] = 0.2 + 0.8 * np.sqrt(_share(edges["weight"]))
    image = np.zeros((min(count, 200), min(count, 200), 4))
    image[column[~directed], row[~directed]] = image[row[~directed], column[~directed]] = paints[~directed]
    image[row[directed], column[directed]] = paints[directed]
    axes.imshow(image, extent=(0, count, count, 0), interpolation="nearest")
    for group in groups.itertuples():
        axes.add_patch(
            patches.Rectangle((group.first,) * 2, group.size, group.size, color=group.color, alpha=0.1, lw=0)
        )
    ticks, names = (nodes["rank"] + 0.5, nodes["name"])
    if count > 36:
        ticks, names = groups["first"] + groups["size"] / 2, groups["name"]
    axes.set_xticks(ticks, names.str[:24], rotation=90, fontsize=6)
    axes.set_yticks(ticks, names.str[:24], fontsize=6)
    axes.tick_params(length=0)
    axes.set_title("Each row drives the columns" if directed.any() else "Matrix")


def _drivers(axes: Axes, layout: Layout, outward: Any, title: str) -> None:
    top = _leading(outward, 10, floor=0)
    axes.barh(np.arange(len(top)), outward[top], 0.62, color=layout.nodes["color"][top].tolist())
    axes.set_yticks(np.arange(len(top)), layout.nodes["name"][top].str[:17])
    axes.set(ylim=(9.6, -0.6), xlim=(0, None), title=title, xlabel="Weight to others")


def _timeline(axes: Axes, recording: Recording) -> None:
    times = recording.axis(frame.time for frame in recording.frames)
    values = [frame.connectedness for frame in recording.frames]
    axes.plot(times, values, color=theme.ACCENT)
    axes.set(title="Connectedness", xmargin=0, ymargin=0.3)
    if times[0] < times[-1]:
        axes.set_xlim(times[0], times[-1])
    across: Any = {"transform": axes.get_xaxis_transform()}
    alerts = [(time, "Regime change") for time in recording.alerts]
    for marks, color, level in ((recording.annotations, theme.MARK, 0.93), (alerts, theme.ALERT, 0.12)):
        places, few = recording.axis(time for time, _ in marks), len(marks) <= 10
        axes.vlines(places, 0 if few or marks is alerts else 0.92, 1, color=color, lw=0.8, ls="--", **across)
        for place, (_, text) in zip(places, marks if few else (), strict=False):
            axes.text(place, level, f" {text[:40]}", color=color, fontsize=7, va="center", clip_on=True, **across)
    if recording.dated:
        axes.xaxis.set_major_formatter(dates.ConciseDateFormatter(axes.xaxis.get_major_locator()))


def _share(values: Any) -> Any:
    """From 0 to 1, on a scale that a few huge values do not set."""
    positive = values[values > 0]
    return np.clip(values / np.quantile(positive, 0.97), 0, 1) if len(positive) else values * 0


def _leading(outward: Any, most: int, floor: float) -> Any:
    order = np.argsort(-outward, kind="stable")[:most]
    return order[outward[order] > floor]
