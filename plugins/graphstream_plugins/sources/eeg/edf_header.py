"""Where things lie in an EDF or BDF file, by https://www.edfplus.info/specs/edfplus.html."""

import itertools
import math
from dataclasses import dataclass
from pathlib import Path

import graphstream as gs

# The header is a fixed part, and then as many bytes again for each signal.
_FIXED_BYTES = 256
_SIGNAL_BYTES = 256

# Fields of the fixed part.
_HEADER_LENGTH = slice(184, 192)
_N_RECORDS = slice(236, 244)
_RECORD_DURATION = slice(244, 252)
_N_SIGNALS = slice(252, 256)

_EDF_VERSION = b"0"
_BDF_VERSION = b"\xffBIOSEMI"


@dataclass(frozen=True)
class Header:
    """What is needed to find a record, and the annotations within it.

    Attributes
    ----------
    content
        The header as it stands in the file.
    stated_records
        The count of records, which is −1 while the recording is under way.
    record_duration
        In seconds.
    annotation_signals
        The bytes of a record that each annotation signal takes up.
    """

    content: bytes
    is_bdf: bool
    stated_records: int
    record_duration: float
    record_bytes: int
    annotation_signals: list[slice]


def read_header(path: Path) -> Header:
    """The header of a file. A damaged one raises ValueError."""
    with path.open("rb") as file:
        fixed = file.read(_FIXED_BYTES)
        if len(fixed) < _FIXED_BYTES or not fixed.startswith((_EDF_VERSION, _BDF_VERSION)):
            raise ValueError("it does not start with a header")
        n_signals = int(fixed[_N_SIGNALS])
        content = fixed + file.read(_SIGNAL_BYTES * max(n_signals, 0))
    expected = _FIXED_BYTES + _SIGNAL_BYTES * n_signals
    if len(content) != expected or len(content) != int(fixed[_HEADER_LENGTH]):
        raise ValueError("its header is not of the length that it states")

    labels = _signal_field(content, n_signals, offset=0, width=16)
    sample_counts = [int(text) for text in _signal_field(content, n_signals, offset=216, width=8)]
    is_bdf = fixed.startswith(_BDF_VERSION)
    annotation_label = b"BDF Annotations" if is_bdf else b"EDF Annotations"
    if set(labels) <= {annotation_label}:
        raise gs.GraphstreamError(
            f"{path} holds annotations but no signal. Give the recording itself."
        )
    duration = float(fixed[_RECORD_DURATION])
    if min(sample_counts) < 1 or not 0 < duration < math.inf:
        raise ValueError("its records are empty")

    sample_bytes = 3 if is_bdf else 2
    edges = [sample_bytes * edge for edge in itertools.accumulate(sample_counts, initial=0)]
    annotation_signals = [
        slice(edges[signal], edges[signal + 1])
        for signal, label in enumerate(labels)
        if label == annotation_label
    ]
    return Header(
        content=content,
        is_bdf=is_bdf,
        stated_records=int(fixed[_N_RECORDS]),
        record_duration=duration,
        record_bytes=edges[-1],
        annotation_signals=annotation_signals,
    )


def _signal_field(content: bytes, n_signals: int, offset: int, width: int) -> list[bytes]:
    """One field of every signal, where the fields before it take `offset` bytes for each signal."""
    first = _FIXED_BYTES + offset * n_signals
    starts = range(first, first + width * n_signals, width)
    return [content[start : start + width].rstrip() for start in starts]
