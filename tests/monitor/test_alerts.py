"""What alerts say, and that nothing but the rows decides them."""

import pickle

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from monitor.test_connectedness import Blind
from scipy.signal import lfilter

import graphstream as gs
from graphstream.monitor import alarm


def noise(rows, nodes, seed=0):
    return np.random.default_rng(seed).standard_normal((rows, nodes))


def alerts_of(rows, **watch):
    model = Blind()
    model.watch(**watch)
    model.learn_many(rows)
    return model.alerts()


def tracked(source, learner=None, **options):
    events = gs.History(gs.track(source, learner or Blind(), **options)).events()
    alerts = events[events["type"] == "regime_changed"]
    return alerts[["type", "time", "row", "kind", "severity", "series"]].to_dict("records")


def signal(frame):
    return gs.open_source(frame, values="signal")


@pytest.fixture(scope="module")
def market():
    return gs.open_source("market").to_frame()


def test_the_crisis_and_its_end_are_told_with_the_times_of_their_own_rows(market):
    start, end = alerts_of(market)
    assert (start["kind"], end["kind"]) == ("turbulence", "calm")
    assert 900 < start["row"] <= 915
    assert 1150 < end["row"] <= 1175
    assert start["time"] == market.index[start["row"] - 1]


def test_turbulence_names_its_series_and_a_larger_shock_is_more_severe():
    severities = []
    for size in (4, 8):
        values = noise(600, 10)
        values[500:, 5:] *= size
        [alert] = alerts_of(values)
        assert alert["kind"] == "turbulence"
        assert set(alert["series"]) == {5, 6, 7, 8, 9}
        severities.append(alert["severity"])
    assert severities[0] < severities[1]


def test_one_wild_row_is_no_alert():
    values = noise(600, 10)
    values[400] *= 1e6
    assert [alert for alert in alerts_of(values) if alert["kind"] == "turbulence"] == []


def test_tighter_coupling_at_constant_volatility_is_told_as_that():
    share = np.where(np.arange(900) < 700, 0.25, 0.65)[:, None]
    [alert] = alerts_of(np.sqrt(share) * noise(900, 1, 1) + np.sqrt(1 - share) * noise(900, 20))
    assert alert["kind"] == "coupling"
    assert 700 < alert["row"] < 760


@pytest.mark.parametrize("shape", [lambda x: x, lambda x: (np.abs(x) - 0.8) / 0.6])
def test_new_links_at_constant_volatility_are_a_rewiring_of_their_series(shape):
    values = noise(900, 16)
    values[700:, 1:10:2] = 0.6 * values[700:, 1:10:2] + 0.8 * shape(values[699:-1, 0:10:2])
    [alert] = alerts_of(values)
    assert alert["kind"] == "rewiring"
    assert 700 < alert["row"] < 800
    assert set(alert["series"]) < set(range(10))


@pytest.mark.parametrize("name", ["svar", "market:crisis=false"])
def test_a_calm_simulation_has_at_most_one_alert_in_5000_rows(name):
    assert len(alerts_of(gs.open_source(name, rows=5000))) <= 1


def test_levels_that_wander_or_trend_give_none():
    assert alerts_of((noise(3000, 10) + np.arange(10) / 10).cumsum(axis=0)) == []


