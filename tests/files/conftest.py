"""Prices of our own, and a way to read text as a file."""

import numpy as np
import pandas as pd
import pytest

import graphstream as gs


@pytest.fixture
def prices():
    steps = np.random.default_rng(7).normal(0, 0.012, (60, 3))
    days = pd.bdate_range("2023-01-02", periods=60, name="Date")
    return pd.DataFrame(
        (np.array([48, 990, 2400]) * np.exp(steps.cumsum(0))).round(2),
        days,
        ["ACME", "BOLT", "CORE"],
    )


@pytest.fixture
def read(tmp_path):
    """The rows of a file with this text, and its report as `attrs["report"]`."""

    def read(text, name="ACME.csv", **options):
        path = tmp_path / name
        path.write_bytes(text.encode() if isinstance(text, str) else text)
        source = gs.open_source(path, **options)
        frame = source.to_frame()
        frame.attrs["report"] = "\n".join(source.report.lines())
        return frame

    return read


@pytest.fixture
def assert_returns():
    def check(frame, prices):
        expected = np.log(prices).diff().iloc[1:]
        assert list(frame.index) == list(expected.index)
        assert sorted(frame.columns) == sorted(expected.columns)
        np.testing.assert_allclose(frame[expected.columns], expected, atol=1e-12)

    return check


@pytest.fixture
def small_pieces(monkeypatch):
    """Files are read a few lines at a time, and stream as long ones do."""
    monkeypatch.setattr("graphstream_plugins.tables.text.PIECE", 300)
    monkeypatch.setattr("graphstream_plugins.tables.text._FIRST_PIECE", 400)
    monkeypatch.setattr("graphstream_plugins.sources.files.rows.stream._AT_HAND", 20)
