"""Finds plugins, and builds what they register by name."""

import functools
import hashlib
import importlib
import importlib.metadata
import inspect
import os
import sys
from pathlib import Path
from types import ModuleType
from typing import Any

from graphstream.errors import GraphstreamError, unknown
from graphstream.registry.manager import Entry, Plugins, describe
from graphstream.registry.options import parse_options

BUILT_IN = (
    "graphstream_plugins.sources.own",  # first, so that it is asked last: a frame is iterable too
    "graphstream_plugins.sources.files",
    "graphstream_plugins.sources.eeg",
    "graphstream_plugins.sources.yahoo",
    "graphstream_plugins.sources.simulators",
    "graphstream_plugins.kernels",
    "graphstream_plugins.regularizers",
    "graphstream_plugins.learners",
    "graphstream_plugins.sinks",
    "graphstream_plugins.stores",
)
_CLEANUP = ("values", "measure", "jumps")  # options that any source gets, from the source "cleaned"


@functools.cache
def _plugins() -> Plugins:
    plugins = Plugins()
    for name in BUILT_IN:
        plugins.add(name, functools.partial(importlib.import_module, name))
    installed = importlib.metadata.entry_points(group="graphstream")
    for point in sorted(installed, key=lambda point: point.name):
        plugins.add(point.name, point.load)
    return plugins


def load_plugin(path: str | os.PathLike[str]) -> None:
    """Run a Python file as a plugin.

    A broken one is named and skipped. Loading a file again replaces its names.

    Examples
    --------
    >>> load_plugin("absent.py")  # doctest: +ELLIPSIS
    Traceback (most recent call last):
    graphstream.errors.GraphstreamError: There is no Python file at ...
    """
    path = Path(path).expanduser().resolve()
    if path.suffix != ".py" or not path.is_file():
        raise GraphstreamError(
            f"There is no Python file at {path}. Give the path of the plugin's .py file."
        )
    load_code(str(path), path.read_bytes())


def load_code(path: str, code: bytes) -> None:
    """Run the contents of a plugin file, perhaps from another machine, unless they have run."""

    def run() -> ModuleType:
        name = f"graphstream_plugin_{hashlib.sha256(os.fsencode(path)).hexdigest()[:8]}"
        module = ModuleType(name)
        sys.modules[name] = module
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


def factory(kind: str, name: str) -> Any:
    """The class or function that is registered under a name."""
    if name not in entries(kind):
        raise _unknown(kind, name)
    return entries(kind)[name].load()


def create(kind: str, name: str, /, *arguments: Any, **options: Any) -> Any:
    """Build what is registered under a name, which may end in ``:NAME=VALUE,...``."""
    name, _, text = name.partition(":")
    build = factory(kind, name)
    signature = inspect.signature(build)
    parameters = list(signature.parameters.values())
    keywords_only = all(parameter.kind is parameter.KEYWORD_ONLY for parameter in parameters)
    if kind == "source" and arguments and keywords_only:
        text = arguments[0]  # as in "svar:nodes=30"
        arguments = ()
    options = parse_options(text) | options
    if not any(parameter.kind is parameter.VAR_KEYWORD for parameter in parameters):
        known = [parameter.name for parameter in parameters[len(arguments) :]]
        if kind == "source" and "values" in options and "values" not in known:
            asked = [option for option in _CLEANUP if option in options and option not in known]
            cleanup = {option: options.pop(option) for option in asked}
            source = create(kind, name, *(arguments or [""]), **options)
            return create(kind, "cleaned", source, **cleanup)
        _check_options(f"{kind} {name}", options, known)
    try:
        signature.bind(*arguments, **options)
    except TypeError as error:
        raise GraphstreamError(
            f"The {kind} {name} cannot be built: {error}. Write {name}:NAME=VALUE."
        ) from None
    return build(*arguments, **options)


def resolve(kind: str, given: Any) -> Any:
    """An instance as it is, or the one that a name stands for."""
    return create(kind, given.strip()) if isinstance(given, str) else given


def find_source(spec: Any) -> tuple[str, Any]:
    """The name of the source that opens `spec`, and its argument."""
    if isinstance(spec, str) and not os.path.exists(spec):
        prefix, colon, argument = spec.partition(":")
        if prefix in entries("source"):
            return prefix, argument
        if colon and len(prefix) > 1 and prefix.isidentifier():  # one letter is a Windows drive
            raise _unknown("source", prefix)
    name = _accepting("source", spec)
    if name is None:
        raise GraphstreamError(
            f"No source opens a {type(spec).__name__}. "
            "Give a path, a DataFrame, an iterable of dicts or 'name:argument'."
        )
    return name, spec


def open_store(path: str | os.PathLike[str], start: Any = None, end: Any = None) -> Any:
    """The snapshots at a path from `start` to `end`, as a sequence."""
    name = _accepting("store", path)
    if name is None:
        raise GraphstreamError(f"No plugin reads the store {path}. Run `graphstream plugins`.")
    return factory("store", name)(path, start, end)


def _accepting(kind: str, spec: Any) -> str | None:
    """The name that was registered last among those that accept a spec."""
    for name, entry in reversed(entries(kind).items()):
        try:
            if entry.accepts and entry.accepts(spec):
                return name
        except Exception as error:
            problem = f"Skipped the {kind} {name} of {entry.plugin}: {describe(error)}"
            _plugins().complain(entry.plugin, problem)
    return None


def _check_options(owner: str, options: dict[str, Any], known: list[str]) -> None:
    for option in options:
        if not known:
            raise GraphstreamError(f"The {owner} takes no parameters. Leave out {option!r}.")
        if option not in known:
            raise unknown(f"parameter of the {owner}:", option, known)


def _unknown(kind: str, name: str) -> GraphstreamError:
    error = unknown(kind, name, entries(kind))
    faulty = ", ".join(_plugins().problems)
    if not faulty:
        return error
    return GraphstreamError(f"{error} It may be in a plugin that was skipped: {faulty}.")
