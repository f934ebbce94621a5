"""The page, as one file that works offline."""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from html import escape
from pathlib import Path
from string import Template
from typing import Any

from graphstream.core.history import History
from graphstream.errors import writable
from graphstream.views import packing, theme
from graphstream.views.buffer import FrameBuffer
from graphstream.views.health import State
from graphstream.views.placement import arrange

_WEB = Path(__file__).parent / "web"
# They are joined into one module, so each may use the names of those before it.
_SCRIPTS = "dom data edges charts timeline scenes clusters network matrix panels detail feed main"


@dataclass(frozen=True, repr=False)
class Page:
    """A report, which a notebook shows in a frame of its own."""

    html: str

    def _repr_html_(self) -> str:
        style = "width: 100%; height: 1000px; border: 0"
        return f'<iframe srcdoc="{escape(self.html)}" style="{style}"></iframe>'


def render_report(buffer: FrameBuffer, cleanup: Sequence[str] = (), status: str = "") -> str:
    """The interactive report, as HTML that needs no other file and no network.

    Parameters
    ----------
    buffer
        The snapshots.
    cleanup
        What was done to the data, as from ``source.report.lines()``.
    status
        The last state of a live feed.

    Examples
    --------
    >>> render_report(FrameBuffer()).startswith("<!DOCTYPE html>")
    True
    """
    content: dict[str, Any] = {"cleanup": list(map(writable, cleanup))}
    if not buffer.frames or not buffer.nodes:
        words = "The run ended while the learner was still warming up."
        content["state"] = State("No snapshots", words, "warning")._asdict()
        return render_page(content)
    if status:
        content["state"] = State("Report", f"The feed's last state: {status}", "over")._asdict()
    content["head"] = packing.head(buffer, arrange(buffer))
    content["pieces"] = list(packing.pieces(buffer))
    return render_page(content)


def render_page(content: dict[str, Any] | None) -> str:
    """The page around its content. Without any, it asks the server that sent it."""

    def read(name: str) -> str:
        return (_WEB / name).read_text(encoding="utf-8")

    colors = "".join(f"--{name}: {color};" for name, color in theme.COLORS.items())
    return Template(read("page.html")).substitute(
        style=f":root {{{colors}}}\n{read('page.css')}",
        script="\n".join(read(f"{name}.js") for name in _SCRIPTS.split()),
        content=json.dumps(content).replace("<", "\\u003c"),  # so that no name ends the script
    )


def explore(history: History) -> Page:
    """The report of a history, which a notebook shows. Its `html` is the text of the page.

    Examples
    --------
    >>> "Who drives whom" in explore(History([])).html
    True
    """
    return Page(render_report(FrameBuffer.of(history)))
