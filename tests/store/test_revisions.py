"""Issued snapshots stay, and from then on the result is that of a fresh run on today's data."""

import functools

import numpy as np
import pandas as pd
import pytest
from loop.toys import Products, Rows, assert_same, noise

import graphstream as gs
from graphstream.store import journal


class Sums(Products):
    """It never forgets, so that a wrong row of any age shows."""

    def _learn(self, values):
        for row in np.nan_to_num(values):
            self.sums = self.sums + np.outer(self.previous, row)
            self.previous = row


@pytest.fixture
def path(tmp_path, monkeypatch):
    monkeypatch.setattr(journal, "KEPT_ROWS", 40)
    return tmp_path / "run.db"


def run(frame, path=None, learner=None, **options):
    source = frame if isinstance(frame, gs.Source) else Rows(frame)
    return list(gs.track(source, learner or Sums(), store=path, **options))


def changed(frame, row, column=1, by=3.0):
    frame = frame.copy()
    frame.iloc[row, column] += by
    return frame


def mistyped(frame):
    return frame.rename({frame.index[-1]: frame.index[-1].replace(year=2051)})


TRUE = noise(200)
THEN = TRUE[:153]
CASES = {
    "half a row": (changed(THEN, -1, [0, 1], np.nan), "revised 2 past values"),
    "a close": (changed(THEN, -1, by=0.01), "revised 'b' at 2020-07-31"),
    "every close": (changed(THEN, -1, slice(None)), "revised 4 past values"),
    "a kept row": (changed(THEN, 100), "revised 'b'"),
    "a row that is no longer kept": (changed(THEN, 3), "earliest rows"),
    "a whole series": (THEN.assign(c=noise(153, seed=1)["c"]), "such as 'c'"),
    "an added series": (THEN.drop(columns="d"), "added the series 'd'"),
    "a removed series": (THEN.assign(e=noise(153, seed=1)["a"]), "dropped the series 'e'"),
    "a missing row": (THEN.drop(THEN.index[140]), "added the row"),
    "a shorter history": (THEN[20:], "earliest rows"),
    "a mistyped year": (mistyped(THEN), "withdrawn the row of 2051"),
}


@pytest.mark.parametrize("keep", [None, 1])
@pytest.mark.parametrize("case", CASES)
def test_a_revised_past_is_learned_again_and_said_once(path, case, keep, caplog):
    then, said = CASES[case]
    issued = run(then, path, keep=keep)
    later = run(TRUE[:185], path, keep=keep) + run(TRUE, path, keep=keep)
    assert [graph.info["rows"] for graph in later] == [160, 170, 180, 185, 190, 200]
    assert_same(later, [*run(TRUE[:185])[-4:], *run(TRUE)[-2:]])
    assert said in caplog.text
    assert caplog.text.count("The store went back") == 1
    assert_same(gs.History(path), later[-1:] if keep else issued + later)


@pytest.mark.parametrize("case", ["half a row", "a mistyped year", "a row that is no longer kept"])
def test_a_revision_without_a_new_row_earns_one_snapshot(path, case):
    run(CASES[case][0], path)
    assert_same(run(THEN, path), run(THEN)[-1:])
    assert run(THEN, path) == []
    assert_same(gs.History.open(path, "2020-07-31", "2020-07-31")[-1:], run(THEN)[-1:])


def test_a_source_that_has_moved_on_is_joined_to_the_stores_own_rows(path):
    run(changed(THEN, 140), path)
    assert_same(run(TRUE[135:], path)[-1:], run(TRUE)[-1:])


def test_an_old_revision_is_seen_though_the_source_has_moved_on(path, caplog):
    run(changed(THEN, 30), path)
    assert_same(run(TRUE[20:185], path)[-1:], run(TRUE[:185])[-1:])
    assert_same(run(TRUE[25:], path)[-1:], run(TRUE)[-1:])
    assert caplog.text.count("The store went back") == 1


def test_new_code_learns_the_rows_that_only_the_store_still_has(path):
    run(THEN, path, gs.GradientSVARM(kernel=kernel_class(2)()), every=100)
    last = run(TRUE[150:], path, gs.GradientSVARM(kernel=kernel_class(1)()), every=100)
    fresh = run(TRUE, None, gs.GradientSVARM(kernel=kernel_class(1)()), every=100)
    assert_same(last, fresh[-1:], 1e-4)


def test_a_removed_series_leaves_the_stores_own_rows_too(path):
    run(TRUE[:60], path)
    fewer = TRUE.drop(columns="a")
    assert_same(run(fewer[30:], path)[-1:], run(fewer)[-1:])


def test_an_old_copy_of_the_source_takes_nothing_back(path, caplog):
    run(THEN, path)
    assert run(THEN[:130], path) == []
    assert_same(run(TRUE[153:], path)[-1:], run(TRUE)[-1:])
    assert not caplog.text


