"""The source for live streams of the Lab Streaming Layer."""

import uuid
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
import pandas as pd

import graphstream as gs
from graphstream.typing import Array
from graphstream_plugins.sources.eeg.channels import Channel
from graphstream_plugins.sources.eeg.electrodes import Electrodes
from graphstream_plugins.sources.eeg.extras import require

_BUFFER = 360  # seconds that the inlet holds for a learner that has fallen behind
_JITTER = 0.05  # seconds by which a time stamp may be late without a gap
_WAIT = 0.2  # seconds that one pull waits


class LiveStream(Electrodes):
    """``lsl:NAME`` is the stream of that name, and ``lsl:`` the only one of type EEG. Times count from connecting."""

    live = True

    def describe(self, origin: Any) -> Sequence[Channel]:
        self.pylsl = require("pylsl", "lsl")
        self.token, self.backlog = uuid.uuid4().hex, False
        streams = self.pylsl.resolve_streams(wait_time=2.0)
        found = [s for s in streams if (s.name() == origin if origin else s.type().upper() == "EEG")]
        if len(found) != 1:
            sought = f"named {origin!r}" if origin else "of type EEG"
            seen = ", ".join(sorted(stream.name() for stream in streams))
            mend = f"Give lsl:NAME with a name that only one has: {seen}." if seen else "Start the amplifier's app."
            raise gs.GraphstreamError(f"Found {len(found) or 'no'} LSL streams {sought}. {mend}")
        self.name = found[0].name()
        if found[0].nominal_srate() <= 0 or found[0].channel_format() == self.pylsl.cf_string:
            raise gs.GraphstreamError(f"The LSL stream {self.name!r} holds markers, not a signal. Name another.")
        connection = self._connect(found[0])
        if connection is None:
            raise gs.GraphstreamError(f"The LSL stream {self.name!r} does not answer. Check the firewall.")
        self.inlet, self.channels = connection
        return self.channels

    def behind(self) -> bool:
        return self.backlog

    def identity(self) -> dict[str, Any]:
        """A stream cannot be read again, so no two connections are the same source."""
        return super().identity() | {"source": "lsl", "connection": self.token}

    def samples(self) -> Iterator[gs.Block]:
        period, first, last = 1 / self.filter.rate, None, -np.inf
        nothing = gs.Block(pd.Index([], dtype=float), self.nodes, np.empty((0, len(self.nodes))))
        try:
            for values, stamps in self._chunks():
                if not len(stamps):
                    yield nothing
                    continue
                first = stamps[0] if first is None else first
                # Jitter can put stamps out of order. Each is kept at least half a period after the one before.
                ramp = np.arange(len(stamps) + 1) * period / 2
                times = np.maximum.accumulate(np.append(last, stamps - first) - ramp) + ramp
                gaps = (np.diff(times) > max(1.5 * period, period + _JITTER)) & np.isfinite(times[:-1])
                times, last = times[1:], times[-1]
                if gaps.any():
                    resumed = [f"before {time:g} s" for time in times[gaps]]
                    self.report.add("No lag reaches across the gaps in the stream", len(resumed), resumed)
                block = gs.Block(pd.Index(times, name="time"), self.nodes, values[:, self.picks], gaps)
                yield block[(times >= self.start) & (times < self.end)]
                if last >= self.end:
                    return
        finally:
            self.status, self.backlog = "closed", False
            self.inlet.close_stream()

    def _chunks(self) -> Iterator[tuple[Array, Array]]:
        second = max(2, round(self.filter.rate))
        while True:
            try:
                values, stamps = self.inlet.pull_chunk(timeout=_WAIT, max_samples=second)
            except (self.pylsl.util.LostError, self.pylsl.util.TimeoutError):
                self.status, self.backlog = f"reconnecting to {self.name}", False
                while not self._reconnect():
                    yield np.empty(0), np.empty(0)
                continue
            self.backlog = len(stamps) == second
            self.status = "live" if len(stamps) else f"waiting for {self.name}"
            yield np.asarray(values, float), np.asarray(stamps, float)

    def _reconnect(self) -> bool:
        for stream in self.pylsl.resolve_streams(wait_time=1.0):
            if stream.name() == self.name and (connection := self._connect(stream)):
                if connection[1] != self.channels:
                    raise gs.GraphstreamError(f"{self.name!r} came back with other channels or rates. Start a new run.")
                self.inlet = connection[0]
                return True
        return False

    def _connect(self, stream: Any) -> tuple[Any, list[Channel]] | None:
        # LSL's own smoothing of time stamps is left off: it would hide the gaps.
        inlet = self.pylsl.StreamInlet(stream, max_buflen=_BUFFER, processing_flags=self.pylsl.proc_clocksync)
        try:
            info = inlet.info(timeout=5.0)
        except (self.pylsl.util.TimeoutError, self.pylsl.util.LostError):
            return None
        channels, entry = [], info.desc().child("channels").child("channel")
        for _ in range(info.channel_count()):
            channels.append(Channel(entry.child_value("label"), info.nominal_srate(), entry.child_value("type")))
            entry = entry.next_sibling()
        return inlet, channels
