import contextlib
import http.client
import itertools
import signal
import socket
import subprocess
import sys
import threading
from urllib.parse import urlsplit

import pandas as pd
import psutil
import pytest
from analysis.made import Idle, graph

import graphstream as gs
from graphstream.views.dashboard import Dashboard
from graphstream.views.health import Health


@pytest.fixture
def source():
    return Idle(live=True)


@pytest.fixture
def dashboard(source):
    """Ask for it before `visit`, so that it outlasts the pages."""
    sink = Dashboard(port=free_port(), patience=1e6)
    sink.open(source)
    yield sink
    sink.stop()


def free_port():
    """The usual ports would let a page of one test reach the server of another."""
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


class Relay:
    """Stands between a page and its server, as a tunnel does, and can be cut."""

    def __init__(self, port):
        self.listener = socket.create_server(("127.0.0.1", 0))
        self.url = f"http://127.0.0.1:{self.listener.getsockname()[1]}/"
        self.is_cut = False
        threading.Thread(target=self.accept, args=[port], daemon=True).start()

    def accept(self, port):
        with contextlib.suppress(OSError):
            while True:
                near, _ = self.listener.accept()
                far = socket.create_connection(("127.0.0.1", port))
                for ends in [(near, far), (far, near)]:
                    threading.Thread(target=self.carry, args=ends, daemon=True).start()

    def carry(self, start, end):
        with start, contextlib.suppress(OSError):
            while (data := start.recv(65536)) and not self.is_cut:
                end.sendall(data)
            end.shutdown(socket.SHUT_RDWR)


def status(dashboard, path="/", **headers):
    connection = http.client.HTTPConnection(urlsplit(dashboard.url).netloc, timeout=30)
    try:
        connection.request("GET", path, headers=headers)
        return connection.getresponse().status
    finally:
        connection.close()


def test_the_page_follows_the_feed_from_warm_up_to_its_end(dashboard, source, visit):
    tab = visit(dashboard.url)
    tab.sees("Warming up", "#state")
    dashboard.write(graph(time=0))
    tab.sees("No edges")
    tab.sees("Live", "#state")
    dashboard.write(graph(("a", "b", 1, 0.5), time=1))
    tab.selects("a → b")
    source.report.add("One bar came late")
    dashboard.write(graph(("d", "a", 1, 0.5), nodes="abcd", time=2))
    tab.selects("d → a")
    tab.sees("One bar came late")
    source.trouble = "Yahoo is limiting <requests>"
    tab.sees("Trouble. Yahoo is limiting <requests>", "#state.warning")
    source.trouble = ""
    source.status = "reconnecting"
    dashboard.patience = 0
    tab.sees("has stalled. The feed says: reconnecting", "#state.warning")
    dashboard.close()
    tab.sees("The stream has ended", "#state")
    dashboard.stop()
    tab.sees("The program was stopped", "#state")


@pytest.mark.parametrize(
    ("due", "label"), [(44, "Live"), (-5, "Live"), (-20, "Stalled"), (60_000, "Waiting")]
)
def test_a_feed_that_knows_when_its_row_is_due_is_judged_by_that(source, due, label):
    source.next_row_in = lambda: due
    health = Health(source)
    health.note_snapshot(0)
    health._last_write -= 1000
    assert health.state(patience=15).label == label


@pytest.mark.parametrize(
    ("bar", "silence", "label"),
    [("min", 50, "Live"), ("min", 200, "Stalled"), ("D", 50, "Stalled")],
)
def test_another_feed_is_judged_by_its_bars_unless_it_replays_old_days(source, bar, silence, label):
    health = Health(source)
    for time in pd.date_range("2020-01-01", periods=4, freq=bar):
        health.note_snapshot(time)
    health._last_write -= silence
    assert health.state(patience=15).label == label


@pytest.mark.parametrize("live", [False, True])
def test_a_failure_reaches_the_page_with_its_cause(visit, live):
    class Failing(Idle):
        def blocks(self):
            yield from gs.open_source("svar", nodes=3, rows=100).blocks()
            raise OSError("the <cable> broke")

    sink = Dashboard(port=free_port())
    graphs = gs.track(Failing(live), "laplacian:window=50", every=50, out=sink)
    next(graphs)
    tab = visit(sink.url)
    tab.sees("row 49", "#time")
    with pytest.raises(OSError, match="cable"):
        list(graphs)
    sink.stop()
    tab.sees("Failed. OSError: the <cable> broke", "#state.failed")


def test_a_slider_that_was_moved_back_stays_there_until_back_to_live(dashboard, visit):
    dashboard.write(graph(("a", "b", 1, 0.5), time=0))
    dashboard.write(graph(("b", "c", 1, 0.5), time=1))
    tab = visit(dashboard.url)
    tab.selects("b → c")
    tab.slide("ArrowLeft")
    dashboard.write(graph(("c", "a", 1, 0.5), time=2))
    tab.sees("3 snapshots")
    tab.selects("a → b")
    tab.press("Back to live")
    tab.selects("c → a")


