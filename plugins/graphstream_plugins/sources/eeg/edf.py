"""Reads EDF, EDF+ and BDF a few records at a time.

edfio loads a BDF file whole, and does not tell when each record of an EDF+D file began. So it is handed the header
with one run of records at a time, and the time-stamped annotation lists are read here.
The layout is that of https://www.edfplus.info/specs/edfplus.html.
"""

import itertools
import re
import warnings
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import edfio
import numpy as np

import graphstream as gs
from graphstream.typing import Array
from graphstream_plugins.sources.eeg.channels import Channel
from graphstream_plugins.sources.eeg.recording import Mark, Stretch

_SCAN = 2**21  # bytes searched for annotations at once
_LIST = re.compile(rb"([+-][\d.]+)(?:\x15([\d.]*))?\x14([^\x00]*)")  # onset, duration, texts


class EdfFile:
    """A recording in the European Data Format, or in BioSemi's 24-bit form of it."""

    def __init__(self, path: Path, report: gs.Report) -> None:
        self.path, self.files = path, [path]
        self.marks: list[Mark] = []
        self._run = (0, 0)
        try:
            self._read_header()
            self._count_records(report)
            self.onsets = self._scan_annotations()
        except OSError as error:
            raise gs.GraphstreamError(f"Cannot read {path}: {error.strerror}.") from None
        except gs.GraphstreamError:
            raise
        except ValueError as error:
            raise gs.GraphstreamError(
                f"{path} is damaged, or not EDF or BDF: {error!s:.80}. Export it again."
            ) from None

    def stretches(self, pick: int) -> list[Stretch]:
        size, rate = self.sizes[pick], self.channels[pick].rate
        steps = (np.diff(self.onsets) - self.duration) * rate  # in samples
        if (steps < -0.5).any():
            at = int((steps < -0.5).argmax()) + 2
            raise gs.GraphstreamError(f"Record {at} of {self.path} starts before the last one ends. Export it again.")
        edges = [0, *(np.flatnonzero(steps > 0.5) + 1).tolist(), len(self.onsets)]
        return [Stretch(self.onsets[a] - a * size / rate, a * size, b * size) for a, b in itertools.pairwise(edges)]

    def read(self, picks: Sequence[int], first: int, out: Array) -> None:
        size, rate, count = self.sizes[picks[0]], self.channels[picks[0]].rate, out.shape[1]
        record, skip = divmod(first, size)
        run = record, -(-(first + count) // size)
        with warnings.catch_warnings(action="ignore"):  # of a header that counts other records than these
            if run != self._run:  # one record may last for hours, and serve many reads
                self._run, self._signals = run, self._parse(self._records(*run)).signals
            for row, pick in zip(out, picks, strict=True):
                signal = self._signals[pick]
                # Asking for `digital` unpacks the channel once, where each slice would do so again.
                whole = len(signal.digital) == count
                row[:] = signal.data if whole else signal.get_data_slice(skip / rate, (skip + count) / rate)

    def _parse(self, records: bytes) -> Any:
        read = edfio.read_bdf if self.header.startswith(b"\xff") else edfio.read_edf
        return read(self.header + records, header_encoding="latin-1")

    def _records(self, first: int, stop: int) -> bytes:
        with self.path.open("rb") as file:
            file.seek(len(self.header) + first * self.record_bytes)
            return file.read((stop - first) * self.record_bytes)

    def _read_header(self) -> None:
        with self.path.open("rb") as file:
            fixed = file.read(256)
            if len(fixed) < 256 or not fixed.startswith((b"0", b"\xffBIOSEMI")):
                raise ValueError("it does not start with a header")
            count = int(fixed[252:256])
            self.header = fixed + file.read(256 * max(count, 0))
        if len(self.header) != 256 * (count + 1) or len(self.header) != int(fixed[184:192]):
            raise ValueError("its header is not of the length that it states")
        labels = [self.header[256 + 16 * at :][:16].rstrip() for at in range(count)]
        sizes = [int(self.header[256 + 216 * count + 8 * at :][:8]) for at in range(count)]
        sample_bytes, notes = (3, b"BDF Annotations") if fixed.startswith(b"\xff") else (2, b"EDF Annotations")
        if set(labels) <= {notes}:
            raise gs.GraphstreamError(f"{self.path} holds annotations but no signal. Give the recording itself.")
        self.duration = float(fixed[244:252])
        if min(sizes) < 1 or not 0 < self.duration < np.inf:
            raise ValueError("its records are empty")
        ends = [sample_bytes * end for end in itertools.accumulate(sizes, initial=0)]
        self.record_bytes = ends[-1]
        self.note_bytes = [slice(ends[at], ends[at + 1]) for at in range(count) if labels[at] == notes]
        with warnings.catch_warnings(action="ignore"):
            signals = self._parse(b"").signals
        self.sizes = [signal.samples_per_data_record for signal in signals]
        self.channels = [Channel(signal.label.strip("\0 "), signal.sampling_frequency) for signal in signals]

    def _count_records(self, report: gs.Report) -> None:
        self.count, rest = divmod(self.path.stat().st_size - len(self.header), self.record_bytes)
        stated = int(self.header[236:244])  # −1 while the recording is under way
        if not self.count:
            raise gs.GraphstreamError(f"{self.path} is cut short before its first whole record. Copy it again.")
        if self.count < stated or (rest and self.count != stated):
            of = f" of {stated:,}" if stated > self.count else ""
            report.add(f"The file is cut short: its {self.count:,} whole records{of} are read")
        elif self.count > stated >= 0:
            report.add(f"The header counts {stated:,} records, but the file holds {self.count:,}: all are read")

    def _scan_annotations(self) -> Array:
        """Gather `marks`, and give the time at which each record began. Both count from the first sample."""
        onsets = np.arange(self.count) * self.duration
        step = max(1, _SCAN // self.record_bytes)
        for first in range(0, self.count if self.note_bytes else 0, step):
            records = np.frombuffer(self._records(first, min(first + step, self.count)), np.uint8)
            lists = [records.reshape(-1, self.record_bytes)[:, place] for place in self.note_bytes]
            clock = np.ascontiguousarray(lists[0]).view(f"S{lists[0].shape[1]}").ravel()
            onsets[first : first + step] = [float(text.partition(b"\x14")[0]) for text in clock.tolist()]
            for notes in lists:
                # A separator ends each onset and each text, so a record that only keeps time has one such end.
                separators = notes == 0x14
                for record in notes[(separators[:, 1:] & (notes[:, :-1] != 0x14)).sum(1) > 1]:
                    self.marks += _marks(record.tobytes())
        self.marks = [mark._replace(onset=round(mark.onset - float(onsets[0]), 9)) for mark in self.marks]
        return onsets - onsets[0]


def _marks(record: bytes) -> list[Mark]:
    return [
        Mark(float(onset), float(duration or 0), text)
        for onset, duration, texts in _LIST.findall(record)
        for text in texts.decode(errors="replace").split("\x14")
        if text
    ]
