"""EEG: reading against edfio alone, memory against length, and tracking against the clock.

python benchmarks/eeg.py [DATA]

The real recording is DATA/eeg/eeglab/eeglab_data.set, and is skipped if absent.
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

RATE = 256  # Hz
ALPHA = 10  # Hz
MICROVOLTS = 1e6  # in a volt


def write_simulated(path, channels, duration):
    """Sources with an alpha rhythm and a 1/f slope, a few lagged links, and mixing."""
    rng = np.random.default_rng(0)
    rhythm, background = rng.standard_normal((2, channels, duration * RATE), np.float32)
    pole = 0.95 * np.exp(2j * np.pi * ALPHA / RATE)
    data = signal.lfilter([0.1], np.poly([pole, pole.conjugate()]).real, rhythm)
    data += signal.lfilter([1], [1, -0.95], background)
    data[1::4, 1:] += 0.5 * data[:-1:4, :-1]  # every fourth channel drives the next, at lag 1
    data += 0.4 * np.roll(data, 1, axis=0)  # each channel leaks into its neighbour
    return write(path, data)


def write_real(path, recording):
    """The halves of a recording of 32 channels, side by side. Real EEG has many more edges."""
    data = gs.open_source(recording).to_frame().to_numpy().T * MICROVOLTS
    half = data.shape[1] // (2 * RATE) * RATE  # in whole seconds, as EDF records are
    return write(path, np.vstack([data[:, :half], data[:, half : 2 * half]]))


def write(path, data):
    is_bdf = path.suffix == ".bdf"
    file_class = edfio.Bdf if is_bdf else edfio.Edf
    signal_class = edfio.BdfSignal if is_bdf else edfio.EdfSignal
    signals = [signal_class(values, RATE, label=f"E{number}") for number, values in enumerate(data)]
    duration = data.shape[1] // RATE
    tones = [edfio.EdfAnnotation(time, None, "tone") for time in range(0, duration, 10)]
    file_class(signals, annotations=tones).write(path)
    return path


def read_with_edfio(path):
    read = edfio.read_bdf if path.suffix == ".bdf" else edfio.read_edf
    recording = read(path)
    return [channel.data for channel in recording.signals], recording.annotations


def stream(path):
    """Read every block, and count the rows."""
    return sum(map(len, gs.open_source(path).blocks()))


def peak_megabytes(path):
    tracemalloc.start()
    stream(path)
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    return peak / 1e6


def time_reading(path, channels, duration):
    write_simulated(path, channels, duration)
    baseline = seconds(lambda: read_with_edfio(path))
    streamed = seconds(lambda: stream(path))
    as_frame = seconds(lambda: gs.open_source(path).to_frame())
    row(
        path.suffix.removeprefix(".").upper(),
        channels,
        f"{duration * RATE:,}",
        1e3 * baseline,
        streamed / baseline,
        as_frame / baseline,
        peak_megabytes(path),
    )


def time_tracking(name, path):
    program = Path(sys.executable).with_name("graphstream")
    command = [program, "track", path, "--out", path.with_suffix(".csv")]
    jobs = [
        lambda: stream(path),
        lambda: sum(1 for _ in gs.track(path)),
        lambda: sum(1 for _ in gs.track(path, gs.KernelSVARM(kernel="linear"))),
        lambda: subprocess.run(command, check=True, capture_output=True),
    ]
    duration = stream(path) // RATE
    speeds = [duration / seconds(job, repeats=1) for job in jobs]
    row(f"{name}, {duration} s", *(f"{speed:,.0f}" for speed in speeds))


def main():
    data = Path(sys.argv[1] if len(sys.argv) > 1 else "../shared/data")
    real = data / "eeg/eeglab/eeglab_data.set"
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        ratios = ["Streamed (target 2)", "`to_frame` (target 2)"]
        header("Format", "Channels", "Rows", "edfio, ms", *ratios, "Peak MB")
        for channels, duration in [(3, 10), (64, 60), (64, 400), (64, 4000), (4, 4000)]:
            time_reading(folder / "read.edf", channels, duration)
        time_reading(folder / "read.bdf", channels=64, duration=1000)

        jobs = ["Source alone", "`track`", "Linear kernel", "Command, with start-up"]
        header("Times real time (target 20)", *jobs)
        simulated = write_simulated(folder / "simulated.edf", channels=64, duration=120)
        time_tracking("Simulated", simulated)
        if real.exists():
            time_tracking("Real", write_real(folder / "real.edf", real))


if __name__ == "__main__":
    main()
