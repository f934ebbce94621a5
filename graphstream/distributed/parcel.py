"""Carries objects to workers with the plugin files that define them, and users' errors back."""

import pickle
from dataclasses import dataclass
from typing import Any

from graphstream import registry
from graphstream.distributed.cluster import import_ray
from graphstream.errors import GraphstreamError


@dataclass(frozen=True)
class Parcel:
    """An object as it was when it was packed.

    Attributes
    ----------
    plugins
        The code of each plugin file that was loaded, by its path.
    contents
        The pickled object.
    """

    plugins: dict[str, bytes]
    contents: bytes

    @classmethod
    def pack(cls, value: Any) -> "Parcel":
        """Pack an object. Classes from a script or a notebook travel by value."""
        return cls(registry.files(), import_ray().cloudpickle.dumps(value))

    def open(self) -> Any:
        """A copy of the object."""
        for path, code in self.plugins.items():
            registry.load_code(path, code)
        try:
            return pickle.loads(self.contents)
        except ImportError as error:
            message = f"A worker cannot import {error.name}. Install it on every machine."
            raise GraphstreamError(message) from None


def fetch(reference: Any) -> Any:
    """The result of a task. A user's mistake that it met is raised as it would be here."""
    ray = import_ray()
    try:
        return ray.get(reference)
    except ray.exceptions.RayTaskError as error:
        if isinstance(error.cause, GraphstreamError):
            raise GraphstreamError(str(error.cause)) from None
        raise
