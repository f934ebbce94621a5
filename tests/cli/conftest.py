from types import SimpleNamespace

import numpy as np
import pytest

import graphstream as gs
from graphstream import cli


@pytest.fixture(scope="session")
def prices():
    return 50 * np.exp(gs.open_source("market", nodes=8, rows=700).to_frame().cumsum()).rename_axis(
        "Date"
    )


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch, prices):
    """Each test starts in a folder that holds prices.csv."""
    monkeypatch.chdir(tmp_path)
    prices.to_csv("prices.csv")
    return tmp_path


@pytest.fixture
def command(capsys):
    def run(line):
        with pytest.raises(SystemExit) as ending:
            cli.main(line.split())
        out, err = capsys.readouterr()
        err = "".join(
            line for line in err.splitlines(keepends=True) if not line.startswith("Compiling")
        )
        return SimpleNamespace(status=ending.value.code, out=out, err=err)

    return run
