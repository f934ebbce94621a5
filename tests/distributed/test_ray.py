"""These tests share one real local Ray, which is only ever started through Workers."""

import contextlib
import functools
import ipaddress
import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import psutil
import pytest

import graphstream as gs
from graphstream import registry
from graphstream.distributed import Workers, sweep

ray = pytest.importorskip("ray")
PLUGIN = Path(__file__).parents[2] / "examples" / "plugin_package" / "graphstream_cauchy.py"


@pytest.fixture(scope="module")
def pool():
    with Workers(2) as workers:
        yield workers


@pytest.fixture(scope="module")
def frame():
    return gs.open_source("svar", nodes=140, rows=1300, nonlinear=0.5).to_frame()


def assert_same(first, second, tolerance=1e-4):
    """Processes may round differently, and the learners work in single precision."""
    close = {"rtol": tolerance, "atol": tolerance}
    for ours, theirs in zip(first, second, strict=True):
        assert ours.time == theirs.time
        assert ours.sectors == theirs.sectors
        assert ours.annotations == theirs.annotations
        pd.testing.assert_frame_equal(ours.edges(), theirs.edges(), **close)
        for name, array in theirs.arrays.items():
            np.testing.assert_allclose(ours.arrays[name], array, err_msg=name, **close)
    assert len(theirs.edges())


def kill(supervisor):
    worker = psutil.Process(
        ray.get(supervisor.actor.__ray_call__.remote(lambda shard: os.getpid()))
    )
    assert worker in psutil.Process().children(recursive=True)
    worker.kill()


def test_a_local_ray_stays_on_loopback_and_has_no_server_that_reports(pool):
    assert list(pool.map(abs, [-1, -2, -3, -4, -5])) == [1, 2, 3, 4, 5]
    ends, words = [], []
    for process in (psutil.Process(), *psutil.Process().children(recursive=True)):
        with contextlib.suppress(psutil.NoSuchProcess):
            ends += [
                end.ip
                for link in process.net_connections()
                for end in (link.laddr, link.raddr)
                if end
            ]
            words += process.cmdline()
    assert len(ends) > 10
    assert all(ipaddress.ip_address(ip.removeprefix("::ffff:")).is_loopback for ip in ends)
    assert not any(word.endswith("dashboard.py") for word in words)


def test_shards_give_the_graphs_of_one_process_and_hand_the_learner_back(pool, frame):
    sharded, alone = gs.GradientSVARM(), gs.GradientSVARM()
    source = gs.open_source(frame, values="signal")
    assert_same(list(gs.track(source, sharded, 500, workers=2)), gs.track(source, alone, 500))
    for model in (sharded, alone):
        model.learn_many(frame[:100])
    assert_same([sharded.graph()], [alone.graph()])


def test_a_killed_worker_is_restored_and_nothing_is_lost(pool, frame, caplog):
    sharded, alone = gs.GradientSVARM(), gs.GradientSVARM()
    alone.learn_many(frame)
    with pool.shard(sharded) as executor:
        # The first dies before any checkpoint, and the second after one.
        for supervisor, rows in zip(
            executor.supervisors, (frame[:300], frame[300:1200]), strict=True
        ):
            sharded.learn_many(rows)
            kill(supervisor)
        sharded.learn_many(frame[1200:])
        assert max(len(supervisor.log) for supervisor in executor.supervisors) < 10
        assert_same([sharded.graph()], [alone.graph()])
    assert caplog.text.count("A worker has died") == 2


@pytest.mark.parametrize(
    "settings",
    [
        {"kernel": ["linear", "gaussian"], "exogenous": ["x1", "x68"]},
        {"expansion": "dictionary", "budget": 8},
    ],
)
def test_nodes_come_and_go_on_shards(settings, pool, frame, tmp_path):
    ragged = frame.iloc[:150, :70].copy()
    ragged.iloc[:70, 3:9] = ragged.iloc[60:, 20:30] = np.nan
    sharded, alone = (gs.GradientSVARM(patience=40, threshold=0.7, **settings) for _ in range(2))
    alone.learn_many(ragged)
    sharded.learn_many(ragged[:50])
    with pool.shard(sharded):
        sharded.learn_many(ragged[50:])
        assert sharded.forecast_one() == pytest.approx(alone.forecast_one(), abs=1e-4)
        assert_same([sharded.graph()], [alone.graph()])
        sharded.save(tmp_path / "model")
    assert_same([gs.load(tmp_path / "model").graph()], [alone.graph()])


@pytest.mark.parametrize("learner", ["laplacian", "laplacian:consistency=20", "svarm"])
def test_a_back_fill_gives_the_graphs_of_one_process(learner, pool):
    run = functools.partial(gs.track, "market:nodes=8,rows=1000", learner, 130)
    assert_same(list(run(workers=2)), run())


def test_plugin_files_and_local_classes_reach_the_workers(pool, monkeypatch):
    monkeypatch.setattr(
        registry.lookup, "_plugins", functools.cache(registry.lookup._plugins.__wrapped__)
    )
    gs.load_plugin(PLUGIN)

    class Local(gs.Kernel):
        def __call__(self, x, y):
            return np.tanh(x) * np.tanh(y)

    spec = "market:nodes=8"
    runs = {
        "named": (spec, "gradient:kernel=cauchy,regularizer=huber"),
        "local": (spec, gs.GradientSVARM(kernel=Local())),
    }
    swept = sweep(runs, 500, workers=2)
    assert runs["local"][1].n_rows == 0
    assert_same(swept["local"], sweep(runs, 500)["local"])
    assert_same(swept["named"], gs.track(*runs["named"], 500))
    assert_same(swept["named"], gs.track(*runs["named"], 500, workers=2))


def test_a_mistake_on_a_worker_comes_back_as_one_line(pool):
    with pytest.raises(gs.GraphstreamError, match=r"^Unknown kernel 'gausian'[^\n]*$"):
        sweep({0: ("svar", "gradient:kernel=gausian")}, workers=2)
    with pytest.raises(gs.GraphstreamError, match="too few for 3 workers"):
        list(gs.track("svar", "gradient", workers=3))


def test_the_command_joins_a_cluster_and_resumes_a_store_there(pool, tmp_path):
    address = ray.get_runtime_context().gcs_address
    list(gs.track("svar:nodes=70,rows=500", "gradient", 250, store=tmp_path / "run.db"))
    line = "track svar:nodes=70,rows=1000 --learner gradient --every 250 --store run.db"
    line += f" --ray-address {address}"
    command = [sys.executable, "-c", "from graphstream.cli import main; main()", *line.split()]
    subprocess.run(command, cwd=tmp_path, check=True, timeout=200)
    assert_same(
        gs.History(tmp_path / "run.db"), gs.track("svar:nodes=70,rows=1000", "gradient", 250), 1e-3
    )
