"""Pooled trials, conditions, bands, and the way back to MNE."""

import itertools
import subprocess
import sys

import matplotlib.pyplot as plt
import mne
import numpy as np
import pandas as pd
import pytest
from eeg.graphs import graph_of, lagged
from scipy import stats
from scipy.signal import lfilter

import graphstream as gs
from graphstream.trials.permutation import permutation_p_values

NAMES = ["Pz", "Fz", "O1", "Cz", "T7"]


def noise(seed, trials=60, memory=0.6):
    shocks = np.random.default_rng(seed).normal(size=(trials, len(NAMES), 100))
    return lfilter([1], [1, -memory], shocks)


def linked(seed, size=0.4, start=1):
    data = noise(seed)
    data[:, 3, start:] += size * data[:, 1, start - 1 : -1]
    return data


def epochs(data):
    return mne.EpochsArray(data, mne.create_info(NAMES, 100, "eeg"), tmin=-0.5, verbose="error")


def test_all_trials_count_in_any_order_and_through_either_door():
    data = np.concatenate([linked(0), noise(1)])
    graph = graph_of(epochs(data))
    [reversed_graph] = gs.track(epochs(data[::-1]))
    assert lagged(graph) == {("Fz", "Cz")}
    assert (graph.info["trials"], graph.info["memory"]) == (120, 120 * 98)
    pd.testing.assert_frame_equal(graph.edges(), reversed_graph.edges())
    assert not lagged(graph_of(epochs(data), window=3000))


def test_trials_may_come_in_several_sources():
    data = linked(0)
    model = gs.KernelSVARM()
    model.learn_many(epochs(data[25:]))
    model.learn_many(epochs(data[:25]))
    pd.testing.assert_frame_equal(model.graph().edges(), graph_of(epochs(data)).edges())


def test_too_many_rows_of_trials_are_refused_at_once():
    with pytest.raises(gs.GraphstreamError, match="at most 500,000"):
        gs.track(epochs(np.zeros((5001, len(NAMES), 100))))


def test_an_evoked_response_with_two_delays_is_no_link():
    data = noise(0)
    wave = 3 * np.random.default_rng(1).normal(size=100)
    data[:, 0] += wave
    data[:, 1] += np.roll(wave, 1)
    assert not lagged(graph_of(epochs(data)))
    assert lagged(graph_of(epochs(data), pooled=False))


def test_a_link_shows_only_after_the_event():
    history = gs.trials.by_time(epochs(linked(0, start=50)), step=0.25)
    assert history.times.tolist() == pytest.approx([-0.38, -0.13, 0.12, 0.37])
    assert [("Fz", "Cz") in lagged(graph) for graph in history] == [False, False, True, True]


def test_permutation_p_values_are_those_of_scipy():
    measures = np.random.default_rng(0).normal(size=(12, 3))
    measures[:5] += [1.5, 2.5, 4]
    exact = stats.ttest_ind(measures[:5], measures[5:], equal_var=False).statistic
    splits = [np.isin(range(12), chosen) for chosen in itertools.combinations(range(12), 5)]
    null = [
        stats.ttest_ind(measures[at], measures[~at], equal_var=False).statistic for at in splits
    ]
    expected = (np.abs(null) >= np.abs(exact) - 1e-9).mean(0)
    found = permutation_p_values(measures, 5, 100_000, np.random.default_rng(0))
    assert found == pytest.approx(expected, rel=0.5)


def test_the_contrast_is_calibrated_where_the_conditions_are_alike():
    found = []
    for seed in range(40):
        data = linked(seed)
        graph = gs.trials.contrast(epochs(data[:20]), epochs(data[20:]), lags=1, mixed=False)
        found.append(graph.p_values().to_numpy()[~np.eye(len(NAMES), dtype=bool)])
    assert 0.025 < np.mean(np.array(found) <= 0.05) < 0.075


