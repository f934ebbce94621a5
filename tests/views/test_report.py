"""What the report says, and how it moves through time."""

import itertools
import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from analysis.made import Idle, graph

import graphstream as gs
from graphstream import analysis, registry
from graphstream.cli import overview
from graphstream.core.groups import group_arrays
from graphstream.events import watched

DAYS = pd.date_range("2020-01-01", periods=5)


def snapshot(day, *edges, **fields):
    made = graph(*edges, time=DAYS[day], nodes="abcd", **fields)
    made.table["q_value"] = made.table["weight"] * 0.008
    made.table["sign"] = np.ones(len(edges))
    made.arrays = {
        "connectedness": np.full(4, 0.05 * day),
        "curve_grid": np.array([-1.0, 0, 1]),
        "curves": np.outer(made.table["weight"], [-1, 0, 1]),
    }
    return made


def alert(time, **fields):
    facts = {"kind": "turbulence", "severity": 3.0, "series": ("a",)}
    return {"type": "regime_changed", "time": time, **facts, **fields}


@pytest.fixture(scope="module")
def report(tmp_path_factory):
    path = tmp_path_factory.mktemp("report") / "report.html"
    source = Idle()
    source.report.add("Prices became <b>log returns</b>")
    sink = registry.create("sink", "html", path)
    sink.open(source)
    just_after_day_one = DAYS[1] + pd.Timedelta(hours=2)
    graphs = [
        snapshot(0, info={"notes": ["Too few rows to tell."], "rows": 40}),
        snapshot(1, ("c", "d", 2, 0.25)),
        snapshot(2, ("c", "d", 2, 0.5), annotations=[(just_after_day_one, "Rate cut")]),
        snapshot(3, ("a", "b", 1, 0.75), ("b", "d", 0, 0.125)),
        snapshot(4, ("a", "b", 1, 1), ("c", "d", 2, 0.375), ("b", "d", 0, 0.125)),
    ]
    for made in watched(graphs):
        sink.write(made)
    sink.close()
    return path.as_uri()


def test_the_report_opens_on_the_last_snapshot_with_its_changes_key_and_clean_up(visit, report):
    tab = visit(report)
    tab.selects("a → b")
    tab.sees("a → b appeared (lag 1)", "#changes")
    tab.sees("Prices became <b>log returns</b>")
    tab.sees("a rise predicts a later rise", "#legend")
    tab.sees("The q-value is the share of false finds", "#detail")
    assert tab.rows() == ["a → b", "c → d", "b – d"]
    assert tab.texts(".rank button") == ["a", "c"]


def test_the_page_opens_with_the_commands_own_sentences_and_names_the_data(report_of):
    history = gs.History(gs.track("market:nodes=8,rows=1000", "svarm", every=100))
    tab = report_of(history)
    tab.sees("Simulated data", "#about")
    said = overview.describe(history[-1], overview.Past.of(history)).splitlines()
    for topic in ("Connectedness", "Latest alert", "Who leads"):
        [line] = [line for line in said if line.startswith(f"  {topic}")]
        tab.sees(line.removeprefix(f"  {topic}").strip(), "#summary")


def test_no_driver_is_named_while_no_series_leads(report_of):
    tab = report_of([graph(("a", "b", 0, 0.9, True))])
    tab.sees("No lead has been found", "#summary")
    assert tab.texts(".rank") == []


def test_the_past_is_said_to_be_so_on_a_steady_layout_and_the_warm_up_is_marked(visit, report):
    tab = visit(report)
    tab.selects("a → b")
    places = tab.boxes("#network circle")
    tab.slide("ArrowLeft", "ArrowLeft")
    tab.selects("c → d")
    tab.sees("You are looking at the past")
    tab.sees("2020-01-03", "#slider-time")
    assert [box["x"] for box in tab.boxes("#network circle")] == [box["x"] for box in places]
    tab.page.locator("#timeline").click(position={"x": 45, "y": 60})
    tab.sees("Too few rows to tell.")
    tab.sees("Warm-up: Only 40 rows so far", "#summary")
    assert len(tab.boxes("#timeline .warm-up")) == 1
    tab.press("Back to the latest")
    tab.sees("2020-01-05", "#time")
    assert tab.page.locator("#past").is_hidden()