def test_a_fast_signal_alerts_on_a_lasting_change_and_not_on_its_bursts():
    rate = 50
    values = noise(200 * rate, 8)
    values[np.arange(len(values)) % (7 * rate) < rate // 2] *= 4
    values[180 * rate :] *= 4
    seconds = np.arange(len(values)) / rate
    [alert] = alerts_of(pd.DataFrame(values, seconds))
    assert 180 < alert["time"] < 185
    assert [found["row"] for found in alerts_of(values, rate=rate)] == [alert["row"]]


def test_a_waveform_without_times_alerts_on_a_lasting_change_and_not_on_its_bursts():
    shocks = noise(12_000, 8)
    shocks[np.arange(len(shocks)) % 900 > 890] *= 3
    shocks[11_000:] *= 4
    values = lfilter([1], [1, -1.6, 0.8], shocks, axis=0)
    [alert] = alerts_of(values)
    assert 11_000 < alert["row"] < 11_200
    assert len(alerts_of(values, rate=1)) > 2

    asked_often = Blind()
    for part in np.array_split(values, 121):
        asked_often.learn_many(part)
        asked_often.alerts()
    assert asked_often.alerts() == [alert]


def test_a_walk_without_times_is_judged_row_by_row():
    moves = noise(1500, 8)
    moves[1400:] *= 4
    [alert] = alerts_of(moves.cumsum(axis=0))
    assert 1400 < alert["row"] < 1405


def test_a_market_that_opens_wildly_each_day_alerts_only_at_first():
    minutes = pd.date_range("2024-01-01", periods=20 * 390, freq="min")
    volatility = np.tile(1 + 3 * np.exp(-np.arange(390) / 20), 20)[:, None]
    alerts = alerts_of(pd.DataFrame(volatility * noise(len(minutes), 8), minutes))
    assert 0 < max(alert["row"] for alert in alerts) < 3 * 390


def test_the_sum_alerts_where_a_literal_one_does():
    values = np.zeros((400, 3))
    values[:, 0] = np.random.default_rng(0).uniform(-0.5, 0.5, 400)
    values[300:, 0] += 1.2
    mean = values[30:300, 0].mean()
    excess = 0
    for row in range(300, 400):
        excess = max(excess + (values[row, 0] - mean) / 0.7 - 0.9, 0)
        mean += (values[row, 0] - mean) / (row - 29)
        if excess >= 5:
            break
    detector = alarm.Detector()
    found = detector.alarms(values, np.zeros((400, 3, 0), np.float32), 0, None, 1.0)
    assert [(each.at, each.kind) for each in found] == [(row, "turbulence")]


def test_more_sensitivity_gives_more_alerts(market):
    counts = [len(tracked(signal(market), sensitivity=level)) for level in (1, 3, 10)]
    assert counts == sorted(set(counts))
    with pytest.raises(gs.GraphstreamError, match="sensitivity"):
        gs.track(signal(market), Blind(), sensitivity=0)


@pytest.mark.parametrize("every", [1, 200, 10_000])
def test_every_changes_no_alert(market, every):
    assert tracked(signal(market), every=every) == alerts_of(market)


@settings(max_examples=10)
@given(cuts=st.lists(st.integers(0, 1500), max_size=5), looks=st.booleans())
def test_neither_blocks_nor_looks_nor_saving_change_the_readings(market, cuts, looks):
    frame = market.mask(noise(*market.shape) > 2)
    frame.iloc[:500, 0] = frame.iloc[600:, 1] = np.nan
    whole = Blind()
    whole.learn_many(frame)
    model = Blind()
    for start, stop in zip([0, *sorted(cuts)], [*sorted(cuts), len(frame)], strict=True):
        model.learn_many(frame[start:stop])
        if looks:
            model.graph()
        model = pickle.loads(pickle.dumps(model))
    assert model.alerts() == whole.alerts() != []
    ours, theirs = (each.graph().arrays["connectedness"] for each in (model, whole))
    np.testing.assert_allclose(ours, theirs, atol=1e-5)


def test_rows_one_by_one_give_the_same_alerts(market):
    model = Blind()
    for row in signal(market):
        model.learn_one(row)
    assert model.alerts() == alerts_of(market)


@pytest.mark.parametrize("stored", [False, True])
def test_a_split_run_tells_each_alert_once(market, tmp_path, stored):
    model = Blind()
    events = []
    for start, stop in [(0, 903), (903, 1000), (1000, 1500)]:
        if stored:
            run = {"learner": "laplacian", "store": tmp_path / "run.db"}
            source = signal(market[:stop])
        else:
            run = {"learner": model}
            source = signal(market[start:stop])
        list(gs.track(source, **run, every=100, on_event=events.append))
    assert [event for event in events if event["type"] == "regime_changed"] == alerts_of(market)


def test_a_first_look_after_more_rows_than_are_kept_agrees_with_a_watch_from_the_start():
    values = noise(6000, 6) + noise(6000, 1, seed=1)
    values[500:600] *= 4
    values[5800:] *= 4
    late = Blind()
    late.learn_many(values)
    watching = Blind()
    for part in np.split(values, 12):
        watching.learn_many(part)
        watching.alerts()
    ours, theirs = (each.graph() for each in (late, watching))
    np.testing.assert_allclose(*(g.arrays["connectedness"] for g in (ours, theirs)), atol=1e-3)
    assert ours.alerts == theirs.alerts
    assert 500 < ours.alerts[0]["row"] < 520


def test_a_live_run_delivers_an_alert_with_its_own_row(market):
    class Live(gs.Source):
        live = True

        def blocks(self):
            for at in range(len(market)):
                part = market[at : at + 1]
                yield gs.Block(part.index, tuple(part), part.to_numpy())

    model = Blind()
    delivered = []
    list(gs.track(Live(), model, 500, on_event=lambda event: delivered.append(model.n_rows)))
    assert delivered == [alert["row"] for alert in alerts_of(market)]


def test_the_state_is_linear_in_the_series():
    sizes = []
    for nodes in (500, 2000):
        model = Blind()
        model.learn_many(noise(100, nodes))
        model.graph()
        sizes.append(len(pickle.dumps(model)))
    assert sizes[1] < 4.1 * sizes[0]
