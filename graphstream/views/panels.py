"""The charts of the page. Each draws data that select.mjs picks for the chosen time and edge."""

# Bokeh's type stubs lack its widgets and many arguments.
# mypy: disable-error-code="arg-type, attr-defined, union-attr, name-defined"

from typing import Any

from bokeh import models
from bokeh.core.properties import value
from bokeh.plotting import figure
from bokeh.transform import dodge

from graphstream.views import theme

Sources = dict[str, models.ColumnDataSource]
_SMALL: dict[str, Any] = {
    "text_font": value(theme.FONT),
    "text_font_size": "11px",
    "text_color": theme.INK,
}
_EDGE_TIP = [("Edge", "@name"), ("Lag", "@lag"), ("Weight", "@shown"), ("q-value", "@q")]


def network(sources: Sources) -> figure:
    """Nodes in their groups, sized by their weight to others, with arrows on directed edges."""
    chart = _chart("Network", 660, match_aspect=True, tools="pan,box_zoom,wheel_zoom,reset,save")
    chart.toolbar.update(autohide=True, logo=None)
    chart.update(toolbar_location="right", toolbar_inner=True)
    chart.axis.visible = chart.grid.visible = False
    groups = sources["groups"]
    edges = sources["edges"]
    nodes = sources["nodes"]
    discs = chart.circle(
        "x", "y", "radius", source=groups, fill_color="color", fill_alpha=0.07, line_color=None
    )
    names = chart.text(
        "x", "label_y", "name", source=groups, anchor="center", text_font_style="bold", **_SMALL
    )
    names.glyph.update(text_color="color", text_font_size="12px")
    for axis in (chart.x_range, chart.y_range):
        axis.update(renderers=[discs, names], range_padding=0.05)
    ends = ("x0", "y0", "x1", "y1", "cx", "cy")
    chart.quadratic(*ends, source=edges, color="color", alpha="alpha", line_width="width")
    head = {"marker": "triangle", "angle": "angle", "size": "head", "line_color": None}
    chart.scatter("head_x", "head_y", source=edges, fill_color="color", fill_alpha="alpha", **head)
    chart.quadratic(*ends, source=sources["chosen"], color=theme.INK, line_width=3)
    chart.scatter("head_x", "head_y", source=sources["chosen"], fill_color=theme.INK, **head)
    lines = chart.multi_line("xs", "ys", source=edges, alpha=0, line_width=7)
    dots = chart.scatter(
        "x", "y", size="size", source=nodes, fill_color="color", line_color="white", alpha="alpha"
    )
    halo = {"background_fill_color": "white", "background_fill_alpha": 0.65, "border_radius": 3}
    chart.text(
        "x",
        "y",
        "label",
        y_offset="drop",
        source=sources["labels"],
        anchor="top_center",
        **_SMALL,
        **halo,
    )
    tip = [
        ("Series", "@name"),
        ("Group", "@group"),
        ("Drives", "@drives"),
        ("Is driven", "@driven"),
    ]
    _hover(chart, dots, [*tip, ("Moves with", "@shared")])
    _hover(chart, lines, _EDGE_TIP, line_policy="interp", limit=1)
    return _tappable(chart, dots, lines)


def matrix(sources: Sources) -> figure:
    """A cell for each edge, with the source's row and the target's column."""
    chart = _chart("Matrix", 560, tools="box_zoom,reset")
    chart.toolbar.update(autohide=True, logo=None)
    chart.update(toolbar_location="right", toolbar_inner=True)
    chart.update(x_range=models.Range1d(-0.27, 1.01), y_range=models.Range1d(1.27, -0.01))
    chart.axis.visible = chart.grid.visible = False
    blocks = sources["blocks"]
    ticks = sources["ticks"]
    chart.quad(0, 1, 0, 1, fill_color=None, line_color=theme.RULE)
    chart.quad(
        "start",
        "end",
        "start",
        "end",
        source=blocks,
        fill_color="color",
        fill_alpha=0.1,
        line_color=None,
    )
    chart.quad(-0.018, -0.006, "start", "end", source=blocks, fill_color="color", line_color=None)
    chart.quad("start", "end", 1.006, 1.018, source=blocks, fill_color="color", line_color=None)
    paint = {"fill_color": "color", "fill_alpha": "alpha", "line_color": None, "dilate": True}
    cells = chart.rect("x", "y", "side", "side", source=sources["cells"], **paint)
    style = _SMALL | {"text_font_size": "10px", "anchor": "center_right"}
    chart.text(-0.025, "at", "name", source=ticks, **style)
    chart.text("at", 1.025, "name", source=ticks, angle=1.5708, **style)
    _hover(chart, cells, _EDGE_TIP, limit=1)
    return _tappable(chart, cells)


