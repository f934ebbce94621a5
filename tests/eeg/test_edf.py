import datetime
import tracemalloc

import edfio
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import graphstream as gs
from graphstream_plugins.sources.eeg import recording
from graphstream_plugins.sources.eeg.reader import Segment, without


def gap_times(source):
    return [row.time for row in source if row.gap]


def notes(source):
    return " ".join(source.report.lines())


@pytest.mark.parametrize("name", ["a.edf", "a.bdf", "A.EDF"])
@pytest.mark.parametrize("block", [2**20, 111])
def test_rows_are_the_stored_samples_with_times_in_seconds(write_edf, monkeypatch, name, block):
    monkeypatch.setattr(recording, "_BLOCK", block)
    path, data = write_edf(name=name, marks=[(1, None, "go")])
    source = gs.open_source(str(path))
    frame = source.to_frame()
    np.testing.assert_allclose(frame, np.transpose(data))
    np.testing.assert_array_equal(np.vstack([block.values for block in source.blocks()]), frame)
    np.testing.assert_allclose(frame.index, np.arange(400) / 100)
    assert (list(frame), source.every, source.rate, source.length) == (
        ["C3", "C4", "Cz"],
        100,
        100,
        400,
    )
    assert (source.report.lines(), gap_times(source), source.files) == ([], [], [path])


def test_the_format_is_told_by_the_header_and_not_the_ending(write_edf, tmp_path):
    path, data = write_edf(name="a.bdf")
    np.testing.assert_allclose(
        gs.open_source(f"eeg:{path.rename(tmp_path / 'a.rec')}").to_frame()["C3"], data[0]
    )


def test_channels_with_one_label_are_both_kept_and_renamed_visibly(write_edf):
    path, data = write_edf(["C3", "C3", "C3 #2", ""])
    source = gs.open_source(path)
    assert list(source.to_frame()) == ["C3", "C3 #3", "C3 #2", "Channel 4"]
    np.testing.assert_allclose(source.to_frame(), np.transpose(data))
    assert "C3 #3, Channel 4" in notes(source)


def test_only_signal_channels_of_the_scalp_rate_become_nodes_and_the_rest_are_named(write_edf):
    labels = [
        "Snore",
        "SpO2",
        "Pulse",
        "Temp",
        "EEG Fpz-Cz",
        "Pz-Oz",
        "EOG",
        "Status",
        "TRIGGER",
        "Event marker",
    ]
    source = gs.open_source(write_edf(labels, [1000, 1, 1, 1] + [100] * 6)[0])
    assert list(source.to_frame()) == labels[4:7]
    assert all(label in notes(source) for label in labels[:4] + labels[7:])


@pytest.mark.parametrize(
    ("options", "nodes"),
    [
        ({"channels": "c*, fz"}, ["C3", "C4", "Fz"]),
        ({"channels": ["Fz", "Status"]}, ["Fz", "Status"]),
        ({"channels": "*", "exclude": "C4"}, ["C3", "Fz"]),
        ({"channels": "Resp,Temp"}, ["Resp", "Temp"]),
    ],
)
def test_channels_are_chosen_by_name_or_pattern(write_edf, options, nodes):
    path, _ = write_edf(["C3", "C4", "Fz", "Status", "Resp", "Temp"], [100] * 4 + [10] * 2)
    assert list(gs.open_source(path, **options).to_frame()) == nodes


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"channels": "C33"}, "Did you mean 'C3'"),
        ({"channels": "C3,Resp"}, "Resp is sampled at 10 Hz"),
        ({"exclude": "*"}, "No signal channel is left"),
        ({"start": 9}, "ends at 4 s"),
        ({"start": 2, "end": 1}, "must come after"),
        ({"start": "2024-01-01"}, "in seconds"),
        ({"lowpass": 50}, "below 50 Hz"),
        ({"highpass": 30, "lowpass": 1}, "Swap them"),
        ({"decimate": 0}, "whole number"),
        ({"values": "prices"}, "EEG is a signal"),
        ({"follow": True}, "lsl:NAME"),
        ({"chanels": "C3"}, "Did you mean 'channels'"),
    ],
)
def test_a_wrong_option_is_refused_with_its_mend(write_edf, options, message):
    with pytest.raises(gs.GraphstreamError, match=message):
        gs.open_source(write_edf(["C3", "Resp"], [100, 10])[0], **options)


def test_a_time_range_keeps_true_times_and_its_own_annotations(write_edf):
    path, data = write_edf(
        marks=[(0.1, None, "early"), (1.5, 0.5, "yeux fermés"), (3, None, "late")]
    )
    source = gs.open_source(path, start=1.1, end=2.3)
    frame = source.to_frame()
    np.testing.assert_allclose(frame["C4"], data[1][110:230])
    assert (frame.index[0], source.annotations, gap_times(source)) == (
        1.1,
        [(1.5, "yeux fermés")],
        [],
    )


def test_annotations_count_from_the_first_sample_when_it_falls_within_a_second(tmp_path):
    marks = [edfio.EdfAnnotation(0, None, "start"), edfio.EdfAnnotation(1.25, None, "go")]
    signal = edfio.EdfSignal(np.arange(300.0), 100, label="C3")
    edfio.Edf([signal], starttime=datetime.time(1, 2, 3, 400_000), annotations=marks).write(
        tmp_path / "a.edf"
    )
    source = gs.open_source(tmp_path / "a.edf")
    assert (source.annotations, source.to_frame().index[0]) == ([(0, "start"), (1.25, "go")], 0)