def test_the_page_tells_of_a_cut_connection_and_catches_up_by_itself(dashboard, visit):
    relay = Relay(dashboard.port)
    with relay.listener:
        dashboard.write(graph(("a", "b", 1, 0.5), time=0))
        tab = visit(relay.url)
        tab.selects("a → b")
        relay.is_cut = True
        tab.sees("Disconnected", "#state.failed")
        dashboard.write(graph(("b", "c", 1, 0.5), time=1))
        relay.is_cut = False
        tab.selects("b → c")
        tab.sees("Live", "#state")


def test_an_open_page_takes_up_the_next_run_at_its_address(dashboard, source, visit):
    for time in range(3):
        dashboard.write(graph(("a", "b", 1, 0.5), time=time))
    tab = visit(dashboard.url)
    tab.search("c")
    dashboard.stop()
    tab.sees("Stopped", "#state")
    again = Dashboard(port=dashboard.port)
    again.open(source)
    again.write(graph(("y", "x", 1, 0.5), nodes="xy"))
    tab.selects("y → x")
    again.stop()


def test_clusters_form_as_the_data_come(dashboard, visit):
    names = [f"n{at:02}" for at in range(20)]
    dashboard.write(graph(("n00", "n01", 0, 1), nodes=names, time=0))
    tab = visit(dashboard.url)
    tab.selects("n00 – n01")
    parts = [names[start::4] for start in range(4)]
    edges = [(a, b, 0, 1) for part in parts for a, b in itertools.combinations(part, 2)]
    for time in range(1, 5):
        dashboard.write(graph(*edges, nodes=names, time=time))
    tab.sees("5 snapshots")
    colors = [dot.get_attribute("fill") for dot in tab.page.locator("#network circle").all()]
    assert colors == colors[:4] * 5
    assert len(set(colors)) == 4


def test_a_hung_browser_holds_nothing_up_and_a_long_run_keeps_its_start(dashboard, visit):
    dashboard.write(graph(("a", "b", 1, 0.5), time=0))
    hung = visit(dashboard.url)
    hung.selects("a → b")
    debugger = hung.page.context.new_cdp_session(hung.page)
    debugger.send("Debugger.enable")
    debugger.send("Debugger.pause")
    for time in range(1, 1100):
        dashboard.write(graph(("b", "c", 1, 0.5), time=time))
    hung.page.close()
    tab = visit(dashboard.url)
    tab.sees("1,100 snapshots, row 0 to row 1099, thinned to one in 2")
    dashboard.write(graph(("b", "a", 1, 0.5), time=1100))
    tab.selects("b → a")
    tab.slide("Home")
    tab.selects("a → b")


def test_a_store_is_live_only_while_a_run_writes_it_and_ctrl_c_is_told(visit, tmp_path):
    store = tmp_path / "run.db"
    graphs = gs.track("svar:nodes=3,rows=200", "laplacian:window=50", store=store)
    next(graphs)
    command = [sys.executable, "-m", "graphstream", "show", store, "--serve"]
    with subprocess.Popen([*command, f"--port={free_port()}"], stderr=subprocess.PIPE) as process:
        try:
            tab = visit(process.stderr.readline().split()[-1].decode())
            tab.sees("Live", "#state")
            list(graphs)
            tab.sees("Ended. No run is adding rows", "#state")
            tab.sees("Simulated data", "#about")
        finally:
            process.send_signal(signal.SIGINT)
    tab.sees("The program was stopped", "#state")


def test_the_next_run_has_the_same_address_unless_it_is_taken(source, monkeypatch):
    monkeypatch.setattr("graphstream.views.server._USUAL_PORTS", [free_port()])
    first, second, third = sinks = [Dashboard() for _ in range(3)]
    first.open(source)
    assert status(first) == 200
    first.stop()
    second.open(source)
    third.open(source)
    for sink in sinks:
        sink.stop()
    assert first.url == second.url != third.url


def test_the_server_listens_on_loopback_alone_until_it_is_stopped(dashboard):
    def listening():
        return [
            each.laddr.ip
            for each in psutil.Process().net_connections()
            if each.status == "LISTEN" and each.laddr.port == dashboard.port
        ]

    assert listening() == ["127.0.0.1"]
    dashboard.stop()
    assert listening() == []


@pytest.mark.parametrize("path", ["/", "/events"])
def test_other_origins_and_other_host_names_are_refused(dashboard, path):
    embedded = {"Sec-Fetch-Site": "cross-site", "Sec-Fetch-Dest": "iframe"}
    assert status(dashboard, path, Origin=dashboard.url.rstrip("/")) == 200
    assert status(dashboard, path, Host="localhost:9000") == 200  # through an SSH tunnel
    assert status(dashboard, path, Origin="http://other.invalid") == 403
    assert status(dashboard, path, Origin="null") == 403
    assert status(dashboard, path, Origin="http://other.invalid", Host="other.invalid") == 403
    assert status(dashboard, path, **embedded) == 403


def test_a_port_in_use_is_refused(dashboard, source):
    with pytest.raises(gs.GraphstreamError, match="another host or port"):
        Dashboard(port=dashboard.port).open(source)
