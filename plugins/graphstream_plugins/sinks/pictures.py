"""Pictures as files."""

import abc
import os

import graphstream as gs
from graphstream import FileSink
from graphstream.views.recording import Recording


class _Recorder(FileSink, abc.ABC):
    wants_events = True

    def __init__(self, path: str | os.PathLike[str]):
        super().__init__(path)
        self.recording = Recording()

    def open(self, source: gs.Source) -> None:
        super().open(source)
        self.source = source

    def write(self, graph: gs.Graph) -> None:
        self.recording.add(graph)


class ReportSink(_Recorder):
    """The interactive report, as one file that works offline."""

    def finish(self) -> None:
        from graphstream.views.report import render

        self.file.write(render(self.recording, self.source.report.lines(), self.source.status).encode())


class FigureSink(_Recorder):
    """A still figure of the last network, over connectedness and events."""

    def finish(self) -> None:
        from graphstream.views.figures import draw, save

        save(draw(self.recording), self.file, self.path.suffix)
