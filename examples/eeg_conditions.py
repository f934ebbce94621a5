"""Which links between EEG channels differ between two conditions?

python examples/eeg_conditions.py                        # on a simulated recording
python examples/eeg_conditions.py task.set left right    # a recording, and two of its annotations
"""

import sys

import mne
import numpy as np
from mne_connectivity.viz import plot_connectivity_circle
from scipy.signal import lfilter

import graphstream as gs

mne.set_log_level("error")


def simulate(path, rate=128, trials=80):
    """For half a second after "attend", the source under Fz drives that under Pz."""
    names = ["Fz", "FCz", "Cz", "CPz", "Pz", "Oz"]
    shocks = np.random.default_rng(0).normal(0, 1e-5, (len(names), (2 * trials + 2) * rate))
    onsets = 1 + 2 * np.arange(trials)
    for start in onsets[::2] * rate:
        shocks[4, start + 1 : start + rate // 2] += 0.6 * shocks[0, start : start + rate // 2 - 1]
    places = np.arange(len(names))
    skull = 0.3 ** np.abs(places - places[:, None])
    channels = skull @ lfilter([1], [1, -0.7], shocks)
    raw = mne.io.RawArray(channels, mne.create_info(names, rate, "eeg"))
    raw.set_annotations(mne.Annotations(onsets, 0, ["attend", "ignore"] * (trials // 2)))
    raw.save(path, overwrite=True)
    return path


path, first, second = sys.argv[1:] or (simulate("simulated_raw.fif"), "attend", "ignore")
epochs = mne.Epochs(mne.io.read_raw(path), tmin=-0.5, tmax=0.5, preload=True)

print(f"Lagged edges by time from {first!r}:")
for graph in gs.trials.by_time(epochs[first], width=0.25, step=0.25):
    print(f"{graph.time:+6.2f} s  {len(graph.edges().query('lag > 0'))}")

epochs.crop(tmin=0)
difference = gs.trials.contrast(epochs[first], epochs[second])
print(f"\n{len(difference.edges())} edges differ between {first!r} and {second!r}:")
print(difference.edges().head(10)[["source", "target", "lag", "first", "second", "q_value"]])

connectivity = gs.trials.to_mne(difference)
weights = connectivity.get_data("dense")
# The circle has no arrows, and reads only the lower triangle.
figure, _ = plot_connectivity_circle(weights + weights.T, connectivity.names, show=False)
figure.savefig("contrast.png")
print("\nThe picture is in contrast.png.")
