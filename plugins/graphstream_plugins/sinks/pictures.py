"""Pictures as files."""

import abc
import os
from collections.abc import Iterable
from typing import Any

import graphstream as gs
from graphstream import FileSink, views


class _PictureSink(FileSink, abc.ABC):
    """Keeps a frame of each snapshot, since a picture can be drawn only after the last."""

    wants_events = True

    def __init__(self, path: str | os.PathLike[str]):
        super().__init__(path)
        self.buffer = views.FrameBuffer()

    def open(self, source: gs.Source) -> None:
        super().open(source)
        self.source = source

    def write(self, graph: gs.Graph) -> None:
        self.buffer.add(graph)


class ReportSink(_PictureSink):
    """The interactive report, as one file that works offline."""

    @staticmethod
    def show(history: gs.History) -> Any:
        """The report for a notebook, which ``History.explore`` returns."""
        return views.explore(history)

    def finish(self) -> None:
        html = views.render_report(self.buffer, self.source.report.lines(), self.source.status)
        self.file.write(html.encode())


class FigureSink(_PictureSink):
    """A still figure of the last network, over connectedness and events."""

    @staticmethod
    def show(graphs: Iterable[gs.Graph], path: str | os.PathLike[str] | None = None) -> Any:
        """The figure that ``Graph.plot`` and ``History.plot`` return, and save to any `path`."""
        return views.plot(graphs, path)

    def finish(self) -> None:
        views.save_figure(views.draw_figure(self.buffer), self.file, self.path.suffix)
