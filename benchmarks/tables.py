"""The time to read and clean a table, beside pandas.read_csv, and the memory that it takes.

Usage: python benchmarks/tables.py
"""

import logging
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.csv
from timing import header, row, seconds

import graphstream as gs

TARGET = 2.0  # times read_csv on one core
MOST_DAYS = 50_000  # rows; a longer table has minute bars
PEAK = """
import sys, psutil, graphstream as gs
process = psutil.Process()
print(max(process.memory_info().rss for _ in gs.open_source(sys.argv[1]).blocks()))
"""


def prices(rows, nodes):
    frequency, volatility = ("D", 0.01) if rows < MOST_DAYS else ("min", 0.0005)
    steps = np.random.default_rng(0).normal(0, volatility, (rows, nodes))
    times = pd.date_range("1960-01-01", periods=rows, freq=frequency, name="date")
    names = [f"S{at}" for at in range(nodes)]
    return pd.DataFrame((100 * np.exp(steps.cumsum(0))).round(4), times.astype("str"), names)


def wide(rows, nodes):
    return prices(rows, nodes).reset_index()


def long(rows, nodes):
    closes = prices(rows // nodes, nodes).stack().rename("close")
    return closes.rename_axis(["date", "ticker"]).reset_index()


def by_ticker(rows, nodes):
    return long(rows, nodes).sort_values("ticker", kind="stable")


def signal(rows, nodes):
    values = np.random.default_rng(0).normal(size=(rows, nodes)).round(4)
    return pd.DataFrame(values).add_prefix("x")


def save(frame, path):
    options = pyarrow.csv.WriteOptions(quoting_style="none")
    pyarrow.csv.write_csv(pa.Table.from_pandas(frame, preserve_index=False), path, options)
    return path


def speed(folder):
    ways = "to_frame", "blocks", f"At most {TARGET:g}"
    header("Table", "Rows", "Series", "read_csv, one core (ms)", *ways, "read_csv, all cores (ms)")
    for name, make, rows, nodes in [
        ("Wide prices", wide, 250, 10),
        ("Wide prices", wide, 1_000, 80),
        ("Wide prices", wide, 1_500, 500),
        ("Wide prices", wide, 1_000, 2_000),
        ("Wide prices", wide, 10_000, 10),
        ("Wide prices", wide, 100_000, 10),
        ("Wide prices", wide, 1_000_000, 10),
        ("Long, by time", long, 1_000_000, 100),
        ("Long, by ticker", by_ticker, 1_000_000, 100),
        ("Signal, no time", signal, 1_000_000, 10),
    ]:
        path = save(make(rows, nodes), folder / "table.csv")
        with pd.option_context("mode.max_threads", 1):
            theirs = seconds(lambda path=path: pd.read_csv(path))
        threaded = seconds(lambda path=path: pd.read_csv(path))
        ours = seconds(lambda path=path: gs.open_source(path).to_frame())
        streamed = seconds(lambda path=path: sum(map(len, gs.open_source(path).blocks())))
        verdict = "met" if max(ours, streamed) <= TARGET * theirs else "missed"
        table = (name, f"{rows:,}", f"{nodes:,}")
        row(*table, 1e3 * theirs, ours / theirs, streamed / theirs, verdict, 1e3 * threaded)


def memory(folder):
    header("Table", "Rows", "File (MB)", "Memory of the process (MB)")
    for name, make in [("Wide, 10 series", wide), ("Long, 10 series", long)]:
        for rows in (500_000, 3_000_000):
            path = save(make(rows, 10), folder / "table.csv")
            command = [sys.executable, "-c", PEAK, path]
            peak = subprocess.run(command, capture_output=True, check=True).stdout
            row(name, f"{rows:,}", path.stat().st_size >> 20, int(peak) >> 20)


def main():
    logging.disable(logging.WARNING)
    with tempfile.TemporaryDirectory() as scratch:
        speed(Path(scratch))
        memory(Path(scratch))


if __name__ == "__main__":
    main()
