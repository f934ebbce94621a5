"""What the reader of a format gives: channels, annotations, and unbroken segments of samples."""

import bisect
import math
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple, Protocol

from graphstream.typing import Array
from graphstream_plugins.sources.eeg.channels import Channel

_ROUNDING = 0.05  # of a sample, so that a time that was rounded on saving still names its own


class Segment(NamedTuple):
    """The unbroken samples from `first` up to `stop`.

    Samples are counted through the whole recording. Sample k was taken at `origin` + k / rate.
    """

    origin: float
    first: int
    stop: int

    @property
    def n_samples(self) -> int:
        """The length of the segment."""
        return self.stop - self.first

    def time_of(self, sample: int, rate: float) -> float:
        """When a sample was taken, in seconds."""
        return self.origin + sample / rate

    def sample_at(self, time: float, rate: float) -> int:
        """The first sample that was taken at this time or later, or `stop` if there is none."""
        position = (time - self.origin) * rate - _ROUNDING
        return math.ceil(min(max(position, self.first), self.stop))


class Annotation(NamedTuple):
    """A text on the recording. Times are in seconds."""

    onset: float
    duration: float
    text: str


class TimeSpan(NamedTuple):
    """The seconds from `start` up to, and without, `end`."""

    start: float
    end: float


class FormatReader(Protocol):
    """Channels that can be read at any place. A *pick* is the position of a channel."""

    channels: list[Channel]
    annotations: list[Annotation]
    files: list[Path]

    def segments(self, pick: int) -> list[Segment]:
        """The unbroken runs of one channel's samples, in order."""

    def read(self, picks: Sequence[int], first: int, out: Array) -> None:
        """Fill a (channels, samples) array from sample `first` on.

        The channels share a rate, and the samples lie within one segment.
        """


def without(
    segments: Iterable[Segment], spans: Iterable[tuple[float, float]], rate: float
) -> Iterator[Segment]:
    """What is left outside these spans of time. A span of no length only splits a segment."""
    cuts = _merged(spans)
    for segment in segments:
        rest = segment
        begins = segment.time_of(segment.first, rate)
        first_cut = bisect.bisect_left(cuts, begins, key=lambda cut: cut.end)
        for position in range(first_cut, len(cuts)):
            cut = cuts[position]
            before = rest._replace(stop=rest.sample_at(cut.start, rate))
            if before.n_samples:
                yield before
            rest = rest._replace(first=rest.sample_at(cut.end, rate))
            if not rest.n_samples:
                break
        if rest.n_samples:
            yield rest


def _merged(spans: Iterable[tuple[float, float]]) -> list[TimeSpan]:
    """The spans in order, with those that touch or overlap joined."""
    merged: list[TimeSpan] = []
    for start, end in sorted(spans):
        if merged and start <= merged[-1].end:
            merged[-1] = TimeSpan(merged[-1].start, max(merged[-1].end, end))
        else:
            merged.append(TimeSpan(start, end))
    return merged
