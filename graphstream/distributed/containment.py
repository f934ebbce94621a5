"""Keeps a local Ray to this machine, in the ways that ``ray.init`` has no argument for.

Some of the switches are private to Ray, which is why ``pyproject.toml`` bounds its version.
"""

import contextlib
import os
import pkgutil
from collections.abc import Iterator
from typing import Any

from graphstream.errors import GraphstreamError

# Ray's own processes inherit these.
_ENVIRONMENT = {
    "RAY_USAGE_STATS_ENABLED": "0",
    # Otherwise Ray swaps 127.0.0.1 for the address that routes to a public DNS server, and listens
    # on every interface.
    "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0",
}


def _start_nothing(*arguments: Any, **options: Any) -> None:
    """Takes the place of a method that starts a server."""


_PRIVATE_SWITCHES = {
    # This process read it from the environment when it imported Ray, before the above was set.
    "ray._private.ray_constants.ENABLE_RAY_CLUSTER": False,
    # Under `uv run`, Ray would copy the current folder to its workers and install packages there.
    "ray._private.ray_constants.RAY_ENABLE_UV_RUN_RUNTIME_ENV": False,
    # This server asks the cloud metadata addresses who hosts it, even with no dashboard and no
    # usage reports.
    "ray._private.node.Node.start_api_server": _start_nothing,
}


@contextlib.contextmanager
def applied() -> Iterator[None]:
    """Set every switch for the length of the block. If Ray lacks one, the block does not run."""
    with contextlib.ExitStack() as stack:
        stack.enter_context(_environment(_ENVIRONMENT))
        for path, value in _PRIVATE_SWITCHES.items():
            stack.enter_context(_replaced(path, value))
        yield


@contextlib.contextmanager
def _environment(variables: dict[str, str]) -> Iterator[None]:
    """Set variables, and then put the whole environment back, since Ray sets some of its own."""
    before = dict(os.environ)
    os.environ.update(variables)
    try:
        yield
    finally:
        for name in os.environ.keys() - before.keys():
            del os.environ[name]
        os.environ.update(before)


@contextlib.contextmanager
def _replaced(path: str, value: Any) -> Iterator[None]:
    """Replace an attribute that must exist: a new one under an old name would switch nothing."""
    owner_path, _, name = path.rpartition(".")
    try:
        owner = pkgutil.resolve_name(owner_path)
        original = getattr(owner, name)
    except (ImportError, AttributeError):
        raise GraphstreamError(
            f"This release of Ray has no {path}, so it cannot be kept to this machine and was not "
            'started. In the clone of graphstream, run: pip install ".[ray]"'
        ) from None
    setattr(owner, name, value)
    try:
        yield
    finally:
        setattr(owner, name, original)
