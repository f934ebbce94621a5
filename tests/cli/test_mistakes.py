from pathlib import Path

import pytest

import graphstream as gs


@pytest.mark.parametrize("stored", [False, True])
def test_an_export_cannot_overwrite_the_input(stored):
    before = Path("prices.csv").read_bytes()
    history = gs.History(gs.track("prices.csv", every=300, store="run.db"))
    history = gs.History("run.db") if stored else history
    with pytest.raises(gs.GraphstreamError, match="would overwrite"):
        history[1:].export("./prices.csv")
    assert Path("prices.csv").read_bytes() == before
    history.export("edges.csv")
    assert Path("edges.csv").read_text().startswith("time,")


@pytest.mark.parametrize("name", ["prices.csv", "run.db"])
def test_a_model_replaces_only_a_model_or_an_empty_file(name, command):
    command("track prices.csv --every 300 --store run.db")
    before = Path(name).read_bytes()
    with pytest.raises(gs.GraphstreamError, match="not a saved model"):
        gs.KernelSVARM().save(name)
    assert Path(name).read_bytes() == before
    Path("model").touch()
    for lags in (1, 3):
        gs.KernelSVARM(lags=lags).save("model")
    assert gs.load("model").lags == 3


@pytest.mark.parametrize("source", [".", "*.csv"])
def test_an_output_that_would_become_an_input_is_refused_the_first_time(source, command):
    result = command(f"track {source} --out edges.csv")
    assert (result.status, Path("edges.csv").exists()) == (1, False)
    assert "another folder" in result.err
    assert command(f"track {source} --every 700 --out edges.jsonl").status == 0


@pytest.mark.parametrize(("learner", "windowed"), [("svarm", False), ("laplacian", True)])
def test_a_shorter_window_is_suggested_only_where_it_helps(learner, windowed, command):
    error = command(f"track prices.csv --end 2015-01-20 --learner {learner}").err
    assert "Too few rows" in error
    assert ("shorter window" in error) == windowed


def test_show_refuses_a_date_that_fits_two_ways(command):
    command("track prices.csv --every 300 --store run.db")
    assert "year first" in command("show run.db --start 03/04/2016").err


@pytest.mark.parametrize("way", ["--every 300", "--joint --window 300"])
@pytest.mark.parametrize(("ticker", "notes"), [("BANK1.US", 1), ("BANK1", 0)])
def test_sectors_that_match_no_series_get_a_note(ticker, notes, way, command):
    Path("sectors.csv").write_text(f"ticker,sector\n{ticker},Banks\nOTHER,Energy\n")
    result = command(f"track prices.csv --sectors sectors.csv {way}")
    assert (result.status, result.err.count("No series has a sector")) == (0, notes)


def test_a_broken_plugin_file_is_named_and_the_run_goes_on(command):
    Path("broken.py").write_text("def x(:\n")
    result = command("track prices.csv --plugin broken.py")
    assert result.status == 0
    assert "broken.py: SyntaxError" in result.err


def test_the_market_takes_values_that_leave_it_as_it_is(command):
    plain = command("track market:rows=200")
    assert plain.status == 0
    assert command("track market:rows=200 --values returns").out == plain.out
    assert command("track market:rows=200 --values prices").status == 1


@pytest.mark.filterwarnings("error:Glyph")
@pytest.mark.parametrize(("ending", "notes"), [("png", 1), ("svg", 0)])
def test_missing_glyphs_are_one_note(ending, notes, prices, command):
    prices.add_prefix("銀行").to_csv("prices.csv")
    result = command(f"track prices.csv --every 700 --out network.{ending}")
    assert (result.status, result.err.count("font lacks")) == (0, notes)
