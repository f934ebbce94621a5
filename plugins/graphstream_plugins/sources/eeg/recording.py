"""What a reader of recordings gives, and how it is cut to the stretches worth learning."""

import bisect
import math
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple, Protocol

from graphstream.typing import Array
from graphstream_plugins.sources.eeg.channels import Channel


class Stretch(NamedTuple):
    """The unbroken samples from `first` up to `stop`. Sample k of the recording was taken at `origin` + k / rate."""

    origin: float
    first: int
    stop: int


class Mark(NamedTuple):
    """An annotation."""

    onset: float
    duration: float
    text: str


class Recording(Protocol):
    """Channels that can be read at any place."""

    channels: list[Channel]
    marks: list[Mark]
    files: list[Path]

    def stretches(self, pick: int) -> list[Stretch]:
        """The unbroken runs of one channel's samples, in order."""

    def read(self, picks: Sequence[int], first: int, out: Array) -> None:
        """Fill a (channels, samples) array from sample `first` on, within one stretch. The channels share a rate."""


def without(stretches: Iterable[Stretch], spans: Iterable[tuple[float, float]], rate: float) -> Iterator[Stretch]:
    """What is left outside these [from, to) spans of time. A span of no length only splits a stretch."""
    merged: list[list[float]] = []
    for low, high in sorted(spans):
        if merged and low <= merged[-1][1]:
            merged[-1][1] = max(merged[-1][1], high)
        else:
            merged.append([low, high])
    for origin, first, stop in stretches:
        at = bisect.bisect_left(merged, origin + first / rate, key=lambda span: span[1])
        while at < len(merged) and first < stop:
            # The slack lets a time that was rounded on saving still name its own sample.
            low, high = (math.ceil(min(max((time - origin) * rate - 0.05, first), stop)) for time in merged[at])
            if low > first:
                yield Stretch(origin, first, low)
            first, at = high, at + 1
        if first < stop:
            yield Stretch(origin, first, stop)
