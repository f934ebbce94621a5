import io
import json
from xml.etree import ElementTree

import networkx
import numpy as np
import pandas as pd
import pytest
from analysis.made import Idle, graph, random_graph

import graphstream as gs
from graphstream import registry

ENDINGS = ["csv", "parquet", "jsonl", "graphml", "gexf", "html", "png", "svg"]
LINK = ("a", "b", 1, 0.5)


def opened(path, live=False):
    sink = registry.create("sink", path.suffix[1:], path)
    sink.open(Idle(live))
    return sink


def records(path):
    return [json.loads(line) for line in path.read_text(encoding="utf-8").splitlines()]


@pytest.mark.parametrize("batch", [1, 50_000])
@pytest.mark.parametrize("ending", ["csv", "parquet"])
def test_tables_hold_the_edges_of_the_history(tmp_path, ending, batch):
    history = gs.History(
        [graph(time=-1), *(random_graph(seed, nodes=5 + seed // 2) for seed in range(5))]
    )
    sink = opened(path := tmp_path / f"edges.{ending}")
    sink.batch = batch
    for snapshot in history:
        sink.write(snapshot)
    sink.close()
    read = pd.read_csv(path) if ending == "csv" else pd.read_parquet(path)
    pd.testing.assert_frame_equal(read, history.edges(), check_dtype=False, rtol=1e-13)


@pytest.mark.parametrize(
    "times",
    [
        ["2020-01-01", "2020-01-02"],
        ["2020-01-01 00:00:00", "2020-01-02 00:00:00", "2020-01-02 09:30:00"],
        ["2020-01-01 00:00:00+00:00", "2020-01-01 09:30:00+00:00"],
    ],
)
def test_csv_times_have_one_form_even_when_written_one_by_one(tmp_path, times):
    sink = opened(tmp_path / "edges.csv", live=True)
    for time in times:
        sink.write(graph(LINK, time=pd.Timestamp(time)))
    sink.close()
    assert pd.read_csv(tmp_path / "edges.csv")["time"].tolist() == times


@pytest.mark.parametrize("name", ["=1+1", "+A1", "-A1", "@SUM(A1)", "\t=1"])
def test_csv_keeps_a_formula_as_text(tmp_path, name):
    gs.History([graph((name, 'é,"\n', 1, 1), nodes=[name, 'é,"\n'])]).export(tmp_path / "edges.csv")
    assert pd.read_csv(tmp_path / "edges.csv").loc[0, ["source", "target"]].tolist() == [
        f"'{name}",
        'é,"\n',
    ]


def test_a_csv_without_edges_has_its_header(tmp_path):
    gs.History([graph()]).export(tmp_path / "edges.csv")
    assert (tmp_path / "edges.csv").read_text() == "time,source,target,lag,weight,directed\n"


def test_json_lines_hold_edges_events_and_marks_or_events_alone(tmp_path):
    days = pd.date_range("2020-01-01", periods=3)
    marks = [(days[2], "Rate cut")]
    history = gs.History(
        [
            graph(time=days[0]),
            graph(LINK, time=days[1]),
            graph(LINK, time=days[2], annotations=marks),
        ]
    )
    history.export(tmp_path / "run.jsonl")
    history.export(tmp_path / "events.jsonl")
    kinds = [record["type"] for record in records(tmp_path / "run.jsonl")]
    assert kinds == [
        "snapshot",
        "edge",
        "snapshot",
        "edge",
        "edge_appeared",
        "annotation",
        "snapshot",
    ]
    edge = {"source": "a", "target": "b", "lag": 1, "weight": 0.5, "directed": True}
    assert records(tmp_path / "events.jsonl") == [
        {"type": "edge_appeared", "time": "2020-01-03T00:00:00", **edge}
    ]


def test_json_lines_are_strict_json_when_a_value_is_missing(tmp_path):
    made = graph(LINK)
    made.table["q_value"] = np.array([np.nan])
    gs.History([made]).export(tmp_path / "run.jsonl")
    assert records(tmp_path / "run.jsonl")[0]["q_value"] is None


def test_graphml_holds_the_last_snapshot(tmp_path):
    gs.History([graph(), graph(LINK, time=1, sectors={"a": "Banks"})]).export(
        tmp_path / "last.graphml"
    )
    network = networkx.read_graphml(tmp_path / "last.graphml")
    assert list(network.edges(data=True)) == [
        ("a", "b", {"lag": 1, "weight": 0.5, "directed": True})
    ]
    assert network.nodes["a"] == {"sector": "Banks"}


def test_gexf_has_a_spell_for_each_stay_and_a_weight_for_each_snapshot(tmp_path):
    edges = [[LINK], [("a", "b", 1, 0.75)], [], [LINK]]
    days = pd.date_range("2020-01-01", periods=4, freq="7D")
    gs.History(graph(*some, time=day) for some, day in zip(edges, days, strict=True)).export(
        tmp_path / "run.gexf"
    )
    header = ElementTree.parse(tmp_path / "run.gexf").find("{*}graph").attrib
    assert (header["mode"], header["timeformat"], header["defaultedgetype"]) == (
        "dynamic",
        "date",
        "directed",
    )
    edge = networkx.read_gexf(tmp_path / "run.gexf").edges["a", "b"]
    assert edge["spells"] == [("2020-01-01", "2020-01-14"), ("2020-01-22", "2020-01-22")]
    weights = ElementTree.parse(tmp_path / "run.gexf").findall(".//{*}edge//{*}attvalue")
    assert weights[1].attrib == {
        "for": "weight",
        "value": "0.75",
        "start": "2020-01-08",
        "end": "2020-01-14",
    }


@pytest.mark.parametrize(
    "times", [[0, 21], [0.0, 0.5], pd.date_range("2020-01-01", periods=2, freq="h", tz="UTC")]
)
def test_gexf_takes_other_times_as_numbers(tmp_path, times):
    gs.History([graph(LINK, time=times[0]), graph(time=times[1])]).export(tmp_path / "run.gexf")
    [(start, end)] = networkx.read_gexf(tmp_path / "run.gexf").edges["a", "b"]["spells"]
    assert [start, end] == pytest.approx(
        [t.timestamp() if hasattr(t, "tz") else t for t in times], rel=1e-12
    )


@pytest.mark.parametrize("ending", ENDINGS)
def test_a_failed_run_leaves_the_earlier_output_and_no_draft(tmp_path, ending):
    (path := tmp_path / f"out.{ending}").write_text("earlier")
    sink = opened(path)
    sink.batch = 1
    sink.write(graph(LINK))
    sink.abort()
    sink.abort()
    assert [file.read_text() for file in tmp_path.iterdir()] == ["earlier"]


@pytest.mark.parametrize("ending", ENDINGS)
@pytest.mark.parametrize(
    "graphs", [[], [graph(nodes="", time=None)], [graph(((1, 2), 3, 1, 1), nodes=[(1, 2), 3])]]
)
def test_every_sink_takes_no_snapshots_no_nodes_and_names_that_are_not_text(
    tmp_path, ending, graphs
):
    gs.History(graphs).export(tmp_path / f"out.{ending}")
    assert [file.name for file in tmp_path.iterdir()] == [f"out.{ending}"]


def test_a_live_output_is_readable_as_it_goes_and_outlasts_a_failure(tmp_path):
    sink = opened(tmp_path / "edges.csv", live=True)
    sink.write(graph(LINK))
    assert len(pd.read_csv(tmp_path / "edges.csv")) == 1
    sink.abort()
    assert len(pd.read_csv(tmp_path / "edges.csv")) == 1


def test_a_live_run_writes_beside_an_earlier_output_and_says_where(tmp_path, caplog):
    (path := tmp_path / "edges.csv").write_text("earlier")
    sink = opened(path, live=True)
    sink.write(graph(LINK))
    [draft] = set(tmp_path.iterdir()) - {path}
    assert draft.name in caplog.text
    assert path.read_text() == "earlier"
    written = draft.read_text()
    sink.close()
    assert len(pd.read_csv(io.StringIO(written))) == 1
    assert [file.read_text() for file in tmp_path.iterdir()] == [written]


def test_a_replaced_output_keeps_its_permissions_and_its_link(tmp_path):
    (private := tmp_path / "private.csv").touch(0o600)
    (link := tmp_path / "link.csv").symlink_to(private)
    gs.History([graph(LINK)]).export(link)
    assert link.is_symlink()
    assert (private.stat().st_mode & 0o777, len(pd.read_csv(private))) == (0o600, 1)


def test_a_missing_folder_is_refused(tmp_path):
    with pytest.raises(gs.GraphstreamError, match="Cannot write"):
        gs.History().export(tmp_path / "missing" / "edges.csv")