def restamped(path, *changes):
    raw = path.read_bytes().replace(b"EDF+C", b"EDF+D")
    for old, new in changes:
        raw = raw.replace(b"+%d\x14\x14" % old, b"+%d\x14\x14" % new)
    path.write_bytes(raw)
    return path


def test_a_discontinuous_file_has_true_times_and_a_gap(write_edf):
    path, data = write_edf(marks=[])
    source = gs.open_source(restamped(path, (3, 9), (2, 8)))
    frame = source.to_frame()
    np.testing.assert_allclose(frame.index, np.r_[0:200, 800:1000] / 100)
    np.testing.assert_allclose(frame["C3"], data[0])
    assert gap_times(source) == pytest.approx([8])
    np.testing.assert_allclose(
        gs.open_source(path, start=5, end=9).to_frame()["C3"], data[0][200:300]
    )


def test_records_that_go_back_in_time_are_refused(write_edf):
    with pytest.raises(gs.GraphstreamError, match="Record 4 of"):
        gs.open_source(restamped(write_edf(marks=[])[0], (3, 1)))


def test_bad_spans_are_left_out_with_a_gap_after_each(write_edf):
    marks = [
        (0.5, 0.25, "BAD_blink"),
        (0.6, 0.4, "bad muscle"),
        (2, None, "boundary"),
        (3, 1, "badminton"),
    ]
    source = gs.open_source(write_edf(marks=marks)[0])
    np.testing.assert_allclose(source.to_frame().index, np.r_[0:50, 100:400] / 100)
    assert gap_times(source) == pytest.approx([1, 2])
    assert source.length == 350
    assert "bad are left out (50)" in notes(source)


@given(st.lists(st.tuples(st.integers(-5, 70), st.integers(0, 12)), max_size=6))
def test_cutting_spans_agrees_with_a_test_of_each_sample(spans):
    segments = [Segment(0.0, 0, 20), Segment(1.0, 20, 50)]
    ticks = dict(enumerate([*range(20), *range(30, 60)]))
    left = list(without(segments, [(at / 10, (at + n) / 10) for at, n in spans], 10))
    kept = [k for k, tick in ticks.items() if not any(at <= tick < at + n for at, n in spans)]
    assert [k for s in left for k in range(s.first, s.stop)] == kept
    assert not any(ticks[s.first] < at <= ticks[s.stop - 1] for s in left for at, _ in spans)


@pytest.mark.parametrize("name", ["a.edf", "a.bdf"])
def test_a_file_cut_short_gives_its_whole_records_with_a_note(write_edf, name):
    path, data = write_edf(name=name, marks=[])
    path.write_bytes(path.read_bytes()[:-100])
    source = gs.open_source(path)
    np.testing.assert_allclose(source.to_frame()["Cz"], data[2][:300])
    assert "3 whole records of 4" in notes(source)


@pytest.mark.parametrize(
    ("size", "message"), [(0, "not EDF"), (600, "not EDF"), (1100, "first whole record")]
)
def test_a_file_without_one_whole_record_is_refused(write_edf, size, message):
    path, _ = write_edf()
    path.write_bytes(path.read_bytes()[:size])
    with pytest.raises(gs.GraphstreamError, match=message):
        gs.open_source(path)


def test_a_damaged_header_gives_rows_or_a_clear_error(write_edf):
    path, _ = write_edf(marks=[(1, None, "go")])
    whole, rng, refused = path.read_bytes(), np.random.default_rng(0), 0
    for at in range(0, 1280, 8):
        path.write_bytes(
            whole[:at]
            + rng.choice([b"x", b"-1", b"0", b"99999999", b"nan"]).ljust(8)
            + whole[at + 8 :]
        )
        try:
            assert np.isfinite(gs.open_source(path).to_frame().to_numpy()).all()
        except gs.GraphstreamError:
            refused += 1
    assert refused > 3


def test_a_hypnogram_a_missing_file_and_two_files_are_refused(tmp_path):
    edfio.Edf([], annotations=[edfio.EdfAnnotation(0, 30, "Sleep stage W")]).write(
        tmp_path / "a.edf"
    )
    for spec, message in [
        (tmp_path / "a.edf", "no signal"),
        (tmp_path / "b.edf", "no file"),
        ([tmp_path / "a.edf"] * 2, "one recording at a time"),
    ]:
        with pytest.raises(gs.GraphstreamError, match=message):
            gs.open_source(spec)


@pytest.mark.parametrize("ending", ["edf", "bdf"])
def test_memory_does_not_grow_with_the_length(write_edf, monkeypatch, ending):
    monkeypatch.setattr(recording, "_BLOCK", 2**14)
    peaks = []
    for seconds in (200, 2000):
        path, _ = write_edf(seconds=seconds, name=f"{seconds}.{ending}")
        tracemalloc.start()
        assert sum(map(len, gs.open_source(path).blocks())) == seconds * 100
        peaks.append(tracemalloc.get_traced_memory()[1])
        tracemalloc.stop()
    assert peaks[1] < 1.5 * peaks[0]
