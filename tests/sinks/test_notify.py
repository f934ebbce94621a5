import http.server
import json
import logging
import subprocess
import sys
import threading
import time

import pytest

import graphstream as gs
from graphstream.notify import sink

SECRET = "s3cr3tT0ken"


class Hook(http.server.BaseHTTPRequestHandler):
    def do_POST(self):
        posted = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        status = self.server.answer()
        if status == 200:
            self.server.messages.append(posted | {"path": self.path})
        self.send_response(status)
        self.end_headers()

    def log_message(self, *words):
        pass


@pytest.fixture
def hook(monkeypatch):
    monkeypatch.setenv("no_proxy", "*")
    monkeypatch.setattr(sink, "_GATHERING", 0.01)
    monkeypatch.setattr(sink, "_FIRST_RETRY", 0.01)
    server = http.server.ThreadingHTTPServer(("127.0.0.1", 0), Hook)
    server.messages, server.answer = [], lambda: 200
    server.url = f"http://127.0.0.1:{server.server_port}/{SECRET}?key={SECRET}"
    threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
    yield server
    server.shutdown()
    server.server_close()


class Live(gs.Source):
    live = True

    def blocks(self):
        return iter(())


def snapshot(*events):
    graph = gs.Graph("AB", gs.edge_table([], [], 1, [], True), directed=True)
    graph.events = list(events)
    return graph


def alert(row):
    return {"type": "regime_changed", "time": row}


def edge(source="A"):
    ends = {"source": source, "target": "B", "lag": 1, "directed": True}
    return {"type": "edge_appeared", "time": 0, **ends}


def opened(url, **options):
    notifier = gs.Notifier(url, **options)
    notifier.open(Live())
    return notifier


def wait_for(messages):
    deadline = time.monotonic() + 20
    while not messages and time.monotonic() < deadline:
        time.sleep(0.01)
    assert messages


def test_a_live_alert_is_sent_before_the_run_ends_and_a_burst_is_one_message(hook):
    notifier = opened(hook.url)
    notifier.write(snapshot(alert(1), edge()))
    wait_for(hook.messages)
    for row in range(2, 502):
        notifier.write(snapshot(alert(row)))
    notifier.close()
    first, second = hook.messages
    assert (first["title"], first["path"]) == ("graphstream: 1 alert", f"/{SECRET}?key={SECRET}")
    assert second["title"] == "graphstream: 500 alerts"
    assert second["message"].splitlines()[0].startswith("row 501")
    assert len(second["message"].splitlines()) == 11


def test_a_failure_is_reported_and_retried_and_no_log_holds_the_url(hook, caplog):
    caplog.set_level(1)
    statuses = [500]
    hook.answer = lambda: statuses.pop() if statuses else 200
    notifier = opened(hook.url)
    notifier.write(snapshot(alert(1)))
    wait_for(hook.messages)
    notifier.close()
    assert len(hook.messages) == 1
    assert "A notification to JSON failed" in caplog.text
    assert SECRET not in caplog.text + repr(notifier)


def test_a_server_that_hangs_holds_up_neither_the_run_nor_its_end(hook, monkeypatch, caplog):
    monkeypatch.setattr(sink, "_CLOSING_TIME", 0.05)
    release, asked = threading.Event(), []
    hook.answer = lambda: asked.append(1) or (release.wait(20) and 200)
    notifier = opened(hook.url)
    notifier.write(snapshot(alert(1)))
    wait_for(asked)
    notifier.write(snapshot(alert(2)))
    notifier.abort()
    assert "2 alerts could not be delivered" in caplog.text
    release.set()


def test_names_stay_on_their_line_and_call_no_one(hook):
    notifier = opened(hook.url, edges=True)
    notifier.write(snapshot(edge("<b>x</b>\r\nBcc: @everyone")))
    notifier.close()
    (line,) = hook.messages[0]["message"].splitlines()
    assert "<b>x</b>" in line
    assert "@everyone" not in line


