"""The interactive page, built once for the report and the dashboard."""

# Bokeh's type stubs lack its widgets.
# mypy: disable-error-code="arg-type, attr-defined, name-defined"

from collections.abc import Sequence
from html import escape
from pathlib import Path
from typing import Any

from bokeh import events, models
from bokeh.document import Document
from bokeh.layouts import column, row

from graphstream.views import panels, theme
from graphstream.views.buffer import FrameBuffer
from graphstream.views.marks import timeline_marks
from graphstream.views.packing import COLUMNS, pack
from graphstream.views.placement import Placement, arrange

TITLE = "graphstream: who drives whom"
_HERE = Path(__file__).parent
_LINE = "x0 y0 x1 y1 cx cy xs ys head_x head_y angle head"
_ABOUT = "edge name lag shown q"
_SENT = {  # from Python to the browser
    "frames": " ".join(COLUMNS),
    "places": "name x y group color rank",
    "groups": "name color x y radius label_y",
    "blocks": "start end color",
    "ticks": "at name",
    "marks": "x time text label level color alpha",
}
_DERIVED = {  # in the browser, for the chosen time and edge
    "nodes": "node name group x y size color alpha drives driven shared",
    "labels": "x y label drop",
    "edges": f"{_LINE} {_ABOUT} color alpha width",
    "chosen": _LINE,
    "cells": f"{_ABOUT} x y side color alpha",
    "rows": "edge name lag weight q_value",
    "drivers": "node rank name length shown color",
    "now": "x y",
    "past": "x label weight q_value shown q",
    "curve": "x y",
}
_WIDE: dict[str, Any] = {"sizing_mode": "stretch_width"}
_NAMED_TICKS = 45  # a matrix of more nodes names its groups instead
_TICK_LETTERS = 17