def test_the_keyboard_plays_pauses_reaches_both_ends_and_leaves_the_table(visit, report):
    tab = visit(report)
    tab.selects("a → b")
    tab.page.clock.install(time=0)
    tab.page.clock.pause_at(60)
    tab.page.get_by_role("button", name="Play").focus()
    for wait in (900, 5000):
        tab.page.keyboard.press("Space")
        tab.page.clock.run_for(wait)
        assert tab.texts("#time") == ["2020-01-03"]
    for key, day in [("End", "2020-01-05"), ("Home", "2020-01-01"), ("End", "2020-01-05")]:
        tab.slide(key)
        assert tab.texts("#time") == [day]
    tab.page.locator("#edges button", has_text="c → d").press("Enter")
    tab.selects("c → d")
    for _ in range(2):
        tab.page.keyboard.press("Tab")
    assert tab.page.locator("#changes :focus").count() == 1


@pytest.mark.parametrize("place", ["network", "matrix", "table"])
def test_selecting_an_edge_shows_its_history_q_value_and_curve(visit, report, place):
    tab = visit(report)
    tab.selects("a → b")
    if place == "table":
        tab.press("c → d")
    elif place == "network":
        tab.click_on("c → d")
    else:
        tab.page.locator("#matrix").scroll_into_view_if_needed()
        row = tab.boxes("#matrix g text:first-of-type")[2]
        column = tab.boxes("#matrix g text:last-of-type")[3]
        tab.page.mouse.click(column["x"], row["y"])
    tab.selects("c → d")
    tab.sees("Lag 2 · weight 0.375 · positive · q-value 0.003")
    weights, tests, _ = tab.page.locator("#detail svg").all()
    assert (
        weights.locator(".tick").all_text_contents() == tests.locator(".tick").all_text_contents()
    )
    steps = weights.locator(".line").get_attribute("d").replace("h0.1", "")[1:].split("L")
    heights = np.array([float(step.partition(",")[2]) for step in steps])
    rises = heights[0] - heights
    assert rises / rises.max() == pytest.approx([0, 0.5, 1, 0, 0.75], abs=0.01)
    tab.slide("ArrowLeft")
    tab.sees("Not found at this time")
    tab.sees("Response at lag 2, as of 2020-01-03")


def test_edges_can_be_filtered_by_node_and_by_kind(visit, report):
    tab = visit(report)
    tab.selects("a → b")
    tab.click_on("d")
    tab.selects("c → d")
    assert tab.rows() == ["c → d", "b – d"]
    tab.page.select_option("#kind", label="Same row only")
    tab.selects("b – d")


def test_a_click_on_an_annotation_lands_after_it_and_names_it(visit, report):
    tab = visit(report)
    tab.page.locator("#timeline .mark text").click()
    tab.sees("2020-01-03", "#time")
    tab.sees("Marked at 2020-01-02 02:00:00: Rate cut", "#summary")


def test_the_words_of_close_alerts_do_not_overprint(report_of):
    graphs = [graph(time=time, events=[alert(time)] * (40 < time < 50)) for time in range(100)]
    boxes = report_of(graphs).boxes("#timeline .alert text")
    assert len(boxes) > 1
    for one, other in itertools.combinations(boxes, 2):
        assert one["right"] <= other["left"] or other["right"] <= one["left"]


def test_a_groups_lead_is_an_arrow_and_its_same_row_edges_are_membership(report_of):
    arrays = group_arrays([[0, 1]], [0, 0, 0], [2, 0, 1], [1, 0, 0], 0.3, -1, 1e-6, 1e-4)
    tab = report_of([graph(nodes="abcd", arrays=arrays)])
    tab.sees("The group a and b leads c", "#summary")
    tab.sees("A group of series that move as one", "#legend")
    tab.sees("a rise predicts a later fall", "#legend")
    assert len(tab.boxes("#network .edge")) == 1
    tab.selects("Group a and b → c")
    tab.press("◆ a and b")
    tab.sees("It leads\nc", "#side")
    tab.search("a")
    tab.sees("Moves with the group: ◆ a and b", "#side")
    tab.sees("Leads as part of: ◆ a and b", "#side")


