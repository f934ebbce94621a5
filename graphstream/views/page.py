"""The interactive page, built once for the report and the dashboard."""

# Bokeh's type stubs lack its widgets.
# mypy: disable-error-code="arg-type, attr-defined, name-defined"

from html import escape
from pathlib import Path
from typing import Any

from bokeh import events, models
from bokeh.document import Document
from bokeh.layouts import column, row

from graphstream.views import panels, theme
from graphstream.views.layout import Layout, arrange
from graphstream.views.packing import COLUMNS, pack
from graphstream.views.recording import Recording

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
_NAMED_MARKS = 10


class View:
    """The page, for one Bokeh document. `show` brings it up to date with a recording."""

    def __init__(self) -> None:
        self._sources = {name: _source(name, columns, name in _SENT) for name, columns in (_SENT | _DERIVED).items()}
        self._style = models.InlineStyleSheet(css=(_HERE / "page.css").read_text(encoding="utf-8"))
        self._state, self._report = self._text("state", True), self._text("report", True)
        self._layout: Layout | None = None
        self._count = 0
        self._parts = self._build()
        self._parts["body"] = body = self._assemble(self._parts)
        frame: dict[str, Any] = {"styles": {"padding": "10px 24px", "margin": "0 auto"}, "max_width": 1600}
        self._root = column(row(self._state, self._parts["figures"], **_WIDE), body, **frame, **_WIDE)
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

    def show(self, recording: Recording, state: str, report: list[str], trouble: bool = False) -> None:
        """Send the frames that the page lacks, the state of the feed, and the clean-up report."""
        about = f"{recording.learner} · " * bool(recording.learner) + f"{len(recording.nodes):,} series"
        about = f"{about} · {recording.count:,} snapshots" if recording.count else ""
        about += f", one in {recording.stride} shown" * (recording.stride > 1)
        kind = "trouble" if trouble else "fine"
        self._state.text = f"<h1>Who drives whom</h1><p>{escape(about)}</p><p class={kind}>{escape(state)}</p>"
        items = "".join(f"<li>{escape(line)}</li>" for line in report) or "<li>No clean-up step is on record.</li>"
        self._report.text = f"<h2>What was done to the data</h2><ul>{items}</ul>"
        if recording.count > self._count and recording.nodes:
            self._place(recording)
            self._mark(recording)
            latest = min(recording.count - self._count, len(recording.frames))
            self._sources["frames"].stream(pack(recording, latest), rollover=recording.most)
            self._count = recording.count

    def _place(self, recording: Recording) -> None:
        old = self._layout
        if old and len(old.nodes) == len(recording.nodes) and (old.informed or not recording.frames[-1].count):
            return
        if not old and recording.dated:
            for name, ticks in (("timeline", 10), ("weights", 4), ("q_values", 4)):
                axis = self._parts[name].xaxis[0]
                axis.update(ticker=models.DatetimeTicker(desired_num_ticks=ticks), formatter=_dates())
        layout = self._layout = arrange(recording, old)
        nodes, groups, count = layout.nodes, layout.groups, len(layout.nodes)
        groups = groups.assign(start=groups["first"] / count, end=(groups["first"] + groups["size"]) / count)
        ticks = nodes.assign(at=(nodes["rank"] + 0.5) / count)
        if count > _NAMED_TICKS:
            ticks = groups.assign(at=(groups["start"] + groups["end"]) / 2)[groups["size"] > count / 60]
        ticks = ticks.assign(name=[name if len(name) <= 17 else f"{name[:16]}…" for name in ticks["name"]])
        for name, frame in {"groups": groups, "blocks": groups, "ticks": ticks, "places": nodes}.items():
            self._sources[name].data = {field: frame[field].tolist() for field in _SENT[name].split()}

    def _mark(self, recording: Recording) -> None:
        marks: list[tuple[Any, ...]] = []
        alerts = [(time, "Regime change") for time in recording.alerts]
        for given, color, level in ((recording.annotations, theme.MARK, 0.93), (alerts, theme.ALERT, 0.12)):
            few = len(given) <= _NAMED_MARKS
            style = (level, color, 0.8 if few else 0.3 * (given is alerts))
            places = recording.axis(time for time, _ in given).astype(float).tolist()
            marks += [
                (x, recording.label(t), text, text[:40] * few, *style)
                for x, (t, text) in zip(places, given, strict=True)
            ]
        data = {name: [mark[at] for mark in marks] for at, name in enumerate(_SENT["marks"].split())}
        if data != self._sources["marks"].data:
            self._sources["marks"].data = data

    def _text(self, name: str, sent: bool = False) -> models.Div:
        return models.Div(
            name=name, disable_math=True, syncable=sent, stylesheets=[self._style], sizing_mode="stretch_width"
        )

    def _build(self) -> dict[str, Any]:
        sources = self._sources
        parts: dict[str, Any] = {name: self._text(name) for name in ("figures", "note", "changes", "detail")}
        parts |= {
            "network": panels.network(sources),
            "matrix": panels.matrix(sources),
            "timeline": panels.timeline(sources),
            "drivers": panels.drivers(sources),
            "weights": panels.past(sources, "Weight, zero while not asserted", "weight"),
            "q_values": panels.past(sources, "q-value, while asserted", "q_value", y_axis_type="log"),
            "response": panels.response(sources),
            "table": panels.table(sources),
            "play": models.Toggle(label="Play", width=72),
            "slider": models.Slider(start=0, end=1, value=1, show_value=False, sizing_mode="stretch_width"),
            "kind": models.RadioButtonGroup(labels=["All edges", "Lagged", "Instantaneous"], active=0),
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
                stack("matrix", width=580), stack("table", width=420, margin=(24, 0)), self._report, spacing=16, **_WIDE
            ),
            visible=False,  # until there is a frame
            syncable=False,
            **_WIDE,
        )

    def _connect(self, select: models.CustomJS) -> None:
        for name, attribute in {"play": "active", "slider": "value", "kind": "active", "focus": "value"}.items():
            self._parts[name].js_on_change(attribute, select)
        for name in ("nodes", "drivers", "edges", "cells", "rows"):
            self._sources[name].selected.js_on_change("indices", select)
        self._sources["frames"].js_on_change("streaming", select)
        self._parts["timeline"].js_on_event(events.Tap, select)


def _source(name: str, columns: str, sent: bool) -> models.ColumnDataSource:
    data: dict[str, Any] = {field: [] for field in columns.split()}
    return models.ColumnDataSource(data, name=f"{name}_data", syncable=sent, selected=models.Selection(syncable=False))


def _dates() -> models.DatetimeTickFormatter:
    return models.DatetimeTickFormatter(days="%d %b", months="%b %Y", hours="%d %b %H:%M", minutes="%H:%M")