def test_the_contrast_finds_the_link_that_differs():
    edge = gs.trials.contrast(epochs(noise(0)), epochs(linked(1))).edges().iloc[0]
    assert (edge.source, edge.target, edge.lag, edge.sign) == ("Fz", "Cz", 1, -1)
    assert (edge["first"], edge["second"]) == pytest.approx((0, 0.4), abs=0.06)


def test_a_change_of_spectrum_in_one_mixed_source_is_no_contrast():
    mixing = 0.5 ** np.abs(np.arange(5) - np.arange(5)[:, None])
    second = noise(1)
    second[:, 2] = noise(2, memory=0.1)[:, 2]
    conditions = epochs(mixing @ noise(0)), epochs(mixing @ second)
    assert not lagged(gs.trials.contrast(*conditions))
    assert lagged(gs.trials.contrast(*conditions, mixed=False))


def test_conditions_that_cannot_be_compared_are_refused():
    trials = epochs(noise(0))
    for other, cause in [
        (trials[:3], "3 trials"),
        (trials.copy().drop_channels("Fz"), "Only one condition has Fz"),
        (trials.copy().crop(0), "rate or length"),
        ("svar", "no trials"),
    ]:
        with pytest.raises(gs.GraphstreamError, match=cause):
            gs.trials.contrast(trials, other)


def test_containers_keep_the_order_of_the_recording_and_can_be_plotted():
    from mne_connectivity.viz import plot_connectivity_circle

    trials = epochs(linked(0))
    container = gs.trials.to_mne(graph_of(trials))
    dense = container.get_data("dense")
    assert container.names == NAMES
    assert np.unravel_index(dense.argmax(), dense.shape) == (1, 3)
    figure, _ = plot_connectivity_circle(dense + dense.T, container.names, show=False)
    assert {text.get_text() for text in figure.axes[0].texts} == set(NAMES)
    plt.close(figure)

    history = gs.trials.by_time(trials, "var", width=0.5)
    assert gs.trials.to_mne(history).get_data("dense").shape == (5, 5, 3)
    spectra = gs.trials.to_mne(history, gs.analysis.partial_directed_coherence)
    assert spectra.freqs == [2.5, 6, 10.5, 21.5, 37.5]
    alpha = gs.analysis.partial_directed_coherence(history[-1]).loc["alpha"]
    assert spectra.get_data("dense")[1, 3, 2, -1] == alpha.loc["Fz", "Cz"]


@pytest.mark.filterwarnings("ignore")  # SCoT is older than this Python
def test_the_command_gives_the_frequency_measures_of_scot(tmp_path):
    from scot.connectivity import Connectivity

    trials = epochs(linked(0))
    trials.save(tmp_path / "a-epo.fif", fmt="double", verbose="error")
    options = ["--band", "8-24", "--out", "bands.csv"]
    command = [sys.executable, "-m", "graphstream", "track", "a-epo.fif", *options]
    subprocess.run(command, cwd=tmp_path, check=True, capture_output=True)
    table = pd.read_csv(tmp_path / "bands.csv")

    model = gs.RollingVAR("auto")
    model.learn_many(trials)
    assert model.min_rows < 200  # it has no window
    slopes = model.graph().arrays["coefficients"].transpose(2, 1, 0).reshape(5, -1)
    outside = Connectivity(slopes, nfft=20_000)
    frequencies = np.arange(20_000) * 100 / 39_999
    within = (frequencies >= 8) & (frequencies <= 24)
    cells = tuple(table[end].map(model.nodes.index) for end in ("target", "source"))
    for column, spectrum in [
        ("partial_directed_coherence", outside.PDC()),
        ("directed_transfer_function", outside.DTF()),
    ]:
        expected = np.abs(spectrum)[:, :, within].mean(2)[cells]
        assert table[column].to_numpy() == pytest.approx(expected, abs=1e-4)


@pytest.mark.parametrize("band", ["alfa", "12-8", "40-80"])
def test_a_bad_band_is_refused(band):
    with pytest.raises(gs.GraphstreamError, match=band):
        gs.open_source(epochs(noise(0)), band=band)
