"""Starts or joins Ray. A local Ray listens on loopback only, and contacts no other address."""

import contextlib
import logging
import os
import signal
import socket
from collections.abc import Iterator
from typing import Any
from unittest import mock
from urllib.parse import urlsplit

from graphstream.errors import GraphstreamError

_LOCAL = {
    "RAY_USAGE_STATS_ENABLED": "0",
    # Otherwise Ray swaps 127.0.0.1 for the address that routes to a public DNS server, and listens on every interface.
    "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0",
}


def import_ray() -> Any:
    """The ray module, which is an extra."""
    try:
        import ray
    except ImportError:
        raise GraphstreamError('Workers need Ray. In the clone of graphstream, run: pip install ".[ray]"') from None
    return ray


@contextlib.contextmanager
def running(workers: int | None, address: str | None) -> Iterator[None]:
    """Ray, for the length of the block. One that this process has already started or joined is used, and left up."""
    ray = import_ray()
    if ray.is_initialized():
        yield
        return
    try:
        with _contained():
            if address is None:
                _start(ray, workers)
            else:
                _join(ray, address)
        yield
    finally:
        ray.shutdown()


@contextlib.contextmanager
def _contained() -> Iterator[None]:
    """Switch off what ``ray.init`` has no argument for. If Ray renames one of these, it is not started at all."""
    terminate = signal.getsignal(signal.SIGTERM)
    with (
        mock.patch.dict(os.environ, _LOCAL),
        mock.patch("ray._private.ray_constants.ENABLE_RAY_CLUSTER", False),  # read from the environment on import
        # Under `uv run`, Ray would copy the current folder to its workers and install packages for them.
        mock.patch("ray._private.ray_constants.RAY_ENABLE_UV_RUN_RUNTIME_ENV", False),
        # This server asks the cloud metadata addresses who hosts it, even with no dashboard and no usage reports.
        mock.patch("ray._private.node.Node.start_api_server"),
    ):
        try:
            yield
        finally:
            if signal.getsignal(signal.SIGTERM) is not terminate:
                signal.signal(signal.SIGTERM, terminate)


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
        if address != "auto":  # Ray would keep trying a closed port for minutes
            place = urlsplit(address if "://" in address else f"//{address}")
            if not place.hostname or not place.port:
                raise ValueError("it needs a host and a port")
            socket.create_connection((place.hostname, place.port), timeout=5).close()
        ray.init(address=address, logging_level=logging.ERROR, log_to_driver=False)
    except (OSError, ValueError, RuntimeError, ImportError) as error:
        cause = str(error).strip().partition("\n")[0].rstrip(".")
        raise GraphstreamError(
            f"Cannot join Ray at {address}: {cause}. Give the HOST:PORT of a running cluster, or 'auto'."
        ) from error
