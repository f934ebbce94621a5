"""Finds plugins, and builds what they register by name."""

import functools
import importlib
import importlib.metadata
import importlib.util
import inspect
import os
import pkgutil
import sys
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from types import ModuleType
from typing import Any

import pluggy

from graphstream import hookspecs
from graphstream.errors import GraphstreamError, unknown

KINDS = ("source", "kernel", "regularizer", "learner", "sink")
BUILT_IN = (
    "graphstream_plugins.sources.files",
    "graphstream_plugins.sources.eeg",
    "graphstream_plugins.sources.yahoo",
    "graphstream_plugins.sources.simulators",
    "graphstream_plugins.kernels",
    "graphstream_plugins.regularizers",
    "graphstream_plugins.learners",
    "graphstream_plugins.sinks",
)


@dataclass(frozen=True)
class Entry:
    """One registered name."""

    plugin: str
    factory: Callable[..., Any] | str
    accepts: Callable[[Any], bool] | None

    def load(self) -> Callable[..., Any]:
        """The factory, imported if need be."""
        return pkgutil.resolve_name(self.factory) if isinstance(self.factory, str) else self.factory


class _Registry:
    def __init__(self) -> None:
        self.manager = pluggy.PluginManager("graphstream")
        self.manager.add_hookspecs(hookspecs)
        self.entries: dict[str, dict[str, Entry]] = {kind: {} for kind in KINDS}

    def add(self, label: str, plugin: ModuleType) -> None:
        self.manager.register(plugin, label)
        self.manager.check_pending()
        others = [other for other in self.manager.get_plugins() if other is not plugin]
        for kind in KINDS:
            hook = self.manager.subset_hook_caller(f"register_{kind}s", others)
            hook(register=functools.partial(self._enter, kind, label))

    def _enter(self, kind: str, label: str, name: str, factory: Any, accepts: Any = None) -> None:
        self.entries[kind][name] = Entry(label, factory, accepts)


@functools.cache
def _registry() -> _Registry:
    registry = _Registry()
    for name in BUILT_IN:
        registry.add(name, importlib.import_module(name))
    for point in importlib.metadata.entry_points(group="graphstream"):
        registry.add(point.name, point.load())
    return registry


def load_plugin(path: str | os.PathLike[str]) -> None:
    """Run a Python file as a plugin."""
    spec = importlib.util.spec_from_file_location(f"graphstream_plugin_{Path(path).stem}", path)
    if spec is None or spec.loader is None:
        raise GraphstreamError(f"The plugin {path} is not a .py file.")
    module = sys.modules[spec.name] = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    _registry().add(str(path), module)


def entries(kind: str) -> dict[str, Entry]:
    """All the registered names of one kind."""
    return _registry().entries[kind]


def create(kind: str, name: str, /, *arguments: Any, **options: Any) -> Any:
    """Build the source, kernel, regularizer, learner or sink of this name."""
    if name not in entries(kind):
        raise unknown(kind, name, entries(kind))
    factory = entries(kind)[name].load()
    parameters = list(inspect.signature(factory).parameters.values())
    if kind == "source" and all(parameter.kind is parameter.KEYWORD_ONLY for parameter in parameters):
        arguments = ()
    parameters = parameters[len(arguments) :]
    if not any(parameter.kind is parameter.VAR_KEYWORD for parameter in parameters):
        known = [parameter.name for parameter in parameters]
        for option in options:
            if option not in known:
                raise unknown(f"parameter of the {kind} {name}:", option, known)
    return factory(*arguments, **options)


def resolve(kind: str, given: Any) -> Any:
    """An instance as it is, or the one that a name stands for."""
    return create(kind, given) if isinstance(given, str) else given


def find_source(spec: Any) -> tuple[str, Any]:
    """The name of the source that opens `spec`, and its argument. The last plugin that accepts a spec gets it."""
    sources = entries("source")
    if isinstance(spec, str) and not os.path.exists(spec):
        name, colon, argument = spec.partition(":")
        if name in sources:
            return name, argument
        if colon and len(name) > 1 and name.isidentifier():
            raise unknown("source", name, sources)
    for name, entry in reversed(sources.items()):
        if entry.accepts and entry.accepts(spec):
            return name, spec
    raise GraphstreamError(f"No source opens a {type(spec).__name__}. Give a path, a DataFrame or 'name:argument'.")
