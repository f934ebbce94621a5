"""The command as a process of its own: its imports, signals, pipes and terminal."""

import contextlib
import os
import re
import signal
import subprocess
import sys
import urllib.request
from pathlib import Path

import pandas as pd
import pytest

import graphstream as gs

pytestmark = pytest.mark.skipif(os.name != "posix", reason="They use POSIX signals and limits.")
LAPLACIAN = "track prices.csv --learner laplacian --window 30"
CONNECTED = f"{LAPLACIAN} --param similarity=pearson"  # so that every snapshot has edges to write


@contextlib.contextmanager
def started(line, *flags, **options):
    options = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True} | options
    with subprocess.Popen(
        [sys.executable, *flags, "-m", "graphstream", *line.split()], **options
    ) as process:
        try:
            yield process
        finally:
            process.kill()


@pytest.mark.parametrize(
    ("line", "absent"),
    [
        ("--help", {"pandas", "numpy"}),
        (LAPLACIAN, {"matplotlib", "networkx", "yfinance", "scipy.stats"}),
    ],
)
def test_nothing_heavy_is_imported_before_it_is_needed(line, absent):
    with started(line, "-X", "importtime") as process:
        imported = {text.split("|")[-1].strip() for text in process.communicate()[1].splitlines()}
    assert process.returncode == 0
    assert "click" in imported
    assert not absent & imported


@pytest.mark.parametrize(("number", "status"), [(signal.SIGINT, 0), (signal.SIGTERM, 143)])
def test_a_signal_ends_a_live_run_with_its_outputs_complete(number, status, command):
    with started(f"{CONNECTED} --speed 100 --out edges.parquet --store run.db") as process:
        process.stdout.readline()
        process.send_signal(number)
        _, errors = process.communicate()
    assert process.returncode == status
    assert "Traceback" not in errors
    assert ("SIGTERM" in errors) == (number == signal.SIGTERM)
    assert pd.read_parquet("edges.parquet")["time"].max() == gs.History("run.db").times[-1]
    assert command(f"{CONNECTED} --store run.db").status == 0
    assert gs.History("run.db")[-1].info["rows"] == 699


@pytest.mark.parametrize("output", ["--out edges.csv", "--store run.db --out edges.png"])
def test_a_disk_that_fills_up_gives_one_line_and_destroys_nothing(output, command):
    import resource

    command(CONNECTED)  # so that compiled code is on disk already
    earlier = Path(output.split()[-1])
    earlier.write_text("earlier")
    line = f"{CONNECTED} --every 1 {output}"
    with started(
        line, preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (400_000, 400_000))
    ) as process:
        _, errors = process.communicate()
    assert (process.returncode, "Traceback" in errors) == (1, False)
    assert "Free some space" in errors.splitlines()[-1]
    assert earlier.read_text() == "earlier"
    assert "store" not in output or len(gs.History("run.db")) > 0


def test_an_output_never_overwrites_the_file_on_standard_input():
    with open("prices.csv") as file, started("track - --out prices.csv", stdin=file) as process:
        assert "would overwrite" in process.communicate()[1]


def test_a_reader_that_leaves_early_is_no_error():
    with started(LAPLACIAN) as process:
        process.stdout.close()
        assert "Error" not in process.stderr.read()
        assert process.wait() == 0


@pytest.mark.parametrize("source", ["market", "long.csv"])
def test_a_terminal_gets_a_progress_bar_and_standard_output_does_not(source):
    import pty
    import termios

    ours, theirs = pty.openpty()
    termios.tcsetwinsize(theirs, (24, 100))
    seen = b""
    gs.open_source("market", nodes=100).to_frame().to_csv("long.csv")
    with started(f"track {source} --learner laplacian --every 5", stderr=theirs) as process:
        os.close(theirs)
        with open(ours, "rb", buffering=0) as terminal, contextlib.suppress(OSError):
            while data := terminal.read(4096):
                seen += data
        assert "rows/s" not in process.stdout.read()
    assert b"/1500" in seen


def test_show_serves_a_store_until_ctrl_c(command):
    command(f"{LAPLACIAN} --store run.db")
    with started("show run.db --serve") as process:
        url = re.search(r"http://\S+[^.\s]", process.stderr.readline())[0]
        with urllib.request.build_opener(urllib.request.ProxyHandler({})).open(url) as page:
            assert b"<html" in page.read()
        process.send_signal(signal.SIGINT)
        assert process.wait() == 0
