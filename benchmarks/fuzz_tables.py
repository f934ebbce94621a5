"""Fuzz the table reader: each input must give rows or a one-line refusal, and no warning.

Usage: python benchmarks/fuzz_tables.py [CASES] [FIRST_SEED]
"""

import collections
import logging
import random
import sys
import tempfile
import time
import traceback
import warnings
from pathlib import Path

import numpy as np
import pandas as pd

import graphstream as gs

WORDS = [
    *("", " "),
    # Labels.
    *("Date", "time", "year", "month", "ticker", "symbol"),
    *("Close", "Adj Close", "Open", "High", "Volume", "AAA", "AAA_Close", "Total", "#"),
    *("subject", "Marker", "PRC", "RET", "Low", "%", "B", "-99.99"),
    # Numbers, and their absence.
    *("null", "n/a", "inf", "-inf", "1e999", "1e-320", "0", "-1"),
    *("1,5", "1.234", "1,234", "$", "$5", "5%", "(3)"),
    # Times.
    *("20240101", "202401", "1700000000", "9" * 30, "2024-02-30", "0001-01-01", "9999-12-31"),
    *("01/02/03", "13/13/2024", "2024-01-05 00:00:00+01:00", "2024Q1", "Jan 5", "9:30", "25:61"),
    # Characters that upset a parser.
    *('"', '""', "'", ",", ";", "\t", "\n", "\r", "\0"),
    *("é", "²", "٣", "１２", "\ufeff", "\u2028", "x" * 500),
]
TIMES = [
    "%Y-%m-%d",
    "%d/%m/%Y",
    "%m/%d/%y",
    "%Y%m%d",
    "%d %b %Y",
    "%Y-%m-%d %H:%M:%S+02:00",
    "%Y-%m-%dT%H:%MZ",
]
OPTIONS = {
    "values": ["prices", "returns", "signal"],
    "measure": ["volatility", "range"],
    "segment": ["AAA", "ticker", "Date"],
    "missing": ["none", "0,-1"],
    "repeats": ["last"],
    "time": ["Date", "AAA", "ticker", "none"],
    "ticker": ["ticker", "Date", "BBB", "ticker,Open"],
    "price": ["Close", "Open", "AAA", "ticker", "Date"],
    "columns": ["AAA", "AAA,BBB", ""],
    "dayfirst": [True, False],
    "date_format": ["%Y-%m-%d", "%Q", "%d%d", "%Y-%m-%d %H:%M:%S%z"],
    "decimal": [",", "."],
    "separator": [",", ";", " "],
    "encoding": ["utf-16", "ascii", "latin-1"],
    "start": ["2024-01-20", 5],
    "end": ["2024-02", "2024-02-01 10:00+01:00"],
}


def clean_grid(rng):
    """The cells of a sound table, in one of the layouts."""
    length = rng.choice([1, 3, 12, 45])
    times = pd.date_range("2024-01-08", periods=length, freq=rng.choice(["B", "h"]))
    written = times.strftime(rng.choice(TIMES))
    epochs = times.as_unit("s").asi8
    stamps = rng.choice([written, written, written, epochs, range(length)])
    tickers = ["AAA", "BBB", "CCC"]
    fields = ["Open", "High", "Low", "Close", "Volume"]

    def numbers(count):
        return [f"{100 + rng.gauss(0, 1):.2f}" for _ in range(count)]

    layout = rng.choice(["wide", "long", "bars", "stacked", "untimed"])
    if layout == "long":
        return [
            ["Date", "ticker", "Close"],
            *([str(t), name, *numbers(1)] for t in stamps for name in tickers),
        ]
    if layout == "untimed":
        return [tickers, *(numbers(3) for _ in stamps)]
    header = [["Date", *(tickers if layout == "wide" else fields)]]
    if layout == "stacked":
        header = [["Price", *sorted(fields * 3)], ["Ticker", *tickers * 5], ["Date", *[""] * 15]]
    return header + [[str(t), *numbers(len(header[0]) - 1)] for t in stamps]


def damage(grid, rng):
    """Change one cell, row or column."""
    row = rng.choice(grid[: rng.choice([3, len(grid)])])
    at = rng.randrange(len(row) + 1)
    word = rng.choice(WORDS)
    match rng.randrange(8):
        case 0 | 1:  # a wrong cell
            row[at : at + 1] = [word]
        case 2:  # a short row
            del row[at:]
        case 3:  # a repeated or stray row
            grid.insert(
                rng.randrange(len(grid)),
                rng.choice([list(row), rng.choices(WORDS, k=rng.randrange(6))]),
            )
        case 4:  # a new or overwritten column
            for other in grid[rng.randrange(2) :]:
                other[at : at + rng.randrange(2)] = [word]
        case 5:  # a lost column
            for other in grid:
                del other[at : at + 1]
        case 6:  # shuffled rows
            grid[1:] = rng.sample(grid[1:], len(grid) - 1)
        case 7:  # a lost header
            grid[:] = grid[1:] or grid


def case(seed, folder):
    """A damaged table, as a path, several paths or a frame, and the options to open it with."""
    rng = random.Random(seed)
    options = {
        name: rng.choice(choices) for name, choices in OPTIONS.items() if rng.random() < 0.04
    }
    names = ["a.csv", "b.csv"] if rng.random() < 0.1 else ["a.csv"]
    paths = [folder / name for name in names]
    for path in paths:
        grid = clean_grid(rng)
        for _ in range(rng.randrange(4)):
            damage(grid, rng)
        separator = rng.choice(",,,;\t")
        encoding = rng.choice(["utf-8"] * 9 + ["utf-16"])
        data = "\n".join(map(separator.join, grid)).encode(encoding)
        if rng.random() < 0.1:  # a download that broke off
            data = data[: rng.randrange(len(data) + 1)]
        path.write_bytes(data)
    if rng.random() >= 0.2:
        return paths, options
    frame = pd.DataFrame([dict(enumerate(row)) for row in grid[1:]])
    frame = frame.rename(columns=dict(enumerate(grid[0])))
    if rng.random() < 0.4:
        frame = frame.apply(pd.to_numeric, errors="coerce")
    return frame, options


def outcome(seed, folder):
    """``"rows"`` or ``"refused"``. Anything else raises."""
    spec, options = case(seed, folder)
    try:
        with warnings.catch_warnings(action="error"):
            frame = gs.open_source(spec, **options).to_frame()
    except gs.GraphstreamError as refusal:
        if len(str(refusal).splitlines()) != 1:
            raise
        return "refused"
    assert frame.index.is_monotonic_increasing
    assert frame.index.is_unique
    assert frame.columns.is_unique
    assert not np.isinf(frame.to_numpy()).any()
    return "rows"


def main(cases=10_000, first=0):
    from timing import header, row

    logging.disable(logging.WARNING)
    counts = collections.Counter()
    slowest = 0.0
    with tempfile.TemporaryDirectory() as folder:
        for seed in range(first, first + cases):
            start = time.perf_counter()
            try:
                counts[outcome(seed, Path(folder))] += 1
            except Exception:
                counts["failed"] += 1
                print(f"Seed {seed}:", traceback.format_exc(), file=sys.stderr)
            slowest = max(slowest, time.perf_counter() - start)
    header("Cases", "Rows", "Refused in one line", "Failed", "Slowest (s)")
    row(cases, counts["rows"], counts["refused"], counts["failed"], slowest)
    return counts["failed"] > 0


if __name__ == "__main__":
    sys.exit(main(*map(int, sys.argv[1:])))
