"""A head and a second node, joined in both ways that the manual gives."""

import contextlib
import ipaddress
import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path

import psutil
import pytest
from loop.toys import assert_same

import graphstream as gs

ray = pytest.importorskip("ray")
ROUNDING = 1e-4  # of single precision, which may differ between processes


@pytest.fixture(scope="module")
def cluster():
    """The process that holds the nodes, and their addresses."""
    script = Path(__file__).with_name("two_nodes.py")
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with tempfile.TemporaryDirectory() as folder:  # pytest's own are too long for a socket's name
        # At their usual low priority, the workers would starve beside other tests.
        settings = os.environ | {"RAY_TMPDIR": folder, "RAY_worker_niceness": "0"}
        with subprocess.Popen([sys.executable, script], env=settings, **pipes) as process:
            addresses = next(json.loads(line) for line in process.stdout if line.startswith(b"{"))
            yield psutil.Process(process.pid), addresses


@pytest.fixture(params=["node", "client"])
def address(request, cluster):
    _, addresses = cluster
    if request.param not in addresses:
        pytest.skip("Ray's client is not installed")
    return addresses[request.param]


def test_a_back_fill_spreads_over_both_nodes_and_gives_the_same_graphs(address):
    class Signing(gs.KernelSVARM):
        def _graph(self):
            graph = super()._graph()
            graph.info["node"] = ray.get_runtime_context().get_node_id()
            return graph

    market = "market:nodes=30,rows=1200"
    graphs = list(gs.track(market, Signing(), 50, ray_address=address))
    assert len({graph.info["node"] for graph in graphs}) == 2
    assert_same(graphs, gs.track(market, "svarm", 50), ROUNDING)
    assert len(graphs[-1].edges())


def test_the_command_shards_a_learner_over_the_nodes(address, tmp_path):
    source = "svar:nodes=70,rows=500"
    line = f"track {source} --learner gradient --every 250 --store run.db --ray-address {address}"
    command = [sys.executable, "-m", "graphstream", *line.split()]
    subprocess.run(command, cwd=tmp_path, check=True, timeout=300)
    assert_same(gs.History(tmp_path / "run.db"), gs.track(source, "gradient", 250), 1e-3)


def test_both_nodes_stay_on_loopback(cluster):
    holder, _ = cluster
    names = []
    ends = []
    for process in (holder, *holder.children(recursive=True)):
        with contextlib.suppress(psutil.NoSuchProcess):
            names.append(process.name())
            for link in process.net_connections():
                ends += [end.ip for end in (link.laddr, link.raddr) if end]
    assert names.count("raylet") == 2
    assert len(ends) > 10
    assert all(ipaddress.ip_address(ip.removeprefix("::ffff:")).is_loopback for ip in ends)