@pytest.mark.parametrize("end", [33, 153])
def test_a_row_that_a_mistyped_year_put_first_is_withdrawn(path, end):
    last = TRUE.index[end - 1]
    run(TRUE[: end - 1], path)
    run(TRUE[:end].rename({last: last.replace(year=2002)}).sort_index(), path)
    assert_same(run(TRUE, path)[-1:], run(TRUE)[-1:])


def test_every_may_change(path):
    run(THEN, path)
    assert_same(run(TRUE, path, every=25), run(TRUE, every=25)[-2:])


def test_a_readjustment_gives_the_fresh_result_in_silence(path, caplog):
    run(THEN.round(2), path)
    assert run(THEN, path) == []
    assert_same(run(TRUE, path)[-1:], run(TRUE)[-1:])
    assert not caplog.text


def test_a_source_that_names_its_series_may_revise_all_and_fail_on_one(path, monkeypatch):
    monkeypatch.setattr(Rows, "series", list("abcd"))
    run(noise(100, seed=1), path)
    run(THEN, path)
    failed = run(TRUE[:160].drop(columns="a"), path)
    assert_same(failed, run(changed(TRUE[:160], slice(153, 160), 0, np.nan))[-1:])
    assert_same(run(TRUE, path)[-1:], run(TRUE)[-1:])


def test_a_live_source_gets_past_a_mistyped_year(path):
    class Waiting(Rows):
        def blocks(self):
            for end in (153, 160):
                part = TRUE[end - 7 if end > 153 else 0 : end]
                yield gs.Block(part.index, tuple(part.columns), part.to_numpy())
                yield gs.Block(part.index[:0], (), np.empty((0, 0)))
            raise KeyboardInterrupt

    run(mistyped(THEN), path)
    assert_same(run(Waiting(TRUE, live=True), path), run(TRUE[:160])[-1:])


@pytest.mark.parametrize("row", [3, 100])
def test_a_failure_in_the_midst_of_relearning_leaves_the_store_as_it_was(path, row, monkeypatch):
    run(changed(THEN, row), path)
    before = path.read_bytes()
    with monkeypatch.context() as patch:
        patch.setattr(journal.Journal, "save", lambda *_: 1 / 0)
        with pytest.raises(ZeroDivisionError):
            run(TRUE, path)
    assert path.read_bytes() == before
    assert_same(run(TRUE, path)[-1:], run(TRUE)[-1:])


def test_ctrl_c_while_the_past_is_read_changes_nothing(path):
    def stop():
        raise KeyboardInterrupt

    run(changed(THEN, 100), path)
    before = path.read_bytes()
    with pytest.raises(KeyboardInterrupt):
        run(Rows(TRUE, after={140: stop}), path)
    assert path.read_bytes() == before


PRICES = 50 * np.exp(0.01 * noise(200).cumsum()).rename_axis("date")
PRICES.iloc[170:, 2] /= 2  # a split, which only the earlier returns show to be one


def run_file(prices, path, store=True):
    file = path.with_name(f"{prices.index[-1].date()}.csv")
    prices.to_csv(file)
    return run(gs.open_source(file), path if store else None)


def test_files_of_one_price_each_give_the_result_of_the_whole_history(path):
    run_file(PRICES[:167], path)
    for row in range(167, 174):
        day = PRICES[row : row + 1]
        if row == 169:
            assert run_file(mistyped(day), path) == []
        if row == 171:
            run_file(changed(day, 0), path)
        (last,) = run_file(day, path)
        assert run_file(PRICES[row - 1 : row], path) == []  # yesterday's, by mistake
    assert_same([last], run_file(PRICES[:174], path, store=False)[-1:])


@pytest.mark.parametrize("first", [0, 150])
def test_a_guess_of_prices_may_be_confirmed_and_not_overturned(path, first):
    run(gs.open_source(PRICES[:150]), path)
    with pytest.raises(gs.GraphstreamError, match="different source"):
        run(gs.open_source(PRICES[first:160], values="signal"), path)
    last = run(gs.open_source(PRICES[first:160], values="prices"), path)
    assert_same(last[-1:], run(gs.open_source(PRICES[:160]))[-1:])


def test_a_price_of_today_that_was_left_out_is_learned_tomorrow(path, monkeypatch):
    run_file(PRICES[:150], path)
    for row in (150, 151, 152):
        monkeypatch.setattr(pd.Timestamp, "now", lambda *_, row=row: PRICES.index[row])
        graphs = run_file(PRICES[row : row + 1], path)
    assert_same(graphs, run_file(PRICES[:153], path, store=False)[-1:])


def kernel_class(power):
    scope = {"gs": gs, "np": np, "__name__": "mine"}
    code = f"return np.exp(-np.abs(x - y) ** {power})"
    exec(f"class Mine(gs.Kernel):\n def __call__(self, x, y): {code}", scope)
    return scope["Mine"]


