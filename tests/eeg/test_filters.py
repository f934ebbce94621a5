import itertools

import numpy as np
import pandas as pd
from hypothesis import given
from hypothesis import strategies as st
from scipy import signal

import graphstream as gs
from graphstream_plugins.sources.eeg.filters import Filter

NOISE = np.random.default_rng(0).normal(size=(300, 2)) + np.array([5000, -70])


def run(values, cuts=(), gaps=None, **edges):
    whole = gs.Block(pd.Index(np.arange(len(values)) / 200), ("a", "b"), values, gaps)
    bounds = [0, *sorted(cuts), len(values)]
    return list(Filter(200, **edges)(whole[a:b] for a, b in itertools.pairwise(bounds)))


def rows(blocks):
    return pd.concat(block.to_frame() for block in blocks)


@given(st.lists(st.integers(0, 300), max_size=5))
def test_blocks_of_any_size_match_one_forward_pass_from_rest(cuts):
    expected = NOISE
    for b, a in [
        signal.butter(4, 5, "highpass", fs=200),
        signal.iirnotch(50, 30, fs=200),
        signal.butter(8, 0.8 / 3),
    ]:
        expected = signal.lfilter(
            b, a, expected, axis=0, zi=np.outer(signal.lfilter_zi(b, a), expected[0])
        )[0]
    found = rows(run(NOISE, cuts, highpass=5, notch=50, decimate=3))
    np.testing.assert_allclose(found, expected[::3], atol=1e-6)
    np.testing.assert_allclose(found.index, np.arange(0, 300, 3) / 200)


def test_nothing_leaks_across_a_gap_and_decimation_keeps_the_gap():
    blocks = run(NOISE, gaps=np.arange(300) == 101, lowpass=20, decimate=2)
    np.testing.assert_allclose(blocks[1].values, rows(run(NOISE[101:], lowpass=20, decimate=2)))
    assert blocks[0].gaps is None
    assert np.flatnonzero(blocks[1].gaps).tolist() == [0]


def test_a_missing_sample_stays_missing_and_spoils_no_other():
    values = NOISE.copy()
    values[:12, 0], values[100, 1] = np.nan, np.inf
    found = rows(run(values, [5, 100], lowpass=20))
    np.testing.assert_array_equal(found.isna(), ~np.isfinite(values))
    np.testing.assert_allclose(
        found.to_numpy()[200:], rows(run(NOISE, lowpass=20)).to_numpy()[200:], atol=1e-6
    )


def test_decimating_a_recording_lowers_its_rate_and_lets_no_fast_wave_alias(write_edf):
    t = np.arange(1000) / 100
    path, _ = write_edf(
        ["slow", "fast"], data=[np.sin(2 * np.pi * 3 * t), np.sin(2 * np.pi * 22 * t)]
    )
    source = gs.open_source(path, decimate=4)
    frame = source.to_frame()
    assert (source.rate, source.every, source.length, len(frame)) == (25, 25, 250, 250)
    assert frame["fast"].iloc[50:].std() < 0.01 < 0.69 < frame["slow"].iloc[50:].std()
    assert "decimation to 25 Hz" in source.report.lines()[0]
    assert source.identity() != gs.open_source(path).identity()
