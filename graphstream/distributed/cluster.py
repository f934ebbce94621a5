"""Starts or joins Ray. A local Ray listens on loopback only, and contacts no other address."""

import contextlib
import importlib.util
import logging
import signal
import socket
from collections.abc import Iterator
from typing import Any
from urllib.parse import urlsplit

import psutil

from graphstream.distributed import containment
from graphstream.errors import GraphstreamError

_CONNECT_SECONDS = 5  # ample for a machine that is up
_CLIENT_PORT = 10001  # where a head serves ray:// addresses, unless it is told otherwise


def import_ray() -> Any:
    """The ray module, which is an extra."""
    try:
        import ray
    except ImportError:
        message = 'Workers need Ray. In the clone of graphstream, run: pip install ".[ray]"'
        raise GraphstreamError(message) from None
    return ray


@contextlib.contextmanager
def running(workers: int | None, address: str | None) -> Iterator[None]:
    """Ray, for the length of the block. One that this process has already is used, and left up."""
    ray = import_ray()
    if ray.is_initialized():
        yield
        return
    try:
        with containment.applied(), _keeping_sigterm_handler():
            if address is None:
                _start(ray, workers)
            else:
                _join(ray, address)
        yield
    finally:
        ray.shutdown()


@contextlib.contextmanager
def _keeping_sigterm_handler() -> Iterator[None]:
    """``ray.init`` sets a handler that exits at once, where a run should first close its store."""
    handler = signal.getsignal(signal.SIGTERM)
    try:
        yield
    finally:
        if signal.getsignal(signal.SIGTERM) is not handler:
            signal.signal(signal.SIGTERM, handler)


def _start(ray: Any, workers: int | None) -> None:
    ray.init(
        address="local",  # never a cluster that RAY_ADDRESS names
        num_cpus=workers,
        num_gpus=0,
        resources={"TPU": 0},  # a TPU that Ray finds is looked up in the cloud's metadata
        include_dashboard=False,
        logging_level=logging.ERROR,
        log_to_driver=False,
        _node_ip_address="127.0.0.1",
    )


def _join(ray: Any, address: str) -> None:
    try:
        if address != "auto":
            _check_reachable(address)
            _check_way_in(address)
        ray.init(address=address, logging_level=logging.ERROR, log_to_driver=False)
    except GraphstreamError:
        raise
    except (OSError, ValueError, RuntimeError, ImportError) as error:
        cause = str(error).strip().partition("\n")[0].rstrip(".")
        raise GraphstreamError(
            f"Cannot join Ray at {address}: {cause}. "
            "Give the HOST:PORT of a running cluster, or 'auto'."
        ) from error


def _check_reachable(address: str) -> None:
    """Fail at once on a closed port, which Ray would keep trying for minutes."""
    url = urlsplit(address if "://" in address else f"//{address}")
    if not url.hostname or not url.port:
        raise ValueError("it needs a host and a port")
    socket.create_connection((url.hostname, url.port), timeout=_CONNECT_SECONDS).close()


def _check_way_in(address: str) -> None:
    """A cluster is joined through a node on this machine, or else through Ray's client."""
    if address.startswith("ray://"):
        if importlib.util.find_spec("grpc") is None:
            raise GraphstreamError(
                "A ray:// address needs Ray's client. In the clone of graphstream, run: "
                'pip install ".[ray]"'
            )
    elif not _has_node():  # Ray would wait a minute for one, and then not say why it gave up
        host, _, _ = address.rpartition(":")
        raise GraphstreamError(
            f"Cannot join Ray at {address}, since no Ray node runs on this machine. Start one "
            f"with `ray start --address {address}`, or give ray://{host}:{_CLIENT_PORT} instead."
        )


def _has_node() -> bool:
    names = (process.info["name"] or "" for process in psutil.process_iter(["name"]))
    return any(name.startswith("raylet") for name in names)
