import json
from xml.etree import ElementTree

import networkx
import numpy as np
import pandas as pd
import pytest
from analysis.made import graph, planted

import graphstream as gs
from graphstream import analysis
from graphstream.core.groups import group_arrays
from graphstream_plugins.sinks.tabular import TableSink

ENDINGS = ["csv", "parquet", "jsonl", "graphml", "gexf"]


def read(path):
    """The edges of an export as a frame, by a reader that refuses a malformed file."""
    match path.suffix:
        case ".csv":
            return pd.read_csv(path, dtype={"source": str, "target": str})
        case ".parquet":
            return pd.read_parquet(path)
        case ".jsonl":
            lines = map(json.loads, path.read_text(encoding="utf-8").splitlines())
            return pd.DataFrame([line for line in lines if line["type"] == "edge"], dtype=object)
        case ".graphml":
            return networkx.to_pandas_edgelist(networkx.read_graphml(path))
    return networkx.to_pandas_edgelist(networkx.read_gexf(path))


def exported(path, *graphs):
    gs.History(graphs).export(path)
    return read(path)


def signed(*edges, signs, **fields):
    made = graph(*edges, **fields)
    made.table["sign"] = np.array(signs, np.int8)
    return made


@pytest.mark.parametrize("ending", ENDINGS)
@pytest.mark.parametrize(
    "nodes",
    [[1, "1"], ["a\x01", "a\x02"], ["a\udce9", "a\udcea"], ["=a", "'=a"], ["\0", "\uffff"]],
)
def test_awkward_names_stay_apart_in_a_valid_file(tmp_path, ending, nodes):
    made = graph((*nodes, 1, 0.5), nodes=nodes, sectors={nodes[0]: "x\udce9\x07"}, time="t\udce9")
    [edge] = exported(tmp_path / f"out.{ending}", made).itertuples()
    assert edge.source != edge.target


def test_a_name_keeps_its_text_when_its_double_joins(tmp_path):
    first = graph((1, "b", 1, 0.5), nodes=[1, "b"])
    second = graph((1, "1", 1, 0.5), nodes=["1", 1], time=1)
    edges = exported(tmp_path / "out.csv", first, second)
    assert edges[["source", "target"]].to_numpy().tolist() == [["1", "b"], ["1", "1 (str)"]]


@pytest.mark.parametrize("ending", ENDINGS[:-1])
def test_the_sign_is_exported(tmp_path, ending):
    made = signed(("a", "b", 1, 0.5), ("b", "c", 1, 0.25), signs=[-1, 1])
    assert exported(tmp_path / f"out.{ending}", made)["sign"].tolist() == [-1, 1]


def test_gexf_has_the_sign_of_the_strongest_lag_for_as_long_as_it_holds(tmp_path):
    edges = ("a", "b", 1, 0.5), ("a", "b", 2, 0.25)
    days = pd.date_range("2020-01-01", periods=3)
    turns = zip([-1, -1, 1], days, strict=True)
    graphs = [signed(*edges, signs=[sign, -sign], time=day) for sign, day in turns]
    exported(tmp_path / "out.gexf", *graphs)
    values = ElementTree.parse(tmp_path / "out.gexf").findall(".//{*}attvalue[@for='sign']")
    assert [(value.get("value"), value.get("start"), value.get("end")) for value in values] == [
        ("-1", "2020-01-01", "2020-01-02"),
        ("1", "2020-01-03", "2020-01-03"),
    ]


@pytest.mark.parametrize("ending", ["csv", "parquet"])
def test_older_snapshots_without_a_sign_leave_it_empty(tmp_path, ending):
    link = "a", "b", 1, 0.5
    edges = exported(tmp_path / f"out.{ending}", graph(link), signed(link, signs=[-1], time=1))
    np.testing.assert_array_equal(edges["sign"], [np.nan, -1])


@pytest.mark.parametrize("ending", ["csv", "parquet"])
def test_a_column_that_comes_after_the_first_batch_is_kept(tmp_path, ending, monkeypatch):
    monkeypatch.setattr(TableSink, "batch", 1)
    nodes = ['a "\n,', "b"]
    link = *nodes, 1, 0.5
    old = [graph(nodes=nodes), graph(link, nodes=nodes, time=1), graph(link, nodes=nodes, time=2)]
    new = signed(link, signs=[-1], nodes=nodes, time=3)
    edges = exported(tmp_path / f"out.{ending}", *old, new, graph(link, nodes=nodes, time=4))
    np.testing.assert_array_equal(edges["sign"], [np.nan, np.nan, -1, np.nan])
    assert edges["source"].tolist() == nodes[:1] * 4
    assert edges["time"].tolist() == [1, 2, 3, 4]


def test_json_lines_hold_the_group_edges(tmp_path):
    arrays = group_arrays([[0, 1]], [0], [2], 1, [0.25], [-1], [1e-6], [np.nan])
    gs.History([graph(arrays=arrays)]).export(tmp_path / "run.jsonl")
    assert json.loads((tmp_path / "run.jsonl").read_text().splitlines()[0]) == {
        "type": "group_edge",
        "time": 0,
        "group": "a and b",
        "members": ["a", "b"],
        "target": "c",
        "lag": 1,
        "weight": 0.25,
        "sign": -1,
        "p_value": 1e-6,
        "q_value": None,
    }


@pytest.mark.parametrize("name", ["measures.csv", "Bank-Measures.parquet"])
def test_the_measures_of_a_var_are_its_spillovers(tmp_path, name):
    source = gs.open_source(planted(), values="returns")
    history = gs.History(gs.track(source, "var", every=100, out=tmp_path / name))
    measures = read(tmp_path / name)
    assert " ".join(measures) == "time connectedness spillover_index node to from net"
    whole = measures.groupby("time").first()
    index = analysis.connectedness(history, analysis.diebold_yilmaz)
    np.testing.assert_allclose(whole["spillover_index"], index)
    np.testing.assert_allclose(whole["connectedness"], analysis.connectedness(history))
    influence = analysis.influence(history, matrix=analysis.diebold_yilmaz).sort_index()
    np.testing.assert_allclose(measures[["to", "from", "net"]], influence[["to", "from", "net"]])


def test_other_learners_measures_have_no_spillover_index(tmp_path):
    source = gs.open_source(planted(), values="returns")
    list(gs.track(source, "laplacian", out=tmp_path / "measures.csv"))
    assert " ".join(read(tmp_path / "measures.csv")) == "time connectedness node to from net"


def test_measures_without_snapshots_have_their_header(tmp_path):
    assert " ".join(exported(tmp_path / "measures.csv")) == "time connectedness node to from net"