class View:
    """The page, for one Bokeh document. `show` brings it up to date with a buffer."""

    def __init__(self) -> None:
        self._sources = {
            name: _source(name, columns, sent=name in _SENT)
            for name, columns in (_SENT | _DERIVED).items()
        }
        self._style = models.InlineStyleSheet(css=(_HERE / "page.css").read_text(encoding="utf-8"))
        self._state = self._text("state", sent=True)
        self._report = self._text("report", sent=True)
        self._placement: Placement | None = None
        self._count = 0
        self._parts = self._build()
        body = self._assemble(self._parts)
        self._parts["body"] = body
        header = row(self._state, self._parts["figures"], **_WIDE)
        margins = {"padding": "10px 24px", "margin": "0 auto"}
        self._root = column(header, body, styles=margins, max_width=1600, **_WIDE)
        colors = {"shared": theme.SHARED, "accent": theme.ACCENT}
        self._select = models.CustomJS.from_file(
            _HERE / "select.mjs", data=self._sources, parts=self._parts, colors=colors
        )
        self._connect(self._select)

    def attach(self, document: Document) -> None:
        """Put the page in its document. Changes to it are quicker before this than after."""
        document.title = TITLE
        document.add_root(self._root)
        document.js_on_event(events.DocumentReady, self._select)

    def show(
        self, buffer: FrameBuffer, state: str, report: Sequence[str], trouble: bool = False
    ) -> None:
        """Send the frames that the page lacks, the state of the feed, and the clean-up report."""
        kind = "trouble" if trouble else "fine"
        about = f"<p>{escape(_about(buffer))}</p><p class={kind}>{escape(state)}</p>"
        self._state.text = f"<h1>Who drives whom</h1>{about}"
        lines = report or ["No clean-up step is on record."]
        items = "".join(f"<li>{escape(line)}</li>" for line in lines)
        self._report.text = f"<h2>What was done to the data</h2><ul>{items}</ul>"
        if buffer.count > self._count and buffer.nodes:
            self._place(buffer)
            self._mark(buffer)
            latest = min(buffer.count - self._count, len(buffer.frames))
            self._sources["frames"].stream(pack(buffer, latest), rollover=buffer.most)
            self._count = buffer.count

    def _place(self, buffer: FrameBuffer) -> None:
        old = self._placement
        same_nodes = old and len(old.nodes) == len(buffer.nodes)
        first_edges = old and not old.informed and buffer.frames[-1].count
        if same_nodes and not first_edges:
            return
        if not old and buffer.dated:
            for name, ticks in (("timeline", 10), ("weights", 4), ("q_values", 4)):
                axis = self._parts[name].xaxis[0]
                axis.update(
                    ticker=models.DatetimeTicker(desired_num_ticks=ticks), formatter=_dates()
                )
        self._placement = arrange(buffer, old)
        nodes = self._placement.nodes
        groups = self._placement.groups
        count = len(nodes)
        start = groups["first"] / count
        end = (groups["first"] + groups["size"]) / count
        groups = groups.assign(start=start, end=end)
        if count > _NAMED_TICKS:
            has_room = groups["size"] > count / 60
            ticks = groups.assign(at=(start + end) / 2)[has_room]
        else:
            ticks = nodes.assign(at=(nodes["rank"] + 0.5) / count)
        ticks = ticks.assign(name=[_shortened(name) for name in ticks["name"]])
        tables = {"groups": groups, "blocks": groups, "ticks": ticks, "places": nodes}
        for name, table in tables.items():
            fields = _SENT[name].split()
            self._sources[name].data = {field: table[field].tolist() for field in fields}

    def _mark(self, buffer: FrameBuffer) -> None:
        data: dict[str, list[Any]] = {field: [] for field in _SENT["marks"].split()}
        for marks in timeline_marks(buffer):
            count = len(marks.times)
            opacity = 0.8 if marks.named else 0.3
            data["x"] += buffer.axis(marks.times).astype(float).tolist()
            data["time"] += map(buffer.label, marks.times)
            data["text"] += marks.texts
            data["label"] += marks.labels
            data["level"] += [marks.level] * count
            data["color"] += [marks.color] * count
            data["alpha"] += [opacity if marks.ruled else 0.0] * count
        if data != self._sources["marks"].data:
            self._sources["marks"].data = data

    def _text(self, name: str, sent: bool = False) -> models.Div:
        return models.Div(
            name=name,
            disable_math=True,
            syncable=sent,
            stylesheets=[self._style],
            sizing_mode="stretch_width",
        )

    def _build(self) -> dict[str, Any]:
        sources = self._sources
        parts: dict[str, Any] = {
            name: self._text(name) for name in ("figures", "note", "changes", "detail")
        }
        parts |= {
            "network": panels.network(sources),
            "matrix": panels.matrix(sources),
            "timeline": panels.timeline(sources),
            "drivers": panels.drivers(sources),
            "weights": panels.past(sources, "Weight, zero while not asserted", "weight"),
            "q_values": panels.past(
                sources, "q-value, while asserted", "q_value", y_axis_type="log"
            ),
            "response": panels.response(sources),
            "table": panels.table(sources),
            "play": models.Toggle(label="Play", width=72),
            "slider": models.Slider(
                start=0, end=1, value=1, show_value=False, sizing_mode="stretch_width"
            ),
            "kind": models.RadioButtonGroup(
                labels=["All edges", "Lagged", "Instantaneous"], active=0
            ),
            "focus": models.Select(value="", options=[("", "All series")], width=150),
        }
        parts["note"].min_height = 27  # so that the charts stay put as notes come and go
        parts["weights"].y_range.start = 0
        parts["slider"].update(align="center", bar_color=theme.RULE)
        for name, part in parts.items():
            part.update(name=name, syncable=False)
        return parts

    def _assemble(self, parts: dict[str, Any]) -> models.Column:
        def stack(names: str, **size: Any) -> models.Column:
            return column([parts[name] for name in names.split()], **size)

        return column(
            parts["timeline"],
            row([parts[name] for name in ("play", "slider", "kind", "focus")], **_WIDE),
            parts["note"],
            row(
                parts["network"],
                stack("drivers changes", width=290),
                stack("detail weights q_values response", width=330),
                spacing=16,
                **_WIDE,
            ),
            row(
                stack("matrix", width=580),
                stack("table", width=420, margin=(24, 0)),
                self._report,
                spacing=16,
                **_WIDE,
            ),
            visible=False,  # until there is a frame
            syncable=False,
            **_WIDE,
        )

    def _connect(self, select: models.CustomJS) -> None:
        controls = {"play": "active", "slider": "value", "kind": "active", "focus": "value"}
        for name, attribute in controls.items():
            self._parts[name].js_on_change(attribute, select)
        for name in ("nodes", "drivers", "edges", "cells", "rows"):
            self._sources[name].selected.js_on_change("indices", select)
        self._sources["frames"].js_on_change("streaming", select)
        self._parts["timeline"].js_on_event(events.Tap, select)


def _about(buffer: FrameBuffer) -> str:
    """The learner, and the size of the history."""
    if not buffer.count:
        return ""
    about = f"{len(buffer.nodes):,} series · {buffer.count:,} snapshots"
    if buffer.learner:
        about = f"{buffer.learner} · {about}"
    if buffer.stride > 1:
        about += f", one in {buffer.stride} shown"
    return about


def _shortened(name: str) -> str:
    return name if len(name) <= _TICK_LETTERS else f"{name[: _TICK_LETTERS - 1]}…"


def _source(name: str, columns: str, sent: bool) -> models.ColumnDataSource:
    data: dict[str, Any] = {field: [] for field in columns.split()}
    return models.ColumnDataSource(
        data, name=f"{name}_data", syncable=sent, selected=models.Selection(syncable=False)
    )


def _dates() -> models.DatetimeTickFormatter:
    return models.DatetimeTickFormatter(
        days="%d %b", months="%b %Y", hours="%d %b %H:%M", minutes="%H:%M"
    )
