"""Reads EDF, EDF+ and BDF a few records at a time.

edfio loads a BDF file whole, and does not tell when each record of an EDF+D file began. So it is
handed the header with one run of records at a time, and the time-stamped annotation lists (TALs)
are read here.
"""

import itertools
import math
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
from graphstream_plugins.sources.eeg.edf_header import read_header
from graphstream_plugins.sources.eeg.reader import Annotation, Segment

_SCAN_BYTES = 2**21  # searched for annotations at once, which bounds the memory
_TOLERANCE = 0.5  # samples by which a record may start early or late, since onsets are rounded
_DECIMALS = 9  # of an onset; any further ones are the noise of a subtraction

_SEPARATOR = b"\x14"  # ends the time of a TAL, and each of its texts
_TAL = re.compile(rb"(?P<onset>[+-][\d.]+)(?:\x15(?P<duration>[\d.]*))?\x14(?P<texts>[^\x00]*)")


class EdfReader:
    """A recording in the European Data Format, or in BioSemi's 24-bit form of it."""

    def __init__(self, path: Path, report: gs.Report) -> None:
        self.path = path
        self.files = [path]
        try:
            self._header = read_header(path)
            with warnings.catch_warnings(action="ignore"):  # of a header without its records
                signals = self._parse_signals(b"")
            self.channels = [
                Channel(signal.label.strip("\0 "), signal.sampling_frequency) for signal in signals
            ]
            self._samples_a_record = [signal.samples_per_data_record for signal in signals]
            self._n_records = self._count_records(report)
            self._onsets, self.annotations = self._scan_annotations()
        except OSError as error:
            raise gs.GraphstreamError(f"Cannot read {path}: {error.strerror}.") from None
        except gs.GraphstreamError:
            raise
        except ValueError as error:
            raise gs.GraphstreamError(
                f"{path} is damaged, or not EDF or BDF: {error!s:.80}. Export it again."
            ) from None
        # One record may last for hours and serve many reads, so the latest records are kept.
        self._loaded_records = range(0)
        self._loaded_signals = signals

    def segments(self, pick: int) -> list[Segment]:
        """The runs of records that follow each other without a gap."""
        size = self._samples_a_record[pick]
        rate = self.channels[pick].rate
        missing_samples = (np.diff(self._onsets) - self._header.record_duration) * rate
        overlaps = np.flatnonzero(missing_samples < -_TOLERANCE)
        if len(overlaps):
            number = overlaps[0] + 2  # the later record of the pair, counted from 1
            raise gs.GraphstreamError(
                f"Record {number} of {self.path} starts before the last one ends. Export it again."
            )
        after_gaps = np.flatnonzero(missing_samples > _TOLERANCE) + 1
        segments = []
        for record, stop in itertools.pairwise([0, *after_gaps.tolist(), self._n_records]):
            first = record * size
            segments.append(Segment(self._onsets[record] - first / rate, first, stop * size))
        return segments

    def read(self, picks: Sequence[int], first: int, out: Array) -> None:
        """Fill a (channels, samples) array from sample `first` on."""
        size = self._samples_a_record[picks[0]]
        rate = self.channels[picks[0]].rate
        n_samples = out.shape[1]
        first_record, skipped = divmod(first, size)
        records = range(first_record, math.ceil((first + n_samples) / size))
        with warnings.catch_warnings(action="ignore"):  # of a header that counts other records
            if records != self._loaded_records:
                self._loaded_signals = self._parse_signals(self._read_records(records))
                self._loaded_records = records
            for row, pick in zip(out, picks, strict=True):
                signal = self._loaded_signals[pick]
                # Asking for `digital` unpacks the channel once, where each slice would do so again.
                if len(signal.digital) == n_samples:
                    row[:] = signal.data
                else:
                    row[:] = signal.get_data_slice(skipped / rate, (skipped + n_samples) / rate)

    def _parse_signals(self, records: bytes) -> Any:
        read = edfio.read_bdf if self._header.is_bdf else edfio.read_edf
        return read(self._header.content + records, header_encoding="latin-1").signals

    def _read_records(self, records: range) -> bytes:
        with self.path.open("rb") as file:
            file.seek(len(self._header.content) + records.start * self._header.record_bytes)
            return file.read(len(records) * self._header.record_bytes)

    def _count_records(self, report: gs.Report) -> int:
        """The whole records in the file, whatever its header states."""
        data_bytes = self.path.stat().st_size - len(self._header.content)
        count, spare_bytes = divmod(data_bytes, self._header.record_bytes)
        stated = self._header.stated_records
        if not count:
            raise gs.GraphstreamError(
                f"{self.path} is cut short before its first whole record. Copy it again."
            )
        if count < stated:
            report.add(f"The file is cut short: its {count:,} whole records of {stated:,} are read")
        elif count > stated and spare_bytes:
            report.add(f"The file is cut short: its {count:,} whole records are read")
        elif count > stated >= 0:
            report.add(
                f"The header counts {stated:,} records, but the file holds {count:,}: all are read"
            )
        return count

    def _scan_annotations(self) -> tuple[Array, list[Annotation]]:
        """The onset of each record, and the annotations. Both count from the first sample."""
        header = self._header
        if not header.annotation_signals:
            return np.arange(self._n_records) * header.record_duration, []

        onsets = np.empty(self._n_records)
        found = []
        stride = max(1, _SCAN_BYTES // header.record_bytes)
        for first in range(0, self._n_records, stride):
            stop = min(first + stride, self._n_records)
            content = self._read_records(range(first, stop))
            records = np.frombuffer(content, np.uint8).reshape(-1, header.record_bytes)
            signals = [records[:, place] for place in header.annotation_signals]
            onsets[first:stop] = _record_onsets(signals[0])
            for signal in signals:
                for record in signal[_has_text(signal)]:
                    found += _parse_annotations(record.tobytes())

        start = float(onsets[0])
        annotations = [
            Annotation(round(onset - start, _DECIMALS), duration, text)
            for onset, duration, text in found
        ]
        return onsets - start, annotations


def _record_onsets(signal: Array) -> list[float]:
    """In the first annotation signal, (records, bytes), each record starts with its own onset."""
    texts = np.ascontiguousarray(signal).view(f"S{signal.shape[1]}").ravel()
    return [float(text.partition(_SEPARATOR)[0]) for text in texts.tolist()]


def _has_text(signal: Array) -> Array:
    """Which records of an annotation signal hold more than their onset. Most do not."""
    is_separator = signal == ord(_SEPARATOR)
    ends_field = is_separator[:, 1:] & ~is_separator[:, :-1]
    return ends_field.sum(axis=1) > 1


def _parse_annotations(record: bytes) -> list[Annotation]:
    annotations = []
    for onset, duration, texts in _TAL.findall(record):
        for text in filter(None, texts.split(_SEPARATOR)):
            decoded = text.decode(errors="replace")
            annotations.append(Annotation(float(onset), float(duration or 0), decoded))
    return annotations
