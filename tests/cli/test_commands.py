import os
import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import graphstream as gs

LAPLACIAN = "track prices.csv --learner laplacian --window 100"
FAULTY = """
import graphstream as gs

class Faulty(gs.Sink):
    def __init__(self, path):
        pass

    def write(self, graph):
        if graph.info["rows"] > 300:
            raise RuntimeError("two\\nlines")

@gs.hookimpl
def register_sinks(register):
    register("faulty", Faulty)
"""


def test_the_csv_holds_the_edges_of_every_snapshot(command):
    done = command(f"{LAPLACIAN} --every 50 --param similarity=pearson --out edges.csv")
    expected = gs.History(
        gs.track("prices.csv", gs.RollingLaplacian(100, similarity="pearson"), 50)
    ).edges()
    pd.testing.assert_frame_equal(
        pd.read_csv("edges.csv", parse_dates=["time"]), expected, check_dtype=False
    )
    assert (done.status, done.out) == (0, "")
    assert "log returns" in done.err
    assert "Wrote edges.csv" in done.err


def test_without_out_the_last_graph_is_summarised(command, prices):
    done = command("track prices.csv --lags 1 --every 1000")
    assert f"KernelSVARM after 699 rows, at {prices.index[-1].date()}: 8 nodes" in done.out
    assert "BANK1 -> BANK2" in done.out
    assert os.listdir() == ["prices.csv"]


def test_the_summary_says_why_a_graph_is_empty(command):
    pd.DataFrame(np.random.default_rng(0).standard_normal((300, 3)), columns=list("abc")).to_csv(
        "noise.csv", index=False
    )
    *_, graph = gs.track("noise.csv")
    done = command("track noise.csv")
    assert "0 edges" in done.out
    assert graph.info["notes"][0] in done.out


def test_names_cannot_send_escape_codes_to_the_terminal(command, prices):
    prices.rename(columns={"BANK1": "\x1b[2JBANK1"}).to_csv("prices.csv")
    done = command(LAPLACIAN)
    assert "\\x1b[2JBANK1" in done.out
    assert "\x1b" not in done.out + done.err


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("track absent.csv", "absent.csv"),
        ("track prices.csv --learner laplacain", "Did you mean 'laplacian'"),
        ("track prices.csv --kernel gausian", "Did you mean 'gaussian'"),
        ("track prices.csv --lags 0", "lags must be"),
        ("track prices.csv --lags two", "'two' is neither a whole number nor auto"),
        ("track prices.csv --learner laplacian --lags 2", "'lags'"),
        ("track prices.csv --param fdr", "NAME=VALUE"),
        ("track prices.csv --param fdr=high", "fdr must be"),
        ("track prices.csv --lags 1 --param lags=2", "given twice"),
        ("track prices.csv --option dayfrist=true", "Did you mean 'dayfirst'"),
        ("track prices.csv --values prizes", "Did you mean 'prices'"),
        ("track prices.csv --every 0", "every must be"),
        ("track prices.csv --evry 5", "--every"),
        ("track prices.csv --learner laplacian --window 5000", "Too few rows"),
        ("track prices.csv --out prices.csv", "would overwrite"),
        ("track prices.csv --store prices.csv", "prices.csv"),
        ("track prices.csv --out absent/edges.csv", "does not exist"),
        ("track prices.csv --plugin absent.py", "absent.py"),
        ("track prices.csv --joint --store run.db", "--joint"),
        ("track prices.csv --joint --param windo=3", "'windo'"),
        ("track yahho:AAPL", "Did you mean 'yahoo'"),
        ("track", "Missing argument"),
        ("trak", "trak"),
        ("show absent.db", "no store at"),
        ("show prices.csv", "not a graphstream store"),
    ],
)
def test_a_mistake_gets_one_line_and_changes_nothing(command, line, cause):
    before = Path("prices.csv").read_bytes()
    done = command(line)
    assert done.status in (1, 2)
    assert (done.out, done.err.count("\n")) == ("", 1)
    assert cause in done.err
    assert (os.listdir(), Path("prices.csv").read_bytes()) == (["prices.csv"], before)


def test_text_among_the_numbers_gets_one_line(command, prices):
    prices.astype(object).mask(prices == prices.iloc[300, 2], "twelve").to_csv("prices.csv")
    done = command(LAPLACIAN)
    assert (done.status, done.err.count("\n")) == (1, 1)
    assert "twelve" in done.err


def test_an_error_names_the_flag_that_settles_it(command, prices):
    days = [f"{day:02}/{day:02}/{year}" for year in range(2001, 2011) for day in range(1, 13)]
    days[1] = "02/01/2001"
    prices[:120].set_axis(pd.Index(days, name="Date")).to_csv("prices.csv")
    assert "--option dayfirst=" in command(LAPLACIAN).err
    assert command(f"{LAPLACIAN} --option dayfirst=true").status == 0