def timeline(sources: Sources) -> figure:
    """Connectedness, with regime alerts and the source's annotations."""
    chart = _chart(
        "Connectedness, the share of variance that other series explain; "
        "regime changes in red, annotations in amber",
        170,
    )
    chart.x_range.range_padding = 0.01
    chart.y_range.range_padding = 0.6
    chart.extra_y_ranges = {"unit": models.Range1d(0, 1)}
    frames = sources["frames"]
    marks = sources["marks"]
    top = {"y_range_name": "unit"}
    line = chart.line("x", "connectedness", source=frames, color=theme.ACCENT, line_width=2)
    chart.x_range.renderers = chart.y_range.renderers = [line]
    chart.segment(
        "x", 0, "x", 0.93, source=marks, color="color", alpha="alpha", line_dash="dashed", **top
    )
    flags = chart.scatter(
        "x", 0.93, source=marks, marker="inverted_triangle", size=8, color="color", **top
    )
    words = _SMALL | {"text_color": "color", "anchor": "center_left", "x_offset": 7}
    chart.text("x", "level", "label", source=marks, **words, **top)
    chart.vspan("x", source=sources["now"], color=theme.INK)
    chart.scatter("x", "y", source=sources["now"], color=theme.INK, size=7)
    tip = [
        ("Time", "@label"),
        ("Connectedness", "@connectedness{0.000}"),
        ("Edges", "@count"),
        ("Events", "@changed"),
    ]
    _hover(chart, line, tip, mode="vline", limit=1)
    _hover(chart, flags, [("Time", "@time"), ("Mark", "@text")], limit=5)
    return chart


def drivers(sources: Sources) -> figure:
    """The nodes with the most weight to others."""
    chart = _chart("Top drivers", 300, y_range=(9.6, -0.6))
    chart.yaxis.visible = chart.ygrid.visible = False
    chart.xaxis.visible = False
    chart.x_range = models.Range1d(-0.42, 1.22)
    source = sources["drivers"]
    bars = chart.hbar(
        "rank", 0.62, right="length", source=source, fill_color="color", line_color=None
    )
    chart.text(-0.03, "rank", "name", source=source, anchor="center_right", **_SMALL)
    figures = _SMALL | {"text_color": theme.MUTED}
    chart.text(
        dodge("length", 0.03), "rank", "shown", source=source, anchor="center_left", **figures
    )
    return _tappable(chart, bars)


def past(sources: Sources, title: str, column: str, **options: Any) -> figure:
    """One column of the chosen edge's history."""
    chart = _chart(title, 165, **options)
    line = chart.line("x", column, source=sources["past"], color=theme.ACCENT, line_width=1.5)
    dots = chart.scatter("x", column, source=sources["past"], color=theme.ACCENT, size=2)
    chart.vspan("x", source=sources["now"], color=theme.INK)
    chart.y_range.renderers = [line]
    chart.xaxis.ticker.desired_num_ticks = 4
    _hover(
        chart,
        dots,
        [("Time", "@label"), ("Weight", "@shown"), ("q-value", "@q")],
        mode="vline",
        limit=1,
    )
    return chart


def response(sources: Sources) -> figure:
    """What each value of the chosen edge's source adds to its target."""
    labels = {"x_axis_label": "Source, in deviations", "y_axis_label": "Target, in deviations"}
    chart = _chart("Response", 230, **labels)
    chart.add_layout(models.Span(location=0, dimension="width", line_color=theme.SHARED))
    chart.line("x", "y", source=sources["curve"], color=theme.ACCENT, line_width=2.5)
    return chart


def table(sources: Sources) -> models.DataTable:
    """The edges now, to sort and to choose from."""
    digits = models.ScientificFormatter(precision=1, power_limit_low=-1, nan_format="–")
    columns = [
        models.TableColumn(field="name", title="Edge", width=190),
        models.TableColumn(field="lag", title="Lag", width=50),
        models.TableColumn(
            field="weight",
            title="Weight",
            width=75,
            formatter=models.NumberFormatter(format="0.[0000]"),
        ),
        models.TableColumn(field="q_value", title="q-value", width=80, formatter=digits),
    ]
    return models.DataTable(
        source=sources["rows"],
        columns=columns,
        index_position=None,
        reorderable=False,
        autosize_mode="none",
        width=415,
        height=520,
    )


def _chart(title: str, height: int, tools: str = "", **options: Any) -> figure:
    chart = figure(title=title, height=height, tools=tools, sizing_mode="stretch_width", **options)
    chart.update(toolbar_location=None, outline_line_color=None, min_width=220)
    chart.title.update(text_font=theme.FONT, text_font_size="13px", text_color=theme.INK)
    chart.xgrid.visible = False
    chart.ygrid.grid_line_color = theme.RULE
    chart.axis.axis_line_color = chart.axis.major_tick_line_color = theme.RULE
    chart.axis.minor_tick_line_color = None
    chart.axis.major_label_text_color = chart.axis.axis_label_text_color = theme.MUTED
    chart.axis.axis_label_text_font_style = "normal"
    chart.axis.axis_label_text_font_size = "11px"
    chart.yaxis.ticker.desired_num_ticks = 3
    return chart


def _hover(chart: figure, renderer: Any, tooltips: list[tuple[str, str]], **options: Any) -> None:
    chart.add_tools(
        models.HoverTool(renderers=[renderer], tooltips=tooltips, visible=False, **options)
    )


def _tappable(chart: figure, *renderers: Any) -> figure:
    for renderer in chart.renderers:
        renderer.update(selection_glyph=None, nonselection_glyph=None)
    chart.add_tools(models.TapTool(renderers=list(renderers), mode="replace", visible=False))
    return chart
