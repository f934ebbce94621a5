"""What a source of one's own gets without more code."""

import numpy as np
import pandas as pd
import pytest

import graphstream as gs

PRICES = pd.DataFrame(
    100 * np.exp(np.random.default_rng(0).normal(0, 0.01, (90, 3)).cumsum(axis=0)),
    index=pd.bdate_range("2024-01-01", periods=90),
    columns=list("abc"),
)
PRICES.iloc[50:, 0] /= 100  # a change of unit

PLUGIN = """
import graphstream as gs
from plugins.test_own_source import Quotes

@gs.hookimpl
def register_sources(register):
    register("quotes", Quotes)
"""


class Quotes(gs.Source):
    rate = 0.5

    def __init__(self, *, rows=90):
        super().__init__()
        self.length = rows
        self.sectors = {"a": "banks"}

    def blocks(self):
        for at in range(self.length):
            self.status = f"row {at}"
            row = PRICES[at : at + 1]
            yield gs.Block(row.index, tuple(row), row.to_numpy())


def test_its_prices_are_cleaned_like_a_tables():
    source = gs.open_source(Quotes(), values="prices")
    gs.testing.check_source(source)
    returns = source.to_frame()
    expected = gs.open_source(PRICES, values="prices").to_frame()
    np.testing.assert_allclose(returns, expected)
    assert returns.a.isna().sum() == 1
    assert source.report.lines()
    assert source.status == "row 89"
    *_, graph = gs.track(source, "laplacian:window=30")
    assert graph.sectors == {"a": "banks"}


def test_so_are_those_of_a_registered_one_and_of_an_iterable(tmp_path):
    (tmp_path / "quotes.py").write_text(PLUGIN)
    gs.load_plugin(tmp_path / "quotes.py")
    expected = gs.open_source(Quotes(rows=40), values="prices").to_frame()
    for source in (
        gs.open_source("quotes:rows=40", values="prices"),
        gs.open_source("quotes:rows=40,values=prices"),
        gs.open_source(iter(PRICES[:40].to_dict("records")), values="prices"),
    ):
        np.testing.assert_allclose(source.to_frame(), expected)


def test_prices_are_not_cleaned_twice():
    for source in (gs.open_source(PRICES), gs.open_source(Quotes(), values="prices")):
        with pytest.raises(gs.GraphstreamError, match="cleans its rows already"):
            gs.open_source(source, values="prices")


def test_learn_many_keeps_its_rate_and_sectors(tmp_path):
    model = gs.KernelSVARM()
    model.learn_many(Quotes())
    model.save(tmp_path / "model")
    graph = gs.load(tmp_path / "model").graph()
    assert graph.info["rate"] == 0.5
    assert graph.sectors == {"a": "banks"}
