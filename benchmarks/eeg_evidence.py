"""Whether the tracker's lagged edges on real EEG survive mixing, artefacts and a new reference.

Usage: eeg_evidence.py [DATA], where DATA holds eeg/eeglab/eeglab_data.set, EEGLAB's sample data.
"""

import logging
import sys
from pathlib import Path

import mne
import numpy as np
from timing import header, row

import graphstream as gs

CHANNELS = 16
ROWS = 3000
ENDS = (30, 60, 120, 180, 238)  # seconds: each stretch is the minute before, or less
POP_ROWS = 128  # one second


def leads(values, names=None, **parameters):
    """The (source, target, lag) lagged edges of (channels, rows) values, taken as EEG."""
    names = names or [str(number) for number in range(len(values))]
    model = gs.KernelSVARM(**parameters)
    model.learn_many(mne.io.RawArray(values, mne.create_info(names, 128, "eeg")))
    edges = model.graph().edges().query("lag > 0")
    return set(zip(edges.source, edges.target, edges.lag, strict=True))


def unrelated_channels(scalp, random):
    """Each from a time of its own, and standardised."""
    starts = random.permutation(np.linspace(0, scalp.shape[1] - ROWS, CHANNELS).astype(int))
    picked = random.permutation(len(scalp))[:CHANNELS]
    values = np.array([scalp[i, at : at + ROWS] for i, at in zip(picked, starts, strict=True)])
    return (values - values.mean(1, keepdims=True)) / values.std(1, keepdims=True)


def mixing(scalp):
    shape = CHANNELS, CHANNELS
    distances = np.abs(np.subtract.outer(range(CHANNELS), range(CHANNELS)))
    matrices = {
        "Dense, of either sign": lambda random: np.eye(CHANNELS) + random.normal(0, 0.3, shape),
        "Dense, positive": lambda random: np.eye(CHANNELS) + random.uniform(0, 0.3, shape),
        "Fading with distance": lambda _: np.exp(-distances / 2),
    }
    header("Mixing, six runs", "False edges", "With `mixed=False`", "Planted links found")
    for name, make in matrices.items():
        counts = []
        for random in map(np.random.default_rng, range(6)):
            values = unrelated_channels(scalp, random)
            matrix = make(random)
            false = [len(leads(matrix @ values, mixed=mixed)) for mixed in (True, False)]
            values[9, 1:] += 0.4 * values[2, :-1]
            counts.append([*false, ("2", "9", 1) in leads(matrix @ values)])
        row(name, *np.sum(counts, axis=0).tolist())


def disturbances(raw, is_scalp):
    pops = [  # in volts
        np.full(POP_ROWS, 5e-4),
        1e-3 * np.exp(-np.arange(POP_ROWS) / 30),
        np.random.default_rng(0).normal(0, 3e-4, POP_ROWS),
    ]
    header(
        "Stretch ending at, s", "Edges", "With an average reference", "Least overlap, with a pop"
    )
    for end in ENDS:
        values = raw.get_data(tmin=max(end - 60, 0), tmax=end)
        calm = leads(values, raw.ch_names)
        overlaps = []
        for pop in pops:
            popped = values.copy()
            popped[11, -1000 : -1000 + POP_ROWS] += pop
            found = leads(popped, raw.ch_names)
            overlaps.append(len(calm & found) / max(len(calm | found), 1))
        values[is_scalp] -= values[is_scalp].mean(0)
        row(end, len(calm), len(leads(values, raw.ch_names)), round(min(overlaps), 2))


def random_contrasts(raw):
    trials = mne.Epochs(raw, event_id="square", tmin=-0.5, tmax=1.5, preload=True)
    edges = []
    for random in map(np.random.default_rng, range(100)):
        first, second = np.array_split(random.permutation(len(trials)), 2)
        edges.append(len(gs.trials.contrast(trials[first], trials[second], mixed=False).edges()))
    header("`contrast` with `mixed=False`", "Trials", "Splits with any edge")
    row(f"{len(edges)} random splits", len(trials), np.count_nonzero(edges))


def main(data):
    raw = mne.io.read_raw(data / "eeg/eeglab/eeglab_data.set", preload=True)
    is_scalp = np.array(["EOG" not in name for name in raw.ch_names])
    mixing(raw.get_data()[is_scalp])
    disturbances(raw, is_scalp)
    random_contrasts(raw)


if __name__ == "__main__":
    logging.disable(logging.WARNING)
    mne.set_log_level("error")
    main(Path(sys.argv[1] if len(sys.argv) > 1 else "../shared/data"))