@pytest.mark.parametrize("learner", [gs.KernelSVARM, gs.GradientSVARM])
def test_a_kernel_whose_code_has_changed_learns_all_again(path, learner, caplog):
    run(THEN, path, learner(kernel=kernel_class(2)()), every=100)
    run(THEN, path, learner(kernel=kernel_class(2)()), every=100)
    assert "has changed" not in caplog.text
    last = run(TRUE, path, learner(kernel=kernel_class(1)()), every=100)
    assert_same(last, run(TRUE, None, learner(kernel=kernel_class(1)()), every=100)[-1:], 1e-4)
    assert "code of a plugin has changed" in caplog.text


FACTOR = 1


def scaled(values):
    return FACTOR * values


def test_a_learner_whose_helper_has_changed_learns_all_again(path, caplog, monkeypatch):
    class Scaled(Sums):
        def _learn(self, values):
            super()._learn(scaled(values))

    run(THEN, path, Scaled())
    run(THEN, path, Scaled())
    assert "has changed" not in caplog.text
    monkeypatch.setitem(globals(), "FACTOR", 2)
    assert_same(run(TRUE, path, Scaled())[-1:], run(TRUE, None, Scaled())[-1:])


def test_of_two_classes_of_one_name_the_callers_is_resumed(path):
    mine = kernel_class(2)
    run(THEN, path, Sums(kernel=mine()))
    other = kernel_class(1)
    model = Sums(kernel=mine())
    run(TRUE, path, model)
    assert type(model.kernel) is mine is not other


def test_each_alert_is_told_once_though_its_row_was_blank_and_older_rows_arrive(
    tmp_path, monkeypatch
):
    monkeypatch.setattr(journal, "KEPT_ROWS", 300)
    frame = gs.open_source("market", nodes=8).to_frame()
    fresh = [alert for graph in run(frame[100:], every=5000) for alert in graph.alerts]
    day = 100 + fresh[0]["row"] - 1
    blank = changed(frame[100 : day + 1], -1, slice(None), np.nan)
    told = []
    for rows in (blank, frame[100 : day + 2], changed(frame[: day + 3], -2, by=1e-4)):
        events = []
        graphs = run(rows, tmp_path / "run.db", every=5000, on_event=events.append)
        told.append([event["time"] for event in events if event["type"] == "regime_changed"])
        assert [alert["time"] for graph in graphs for alert in graph.alerts] == told[-1]
    assert told == [[], [fresh[0]["time"]], []]


@pytest.mark.parametrize("coins", [1, 2], ids=["thin nights", "nights that count"])
@pytest.mark.parametrize("layout", ["wide", "long"])
def test_a_sliding_file_may_start_while_the_stocks_are_closed(coins, layout, path):
    times = pd.date_range("2024-03-04", periods=1400, freq="5min", name="time")
    moves = np.random.default_rng(0).normal(0, 0.001, (len(times), 5))
    prices = pd.DataFrame(100 * np.exp(moves.cumsum(0)), times, list("abcde"))
    prices.iloc[(times.hour < 14) | (times.hour >= 21), coins:] = np.nan
    for first, stop in [
        (0, 800),
        (300, 900),
        (850, 1000),
        (1000, 1165),
        (1160, 1300),
        (1290, 1400),
    ]:
        table = prices[first:stop]
        if layout == "long":
            table = table.stack().dropna().rename("close").rename_axis(["time", "ticker"])
        run(gs.open_source(table.reset_index()), path)
        assert_same(gs.History(path)[-1:], run(gs.open_source(prices[:stop]))[-1:])


def test_a_named_kernel_whose_helper_has_changed_learns_all_again(path, caplog, monkeypatch):
    own_plugins = functools.cache(gs.registry.lookup._plugins.__wrapped__)
    monkeypatch.setattr(gs.registry.lookup, "_plugins", own_plugins)

    def run_with(power, frame, store):
        plugin = path.with_name("bent.py")
        plugin.write_text(BENT.replace("POWER", power))
        gs.load_plugin(plugin)
        return run(frame, store, gs.GradientSVARM(kernel="linear+bent"), every=100)

    run_with("2", THEN, path)
    run_with("2.0", THEN, path)
    assert "has changed" not in caplog.text
    assert_same(run_with("1.000", TRUE, path), run_with("1.000", TRUE, None)[-1:], 1e-4)
    assert "code of a plugin has changed" in caplog.text


BENT = """
import numpy as np
import graphstream as gs

def distance(x, y):
    return np.abs(x - y) ** POWER

class Bent(gs.Kernel):
    def __call__(self, x, y):
        return np.exp(-distance(x, y))

@gs.hookimpl
def register_kernels(register):
    register("bent", Bent)
"""
