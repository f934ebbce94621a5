import sys

import mne
import numpy as np
import pytest
import scipy.io

import graphstream as gs

DATA = np.random.default_rng(0).normal(0, 2e-5, (4, 1000))
NAMES = ["C3", "C4", "Cz", "Box"]


@pytest.fixture
def raw():
    info = mne.create_info(NAMES, 100, ["eeg", "eeg", "eeg", "stim"])
    return mne.io.RawArray(DATA.copy(), info, first_samp=250, verbose="error")


def gap_times(source):
    return [row.time for row in source if row.gap]


def trials(raw, samples, **options):
    events = np.array([[250 + sample, 0, 1] for sample in samples])
    return mne.Epochs(
        raw, events, {"tone": 1}, -0.1, 0.39, baseline=None, verbose="error", **options
    )


@pytest.mark.parametrize("name", [None, "a.fif", "a_raw.fif.gz"])
def test_a_raw_loses_its_triggers_bad_channels_and_bad_spans(raw, tmp_path, name):
    raw.info["bads"] = ["Cz"]
    raw.set_annotations(mne.Annotations([1, 4], [0, 2], ["go", "BAD_move"]))
    if name:
        raw.save(tmp_path / name, verbose="error")
    source = gs.open_source(tmp_path / name if name else raw)
    np.testing.assert_allclose(source.to_frame(), DATA[:2, np.r_[0:400, 600:1000]].T, rtol=1e-6)
    assert source.annotations == [(pytest.approx(1), "go"), (pytest.approx(4), "BAD_move")]
    assert gap_times(source) == pytest.approx([6])
    assert source.report.lines()[:2] == [
        "Status and trigger channels are left out (1): Box.",
        "Channels marked as bad are left out (1): Cz.",
    ]


def test_no_lag_crosses_the_seam_of_joined_recordings(raw):
    assert gap_times(gs.open_source(mne.concatenate_raws([raw.copy(), raw]))) == pytest.approx([10])


@pytest.mark.parametrize("saved", [False, True])
def test_trials_keep_their_true_times_with_a_gap_at_each_edge(raw, tmp_path, saved):
    epochs = trials(raw, [100, 300, 700])
    if saved:
        epochs.save(tmp_path / "a-epo.fif", verbose="error")
    source = gs.open_source(tmp_path / "a-epo.fif" if saved else epochs)
    samples = np.r_[90:140, 290:340, 690:740]
    np.testing.assert_allclose(source.to_frame(), DATA[:3, samples].T, rtol=1e-6)
    np.testing.assert_allclose(source.to_frame().index, (samples + 250) / 100)
    assert gap_times(source) == pytest.approx([5.4, 9.4])
    assert source.annotations[0] == (pytest.approx(3.5), "Trial: tone")


def test_resampled_trials_keep_their_true_times(raw):
    source = gs.open_source(trials(raw, [100, 300], preload=True).resample(50, verbose="error"))
    assert (source.rate, gap_times(source)) == (50, pytest.approx([5.4]))


def test_rejected_trials_are_skipped_and_the_users_epochs_are_unchanged(raw):
    raw[0, 310] = 1.0
    epochs = trials(raw, [100, 300, 700], reject={"eeg": 1e-2})
    assert (len(gs.open_source(epochs).to_frame()), len(epochs.events)) == (100, 3)


@pytest.mark.parametrize("preload", [True, False])
def test_trials_that_repeat_one_another_make_no_edges_of_noise(preload):
    values = np.random.default_rng(2).normal(size=(6, 1000))
    noise = mne.io.RawArray(values, mne.create_info(6, 100, "eeg"), verbose="error")
    events = np.column_stack([np.arange(40) * 20, np.zeros(40, int), np.ones(40, int)])
    epochs = mne.Epochs(noise, events, None, 0, 0.99, (None, None), preload=preload, verbose=False)
    source = gs.open_source(epochs)
    assert "keeps them) (30)" in source.report.lines()[0]
    np.testing.assert_allclose(source.to_frame()[100:200], epochs.get_data()[4].T)
    [graph] = gs.track(source)
    assert graph.edges().empty

    unrelated = np.random.default_rng(0).normal(size=(40, 6, 100))
    made_up = mne.EpochsArray(unrelated, noise.info, events, verbose="error")
    assert gs.open_source(made_up).length == 4000


def test_trials_without_real_times_are_laid_end_to_end(raw):
    source = gs.open_source(
        mne.EpochsArray(DATA.reshape(4, 5, 200).swapaxes(0, 1), raw.info, verbose="error")
    )
    np.testing.assert_allclose(source.to_frame(), DATA[:3].T)
    assert gap_times(source) == pytest.approx([2, 4, 6, 8])
    assert "end to end" in source.report.lines()[0]


