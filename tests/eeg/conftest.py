import edfio
import numpy as np
import pytest


@pytest.fixture
def write_edf(tmp_path):
    """Writes noise, or (channels, samples) data, and gives the path and the samples as stored."""

    def write(
        labels=("C3", "C4", "Cz"),
        rates=None,
        seconds=4,
        data=None,
        name="a.edf",
        marks=None,
        unit="uV",
    ):
        rates = rates or [100] * len(labels)
        rng = np.random.default_rng(0)
        data = [rng.normal(0, 20, seconds * rate) for rate in rates] if data is None else data
        file, signal = (
            (edfio.Bdf, edfio.BdfSignal) if name.endswith("bdf") else (edfio.Edf, edfio.EdfSignal)
        )
        signals = [
            signal(x, rate, label=label, physical_dimension=unit)
            for x, rate, label in zip(data, rates, labels, strict=True)
        ]
        annotations = None if marks is None else [edfio.EdfAnnotation(*mark) for mark in marks]
        file(signals, annotations=annotations).write(tmp_path / name)
        return tmp_path / name, [signal.data for signal in signals]

    return write
