"""EEG: reading against edfio alone, memory against length, and tracking against the clock.

python benchmarks/eeg.py [DATA]: the real recording is DATA/eeg/eeglab/eeglab_data.set, and is skipped if absent.
"""

import subprocess
import sys
import tempfile
import tracemalloc
from pathlib import Path

import edfio
import numpy as np
from scipy import signal
from timing import header, row, seconds

import graphstream as gs

RATE = 256


def write(path, channels, duration):
    """Sources with an alpha rhythm and a 1/f slope, a few lagged links, and mixing between neighbours."""
    rng = np.random.default_rng(0)
    pole = 0.95 * np.exp(2j * np.pi * 10 / RATE)
    noise = rng.standard_normal((2, channels, duration * RATE), np.float32)
    data = signal.lfilter([0.1], np.poly([pole, pole.conjugate()]).real, noise[0])
    data += signal.lfilter([1], [1, -0.95], noise[1])
    data[1::4, 1:] += 0.5 * data[:-1:4, :-1]
    data += 0.4 * np.roll(data, 1, 0)
    return save(path, data)


def write_real(path, recording):
    """The halves of a recording of 32 channels, side by side. Real EEG has many more edges to test."""
    data = gs.open_source(recording).to_frame().to_numpy().T * 1e6
    half = data.shape[1] // (2 * RATE) * RATE
    return save(path, np.vstack([data[:, :half], data[:, half : 2 * half]]))


def save(path, data):
    file, kind = (
        (edfio.Bdf, edfio.BdfSignal) if path.suffix == ".bdf" else (edfio.Edf, edfio.EdfSignal)
    )
    marks = [
        edfio.EdfAnnotation(time, None, "tone") for time in range(0, data.shape[1] // RATE, 10)
    ]
    file([kind(x, RATE, label=f"E{at}") for at, x in enumerate(data)], annotations=marks).write(
        path
    )
    return path


def with_edfio(path):
    recording = (edfio.read_bdf if path.suffix == ".bdf" else edfio.read_edf)(path)
    return [channel.data for channel in recording.signals], recording.annotations


def stream(path):
    return sum(map(len, gs.open_source(path).blocks()))


def peak(path):
    tracemalloc.start()
    stream(path)
    most = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return most / 1e6


def reading(path, channels, duration):
    write(path, channels, duration)
    base = seconds(lambda: with_edfio(path))
    ratios = (
        seconds(lambda: stream(path)) / base,
        seconds(lambda: gs.open_source(path).to_frame()) / base,
    )
    row(path.suffix[1:].upper(), channels, f"{duration * RATE:,}", 1e3 * base, *ratios, peak(path))


def tracking(name, path):
    command = [
        Path(sys.executable).with_name("graphstream"),
        "track",
        path,
        "--out",
        path.with_suffix(".csv"),
    ]
    works = [
        lambda: stream(path),
        lambda: sum(1 for _ in gs.track(path)),
        lambda: sum(1 for _ in gs.track(path, gs.KernelSVARM(kernel="linear"))),
        lambda: subprocess.run(command, check=True, capture_output=True),
    ]
    duration = stream(path) // RATE
    row(f"{name}, {duration} s", *(f"{duration / seconds(work, repeats=1):,.0f}" for work in works))


def main():
    real = (
        Path(sys.argv[1] if len(sys.argv) > 1 else "../shared/data") / "eeg/eeglab/eeglab_data.set"
    )
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        header(
            "Format",
            "Channels",
            "Rows",
            "edfio, ms",
            "Streamed (target 2)",
            "`to_frame` (target 2)",
            "Peak MB",
        )
        for channels, duration in [(3, 10), (64, 60), (64, 400), (64, 4000), (4, 4000)]:
            reading(folder / "read.edf", channels, duration)
        reading(folder / "read.bdf", 64, 1000)
        header(
            "Times real time (target 20)",
            "Source alone",
            "`track`",
            "Linear kernel",
            "Command, with start-up",
        )
        tracking("Simulated", write(folder / "simulated.edf", 64, 120))
        if real.exists():
            tracking("Real", write_real(folder / "real.edf", real))


if __name__ == "__main__":
    main()
