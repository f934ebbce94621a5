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
from graphstream_plugins.sources.eeg.formats import EPOCHS_ENDINGS, HEADER_ENDING_OF
from graphstream_plugins.sources.eeg.reader import Annotation, FormatReader, Segment

# These warnings are about a file's name and metadata, and have no bearing on its samples.
_IRRELEVANT_WARNINGS = (
    "(?s).*(naming conventions|position|coordinate|montage|head radius|software filter|pass filter)"
)
_ROUNDING = 1e-6  # of a sample, so that trials that share just one count as overlapping
# Tests take shared samples for new evidence. A trial may share this much of itself with the last.
_MOST_SHARED = 0.25
_SAME_SAMPLES = 0.9  # their correlation, which a baseline or a resampling hardly lowers


def from_file(path: Path, report: gs.Report) -> FormatReader:
    """The reader of a file. Where a format has several files, any of them will do."""
    mne = require("mne", extra="mne")
    path = path.with_suffix(HEADER_ENDING_OF.get(path.suffix.lower(), path.suffix))
    with _refusing(path), warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("ignore")
        warnings.simplefilter("always", RuntimeWarning)  # the class of mne's own
        warnings.filterwarnings("ignore", _IRRELEVANT_WARNINGS)
        data = _open(mne, path)
    for warning in caught:
        report.add(f"mne says: {_one_line(warning.message)}")
    reader = from_memory(data, report)
    reader.files.append(path)
    return reader


def from_memory(data: Any, report: gs.Report) -> FormatReader:
    """The reader of a Raw or an Epochs, which is left as it is."""
    mne = require("mne", extra="mne")
    if isinstance(data, mne.io.BaseRaw):
        return RawReader(data)
    if isinstance(data, mne.BaseEpochs):
        return EpochsReader(data, report)
    raise gs.GraphstreamError(
        f"A {type(data).__name__} is not a recording. Give a path, or mne's Raw or Epochs."
    )


class RawReader:
    """An mne Raw. One that is not preloaded is read from its file piece by piece."""

    def __init__(self, raw: Any) -> None:
        self.raw = raw
        self.channels = _channels(raw)
        self.files = [Path(name) for name in raw.filenames if name]
        self.annotations = []
        notes = raw.annotations
        for onset, length, text in zip(notes.onset, notes.duration, notes.description, strict=True):
            duration = float(length) if length > 0 else 0.0  # mne may give NaN
            self.annotations.append(Annotation(float(onset - raw.first_time), duration, str(text)))
        # The last sample is read now, so that a file that is cut short is refused before any work.
        self.read([0], raw.n_times - 1, np.empty((1, 1)))

    def segments(self, pick: int) -> list[Segment]:
        """One segment, since mne marks its gaps by annotations."""
        return [Segment(origin=0.0, first=0, stop=int(self.raw.n_times))]

    def read(self, picks: Sequence[int], first: int, out: Array) -> None:
        """Fill a (channels, samples) array from sample `first` on."""
        with _refusing(self.raw.filenames[0]):
            out[:] = self.raw.get_data(list(picks), first, first + out.shape[1], verbose="error")


