"""The page as one file that works offline."""

from collections.abc import Sequence
from dataclasses import dataclass
from html import escape

from bokeh.document import Document
from bokeh.embed import file_html
from bokeh.resources import Resources

from graphstream.core.history import History
from graphstream.views.buffer import FrameBuffer
from graphstream.views.page import TITLE, View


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
    view = View()
    view.show(buffer, _state(buffer, status), cleanup, trouble=not buffer.frames)
    document = Document()
    view.attach(document)
    resources = Resources("inline", log_level="error")
    return file_html(document, resources, TITLE)


def _state(buffer: FrameBuffer, status: str) -> str:
    if not buffer.frames:
        return "No snapshots: the run ended while the learner was still warming up."
    first = buffer.label(buffer.frames[0].time)
    last = buffer.label(buffer.frames[-1].time)
    span = first if first == last else f"{first} to {last}"
    return f"{span}. The feed's last state: {status}" if status else span


def explore(history: History) -> Page:
    """The report of a history, which a notebook shows. Its `html` is the text of the page.

    Examples
    --------
    >>> "Who drives whom" in explore(History([])).html
    True
    """
    return Page(render_report(FrameBuffer.of(history)))
