"""The page as one file that works offline."""

from dataclasses import dataclass
from html import escape

from bokeh.document import Document
from bokeh.embed import file_html
from bokeh.resources import Resources

from graphstream.core.history import History
from graphstream.views.page import TITLE, View
from graphstream.views.recording import Recording


@dataclass(frozen=True, repr=False)
class Page:
    """A report, which a notebook shows in a frame of its own."""

    html: str

    def _repr_html_(self) -> str:
        return f'<iframe srcdoc="{escape(self.html)}" style="width: 100%; height: 1000px; border: 0"></iframe>'


def render(recording: Recording, report: list[str], status: str = "") -> str:
    """The HTML of a recording, with the source's clean-up report and last status."""
    state = "No snapshots: the run ended while the learner was still warming up."
    if recording.frames:
        span = " to ".join(dict.fromkeys(recording.label(recording.frames[at].time) for at in (0, -1)))
        state = f"{span}. The feed's last state: {status}" if status else span
    view, document = View(), Document()
    view.show(recording, state, report, trouble=not recording.frames)
    view.attach(document)
    resources = Resources("inline", log_level="error")
    return file_html(document, resources, TITLE)


def explore(history: History) -> Page:
    """The report of a history."""
    return Page(render(Recording.of(history), []))
