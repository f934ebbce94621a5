"""LSL finds streams by broadcasting on the network, so pylsl is replaced here."""

import sys
from types import SimpleNamespace

import numpy as np
import pytest

import graphstream as gs

DATA = np.random.default_rng(0).normal(size=(1000, 3))
SILENCE = ([], [])


class LostError(RuntimeError):
    pass


class Entry:
    def __init__(self, channels):
        self.channels = channels

    def child(self, name):
        return self

    def child_value(self, name):
        return self.channels[0].get(name, "") if self.channels else ""

    def next_sibling(self):
        return Entry(self.channels[1:])


class Stream:
    """A stream's description and its inlet in one."""

    def __init__(self, chunks=(), name="Amp", kind="EEG", rate=100.0, labels=("C3", "C4", "Aux")):
        self.chunks, self.closed = iter(chunks), False
        channels = [
            {"label": label, "type": "Trigger" if label == "Aux" else "EEG"} for label in labels
        ]
        self.name, self.type, self.nominal_srate = lambda: name, lambda: kind, lambda: rate
        self.channel_count, self.channel_format, self.desc = (
            lambda: 3,
            lambda: 1,
            lambda: Entry(channels),
        )

    def info(self, timeout):
        return self

    def pull_chunk(self, timeout, max_samples):
        chunk = next(self.chunks)
        if isinstance(chunk, Exception):
            raise chunk
        return chunk

    def close_stream(self):
        self.closed = True


@pytest.fixture
def network(monkeypatch):
    streams = []
    pylsl = SimpleNamespace(
        resolve_streams=lambda wait_time: list(streams),
        StreamInlet=lambda stream, max_buflen, processing_flags: stream,
        util=SimpleNamespace(LostError=LostError, TimeoutError=TimeoutError),
        cf_string=3,
        proc_clocksync=1,
    )
    monkeypatch.setitem(sys.modules, "pylsl", pylsl)
    return streams


def chunk(first, stop, late=0.0):
    return DATA[first:stop].tolist(), (5000 + late + np.arange(first, stop) / 100).tolist()


def test_every_sample_is_a_row_and_only_a_real_hole_is_a_gap(network):
    chunks = [chunk(0, 20), SILENCE, chunk(20, 40, late=0.03), chunk(40, 60), chunk(200, 300)]
    network += [Stream(name="Keys", kind="Markers"), Stream(chunks)]
    source = gs.open_source("lsl:", end=2.495)
    rows = list(source)
    assert [[row["C3"], row["C4"]] for row in rows] == DATA[np.r_[0:60, 200:250], :2].tolist()
    assert (np.diff([row.time for row in rows]) > 0).all()
    assert [row.time for row in rows if row.gap] == [2]
    assert (source.live, source.every, list(rows[0]), network[1].closed) == (
        True,
        100,
        ["C3", "C4"],
        True,
    )


def test_it_yields_empty_blocks_while_it_waits_and_says_when_it_is_behind(network):
    network.append(Stream([SILENCE, chunk(0, 100), chunk(100, 110)], labels=()))
    source = gs.open_source("lsl:Amp", follow=True, highpass=1)
    blocks = source.blocks()
    seen = [(len(next(blocks)), source.status, source.behind()) for _ in range(3)]
    assert seen == [(0, "waiting for Amp", False), (100, "live", True), (10, "live", False)]
    assert source.nodes == ("Channel 1", "Channel 2", "Channel 3")
    blocks.close()
    assert network[0].closed


def test_a_lost_stream_is_found_again_with_a_gap(network):
    network.append(Stream([chunk(0, 10), LostError()]))
    source = gs.open_source("lsl:Amp")
    blocks = source.blocks()
    network.clear()
    assert ([len(next(blocks)) for _ in range(3)], source.status) == (
        [10, 0, 0],
        "reconnecting to Amp",
    )
    network.append(Stream([chunk(500, 510), LostError()]))
    block = next(blocks)
    assert (block.times[0], block.gaps[0]) == (5, True)
    network[0] = Stream(labels=("O1", "O2", "Oz"))
    with pytest.raises(gs.GraphstreamError, match="other channels"):
        next(blocks)


@pytest.mark.parametrize(
    ("streams", "spec", "message"),
    [
        ([], "lsl:", "Found no LSL streams of type EEG"),
        ([Stream()], "lsl:amp", "only one has: Amp"),
        ([Stream(), Stream(name="Cap")], "lsl:", "Found 2 .* Amp, Cap"),
        ([Stream(rate=0)], "lsl:Amp", "holds markers"),
    ],
)
def test_a_stream_that_is_absent_ambiguous_or_irregular_is_refused(network, streams, spec, message):
    network += streams
    with pytest.raises(gs.GraphstreamError, match=message):
        gs.open_source(spec)