class EpochsReader:
    """An mne Epochs. Each trial is a segment, at its true time unless trials overlap."""

    def __init__(self, epochs: Any, report: gs.Report) -> None:
        self.files = [Path(epochs.filename)] if epochs.filename else []
        if not epochs.preload:
            # Reading drops the trials that fail the rejection limits, so it is done on a copy.
            epochs = epochs.copy().drop_bad(verbose="error")
        if not len(epochs.events):
            raise gs.GraphstreamError(
                "No trial is left in these epochs. Loosen their rejection limits."
            )
        self.epochs = epochs
        self.channels = _channels(epochs)
        self._rate = epochs.info["sfreq"]
        self._samples_a_trial = len(epochs.times)

        # Events count samples at the rate before any resampling, for which mne has no public name.
        event_rate = getattr(epochs, "_raw_sfreq", self._rate)
        event_samples, _, event_codes = epochs.events.T
        starts = event_samples / event_rate + epochs.tmin
        are_only_numbered = (np.diff(event_samples) == 1).all()  # as in an EpochsArray
        self._trials = list(range(len(starts)))
        if not are_only_numbered:
            self._trials = self._distinct_trials(starts, report)
        self._starts = self._laid_out(starts[self._trials], report)
        conditions = {code: name for name, code in epochs.event_id.items()}
        self.annotations = [
            Annotation(float(start - epochs.tmin), 0.0, f"Trial: {conditions.get(code, code)}")
            for start, code in zip(self._starts, event_codes[self._trials], strict=True)
        ]

    def segments(self, pick: int) -> list[Segment]:
        """One segment for each trial."""
        segments = []
        for trial, start in enumerate(self._starts):
            first = trial * self._samples_a_trial
            origin = start - first / self._rate
            segments.append(Segment(origin, first, first + self._samples_a_trial))
        return segments

    def read(self, picks: Sequence[int], first: int, out: Array) -> None:
        """Fill a (channels, samples) array from sample `first` on, within one trial."""
        trial, skipped = divmod(first, self._samples_a_trial)
        (values,) = self.epochs.get_data(list(picks), item=self._trials[trial], verbose="error")
        out[:] = values[:, skipped : skipped + out.shape[1]]

    def _distinct_trials(self, starts: Array, report: gs.Report) -> list[int]:
        """The trials that do not largely repeat an earlier one."""
        first, *others = np.argsort(starts, kind="stable").tolist()
        kept = [first]
        for trial in others:
            shift = round((starts[trial] - starts[kept[-1]]) * self._rate)
            if not self._repeats(kept[-1], trial, shift):
                kept.append(trial)
        report_step = (
            "Trials that repeat over a quarter of another's samples would make false edges, "
            "and are left out (epochs.crop() to a shorter span keeps them)"
        )
        if len(kept) < len(starts):
            report.add(report_step, len(starts) - len(kept))
        return sorted(kept)

    def _repeats(self, earlier: int, later: int, shift: int) -> bool:
        """Whether a trial starts with much of another. Events may be made up, so values decide."""
        n_shared = self._samples_a_trial - shift
        if n_shared <= _MOST_SHARED * self._samples_a_trial:
            return False
        end = self.epochs.get_data(item=earlier, verbose="error")[0, :, shift:]
        start = self.epochs.get_data(item=later, verbose="error")[0, :, :n_shared]
        end = end - end.mean(axis=1, keepdims=True)
        start = start - start.mean(axis=1, keepdims=True)
        sizes = np.linalg.norm(end, axis=1) * np.linalg.norm(start, axis=1)
        agrees = (end * start).sum(axis=1) > _SAME_SAMPLES * sizes
        return bool(agrees.sum() > np.count_nonzero(sizes) / 2)

    def _laid_out(self, starts: Array, report: gs.Report) -> Array:
        samples_apart = np.diff(starts) * self._rate
        if (samples_apart < self._samples_a_trial - 1 + _ROUNDING).any():
            report.add(
                "The trials overlap in time or are out of order, "
                "so they are laid end to end from 0 s"
            )
            starts = np.arange(len(starts)) * self._samples_a_trial / self._rate
        return starts


def _open(mne: Any, path: Path) -> Any:
    if path.name.endswith(EPOCHS_ENDINGS):
        return mne.read_epochs(path, preload=False, verbose="warning")
    try:
        return mne.io.read_raw(path, verbose="warning")
    except TypeError:  # how mne says that an EEGLAB file holds trials
        if path.suffix.lower() != ".set":
            raise
        return mne.read_epochs_eeglab(path, verbose="warning")


def _channels(data: Any) -> list[Channel]:
    rate = float(data.info["sfreq"])
    return [
        Channel(str(name), rate, kind, bad=name in data.info["bads"])
        for name, kind in zip(data.ch_names, data.get_channel_types(), strict=True)
    ]


def _one_line(message: Any) -> str:
    return " ".join(str(message).split()).rstrip(".")


@contextlib.contextmanager
def _refusing(path: Any) -> Iterator[None]:
    try:
        yield
    except Exception as error:  # mne's readers raise errors of every type on a damaged file
        cause = _one_line(error) or type(error).__name__
        raise gs.GraphstreamError(
            f"mne cannot read {path}: {cause:.200}. "
            "Check that it is whole, with its companion files beside it."
        ) from error
