"""Reads what mne reads: BrainVision, FIF and EEGLAB files, and Raw and Epochs in memory."""

import contextlib
import warnings
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np

import graphstream as gs
from graphstream.typing import Array
from graphstream_plugins.sources.eeg.channels import Channel
from graphstream_plugins.sources.eeg.extras import require
from graphstream_plugins.sources.eeg.recording import Mark, Recording, Stretch

_HEADERS = {".eeg": ".vhdr", ".vmrk": ".vhdr", ".fdt": ".set"}
_BESIDE_THE_POINT = "(?s).*(naming conventions|position|coordinate|montage|head radius|software filter|pass filter)"


def read(path: Path, report: gs.Report) -> Recording:
    """The recording in a file. Where a format has several files, any of them will do."""
    mne = require("mne", "mne")
    path = path.with_suffix(_HEADERS.get(path.suffix.lower(), path.suffix))
    with _refusing(path), warnings.catch_warnings(record=True) as heard:
        warnings.simplefilter("ignore")
        warnings.simplefilter("always", RuntimeWarning)
        warnings.filterwarnings("ignore", _BESIDE_THE_POINT)
        if path.name.endswith(("epo.fif", "epo.fif.gz")):
            data = mne.read_epochs(path, preload=False, verbose="warning")
        else:
            try:
                data = mne.io.read_raw(path, verbose="warning")
            except TypeError:  # how mne says that an EEGLAB file holds trials
                if path.suffix.lower() != ".set":
                    raise
                data = mne.read_epochs_eeglab(path, verbose="warning")
    for warning in heard:
        report.add(f"mne says: {' '.join(str(warning.message).split()).rstrip('.')}")
    recording = wrap(data, report)
    recording.files.append(path)
    return recording


def wrap(data: Any, report: gs.Report) -> Recording:
    """The recording in a Raw or an Epochs, which is left as it is."""
    mne = require("mne", "mne")
    if isinstance(data, mne.io.BaseRaw):
        return Continuous(data)
    if isinstance(data, mne.BaseEpochs):
        return Trials(data, report)
    raise gs.GraphstreamError(f"A {type(data).__name__} is not a recording. Give a path, or mne's Raw or Epochs.")


class Continuous:
    """An mne Raw. One that is not preloaded is read from its file piece by piece."""

    def __init__(self, raw: Any) -> None:
        self.raw, self.channels = raw, _channels(raw)
        self.files = [Path(name) for name in raw.filenames if name]
        notes = raw.annotations
        self.marks = [
            Mark(float(onset - raw.first_time), float(duration) if duration > 0 else 0.0, str(text))
            for onset, duration, text in zip(notes.onset, notes.duration, notes.description, strict=True)
        ]
        self.read([0], raw.n_times - 1, np.empty((1, 1)))  # a file that is cut short is refused before the work starts

    def stretches(self, pick: int) -> list[Stretch]:
        return [Stretch(0.0, 0, int(self.raw.n_times))]

    def read(self, picks: Sequence[int], first: int, out: Array) -> None:
        with _refusing(self.raw.filenames[0]):
            out[:] = self.raw.get_data(list(picks), first, first + out.shape[1], verbose="error")


class Trials:
    """An mne Epochs. Each trial is a stretch, at its true time unless trials overlap."""

    def __init__(self, epochs: Any, report: gs.Report) -> None:
        # Reading drops the trials that fail the rejection limits, which must not change the user's object.
        self.epochs = epochs if epochs.preload else epochs.copy().drop_bad(verbose="error")
        if not len(self.epochs.events):
            raise gs.GraphstreamError("No trial is left in these epochs. Loosen their rejection limits.")
        self.channels, self.size, self.rate = _channels(epochs), len(epochs.times), epochs.info["sfreq"]
        self.files = [Path(epochs.filename)] if epochs.filename else []
        events = self.epochs.events
        # Events count the samples of the recording as it was before any resampling. mne has no public name for that.
        self.starts = events[:, 0] / getattr(epochs, "_raw_sfreq", self.rate) + epochs.tmin
        if (np.diff(self.starts) * self.rate < self.size - 1 + 1e-6).any():
            self.starts = np.arange(len(events)) * self.size / self.rate
            report.add("The trials overlap in time or are out of order, so they are laid end to end from 0 s")
        names = {code: name for name, code in epochs.event_id.items()}
        self.marks = [
            Mark(float(start - epochs.tmin), 0.0, f"Trial: {names.get(code, code)}")
            for start, code in zip(self.starts, events[:, 2], strict=True)
        ]

    def stretches(self, pick: int) -> list[Stretch]:
        firsts = range(0, len(self.starts) * self.size, self.size)
        return [Stretch(s - at / self.rate, at, at + self.size) for s, at in zip(self.starts, firsts, strict=True)]

    def read(self, picks: Sequence[int], first: int, out: Array) -> None:
        trial, skip = divmod(first, self.size)
        out[:] = self.epochs.get_data(list(picks), item=trial, verbose="error")[0, :, skip : skip + out.shape[1]]


def _channels(data: Any) -> list[Channel]:
    described = zip(data.ch_names, data.get_channel_types(), strict=True)
    return [Channel(str(name), float(data.info["sfreq"]), kind, name in data.info["bads"]) for name, kind in described]


@contextlib.contextmanager
def _refusing(path: Any) -> Iterator[None]:
    try:
        yield
    except Exception as error:  # mne's readers raise errors of every type on a damaged file
        cause = " ".join(str(error).split()).rstrip(".") or type(error).__name__
        raise gs.GraphstreamError(
            f"mne cannot read {path}: {cause:.200}. Check that it is whole, with its companion files beside it."
        ) from error
