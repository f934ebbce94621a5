import os
import socket
import sys

import pytest

import graphstream as gs
from graphstream.distributed import Workers, cluster, containment, sweep


@pytest.mark.parametrize("workers", [0, 1.5, "two", 10**6])
def test_a_bad_number_of_workers_is_refused_before_any_work(workers):
    with pytest.raises(gs.GraphstreamError, match="workers must be"):
        gs.track("svar", "gradient", workers=workers)


def test_without_ray_the_message_says_how_to_install_it(monkeypatch):
    monkeypatch.setitem(sys.modules, "ray", None)
    with pytest.raises(gs.GraphstreamError, match=r"pip install"):
        Workers(2)


def test_an_address_where_nothing_listens_is_refused_at_once():
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        for address in ("127.0.0.1", f"127.0.0.1:{closed.getsockname()[1]}"):
            with pytest.raises(gs.GraphstreamError, match="Cannot join Ray"):
                list(gs.track("svar", "gradient", ray_address=address))


@pytest.mark.parametrize(
    ("scheme", "advice"), [("", "no Ray node runs on this machine"), ("ray://", "Ray's client")]
)
def test_a_cluster_with_no_way_in_is_refused_at_once(scheme, advice, monkeypatch):
    ray = pytest.importorskip("ray")
    monkeypatch.setattr(ray, "init", lambda **_: pytest.fail("Ray was asked to join"))
    monkeypatch.setattr(cluster.psutil, "process_iter", lambda fields: [])
    monkeypatch.setitem(sys.modules, "grpc", None)
    with socket.create_server(("127.0.0.1", 0)) as head:
        address = f"{scheme}127.0.0.1:{head.getsockname()[1]}"
        with pytest.raises(gs.GraphstreamError, match=advice):
            list(gs.track("svar", ray_address=address))


@pytest.mark.parametrize(
    "switch",
    [
        "ray_constants.ENABLE_RAY_CLUSTER",
        "ray_constants.RAY_ENABLE_UV_RUN_RUNTIME_ENV",
        "node.Node.start_api_server",
    ],
)
def test_a_ray_that_lacks_a_switch_of_the_containment_is_not_started(switch, monkeypatch):
    ray = pytest.importorskip("ray")
    monkeypatch.setattr(ray, "is_initialized", lambda: False)
    monkeypatch.setattr(ray, "init", lambda **_: pytest.fail("Ray was started"))
    monkeypatch.setattr(ray, "shutdown", lambda: None)
    monkeypatch.delattr(f"ray._private.{switch}")
    with pytest.raises(gs.GraphstreamError, match="cannot be kept to this machine"), Workers(2):
        pass


def test_the_containment_is_undone_after_its_block():
    node = pytest.importorskip("ray._private.node").Node
    server = node.start_api_server
    environment = dict(os.environ)
    with containment.applied():
        assert node.start_api_server is not server
        assert os.environ["RAY_USAGE_STATS_ENABLED"] == "0"
    assert node.start_api_server is server
    assert dict(os.environ) == environment


def test_a_sweep_refuses_what_it_cannot_run():
    with pytest.raises(gs.GraphstreamError, match="dict of pairs"):
        sweep(["svar"])
    with pytest.raises(gs.GraphstreamError, match="live"):
        sweep({0: ("market:speed=1", "gradient")})
