"""The source for recordings, on disk or in memory."""

import dataclasses
import math
import os
import re
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

import graphstream as gs
from graphstream.typing import Array
from graphstream_plugins.sources.eeg import mne_readers
from graphstream_plugins.sources.eeg.channels import Channel
from graphstream_plugins.sources.eeg.edf import EdfReader
from graphstream_plugins.sources.eeg.formats import MNE_ENDINGS
from graphstream_plugins.sources.eeg.reader import (
    Annotation,
    FormatReader,
    Segment,
    TimeSpan,
    without,
)
from graphstream_plugins.sources.eeg.source import EegSource

_BLOCK = 2**20  # samples read at once, over all channels: 8 MB as floats

# How mne marks an artefact, and how mne, EEGLAB and BrainVision mark a join of two recordings.
_BAD = re.compile(r"bad(?![a-z])", re.IGNORECASE)
_BOUNDARY = re.compile(r"(edge|boundary|new segment)(?![a-z])", re.IGNORECASE)


class _Read(NamedTuple):
    """Samples that are read at once, from `first` on."""

    first: int
    times: Array
    after_gap: bool


class RecordingSource(EegSource):
    """An EEG recording: EDF, BDF, BrainVision, FIF, EEGLAB, or mne's Raw or Epochs.

    The parameters are those of `EegSource`.

    Examples
    --------
    >>> import tempfile, edfio
    >>> signals = [edfio.EdfSignal(np.arange(200.0), 100, label=name) for name in ("Fz", "Cz")]
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     path = Path(folder, "rest.edf")
    ...     edfio.Edf(signals).write(path)
    ...     gs.open_source(path, start=0.5).to_frame().shape
    (150, 2)
    """

    length: int

    def open(self, origin: Any) -> Sequence[Channel]:
        """Open a path, a Raw or an Epochs, and list all its channels."""
        self.reader = _open_reader(origin, self.report)
        self.files = self.reader.files
        return self.reader.channels

    def prepare(self) -> None:
        """Find the segments that are worth learning."""
        annotations = sorted(self.reader.annotations)
        self.segments = self._without_bad_spans(self._segments_in_range(), annotations)

        rate = self.filter.rate
        self.report_gaps(
            "No lag reaches across the gaps and trial edges",
            [segment.time_of(segment.first, rate) for segment in self.segments[1:]],
        )
        decimate = self.filter.decimate
        self.length = sum(math.ceil(segment.n_samples / decimate) for segment in self.segments)
        if isinstance(self.reader, mne_readers.EpochsReader):
            start = float(self.reader.epochs.tmin)
            self.traits = dataclasses.replace(self.traits, pooled=True, trial_start=start)
            self.every = self.length  # a graph of some of the trials would be of no use
        self.annotations = [
            (annotation.onset, annotation.text)
            for annotation in annotations
            if self.start <= annotation.onset < self.end
        ]

    def samples(self) -> Iterator[gs.Block]:
        """The chosen channels within the time range, unfiltered."""
        for first, times, after_gap in self._reads():
            values = np.empty((len(self.nodes), len(times)))
            self.reader.read(self.picks, first, values)
            gaps = np.arange(len(times)) == 0 if after_gap else None
            yield gs.Block(pd.Index(times, name="time", copy=False), self.nodes, values.T, gaps)

    def to_frame(self) -> pd.DataFrame:
        """All the rows. Unfiltered, they are read straight into the frame, which saves a copy."""
        if self.filter.steps():
            return super().to_frame()
        times = np.empty(self.length)
        values = np.empty((len(self.nodes), self.length))
        filled = 0
        for read in self._reads():
            rows = slice(filled, filled + len(read.times))
            times[rows] = read.times
            self.reader.read(self.picks, read.first, values[:, rows])
            filled = rows.stop
        self.report.announce()
        index = pd.Index(times, name="time", copy=False)
        return pd.DataFrame(values.T, index, list(self.nodes), copy=False)

    def _segments_in_range(self) -> list[Segment]:
        whole = self.reader.segments(self.picks[0])
        outside = [TimeSpan(-math.inf, self.start), TimeSpan(self.end, math.inf)]
        segments = list(without(whole, outside, self.filter.rate))
        if not segments:
            ends = whole[-1].time_of(whole[-1].stop, self.filter.rate)
            raise gs.GraphstreamError(
                f"No sample lies between start and end. The recording ends at {ends:g} s."
            )
        return segments

    def _without_bad_spans(
        self, segments: list[Segment], annotations: list[Annotation]
    ) -> list[Segment]:
        """Cut out what is annotated as bad, and split the rest at each boundary."""
        cuts = []
        for onset, duration, text in annotations:
            if _BAD.match(text):
                cuts.append(TimeSpan(onset, onset + duration))
            elif _BOUNDARY.match(text):
                cuts.append(TimeSpan(onset, onset))
        good = list(without(segments, cuts, self.filter.rate))
        if not good:
            raise gs.GraphstreamError(
                "Every sample is annotated as bad. Choose another range, or mend the marks."
            )
        lost = _n_samples(segments) - _n_samples(good)
        if lost:
            step = "Samples in spans annotated as bad are left out"
            self.report.add(step, lost, [f"{lost / self.filter.rate:g} s in all"])
        return good

    def _reads(self) -> Iterator[_Read]:
        rate = self.filter.rate
        # A read of an EDF file takes in all its channels, however few are chosen.
        samples_a_row = sum(channel.rate for channel in self.reader.channels) / rate
        n_rows = max(1, int(_BLOCK / samples_a_row))
        after_gap = False
        for segment in self.segments:
            for first in range(segment.first, segment.stop, n_rows):
                samples = np.arange(first, min(first + n_rows, segment.stop), dtype=float)
                yield _Read(first, samples / rate + segment.origin, after_gap)
                after_gap = False
            after_gap = True


def _n_samples(segments: list[Segment]) -> int:
    return sum(segment.n_samples for segment in segments)


def _open_reader(origin: Any, report: gs.Report) -> FormatReader:
    if isinstance(origin, list | tuple):
        if len(origin) != 1:
            raise gs.GraphstreamError(f"Give one recording at a time, not {len(origin)}.")
        origin = origin[0]
    if not isinstance(origin, str | os.PathLike):
        return mne_readers.from_memory(origin, report)
    path = Path(origin).expanduser()
    if not path.is_file():
        raise gs.GraphstreamError(f"There is no file {str(origin)!r}. Check the path.")
    if path.name.lower().endswith(MNE_ENDINGS):
        return mne_readers.from_file(path, report)
    return EdfReader(path, report)