def test_one_snapshot_of_version_1_shows_what_is_missing_its_zone_and_all_its_lags(report_of):
    time = pd.Timestamp("2024-01-31 09:30", tz="America/New_York")
    tab = report_of([graph(("a", "b", 1, 0.25), ("a", "b", 3, 0.5), time=time)])
    tab.sees("1 snapshot, at 2024-01-31 09:30:00 EST", "#about")
    tab.sees("Not recorded by the release that made this snapshot", "#summary")
    tab.sees("Lags 1, 3 summed; strongest at lag 3 · weight 0.75 · sign not recorded")
    assert tab.texts("#timeline .tick") == ["2024-01-31 09:30:00 EST"]


def test_a_store_of_version_1_opens(report_of, tmp_path):
    store = shutil.copy(Path(__file__).parents[1] / "store/version1/rough_svarm.db", tmp_path)
    tab = report_of(gs.History(store))
    tab.sees("rough_svarm.db", "#about")
    tab.sees("Connectedness (missing)", "#timeline-key")
    assert set(tab.texts("#edges td:nth-child(3)")) == {"missing"}


def test_a_var_shows_spillovers_and_for_a_signal_the_flows_of_each_band(report_of):
    source = gs.open_source("svar", nodes=4, rows=600)
    source.rate = 80
    history = gs.History(gs.track(source, gs.RollingVAR(), every=200))
    tab = report_of(history)
    strongest = history[-1].edges().iloc[0]
    tab.sees(f"{strongest['weight']:.3g}% of the target's variance", "#detail")
    tab.sees("These shares do not show who leads", "#summary")
    assert "Lag" not in tab.page.inner_text("main")
    measures = {
        "Partial directed coherence": analysis.partial_directed_coherence,
        "Directed transfer function": analysis.directed_transfer_function,
    }
    for (name, measure), band in itertools.product(
        measures.items(), ["delta, 1–4", "gamma, 30–40"]
    ):
        tab.page.select_option("#measure", name)
        tab.page.select_option("#band", f"{band} Hz")
        flows = measure(history[-1]).loc[band.partition(",")[0]]
        shown = zip(tab.rows(), tab.texts("#edges td:last-child"), strict=True)
        expected = {f"{a} → {b}": flows.loc[a, b] for a, b in itertools.permutations(flows, 2)}
        assert {edge: float(text) for edge, text in shown} == pytest.approx(
            {edge: flow for edge, flow in expected.items() if flow >= 0.005}, abs=0.0051
        )


def test_a_head_has_a_nose_and_sides(report_of):
    tab = report_of([graph(nodes=["Fz", "C3", "C4", "Oz"], time=1.0, info={"rate": 128})])
    assert tab.texts("#network .head :is(title, text)") == ["Nose", "Left", "Right"]
    [nose] = tab.boxes("#network .head path")
    left, _ = tab.boxes("#network .head text")
    assert nose["bottom"] < tab.centre("Fz").imag < tab.centre("Oz").imag
    assert left["right"] < tab.centre("C3").real < tab.centre("C4").real


def test_users_text_stays_text(report_of):
    names = ["</script><!--", "<img src=x onerror=alert(1)>", "$script", "=1+1", "&amp;"]
    edges = [(names[at], names[at + 1], 1, 1 - at / 10) for at in range(4)]
    text = {
        "sectors": {name: name for name in names},
        "annotations": [(1, names[1])],
        "info": {"notes": names, "learner": names[1]},
        "lineage": {"title": names[1]},
    }
    graphs = [graph(*edges[: 4 * bool(time)], nodes=names, time=time, **text) for time in range(3)]
    tab = report_of(graphs)
    tab.selects(f"{names[0]} → {names[1]}")
    tab.sees(f"{names[3]} → {names[4]} appeared")
    tab.click_on(names[1])
    tab.sees(f"Edges of {names[1]}")
    assert tab.texts(".note") == names
    assert tab.page.locator("img").count() == 0


def test_a_report_without_snapshots_says_so(visit, tmp_path):
    gs.History().export(tmp_path / "report.html")
    visit((tmp_path / "report.html").as_uri()).sees("still warming up")


def test_a_notebook_shows_the_report_in_a_frame(visit, tmp_path):
    cell = gs.History([graph(("a", "b", 1, 1))]).explore()._repr_html_()
    (tmp_path / "notebook.html").write_text(f"<meta charset=utf-8>{cell}", encoding="utf-8")
    tab = visit((tmp_path / "notebook.html").as_uri())
    tab.page.frame_locator("iframe").get_by_role("heading", name="a → b").wait_for()
