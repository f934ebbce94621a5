"""Every kind of source.

Yahoo and LSL are the tests' stand-ins, so their times hold no network, but the stand-in's own work.
"""

import io
import sys
import tempfile
from pathlib import Path
from types import SimpleNamespace

import eeg
import numpy as np
import tables
import yfinance
from timing import header, row, seconds

import graphstream as gs
from suite.common import whole

sys.path.append(str(Path(__file__).parents[2] / "tests" / "yahoo"))
sys.path.append(str(Path(__file__).parents[2] / "tests" / "eeg"))
import fake_yahoo
import test_lsl

ROWS = 5000
NODES = 20


def files(folder):
    frame = tables.prices(ROWS, NODES)
    for name in ("wide.csv", "wide.csv.gz"):
        frame.to_csv(folder / name)
    frame.to_csv(folder / "german.csv", sep=";", decimal=",")
    frame.to_parquet(folder / "wide.parquet")
    frame.to_excel(folder / "wide.xlsx")
    tables.save(tables.long(ROWS * NODES, NODES), folder / "long.csv")
    (folder / "tickers").mkdir()
    for node in frame:
        frame[node].rename("close").to_csv(folder / "tickers" / f"{node}.csv")
    eeg.write_simulated(folder / "signal.edf", NODES, 20)
    eeg.write_simulated(folder / "signal.bdf", NODES, 20)
    text = (folder / "wide.csv").read_bytes()
    opening = {
        path.name: lambda path=path: gs.open_source(path) for path in sorted(folder.iterdir())
    }
    return opening | {
        "DataFrame": lambda: gs.open_source(frame),
        "pipe": lambda: gs.open_source(io.BytesIO(text)),
    }


def yahoo():
    server = fake_yahoo.FakeYahoo()
    server.listings = {f"T{at}": fake_yahoo.NASDAQ for at in range(NODES)}
    return server.open(",".join(server.listings), period="2y", cache=False)


def lsl():
    values = np.random.default_rng(0).normal(size=(ROWS + 10, 3))
    stamps = np.arange(ROWS + 10) / 100
    chunks = (
        (values[at : at + 10].tolist(), stamps[at : at + 10].tolist())
        for at in range(0, ROWS + 10, 10)
    )
    sys.modules["pylsl"] = SimpleNamespace(
        resolve_streams=lambda wait_time: [test_lsl.Stream(chunks)],
        StreamInlet=lambda stream, **options: stream,
        cf_string=3,
        proc_clocksync=1,
    )
    return gs.open_source("lsl:", end=ROWS / 100)


def report(name, opening):
    rows, nodes = opening().to_frame().shape
    ways = (
        lambda: sum(map(len, opening().blocks())),
        lambda: opening().to_frame(),
        lambda: sum(1 for _ in opening()),
    )
    row(name, nodes, f"{rows:,}", *(whole(rows / seconds(way, 1)) for way in ways))


def main():
    header(
        "Source, with its opening",
        "Nodes",
        "Rows",
        "blocks(), rows/s",
        "to_frame(), rows/s",
        "Dicts, rows/s",
    )
    with tempfile.TemporaryDirectory() as folder:
        sources = files(Path(folder))
        yfinance.set_tz_cache_location(str(Path(folder) / "yfinance"))
        for name in ("market", "svar", "paper", "lorenz96"):
            sources[name] = lambda name=name: gs.open_source(name, nodes=NODES, rows=ROWS)
        for name, opening in (
            sources | {"yahoo, stand-in": yahoo, "lsl, stand-in, 10 rows a chunk": lsl}
        ).items():
            report(name, opening)
