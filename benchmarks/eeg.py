"""EEG: reading against edfio alone, memory against length, and tracking against the clock."""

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
    file, kind = (edfio.Bdf, edfio.BdfSignal) if path.suffix == ".bdf" else (edfio.Edf, edfio.EdfSignal)
    marks = [edfio.EdfAnnotation(time, None, "tone") for time in range(0, duration, 10)]
    file([kind(x, RATE, label=f"E{at}") for at, x in enumerate(data)], annotations=marks).write(path)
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
    ratios = seconds(lambda: stream(path)) / base, seconds(lambda: gs.open_source(path).to_frame()) / base
    row(path.suffix[1:].upper(), channels, f"{duration * RATE:,}", 1e3 * base, *ratios, peak(path))


def tracking(folder, duration=120):
    path = write(folder / "tracked.edf", 64, duration)
    command = [Path(sys.executable).with_name("graphstream"), "track", path, "--out", folder / "edges.csv"]
    for name, work in {
        "the source alone": lambda: stream(path),
        "track, KernelSVARM()": lambda: sum(1 for _ in gs.track(path)),
        'track, KernelSVARM(kernel="linear")': lambda: sum(1 for _ in gs.track(path, gs.KernelSVARM(kernel="linear"))),
        "the command, with start-up and edges.csv": lambda: subprocess.run(command, check=True, capture_output=True),
    }.items():
        row(name, f"{duration / seconds(work, repeats=1):,.0f}")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        header("Format", "Channels", "Rows", "edfio, ms", "Streamed (target 2)", "`to_frame` (target 2)", "Peak MB")
        for ending, channels, duration in [
            ("edf", 64, 60),
            ("edf", 64, 400),
            ("edf", 64, 4000),
            ("edf", 4, 4000),
            ("bdf", 64, 1000),
        ]:
            reading(Path(scratch) / f"read.{ending}", channels, duration)
        header("64 channels at 256 Hz, a graph each second", "Times real time (target 20)")
        tracking(Path(scratch))
