"""What recordings and live streams share: their options, channels and filters."""

import abc
import contextlib
import dataclasses
import math
from collections.abc import Iterator, Sequence
from typing import Any

import graphstream as gs
from graphstream.errors import check_number
from graphstream_plugins.sources.eeg.bands import read_bands
from graphstream_plugins.sources.eeg.channels import Channel, Names, choose, controls
from graphstream_plugins.sources.eeg.filters import Filter


class EegSource(gs.Source):
    """Evenly sampled channels, with times in seconds.

    Parameters
    ----------
    origin
        What to open: a recording, or the name of a stream.
    channels, exclude
        Names, or patterns such as ``"C*"``, in a list or joined by commas.
    start, end
        The time range in seconds. `end` is not included.
    highpass, lowpass, notch
        Causal filters, in Hz. They are off by default, since filters distort lagged links.
    decimate
        Keep one row in so many, after an anti-aliasing filter.
    band
        The bands in which to measure flows: names such as ``"alpha"`` or ranges such as ``"8-12"``,
        in a list or joined by commas. The signal is not filtered.
    values, follow
        The options of every source. The values are always a signal, and only a stream can be
        followed.
    """

    def __init__(
        self,
        origin: Any,
        channels: Names = None,
        exclude: Names = None,
        start: float | None = None,
        end: float | None = None,
        highpass: float | None = None,
        lowpass: float | None = None,
        notch: float | None = None,
        decimate: int = 1,
        values: str | None = None,
        follow: bool = False,
        band: Names = None,
    ) -> None:
        super().__init__()
        if values not in (None, "signal"):
            raise gs.GraphstreamError(
                f"EEG is a signal, not {values}. Leave out the option 'values'."
            )
        if follow and not self.live:
            raise gs.GraphstreamError(
                "A recording cannot be followed. Leave that out, or use lsl:NAME for live EEG."
            )
        self.start = -math.inf if start is None else _seconds("start", start)
        self.end = math.inf if end is None else _seconds("end", end)
        if self.end <= self.start:
            raise gs.GraphstreamError(f"end ({end:g} s) must come after start ({start:g} s).")

        found = self.open(origin)
        chosen = choose(found, channels, exclude, self.report)
        self.nodes = tuple(chosen)
        self.picks = list(chosen.values())
        others = controls({name: found[pick] for name, pick in chosen.items()})
        if others:
            self.report.add(f"Channels that are not EEG ({len(others)}): {', '.join(others)}")
        self.traits = gs.Traits(mixed=True, controls=others, order=self.nodes)

        recorded_rate = found[self.picks[0]].rate
        self.filter = Filter(recorded_rate, highpass, lowpass, notch, decimate)
        if steps := self.filter.steps():
            self.report.add(
                f"The signal is filtered, which can distort lagged links: {', '.join(steps)}"
            )
        self.rate = recorded_rate / decimate
        self.bands = {} if band is None else read_bands(band, self.rate)
        self.every = max(1, round(self.rate))  # a graph each second
        self.prepare()

    @abc.abstractmethod
    def open(self, origin: Any) -> Sequence[Channel]:
        """Open the recording or stream, and list all its channels."""

    def prepare(self) -> None:
        """Get ready to read, now that the channels are chosen."""

    @abc.abstractmethod
    def samples(self) -> Iterator[gs.Block]:
        """The chosen channels within the time range, unfiltered."""

    def blocks(self) -> Iterator[gs.Block]:
        """The samples, filtered if the user asked for it."""
        if self.filter.steps():
            return self.filter(self.samples())
        return self.samples()

    def mark(self, graph: gs.Graph) -> None:
        """Add the chosen bands too, which the measures by frequency then use."""
        super().mark(graph)
        if self.bands:
            graph.info["bands"] = self.bands

    def report_gaps(self, step: str, resumptions: Sequence[float]) -> None:
        """Name each gap by the time at which the samples resume."""
        if resumptions:
            self.report.add(step, len(resumptions), [f"before {time:g} s" for time in resumptions])

    def identity(self) -> dict[str, Any]:
        """The channels and the filter, which a resumed run must share."""
        return {"source": "eeg", "channels": list(self.nodes), **dataclasses.asdict(self.filter)}


def _seconds(name: str, given: Any) -> float:
    if isinstance(given, str):
        with contextlib.suppress(ValueError):  # other text is refused below
            given = float(given)
    check_number(f"{name}, in seconds,", given, 0)
    return float(given)
