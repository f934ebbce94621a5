"""From a recording to its graphs."""

import mne
import numpy as np
import pandas as pd
import pytest

import graphstream as gs

LABELS = ["Fz", "Cz", "Pz", "Oz", "T7", "T8"]


def linked(samples=2000):
    data = np.random.default_rng(1).normal(0, 20, (len(LABELS), samples))
    data[1, 1:] += 0.6 * data[0, :-1]
    return data


def last_edges(source):
    return gs.History(gs.track(source, every=10**6))[-1].edges()


def test_volts_and_microvolts_give_the_same_graph(write_edf):
    path, _ = write_edf(LABELS, data=linked())
    in_microvolts = last_edges(path)
    in_volts = last_edges(mne.io.read_raw_edf(path, verbose="error"))
    assert in_microvolts.loc[0, ["source", "target", "lag"]].tolist() == ["Fz", "Cz", 1]
    columns = ["source", "target", "lag", "weight"]
    pd.testing.assert_frame_equal(in_volts[columns], in_microvolts[columns], rtol=1e-4)


@pytest.mark.parametrize("others", [0, 2])
def test_an_average_reference_alone_makes_no_lag_0_edge_even_when_rounded_as_amplifiers_store_it(
    write_edf, others
):
    data = np.random.default_rng(2).normal(0, 20, (len(LABELS) + others, 3000))
    data[: len(LABELS)] -= data[: len(LABELS)].mean(0)
    path, _ = write_edf(LABELS + ["EOG", "ECG"][:others], data=np.round(2 * data) / 2)
    assert last_edges(path).query("lag == 0").empty


def test_a_link_that_exists_only_across_trial_edges_is_not_found():
    data = np.random.default_rng(3).normal(size=(600, 2, 4))
    data[1:, 1, 0] = 3 * data[:-1, 0, -1]
    info = mne.create_info(["Fz", "Cz"], 100, "eeg")
    joined = mne.io.RawArray(np.hstack(data), info, verbose="error")
    assert not last_edges(joined).query("lag == 1").empty
    assert last_edges(mne.EpochsArray(data, info, verbose="error")).empty


def test_there_is_a_graph_each_second_and_annotations_reach_the_history(write_edf):
    path, _ = write_edf(LABELS, data=linked(400), marks=[(0, None, "start"), (2.5, None, "tone")])
    history = gs.History(gs.track(path))
    assert history.times.tolist() == pytest.approx([0.99, 1.99, 2.99, 3.99])
    assert (history.annotations, history[2].annotations) == (
        [(0, "start"), (2.5, "tone")],
        [(2.5, "tone")],
    )
