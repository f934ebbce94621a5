"""One series among hundreds, on any screen."""

import numpy as np
import pytest
from analysis.made import graph

import graphstream as gs

FUNDS = [f"Vanguard Total Market Index Fund {kind}" for kind in ("Bonds", "Stocks", "World")]
NAMES = [*FUNDS, *(f"S{at:03}" for at in range(297))]
SECTORS = {name: f"Sector {at // 50}" for at, name in enumerate(NAMES)}
PARTNERS = ["S001", "S008", "S100", "S200"]


@pytest.fixture(scope="module")
def universe(tmp_path_factory):
    """S007 has four partners, the last of them new. S001 is a hub, and the funds lead."""
    hub = [("S001", name, 0, 0.5) for name in NAMES[20:60]]
    own = [("S007", partner, 0, 0.3 - at / 100) for at, partner in enumerate(PARTNERS)]
    leads = [(fund, f"S{150 + at}", 1, 0.4) for at, fund in enumerate(FUNDS)]
    stages = [own[:-1], *[hub + own + leads] * 3]
    graphs = [
        graph(*edges, nodes=NAMES, time=time, sectors=SECTORS) for time, edges in enumerate(stages)
    ]
    for made in graphs:
        made.table["p_value"] = np.zeros(len(made.table["lag"]))
        made.arrays = {"p_values": np.zeros((2, len(NAMES), len(NAMES)))}
    path = tmp_path_factory.mktemp("universe") / "report.html"
    gs.History(graphs).export(path)
    return path.as_uri()


def test_it_opens_on_its_sectors_and_a_sector_opens_with_names(visit, universe):
    tab = visit(universe)
    tab.sees("A circle is a sector")
    assert len(tab.boxes("#network .dot")) == 6
    assert "Sector 0 → Sector 3: 3 leads" in tab.texts("#network .edge title")
    tab.click_on("Sector 5: 50 series")
    assert set(NAMES[250:]) <= set(tab.texts("#network text"))


def test_names_appear_on_zooming(visit, universe):
    tab = visit(universe)
    tab.page.select_option("#view", label="All series")
    tab.sees("Zoom in for more names")
    before = len(tab.texts("#network text"))
    for _ in range(3):
        tab.press("Zoom in")
    assert len(tab.texts("#network text")) > 2 * before


def test_a_search_gives_a_series_its_named_partners_its_edge_and_its_own_changes(visit, universe):
    tab = visit(universe)
    tab.search("s007")
    tab.selects("S007 – S001")
    assert sorted(tab.texts("#network text")) == sorted(["S007", *PARTNERS])
    assert tab.rows("#changes") == ["S007 – S200 appeared"]
    assert set(PARTNERS) <= set(tab.texts("#side svg text"))
    tab.search("nothing")
    tab.sees("No series is named “nothing”")


def test_the_rest_of_a_list_opens(visit, universe):
    tab = visit(universe)
    tab.press("and 35 more")
    assert len(tab.rows()) == 47


def test_long_names_stay_distinct_and_are_whole_on_hover(visit, universe):
    tab = visit(universe)
    tab.sees("Top drivers")
    assert tab.texts(".rank button") == ["Vang…Bonds", "Vang…Stocks", "Vang…World"]
    assert [name.get_attribute("title") for name in tab.page.locator(".rank button").all()] == FUNDS


def test_an_arrowhead_is_nearer_its_target_than_any_other_node(visit, universe):
    tab = visit(universe)
    tab.page.select_option("#view", label="Sector 3")
    dots = np.array([complex(box["x"], box["y"]) for box in tab.boxes("#network .dot circle")])
    size = tab.boxes("#network .dot circle")[0]["width"]
    for at, fund in enumerate(FUNDS):
        head = tab.centre(f"{fund} → S{150 + at}")
        distances = np.abs(dots + size * (0.5 + 0.5j) - head)
        assert abs(tab.centre(f"S{150 + at}") - head) == pytest.approx(distances.min(), abs=1)


def test_share_classes_do_not_head_the_ranking(report_of):
    edges = [("A", "B", 0, 900), ("h", "i", 0, 1), ("h", "j", 0, 1)]
    tab = report_of([graph(*edges, nodes="ABhij", directed=False)])
    assert tab.texts(".rank button")[0] == "h"
    assert "drives the other" in tab.texts("#matrix-key")[0]


@pytest.mark.parametrize("width", [390, 960, 1280])
def test_nothing_scrolls_sideways_and_a_click_shows_its_result_in_view(visit, universe, width):
    tab = visit(universe, width=width)
    tab.sees("Top drivers")
    if width > 390:
        assert all(box["bottom"] <= 720 for box in tab.boxes("#time, #network"))
    for name in ("", FUNDS[0]):
        tab.search(name)
        assert tab.page.evaluate("document.documentElement.scrollWidth") <= width
    tab.page.locator("#edges td button").first.click()
    [heading] = tab.boxes("#detail h2")
    assert 0 <= heading["top"] < heading["bottom"] <= 720