@pytest.mark.parametrize("url", [SECRET, f"nosuch://{SECRET}", f"http://[{SECRET}", ""])
def test_a_wrong_url_is_refused_without_being_shown(url, caplog):
    with caplog.at_level(logging.DEBUG), pytest.raises(gs.GraphstreamError) as error:
        gs.Notifier(url)
    assert SECRET not in str(error.value) + caplog.text


def test_a_resumed_run_sends_only_what_is_new(hook, tmp_path):
    rows = gs.open_source("svar", nodes=5, rows=600).to_frame()
    for end in (100, 600, 600):
        events = []
        hook.messages.clear()
        options = {"store": tmp_path / "run.db", "on_event": events.append}
        list(gs.track(rows[:end], out=gs.Notifier(hook.url, edges=True), **options))
        listed = [line for sent in hook.messages for line in sent["message"].splitlines()]
        assert len(listed) == len(events)
        assert len(hook.messages) <= 1
    assert not events
    assert any(graph.events for graph in gs.Snapshots(tmp_path / "run.db"))
    assert SECRET.encode() not in (tmp_path / "run.db").read_bytes()


def test_track_sends_alerts_to_a_url(hook):
    rows = gs.open_source("svar", nodes=5, rows=700).to_frame()
    rows.iloc[600:] *= 10
    list(gs.track(rows, notify=hook.url))
    assert "alert" in hook.messages[0]["title"]


def test_the_url_may_come_from_the_environment(hook, monkeypatch):
    monkeypatch.setenv("HOOK", hook.url)
    list(gs.track("svar:nodes=5,rows=400", out=gs.Notifier("env:HOOK", edges=True)))
    assert len(hook.messages) == 1
    with pytest.raises(gs.GraphstreamError, match="is not set") as refusal:
        gs.Notifier(f"env:{hook.url}")
    assert SECRET not in str(refusal.value)


def test_the_command_succeeds_though_every_delivery_fails(hook):
    hook.answer = lambda: 500
    words = ["track", "svar:nodes=5,rows=400", "--notify", hook.url, "--notify-edges"]
    command = [sys.executable, "-m", "graphstream", *words]
    done = subprocess.run(command, capture_output=True, text=True)
    assert done.returncode == 0
    assert "could not be delivered to JSON" in done.stderr
    assert SECRET not in done.stdout + done.stderr


def stormy():
    rows = gs.open_source("svar", nodes=5, rows=700).to_frame()
    rows.iloc[600:] *= 10
    return rows


@pytest.mark.parametrize("keep", [None, 1])
def test_what_a_run_could_not_deliver_is_sent_once_by_a_later_one(hook, tmp_path, keep):
    def run(end, **options):
        return list(
            gs.track(stormy()[:end], "var", store=tmp_path / "run.db", keep=keep, **options)
        )

    hook.answer = lambda: 500
    [alert] = [alert for graph in run(650, notify=hook.url) for alert in graph.alerts]
    run(670)
    hook.answer = lambda: 200
    run(670, notify=hook.url)
    run(700, notify=hook.url)
    [sent] = hook.messages
    assert sent["title"] == "graphstream: 1 alert"
    assert sent["message"].startswith(f"row {alert['time']}")
    assert SECRET.encode() not in (tmp_path / "run.db").read_bytes()


def test_an_alert_survives_a_kill_just_after_its_commit(hook, tmp_path):
    stormy().to_csv(tmp_path / "rows.csv", index=False)
    script = f"""
import os, graphstream as gs
gs.Notifier.write = lambda self, graph: graph.alerts and os._exit(9)
list(gs.track("rows.csv", "var", store="run.db", notify={hook.url!r}))
"""
    assert subprocess.run([sys.executable, "-c", script], cwd=tmp_path).returncode == 9
    list(gs.track(tmp_path / "rows.csv", "var", store=tmp_path / "run.db", notify=hook.url))
    assert [sent["title"] for sent in hook.messages] == ["graphstream: 1 alert"]
