"""The source for recordings, on disk or in memory."""

import math
import os
import re
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

import graphstream as gs
from graphstream.typing import Array
from graphstream_plugins.sources.eeg import MNE_ENDINGS, mne_data
from graphstream_plugins.sources.eeg.channels import Channel
from graphstream_plugins.sources.eeg.edf import EdfFile
from graphstream_plugins.sources.eeg.electrodes import Electrodes
from graphstream_plugins.sources.eeg.recording import Recording, without

_BLOCK = 2**20  # samples read at once, over all channels
_BAD = re.compile(r"bad(?![a-z])", re.IGNORECASE)
_SEAM = re.compile(r"(edge|boundary|new segment)(?![a-z])", re.IGNORECASE)


class Recorded(Electrodes):
    """An EEG recording: EDF, BDF, BrainVision, FIF, EEGLAB, or mne's Raw or Epochs."""

    length: int

    def describe(self, origin: Any) -> Sequence[Channel]:
        self.recording = _open(origin, self.report)
        self.files = self.recording.files
        return self.recording.channels

    def prepare(self) -> None:
        rate, marks = self.filter.rate, sorted(self.recording.marks)
        whole = self.recording.stretches(self.picks[0])
        in_range = list(without(whole, [(-math.inf, self.start), (self.end, math.inf)], rate))
        if not in_range:
            last = whole[-1].origin + whole[-1].stop / rate
            raise gs.GraphstreamError(f"No sample lies between start and end. The recording ends at {last:g} s.")
        bad = [(mark.onset, mark.onset + mark.duration) for mark in marks if _BAD.match(mark.text)]
        seams = [(mark.onset, mark.onset) for mark in marks if _SEAM.match(mark.text)]
        self.stretches = list(without(in_range, bad + seams, rate))
        if not self.stretches:
            raise gs.GraphstreamError("Every sample is annotated as bad. Choose another range, or mend the marks.")
        if lost := sum(s.stop - s.first for s in in_range) - sum(s.stop - s.first for s in self.stretches):
            self.report.add("Samples in spans annotated as bad are left out", lost, [f"{lost / rate:g} s in all"])
        if resumed := [f"before {s.origin + s.first / rate:g} s" for s in self.stretches[1:]]:
            self.report.add("No lag reaches across the gaps and trial edges", len(resumed), resumed)
        self.length = sum(math.ceil((s.stop - s.first) / self.filter.decimate) for s in self.stretches)
        self.annotations = [(mark.onset, mark.text) for mark in marks if self.start <= mark.onset < self.end]

    def samples(self) -> Iterator[gs.Block]:
        for first, times, gap in self._pieces():
            values = np.empty((len(self.nodes), len(times)))
            self.recording.read(self.picks, first, values)
            gaps = np.arange(len(times)) == 0 if gap else None
            yield gs.Block(pd.Index(times, name="time", copy=False), self.nodes, values.T, gaps)

    def to_frame(self) -> pd.DataFrame:
        """All the rows. Unfiltered, they are read straight into the frame."""
        if self.filter.steps():
            return super().to_frame()
        index, values, at = np.empty(self.length), np.empty((len(self.nodes), self.length)), 0
        for first, times, _ in self._pieces():
            index[at : at + len(times)] = times
            self.recording.read(self.picks, first, values[:, at : at + len(times)])
            at += len(times)
        self.report.announce()
        return pd.DataFrame(values.T, pd.Index(index, name="time", copy=False), list(self.nodes), copy=False)

    def _pieces(self) -> Iterator[tuple[int, Array, bool]]:
        """For each read: its first sample, its times, and whether it follows a gap."""
        # A read of an EDF file takes in all its channels, however few are chosen.
        width = sum(channel.rate for channel in self.recording.channels) / self.filter.rate
        rows = max(1, int(_BLOCK / width))
        for part, (origin, first, stop) in enumerate(self.stretches):
            for at in range(first, stop, rows):
                times = np.arange(at, min(at + rows, stop), dtype=float) / self.filter.rate + origin
                yield at, times, part > 0 and at == first


def _open(origin: Any, report: gs.Report) -> Recording:
    if isinstance(origin, list | tuple):
        if len(origin) != 1:
            raise gs.GraphstreamError(f"Give one recording at a time, not {len(origin)}.")
        origin = origin[0]
    if not isinstance(origin, str | os.PathLike):
        return mne_data.wrap(origin, report)
    path = Path(origin).expanduser()
    if not path.is_file():
        raise gs.GraphstreamError(f"There is no file {str(origin)!r}. Check the path.")
    return mne_data.read(path, report) if path.name.lower().endswith(MNE_ENDINGS) else EdfFile(path, report)
