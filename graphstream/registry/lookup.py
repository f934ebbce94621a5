"""Finds plugins, and builds what they register by name."""

import functools
import hashlib
import importlib
import importlib.metadata
import inspect
import json
import os
import re
import sys
from pathlib import Path
from types import ModuleType
from typing import Any

from graphstream.errors import GraphstreamError, unknown
from graphstream.registry.manager import Entry, Plugins, describe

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


@functools.cache
def _plugins() -> Plugins:
    plugins = Plugins()
    for name in BUILT_IN:
        plugins.add(name, functools.partial(importlib.import_module, name))
    for point in sorted(importlib.metadata.entry_points(group="graphstream"), key=lambda point: point.name):
        plugins.add(point.name, point.load)
    return plugins


def load_plugin(path: str | os.PathLike[str]) -> None:
    """Run a Python file as a plugin. A broken one is named and skipped; loading a file again replaces its names."""
    path = Path(path).expanduser().resolve()
    if path.suffix != ".py" or not path.is_file():
        raise GraphstreamError(f"There is no Python file at {path}. Give the path of the plugin's .py file.")
    load_code(str(path), path.read_bytes())


def load_code(path: str, code: bytes) -> None:
    """Run the contents of a plugin file, which may be on another machine. The same contents run only once."""

    def run() -> ModuleType:
        name = f"graphstream_plugin_{hashlib.sha256(os.fsencode(path)).hexdigest()[:8]}"
        module = sys.modules[name] = ModuleType(name)
        module.__file__ = path
        exec(compile(code, path, "exec"), vars(module))
        return module

    plugins = _plugins()
    if plugins.files.get(path) != code:
        plugins.add(path, run, strict=True)
        if path not in plugins.problems:
            plugins.files[path] = code


def files() -> dict[str, bytes]:
    """The contents of each plugin file that is loaded, by its path."""
    return dict(_plugins().files)


def problems() -> list[str]:
    """A sentence for each plugin, or name, that was skipped."""
    return [problem for found in _plugins().problems.values() for problem in found]


def entries(kind: str) -> dict[str, Entry]:
    """All the registered names of one kind."""
    return _plugins().entries[kind]


def parse_value(text: str) -> Any:
    """The number, switch, list or nothing that text stands for, as in JSON or Python. Any other text stays text."""
    text = text.strip()
    spelling = {"true": "true", "false": "false", "none": "null"}.get(text.lower(), text)
    try:
        return json.loads(re.sub(r"^(-?)\.(?=\d)", r"\g<1>0.", spelling))
    except ValueError:
        return text


def parse_options(text: str) -> dict[str, Any]:
    """The parameters in text.

    >>> parse_options("nodes=30, noise=laplace, switches=[500,900]")
    {'nodes': 30, 'noise': 'laplace', 'switches': [500, 900]}
    """
    pairs = [part.partition("=") for part in re.split(r",(?![^\[]*\])", text) if part.strip()]
    for name, equals, _ in pairs:
        if not equals:
            raise GraphstreamError(f"{name.strip()!r} is no parameter. After the colon, write NAME=VALUE,NAME=VALUE.")
    return {name.strip(): parse_value(value) for name, _, value in pairs}


def create(kind: str, name: str, /, *arguments: Any, **options: Any) -> Any:
    """Build the source, kernel, regularizer, learner or sink of this name, which may end in ``:NAME=VALUE,...``."""
    name, _, text = name.partition(":")
    if name not in entries(kind):
        raise _unknown(kind, name)
    factory = entries(kind)[name].load()
    signature = inspect.signature(factory)
    parameters = list(signature.parameters.values())
    if kind == "source" and arguments and all(parameter.kind is parameter.KEYWORD_ONLY for parameter in parameters):
        text, arguments = arguments[0], ()
    options = parse_options(text) | options
    if not any(parameter.kind is parameter.VAR_KEYWORD for parameter in parameters):
        known = [parameter.name for parameter in parameters[len(arguments) :]]
        for option in options:
            if not known:
                raise GraphstreamError(f"The {kind} {name} takes no parameters. Leave out {option!r}.")
            if option not in known:
                raise unknown(f"parameter of the {kind} {name}:", option, known)
    try:
        signature.bind(*arguments, **options)
    except TypeError as error:
        raise GraphstreamError(f"The {kind} {name} cannot be built: {error}. Write {name}:NAME=VALUE.") from None
    return factory(*arguments, **options)


def resolve(kind: str, given: Any) -> Any:
    """An instance as it is, or the one that a name stands for."""
    return create(kind, given.strip()) if isinstance(given, str) else given


def find_source(spec: Any) -> tuple[str, Any]:
    """The name of the source that opens `spec`, and its argument. The last plugin that accepts a spec gets it."""
    sources = entries("source")
    if isinstance(spec, str) and not os.path.exists(spec):
        name, colon, argument = spec.partition(":")
        if name in sources:
            return name, argument
        if colon and len(name) > 1 and name.isidentifier():
            raise _unknown("source", name)
    for name, entry in reversed(sources.items()):
        try:
            if entry.accepts and entry.accepts(spec):
                return name, spec
        except Exception as error:
            _plugins().complain(entry.plugin, f"Skipped the source {name} of {entry.plugin}: {describe(error)}")
    raise GraphstreamError(f"No source opens a {type(spec).__name__}. Give a path, a DataFrame or 'name:argument'.")


def _unknown(kind: str, name: str) -> GraphstreamError:
    error = unknown(kind, name, entries(kind))
    faulty = ", ".join(_plugins().problems)
    return GraphstreamError(f"{error} It may be in a plugin that was skipped: {faulty}.") if faulty else error
