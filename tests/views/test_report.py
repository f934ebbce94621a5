import numpy as np
import pandas as pd
import pytest
from analysis.made import Idle, graph

import graphstream as gs
from graphstream import registry
from graphstream.events import watched

DAYS = pd.date_range("2020-01-01", periods=5)


def snapshot(day, *edges, **fields):
    made = graph(*edges, time=DAYS[day], nodes="abcd", **fields)
    made.table["q_value"] = made.table["weight"] * 0.008
    made.arrays = {
        "connectedness": np.full(4, 0.05 * day),
        "curve_grid": np.array([-1.0, 0, 1]),
        "curves": np.outer(made.table["weight"], [-1, 0, 1]),
    }
    return made


@pytest.fixture(scope="module")
def report(tmp_path_factory):
    path, source = tmp_path_factory.mktemp("report") / "report.html", Idle()
    source.report.add("Prices became <b>log returns</b>")
    sink = registry.create("sink", "html", path)
    sink.open(source)
    graphs = [
        snapshot(0, info={"notes": ["Too few rows to tell."]}),
        snapshot(1, ("c", "d", 2, 0.25)),
        snapshot(2, ("c", "d", 2, 0.5), annotations=[(DAYS[2], "Rate cut")]),
        snapshot(3, ("a", "b", 1, 0.75), ("b", "d", 0, 0.125)),
        snapshot(4, ("a", "b", 1, 1), ("c", "d", 2, 0.375), ("b", "d", 0, 0.125)),
    ]
    for made in watched(graphs):
        sink.write(made)
    sink.close()
    return path.as_uri()


def test_the_report_opens_on_the_last_snapshot_with_its_changes_marks_and_clean_up(visit, report):
    tab = visit(report)
    tab.heading("a → b")
    tab.sees("a → b appeared (lag 1)")
    tab.sees("Prices became <b>log returns</b>")
    assert tab.data("rows", "name") == ["a → b", "c → d", "b – d"]
    assert tab.data("drivers", "name") == ["a", "c"]
    assert tab.data("marks", "text") == ["Rate cut"]


def test_the_slider_moves_through_time_on_a_steady_layout_and_an_empty_graph_says_why(
    visit, report
):
    tab = visit(report)
    tab.heading("a → b")
    places = set(zip(*(tab.data("nodes", column) for column in ("name", "x", "y")), strict=True))
    tab.slide("ArrowLeft", "ArrowLeft")
    tab.heading("c → d")
    assert tab.data("rows", "weight") == [0.5]
    assert (
        set(zip(*(tab.data("nodes", column) for column in ("name", "x", "y")), strict=True))
        == places
    )
    tab.click_at("timeline", DAYS[0].timestamp() * 1000 + 7e6, 0.1)
    tab.sees("Too few rows to tell.")
    assert tab.data("rows", "weight") == []


def test_play_runs_from_the_start_and_pause_holds(visit, report):
    tab = visit(report)
    tab.page.clock.install()
    tab.heading("a → b")
    tab.page.clock.pause_at(tab.page.evaluate("Date.now()") * 0.0080 + 60)
    for button, wait in [("Play", 900), ("Pause", 5000)]:
        tab.page.get_by_role("button", name=button).dispatch_event("click")
        tab.page.clock.run_for(wait)
        assert tab.data("now", "x") == [DAYS[2].timestamp() * 1000]


@pytest.mark.parametrize("place", ["network", "matrix", "table"])
def test_selecting_an_edge_shows_its_history_q_value_and_curve(visit, report, place):
    tab = visit(report)
    tab.heading("a → b")
    if place == "table":
        tab.page.locator(".slick-cell", has_text="c → d").click()
    else:
        source, columns = (
            ("edges", ("head_x", "head_y")) if place == "network" else ("cells", ("x", "y"))
        )
        at = tab.data(source, "name").index("c → d")
        tab.click_at(place, *(tab.data(source, column)[at] for column in columns))
    tab.heading("c → d")
    tab.sees("Lag 2 · weight 0.375 · q-value 0.003")
    assert tab.data("past", "weight") == [0, 0.25, 0.5, 0, 0.375]
    assert tab.data("curve", "y") == [-0.375, 0, 0.375]
    tab.slide("ArrowLeft")
    tab.sees("Not asserted at this time")
    assert tab.data("curve", "y") == [-0.5, 0, 0.5]


def test_edges_can_be_filtered_by_node_and_by_kind(visit, report):
    tab = visit(report)
    tab.heading("a → b")
    at = tab.data("nodes", "name").index("d")
    tab.click_at("network", tab.data("nodes", "x")[at], tab.data("nodes", "y")[at])
    tab.heading("c → d")
    assert tab.data("rows", "name") == ["c → d", "b – d"]
    tab.page.get_by_role("button", name="Instantaneous").click()
    tab.heading("b – d")
    assert tab.data("rows", "name") == ["b – d"]


def test_users_text_stays_text(visit, tmp_path):
    names = ["</script>", "<img src=x onerror=alert(1)>", "$$x^2$$", "=1+1", "&amp;"]
    edges = [(names[at], names[at + 1], 1, 1 - at / 10) for at in range(4)]
    text = {
        "sectors": {name: name for name in names},
        "annotations": [(1, names[1])],
        "info": {"notes": names},
    }
    graphs = [graph(*edges[: 4 * bool(time)], nodes=names, time=time, **text) for time in range(3)]
    gs.History(graphs).export(tmp_path / "report.html")
    tab = visit((tmp_path / "report.html").as_uri())
    tab.heading(f"{names[0]} → {names[1]}")
    tab.sees(f"{names[3]} → {names[4]} appeared")
    tab.sees(" ".join(names))
    at = tab.data("nodes", "name").index(names[1])
    tab.click_at("network", tab.data("nodes", "x")[at], tab.data("nodes", "y")[at])
    tab.page.locator(".bk-tooltip-row-value", has_text=names[1]).first.wait_for()
    assert tab.page.locator("img").count() == 0


def test_a_report_without_snapshots_says_so(visit, tmp_path):
    gs.History().export(tmp_path / "report.html")
    visit((tmp_path / "report.html").as_uri()).sees("still warming up")


def test_a_notebook_shows_the_report_in_a_frame(visit, tmp_path):
    cell = gs.History([graph(("a", "b", 1, 1))]).explore()._repr_html_()
    (tmp_path / "notebook.html").write_text(f"<meta charset=utf-8>{cell}", encoding="utf-8")
    tab = visit((tmp_path / "notebook.html").as_uri())
    tab.page.frame_locator("iframe").get_by_role("heading", name="a → b").wait_for()