def test_a_plugin_that_raises_is_named_and_all_that_was_committed_stays(command):
    Path("faulty.py").write_text(FAULTY)
    Path("edges.csv").write_text("earlier")
    done = command(f"{LAPLACIAN} --plugin faulty.py --out x.faulty --out edges.csv --store run.db")
    assert (done.status, done.err.count("\n")) == (1, 1)
    assert "faulty.py, line 10, raised RuntimeError: two lines" in done.err
    assert Path("edges.csv").read_text() == "earlier"
    assert gs.History("run.db")[-1].info["rows"] == 315


def test_a_daily_job_reports_what_changed_and_its_output_is_whole(command, prices):
    prices[:500].to_csv("prices.csv")
    command(f"{LAPLACIAN} --store run.db")
    prices.to_csv("prices.csv")
    assert (
        f"Since {prices.index[499].date()} (200 new rows)"
        in command(f"{LAPLACIAN} --store run.db").out
    )
    assert "No new rows" in command(f"{LAPLACIAN} --store run.db --out resumed.csv").out
    command("show run.db --out shown.csv")
    command(f"{LAPLACIAN} --out whole.csv")
    whole = pd.read_csv("whole.csv")
    for name in ("resumed.csv", "shown.csv"):
        edges = pd.read_csv(name)
        is_first_close = edges["time"] == str(prices.index[499].date())
        assert is_first_close.any()
        scheduled = edges[~is_first_close].reset_index(drop=True)
        pd.testing.assert_frame_equal(scheduled, whole, rtol=1e-6)


def test_the_terminal_tells_the_events_that_the_store_holds(command, prices):
    printed = ""
    for end in range(500, 701, 25):
        prices[:end].to_csv("prices.csv")
        printed += command(f"{LAPLACIAN} --store run.db").out
    tallies = re.findall(r"(\d+) edges? appeared, (\d+) vanished", printed)
    events = gs.History.open("run.db", start=prices.index[500]).events()["type"].value_counts()
    assert sum(int(appeared) for appeared, _ in tallies) == events["edge_appeared"]
    assert sum(int(vanished) for _, vanished in tallies) == events.get("edge_vanished", 0)
    day = prices.index[524].date()
    assert f"1 snapshot, from {day}" in command(f"show run.db --start {day} --end {day}").out


def test_show_summarises_a_range_of_a_store_that_is_being_written(command):
    run = gs.track("prices.csv", gs.RollingLaplacian(100), 100, store="run.db")
    graphs = [next(run) for _ in range(4)]
    shown = command("show run.db").out
    assert "400 rows learned" in shown
    assert "window=100" in shown
    assert (
        f"2 snapshots, from {graphs[2].time.date()}"
        in command(f"show run.db --start {graphs[2].time.date()}").out
    )
    assert "no snapshot in this range" in command("show run.db --start 2040").err
    assert "would overwrite" in command("show run.db --out prices.csv").err
    assert len(list(run)) == 3


def test_the_joint_estimate_is_that_of_the_library_and_says_that_it_looks_ahead(command):
    done = command("track prices.csv --joint --window 100 --param consistency=5 --out edges.csv")
    expected = gs.smooth_laplacians(gs.open_source("prices.csv").to_frame(), 100, 5).edges()
    np.testing.assert_allclose(pd.read_csv("edges.csv")["weight"], expected["weight"], rtol=1e-5)
    assert "ahead" in done.err


def test_plugins_lists_every_kind(command):
    shown = command("plugins").out
    for word in (
        "Sources",
        "yahoo",
        "Kernels",
        "gaussian",
        "Regularizers",
        "l1",
        "Learners",
        "svarm",
        "Sinks",
        "csv",
    ):
        assert word in shown


def test_the_demo_finds_what_was_planted_and_overwrites_no_file(command):
    Path("graphstream-demo.html").write_text("mine")
    done = command("demo")
    found, planted, false = map(
        int, re.search(r"Found (\d+) of the (\d+) planted links, and (\d+)", done.out).groups()
    )
    assert found >= 0.75 * planted
    assert false <= 3
    assert "Crisis begins" in done.out
    assert str(Path("graphstream-demo-2.html").resolve()) in done.err
    assert "BANK1" in Path("graphstream-demo-2.html").read_text(encoding="utf-8")
    assert Path("graphstream-demo.html").read_text() == "mine"


def test_the_var_takes_auto_for_its_lags_and_none_for_its_window(command):
    done = command("track prices.csv --learner var --lags auto --window none --out edges.csv")
    assert done.status == 0
    expected = gs.History(gs.track("prices.csv", gs.RollingVAR("auto", None))).edges()
    np.testing.assert_allclose(pd.read_csv("edges.csv")["weight"], expected["weight"])
