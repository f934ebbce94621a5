"""Each option that a refusal names gives rows when it is followed."""

import re

import numpy as np
import pandas as pd
import pytest

import graphstream as gs


def long(prices, names=("date", "ticker", "close")):
    return prices.stack().rename_axis(names[:2]).rename(names[2]).reset_index()


def text(table):
    return table.to_csv(index=False)


def bars(close, labels=("Open", "High", "Low", "Close")):
    opens = close * (1 + 0.004 * np.sin(np.arange(len(close))))
    return pd.concat([opens, close * 1.01, close * 0.99, close], axis=1, keys=labels)


def stacked(prices, fields):
    return pd.concat(dict.fromkeys(fields, prices), axis=1).to_csv()


def panel(prices):
    table = np.log(prices).diff()[1:].reset_index(drop=True).rename_axis("time").reset_index()
    return pd.concat([table.assign(animal=1), table.assign(animal=2, ACME=table.BOLT)])


# A fault, and the ways out. Together they take every option that the message names.
FAULTS = {
    "thousands or decimals": (
        lambda p: (p + 1000).map("{:,.0f}".format).to_csv(),
        [{"decimal": "."}],
    ),
    "the other decimal mark": (
        lambda p: p.map("{:.2f}".format).to_csv(sep=";").replace(".", ","),
        [{"decimal": ","}],
        {"decimal": "."},
    ),
    "day or month": (lambda p: p[:8].to_csv(date_format="%d/%m/%Y"), [{"dayfirst": True}]),
    "year first": (lambda p: p.to_csv(date_format="%y-%m-%d"), [{"date_format": "%y-%m-%d"}]),
    "digits": (
        lambda p: p.to_csv(date_format="%d%m%Y"),
        [{"date_format": "%d%m%Y"}, {"time": "none"}],
    ),
    "an unknown form of date": (
        lambda p: p.assign(n=range(5, 125, 2)).to_csv(date_format="%Y day %j"),
        [{"date_format": "%Y day %j"}, {"time": "n"}],
    ),
    "a clock past midnight": (
        lambda p: "time,a\n23:58,-1\n23:59,2\n00:00,-3\n",
        [{"time": "none"}],
    ),
    "tickers but no time": (
        lambda p: text(long(p).assign(date=np.arange(180) // 3).rename(columns={"date": "k"})),
        [{"time": "k"}],
    ),
    "an odd separator": (lambda p: p.to_csv(sep="^", index=False), [{"separator": "^"}]),
    "two columns of tickers": (
        lambda p: text(long(p, ("date", "a", "close")).assign(b=lambda t: t.a + " Inc")),
        [{"ticker": "a"}],
    ),
    "a blank ticker": (
        lambda p: text(long(p).assign(isin=lambda t: t.ticker).replace({"ticker": {"BOLT": ""}})),
        [{"ticker": "isin"}],
    ),
    "two columns of values": (
        lambda p: text(long(p, ("date", "ticker", "bid")).assign(ask=1.5)),
        [{"price": "bid"}],
    ),
    "no close": (lambda p: bars(p.ACME).drop(columns="Close").to_csv(), [{"price": "Open"}]),
    "no field for the close": (lambda p: stacked(p, ["Open", "High"]), [{"price": "High"}]),
    "volumes alone": (lambda p: p.ACME.rename("Volume").to_csv(), [{"price": "Volume"}]),
    "bars in other words": (
        lambda p: bars(p.ACME, list("abcd")).to_csv(),
        [{"price": "d"}, {"columns": "a,d"}],
    ),
    "no such column": (lambda p: p.to_csv(), [{"time": "Date"}], {"time": "when"}),
    "codes for tickers": (
        lambda p: text(long(p.set_axis([1, 2, 3], axis=1), ("date", "k", "v"))),
        [{"ticker": "k"}, {"time": "none"}, {"repeats": "last"}],
    ),
    "subjects under another label": (
        lambda p: text(panel(p)),
        [
            {"segment": "animal"},
            {"ticker": "animal", "price": "ACME"},
            {"time": "none"},
            {"repeats": "last"},
        ],
    ),
    "share classes": (
        lambda p: text(pd.concat([long(p).assign(cls="A"), long(p * 2).assign(cls="B")])),
        [{"ticker": "ticker,cls"}, {"repeats": "last"}],
    ),
    "repeats that the nearest column does not explain": (
        lambda p: text(pd.concat([long(p * at).assign(a=at // 2, b=at % 2) for at in (1, 2, 3)])),
        [{"ticker": "ticker,a,b"}, {"repeats": "last"}],
    ),
    "prices or not": (
        lambda p: text(p[:9]),
        [{"values": "prices"}, {"values": "signal"}],
    ),
    "no returns": (lambda p: (-p).to_csv(), [{"values": "signal"}], {"values": "prices"}),
    "no highs": (lambda p: p.to_csv(), [{"measure": "volatility"}], {"measure": "range"}),
    "another encoding": (
        lambda p: p.rename(columns={"ACME": "é"}).to_csv().encode("cp1252"),
        [{"encoding": "cp1252"}],
        {"encoding": "utf-8"},
    ),
    "UTF-16 without its mark": (
        lambda p: p.to_csv().encode("utf-16-le"),
        [{"encoding": "utf-16-le"}],
    ),
}
OPTION = re.compile(r"\b([a-z_]+)=(?=[\w%])")


@pytest.mark.parametrize("fault", FAULTS)
def test_the_advice_in_a_refusal_works(fault, prices, read):
    write, ways_out, *given = FAULTS[fault]
    with pytest.raises(gs.GraphstreamError) as refusal:
        read(write(prices), **(given[0] if given else {}))
    assert set(OPTION.findall(str(refusal.value))) == set().union(*ways_out)
    for options in ways_out:
        assert read(write(prices), **options).notna().any(axis=None)


def test_fewer_series_fit_where_all_do_not(prices, read, monkeypatch):
    monkeypatch.setattr("graphstream_plugins.sources.files.rows.align.MAX_CELLS", 130)
    with pytest.raises(gs.GraphstreamError, match="columns="):
        read(prices[::-1].to_csv())
    assert list(read(prices[::-1].to_csv(), columns="ACME,BOLT")) == ["ACME", "BOLT"]
