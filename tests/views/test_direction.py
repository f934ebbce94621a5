"""One planted link, between awkward names, followed through every export and view."""

import io
from xml.etree import ElementTree

import matplotlib.image
import networkx
import numpy as np
import pandas as pd
import pytest
from analysis.made import planted
from matplotlib.patches import FancyArrowPatch

import graphstream as gs
from graphstream import analysis

X, Y = "</script>$a$", "=1+1"
ENDINGS = ("csv", "parquet", "jsonl", "graphml", "gexf", "html", "png", "svg")


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    folder = tmp_path_factory.mktemp("run")
    paths = {ending: folder / f"out.{ending}" for ending in ENDINGS}
    source = gs.open_source(planted(X, Y), values="signal")
    return gs.History(
        gs.track(source, gs.KernelSVARM(lags=1), every=100, out=paths.values())
    ), paths


def test_tables(run):
    _, paths = run
    lines = pd.read_json(paths["jsonl"], lines=True).query("type == 'edge'")
    for table, target in [
        (pd.read_csv(paths["csv"]), f"'{Y}"),
        (pd.read_parquet(paths["parquet"]), Y),
        (lines, Y),
    ]:
        assert table.loc[table["weight"].idxmax(), ["source", "target", "lag"]].tolist() == [
            X,
            target,
            1,
        ]


def test_networks(run):
    history, paths = run
    for network in (
        history[-1].to_networkx(),
        networkx.read_graphml(paths["graphml"]),
        networkx.read_gexf(paths["gexf"]),
    ):
        assert network.edges[X, Y]["weight"] > 0.5
        assert not network.has_edge(Y, X)


def test_measures(run):
    history, _ = run
    x, y = history.nodes.index(X), history.nodes.index(Y)
    assert history.to_array()[-1, x, y] > 0.5 > history.to_array()[-1, y, x]
    assert list(analysis.influence(history[-1]).index) == [X, "z", Y]
    assert history[-1].q_values().loc[X, Y] < 1e-6 < history[-1].q_values().loc[Y, X]


def test_report(run, visit):
    tab = visit(run[1]["html"].as_uri())
    tab.selects(f"{X} → {Y}")
    tab.sees(f"{X} leads {Y}", "#summary")
    head = tab.centre(f"{X} → {Y}")
    assert abs(head - tab.centre(Y)) < 20 < abs(head - tab.centre(X))
    assert tab.texts(".rank button") == [X]
    names = tab.texts("#matrix g > title")
    row = tab.boxes("#matrix g text:first-of-type")[names.index(X)]
    column = tab.boxes("#matrix g text:last-of-type")[names.index(Y)]
    [cell] = tab.boxes("#matrix .cells")
    assert cell["top"] < row["y"] < cell["bottom"]
    assert cell["left"] < column["x"] < cell["right"]


def test_figure(run):
    history, _ = run
    axes = {axes.get_label(): axes for axes in history[-1].plot().axes}
    place = {
        text.get_text(): np.array(text.xy) for text in axes["network"].texts if hasattr(text, "xy")
    }
    [arrow] = [patch for patch in axes["network"].patches if isinstance(patch, FancyArrowPatch)]
    ends = arrow.get_path().vertices
    assert np.linalg.norm(ends[0] - place[X]) < 0.1 > np.linalg.norm(ends[-2] - place[Y])
    names = [tick.get_text() for tick in axes["matrix"].get_yticklabels()]
    assert np.argwhere(axes["matrix"].images[0].get_array()[..., 3]).tolist() == [
        [names.index(X), names.index(Y)]
    ]
    assert axes["drivers"].get_yticklabels()[0].get_text() == X


def test_saved_figures(run):
    history, paths = run
    texts = [text.text for text in ElementTree.parse(paths["svg"]).findall(".//{*}text")]
    assert texts.count(X) == 4  # the node, its row, its column and its bar
    assert Y in texts
    for picture in (paths["png"], io.BytesIO(history.plot()._repr_png_())):
        assert matplotlib.image.imread(picture).std() > 0.02
