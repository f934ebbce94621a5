"""Find which EEG channels drive which, second by second, and how that changes at an annotation.

python examples/eeg_recording.py              # writes a simulated recording, and tracks that
python examples/eeg_recording.py night.edf
"""

import sys

import edfio
import numpy as np

import graphstream as gs


def simulate(path, rate=128, seconds=60):
    """Fz drives Cz throughout. Halfway, the eyes close, and O1's alpha rhythm drives Pz."""
    labels = ["Fz", "Cz", "Pz", "O1", "T7", "T8"]
    x = np.random.default_rng(0).normal(0, 5, (seconds * rate, len(labels)))
    for t in range(2, len(x)):
        x[t] += 0.5 * x[t - 1]
        x[t, 1] += 0.4 * x[t - 1, 0]
        x[t, 3] += 1.1 * x[t - 1, 3] - 0.82 * x[t - 2, 3]
        if t >= len(x) // 2:
            x[t, 2] += 0.2 * x[t - 1, 3]
    signals = [
        edfio.EdfSignal(x[:, at], rate, label=name, physical_dimension="uV")
        for at, name in enumerate(labels)
    ]
    edfio.Edf(signals, annotations=[edfio.EdfAnnotation(seconds / 2, None, "eyes closed")]).write(
        path
    )
    return path


source = gs.open_source(sys.argv[1] if len(sys.argv) > 1 else simulate("simulated.edf"))
model = gs.KernelSVARM(lags=2, kernel="linear", half_life=5 * source.rate)
history = gs.History(gs.track(source, model, out="eeg.html"))

for graph in history:
    for time, text in graph.annotations:
        print(f"{time:6.1f} s  {text}")

for graph in (history[len(history) // 2 - 1], history[-1]):
    print(f"\nThe strongest lagged edges at {graph.time:.0f} s:")
    print(
        graph.edges()
        .query("lag > 0")[["source", "target", "lag", "weight", "q_value"]]
        .head()
        .to_string(index=False)
    )

print("\nPartial directed coherence in the alpha band, from row to column:")
print(gs.analysis.partial_directed_coherence(history[-1]).loc["alpha"].iloc[:8, :8].round(2))
print("\nThe report is in eeg.html.")
