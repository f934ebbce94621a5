"""The defaults for EEG: mixtures, artefacts, controls and the reference."""

import mne
import numpy as np
import pytest
from eeg.graphs import graph_of, lagged
from scipy.signal import lfilter

import graphstream as gs
from graphstream.numeric.asymmetry import straight_asymmetry


def rhythms(seed, count=12, rows=4000):
    """Independent sources, each with a rhythm of its own."""
    random = np.random.default_rng(seed)
    radii = random.uniform(0.6, 0.95, count)
    angles = random.uniform(0.2, 1.5, count)
    sources = np.array(
        [
            lfilter([1], [1, -2 * radius * np.cos(angle), radius**2], random.normal(size=rows))
            for radius, angle in zip(radii, angles, strict=True)
        ]
    )
    return sources / sources.std(1, keepdims=True)


def mixed(sources):
    places = np.arange(len(sources))
    return 0.5 ** np.abs(places - places[:, None]) @ sources


def linked(seed):
    sources = rhythms(seed)
    for cause, effect in (1, 8), (10, 4), (6, 0):
        sources[effect, 1:] += 0.5 * sources[cause, :-1]
    return mixed(sources)


def raw(data, names=None, types="eeg"):
    names = names or [f"E{at}" for at in range(len(data))]
    return mne.io.RawArray(data, mne.create_info(names, 128, types), verbose="error")


def test_mixing_alone_makes_edges_only_without_the_safeguard():
    recordings = [raw(mixed(rhythms(seed))) for seed in range(4)]
    assert sum(len(lagged(graph_of(each))) for each in recordings) <= 1
    assert len(lagged(graph_of(recordings[0], mixed=False))) > 10


def test_links_are_found_through_the_mixing_and_shared_signal_has_no_direction():
    graph = graph_of(raw(linked(0)))
    assert lagged(graph) >= {("E1", "E8"), ("E10", "E4"), ("E6", "E0")}
    at_once = graph.edges().query("lag == 0")
    assert len(at_once)
    assert not at_once.directed.any()


def test_any_frame_may_ask_for_the_safeguard():
    recording = raw(linked(0))
    frame = gs.open_source(recording).to_frame()
    assert lagged(graph_of(frame, mixed=True)) == lagged(graph_of(recording))


def test_a_bend_passes_the_safeguard():
    data = np.random.default_rng(0).normal(size=(4, 3000))
    data[2, 1:] += np.abs(data[0, :-1])
    edge = graph_of(raw(data)).edges().iloc[0]
    assert (edge.source, edge.target, edge.lag, edge.sign) == ("E0", "E2", 1, 0)


def test_the_asymmetry_of_mixtures_is_at_most_standard_normal():
    pairs = np.triu_indices(12, 1)
    z_scores = [straight_asymmetry(mixed(rhythms(seed)), 2)[:, *pairs] for seed in range(10)]
    assert 0.6 < np.std(z_scores) < 1.05


def test_the_asymmetry_equals_its_literal_form():
    a, b = series = mixed(rhythms(0, count=2, rows=255))
    products = a[:-1] * b[1:] - b[:-1] * a[1:]
    cross = np.fft.rfft(a, 256).conj() * np.fft.rfft(b, 256)
    terms = -4 / 256 * np.sin(2 * np.pi * np.arange(129) / 256) * cross.imag
    assert terms.sum() == pytest.approx(products.sum())
    variance = max(products @ products, terms @ terms * 256 / 255)
    literal = products.sum() / variance**0.5
    assert straight_asymmetry(series, 1)[0, 0, 1] == pytest.approx(literal, rel=1e-3)


def test_an_electrode_pop_is_named_and_changes_few_edges():
    data = linked(1)
    before = lagged(graph_of(raw(data)))
    data[3, 3000:3128] += 40 * np.exp(-np.arange(128) / 40)
    after = graph_of(raw(data))
    assert len(before & lagged(after)) >= 0.7 * len(before | lagged(after))
    assert any("artefacts" in note and "E3" in note for note in after.info["notes"])


def test_an_average_reference_keeps_the_links():
    data = linked(2)
    before = lagged(graph_of(raw(data)))
    after = lagged(graph_of(raw(data - data.mean(0))))
    assert after >= {("E1", "E8"), ("E10", "E4"), ("E6", "E0")}
    assert len(after) <= 2 * len(before)


@pytest.mark.parametrize("learner", ["svarm", "var", "laplacian"])
@pytest.mark.parametrize(("name", "kind"), [("VEOG", "eeg"), ("X1", "eog")])
def test_an_eye_channel_is_controlled_for_and_named(learner, name, kind):
    data = np.random.default_rng(0).normal(size=(4, 1500))
    data[:3, 1:] += data[3, 1:] + data[3, :-1]
    recording = raw(data, ["Fz", "Cz", "Pz", name], ["eeg"] * 3 + [kind])
    [graph] = gs.track(recording, learner, every=10**6)
    assert name not in set(graph.edges().source)
    assert f"Controlled for, and given no edges: {name}." in graph.info["notes"]
    if learner == "svarm":
        assert graph.edges().empty
        assert (name, "Fz") in lagged(graph_of(recording, exogenous=[]))


def test_traits_are_saved_with_the_learner(tmp_path):
    model = gs.KernelSVARM()
    model.learn_many(raw(linked(0)[:4], ["Pz", "EOG", "Cz", "Fz"]))
    model.save(tmp_path / "model")
    loaded = gs.load(tmp_path / "model")
    assert loaded.traits == gs.Traits(False, True, ("EOG",), ("Pz", "EOG", "Cz", "Fz"))
    assert loaded.graph().edges().equals(model.graph().edges())
