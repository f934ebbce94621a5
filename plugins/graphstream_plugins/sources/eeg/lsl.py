"""The source for live streams of the Lab Streaming Layer."""

import uuid
from collections.abc import Generator, Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

import graphstream as gs
from graphstream.typing import Array
from graphstream_plugins.sources.eeg.channels import Channel
from graphstream_plugins.sources.eeg.extras import require
from graphstream_plugins.sources.eeg.source import EegSource

# All in seconds.
_BUFFER = 360  # that the inlet holds for a learner that has fallen behind
_JITTER = 0.05  # by which a time stamp may be late without a gap
_PULL_TIMEOUT = 0.2  # short, so that Ctrl-C is noticed soon
_FIRST_SEARCH = 2.0  # for every stream on the network to answer
_LATER_SEARCH = 1.0  # for a lost stream; the event loop expects a block each second
_CONNECT_TIMEOUT = 5.0

_LONGEST_STEP = 1.5  # in sampling periods: a slow stream that loses one sample has a gap


class _Connection(NamedTuple):
    inlet: Any
    channels: list[Channel]


class LslSource(EegSource):
    """``lsl:NAME`` is the stream of that name, and ``lsl:`` the only one of type EEG.

    Times count from the first sample. The parameters are those of `EegSource`.
    """

    live = True

    def open(self, origin: Any) -> Sequence[Channel]:
        """Find the stream and connect to it, and list all its channels."""
        self._pylsl = require("pylsl", extra="lsl")
        self._connection_errors = (self._pylsl.util.LostError, self._pylsl.util.TimeoutError)
        self._connection_id = uuid.uuid4().hex
        self._behind = False

        stream = self._find(origin)
        self.name = stream.name()
        if stream.nominal_srate() <= 0 or stream.channel_format() == self._pylsl.cf_string:
            raise gs.GraphstreamError(
                f"The LSL stream {self.name!r} holds markers, not a signal. Name another."
            )
        connection = self._connect(stream)
        if connection is None:
            raise gs.GraphstreamError(
                f"The LSL stream {self.name!r} does not answer. Check the firewall."
            )
        self._connection = connection
        return connection.channels

    def behind(self) -> bool:
        """Whether the last pull was full, so that more samples are likely to be waiting."""
        return self._behind

    def identity(self) -> dict[str, Any]:
        """A stream cannot be read again, so no two connections are the same source."""
        return super().identity() | {"source": "lsl", "connection": self._connection_id}

    def samples(self) -> Iterator[gs.Block]:
        """The samples as they arrive, and an empty block whenever none has."""
        period = 1 / self.filter.rate
        longest_step = max(_LONGEST_STEP * period, period + _JITTER)
        no_rows = gs.Block(pd.Index([], dtype=float), self.nodes, np.empty((0, len(self.nodes))))
        first_stamp = None
        last_time = -np.inf
        try:
            while last_time < self.end:
                values, stamps = yield from self._pull(no_rows)
                if first_stamp is None:
                    first_stamp = stamps[0]
                times = _rising(stamps - first_stamp, last_time, least_step=period / 2)
                steps = np.diff(times, prepend=last_time)
                gaps = (steps > longest_step) & np.isfinite(steps)  # the first step is infinite
                last_time = times[-1]
                step = "No lag reaches across the gaps in the stream"
                self.report_gaps(step, times[gaps].tolist())

                index = pd.Index(times, name="time")
                block = gs.Block(index, self.nodes, values[:, self.picks], gaps)
                yield block[(times >= self.start) & (times < self.end)]
        finally:
            self.status = "closed"
            self._behind = False
            self._connection.inlet.close_stream()

    def _pull(self, no_rows: gs.Block) -> Generator[gs.Block, None, tuple[Array, Array]]:
        """Return the next samples and their time stamps. Until there are any, yield `no_rows`."""
        one_second = max(2, round(self.filter.rate))
        while True:
            try:
                values, stamps = self._connection.inlet.pull_chunk(
                    timeout=_PULL_TIMEOUT, max_samples=one_second
                )
            except self._connection_errors:
                self.status = f"reconnecting to {self.name}"
                self._behind = False
                while not self._reconnect():
                    yield no_rows
                continue
            self._behind = len(stamps) == one_second
            if len(stamps):
                self.status = "live"
                return np.asarray(values, float), np.asarray(stamps, float)
            self.status = f"waiting for {self.name}"
            yield no_rows

    def _find(self, name: str) -> Any:
        """The one stream of this name, or of type EEG if the name is empty."""
        streams = self._pylsl.resolve_streams(wait_time=_FIRST_SEARCH)
        if name:
            found = [stream for stream in streams if stream.name() == name]
        else:
            found = [stream for stream in streams if stream.type().upper() == "EEG"]
        if len(found) == 1:
            return found[0]

        sought = f"named {name!r}" if name else "of type EEG"
        advice = "Start the amplifier's app."
        if seen := ", ".join(sorted(stream.name() for stream in streams)):
            advice = f"Give lsl:NAME with a name that only one has: {seen}."
        raise gs.GraphstreamError(f"Found {len(found) or 'no'} LSL streams {sought}. {advice}")

    def _reconnect(self) -> bool:
        for stream in self._pylsl.resolve_streams(wait_time=_LATER_SEARCH):
            connection = self._connect(stream) if stream.name() == self.name else None
            if connection is None:
                continue
            if connection.channels != self._connection.channels:
                raise gs.GraphstreamError(
                    f"{self.name!r} came back with other channels or rates. Start a new run."
                )
            self._connection = connection
            return True
        return False

    def _connect(self, stream: Any) -> _Connection | None:
        # LSL's own smoothing of time stamps is left off, since it would hide the gaps.
        flags = self._pylsl.proc_clocksync
        inlet = self._pylsl.StreamInlet(stream, max_buflen=_BUFFER, processing_flags=flags)
        try:
            info = inlet.info(timeout=_CONNECT_TIMEOUT)
        except self._connection_errors:
            return None
        channels = []
        entry = info.desc().child("channels").child("channel")
        for _ in range(info.channel_count()):
            label = entry.child_value("label")
            channels.append(Channel(label, info.nominal_srate(), entry.child_value("type")))
            entry = entry.next_sibling()
        return _Connection(inlet, channels)


def _rising(times: Array, previous: float, least_step: float) -> Array:
    """Delay each time to at least `least_step` after the one before, as jitter can swap them."""
    # Without the ramp, that is a running maximum.
    ramp = np.arange(len(times) + 1) * least_step
    delayed = np.maximum.accumulate(np.append(previous, times) - ramp) + ramp
    return delayed[1:]
