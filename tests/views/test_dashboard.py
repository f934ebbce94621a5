import http.client
from urllib.parse import urlsplit

import psutil
import pytest
from analysis.made import Idle, graph

import graphstream as gs
from graphstream.views.dashboard import Dashboard

SOCKET = {
    "Upgrade": "websocket",
    "Connection": "Upgrade",
    "Sec-WebSocket-Version": "13",
    "Sec-WebSocket-Key": "AAAAAAAAAAAAAAAAAAAAAA==",
}


@pytest.fixture
def source():
    return Idle(live=True)


@pytest.fixture
def dashboard(source):
    """Ask for it before `visit`, so that it outlasts the pages."""
    sink = Dashboard(patience=1e6)
    sink.open(source)
    yield sink
    sink.stop()


def status(dashboard, path="/", **headers):
    connection = http.client.HTTPConnection(urlsplit(dashboard.url).netloc, timeout=30)
    try:
        connection.request("GET", path, headers=headers)
        return connection.getresponse().status
    finally:
        connection.close()


def test_the_page_follows_the_feed_from_warm_up_to_its_end(dashboard, source, visit):
    tab = visit(dashboard.url)
    tab.sees("Warming up")
    dashboard.write(graph(time=0))
    tab.sees("No edges")
    dashboard.write(graph(("a", "b", 1, 0.5), time=1))
    tab.heading("a → b")
    source.report.add("One bar came late")
    dashboard.write(graph(("d", "a", 1, 0.5), nodes="abcd", time=2))
    tab.heading("d → a")
    tab.sees("One bar came late")
    source.status, dashboard.patience = "reconnecting <now>", 0
    tab.sees("has stalled. The feed says: reconnecting <now>")
    dashboard.close()
    tab.sees("The stream has ended")


def test_a_slider_that_was_moved_back_stays_there(dashboard, visit):
    dashboard.write(graph(("a", "b", 1, 0.5), time=0))
    dashboard.write(graph(("b", "c", 1, 0.5), time=1))
    tab = visit(dashboard.url)
    tab.heading("b → c")
    tab.slide("ArrowLeft")
    tab.heading("a → b")
    dashboard.write(graph(("c", "a", 1, 0.5), time=2))
    tab.page.locator("[role=slider][aria-valuemax='2.0']").wait_for()
    assert tab.data("edges", "name") == ["a → b"]


def test_snapshots_are_taken_while_a_browser_hangs_and_after_it_closes(dashboard, visit):
    dashboard.write(graph(("a", "b", 1, 0.5), time=0))
    hung = visit(dashboard.url)
    hung.heading("a → b")
    debugger = hung.page.context.new_cdp_session(hung.page)
    debugger.send("Debugger.enable")
    debugger.send("Debugger.pause")
    for time in range(1, 1100):
        dashboard.write(graph(("b", "c", 1, 0.5), time=time))
    hung.page.close()
    dashboard.write(graph(("c", "a", 1, 0.5), time=1100))
    tab = visit(dashboard.url)
    tab.heading("c → a")
    assert tab.data("frames", "x") == list(range(101, 1101))
    dashboard.write(graph(("b", "a", 1, 0.5), time=1101))
    tab.heading("b → a")
    assert tab.data("frames", "x") == list(range(102, 1102))


def test_the_server_listens_on_loopback_alone_until_it_is_stopped(dashboard):
    def listening():
        port = urlsplit(dashboard.url).port
        return [
            c.laddr.ip
            for c in psutil.Process().net_connections()
            if c.status == "LISTEN" and c.laddr.port == port
        ]

    assert listening() == ["127.0.0.1"]
    dashboard.stop()
    assert listening() == []


def test_other_origins_and_other_host_names_are_refused(dashboard):
    assert status(dashboard, Origin=dashboard.url.rstrip("/")) == 200
    assert status(dashboard, Host="localhost:9000") == 200  # through an SSH tunnel
    assert status(dashboard, Origin="http://other.invalid") == 403
    assert status(dashboard, "/ws", Origin="http://other.invalid", **SOCKET) == 403
    assert status(dashboard, "/ws", Origin="null", **SOCKET) == 403
    assert (
        status(dashboard, "/ws", Origin="http://other.invalid", Host="other.invalid", **SOCKET)
        == 403
    )
    assert (
        status(
            dashboard,
            "/autoload.js",
            **{"Sec-Fetch-Site": "cross-site", "Sec-Fetch-Dest": "script"},
        )
        == 403
    )


def test_a_port_in_use_is_refused(dashboard, source):
    with pytest.raises(gs.GraphstreamError, match="another host or port"):
        Dashboard(port=urlsplit(dashboard.url).port).open(source)