def test_brainvision_opens_by_any_of_its_files_and_a_new_segment_is_a_gap(tmp_path):
    common = "[Common Infos]\nCodepage=UTF-8\nDataFile=a.eeg\n"
    (tmp_path / "a.vhdr").write_text(
        "Brain Vision Data Exchange Header File Version 1.0\n"
        f"{common}MarkerFile=a.vmrk\nDataFormat=BINARY\n"
        "DataOrientation=MULTIPLEXED\nNumberOfChannels=2\nSamplingInterval=10000\n"
        "[Binary Infos]\nBinaryFormat=IEEE_FLOAT_32\n[Channel Infos]\nCh1=C3,,1,V\nCh2=C4,,1,V\n"
    )
    (tmp_path / "a.vmrk").write_text(
        f"Brain Vision Data Exchange Marker File, Version 1.0\n{common}"
        "[Marker Infos]\nMk1=New Segment,,1,1,0\nMk2=New Segment,,301,1,0\n"
    )
    DATA[:2].T.astype("<f4").tofile(tmp_path / "a.eeg")
    for name in ("a.vhdr", "a.eeg"):
        source = gs.open_source(tmp_path / name)
        np.testing.assert_allclose(source.to_frame(), DATA[:2].T, rtol=1e-6)
        assert gap_times(source) == pytest.approx([3])
    (tmp_path / "a.eeg").unlink()
    with pytest.raises(gs.GraphstreamError, match="companion files"):
        gs.open_source(tmp_path / "a.vhdr")


def write_eeglab(folder, count):
    events = (
        [("boundary", 300.5, 0, 1)]
        if count == 1
        else [("tone", 1 + 500 * at, 0, 1 + at) for at in range(count)]
    )
    fields = {
        "data": "a.fdt",
        "nbchan": 2,
        "pnts": 1000 // count,
        "trials": count,
        "srate": 100.0,
        "xmin": 0.0,
        "xmax": (1000 // count - 1) / 100,
        "chanlocs": np.array([("C3",), ("C4",)], [("labels", "O")]),
        "event": np.array(
            events, [(name, "O") for name in ("type", "latency", "duration", "epoch")]
        ),
        "epoch": np.array(
            [(1 + at, "tone") for at in range(count)], [("event", "O"), ("eventtype", "O")]
        ),
    }
    scipy.io.savemat(folder / "a.set", {"EEG": fields})
    (1e6 * DATA[:2].T).astype("<f4").tofile(folder / "a.fdt")
    return folder / "a.set"


@pytest.mark.parametrize(("count", "gap"), [(1, 3), (2, 5)])
def test_eeglab_boundaries_and_trial_edges_are_gaps(tmp_path, count, gap):
    source = gs.open_source(write_eeglab(tmp_path, count))
    np.testing.assert_allclose(source.to_frame(), DATA[:2].T, rtol=1e-6)
    assert gap_times(source) == pytest.approx([gap])


def test_an_eeglab_file_cut_short_is_refused_on_opening(tmp_path):
    path = write_eeglab(tmp_path, 1)
    (tmp_path / "a.fdt").write_bytes((tmp_path / "a.fdt").read_bytes()[:5000])
    with pytest.raises(gs.GraphstreamError, match="Check that it is whole"):
        gs.open_source(path)


def test_a_fif_file_cut_short_gives_its_whole_buffers_with_a_note_or_is_refused(raw, tmp_path):
    path = tmp_path / "a_raw.fif"
    raw.save(path, verbose="error")
    whole = path.read_bytes()
    for size in (10, 500, len(whole) // 2, len(whole) - 1700):
        path.write_bytes(whole[:size])
        try:
            source = gs.open_source(path)
        except gs.GraphstreamError:
            continue
        np.testing.assert_allclose(source.to_frame(), DATA[:3, : source.length].T, rtol=1e-6)
        assert source.report.lines()[0].startswith("mne says")


def test_a_missing_extra_names_its_install_command(tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "mne", None)
    monkeypatch.setitem(sys.modules, "pylsl", None)
    (tmp_path / "a.vhdr").touch()
    for spec, extra in [(tmp_path / "a.vhdr", "mne"), ("lsl:", "lsl")]:
        with pytest.raises(gs.GraphstreamError, match=rf'pip install "\.\[{extra}\]"'):
            gs.open_source(spec)
