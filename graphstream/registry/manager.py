"""Loads plugins through pluggy, one at a time, so that a broken one leaves the others standing."""

import difflib
import functools
import inspect
import logging
import pkgutil
import traceback
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import pluggy

from graphstream.errors import GraphstreamError, unknown
from graphstream.registry import hookspecs

KINDS = ("source", "kernel", "regularizer", "learner", "sink")
_HOOKS = [f"register_{kind}s" for kind in KINDS]


@dataclass(frozen=True)
class Entry:
    """One registered name."""

    plugin: str
    factory: Callable[..., Any] | str
    accepts: Callable[[Any], bool] | None

    def load(self) -> Callable[..., Any]:
        """The factory, imported if need be."""
        try:
            return pkgutil.resolve_name(self.factory) if isinstance(self.factory, str) else self.factory
        except Exception as error:
            cause = describe(error)
            raise GraphstreamError(f"The plugin {self.plugin} cannot load {self.factory}: {cause}") from error

    def summary(self) -> str:
        """The first line of the factory's own docstring."""
        return (self.load().__doc__ or "").strip().partition("\n")[0]


class Plugins:
    """The names that plugins have registered, and what went wrong with each plugin that has a fault."""

    def __init__(self) -> None:
        self.entries: dict[str, dict[str, Entry]] = {kind: {} for kind in KINDS}
        self.problems: dict[str, list[str]] = {}
        self.files: dict[str, bytes] = {}

    def add(self, label: str, load: Callable[[], Any], strict: bool = False) -> None:
        """Load a plugin, in place of any earlier one of this label.

        A name that is taken stays with its first owner or, when `strict`, is an error.
        """
        self.problems.pop(label, None)
        try:
            offered = _offers(label, load())
        except (Exception, SystemExit) as error:
            self.complain(label, f"Skipped the plugin {label}: {describe(error)}")
            return
        entries = {kind: {n: e for n, e in self.entries[kind].items() if e.plugin != label} for kind in KINDS}
        for kind, name, entry in offered:
            holder = entries[kind].setdefault(name, entry)
            if holder is not entry:
                clash = f"The {kind} name {name!r} of the plugin {label} is already taken by {holder.plugin}"
                if strict:
                    raise GraphstreamError(f"{clash}. Register it under another name.")
                self.complain(label, f"{clash}, which keeps it. Register it under another name.")
        self.entries = entries

    def complain(self, label: str, problem: str) -> None:
        """Record a plugin's fault, and tell the user."""
        self.problems.setdefault(label, []).append(problem)
        logging.getLogger("graphstream").warning("%s", problem)


def describe(error: BaseException) -> str:
    """An error in one line, with the place that raised it."""
    text = " ".join(str(error).split()).rstrip(".?")
    if isinstance(error, GraphstreamError):
        return str(error)
    frames = [frame for frame in traceback.extract_tb(error.__traceback__) if not frame.filename.startswith("<")]
    place = f" ({frames[-1].filename}, line {frames[-1].lineno})" if frames else ""
    return f"{type(error).__name__}: {text}{'' if isinstance(error, SyntaxError) else place}."


def _offers(label: str, plugin: Any) -> list[tuple[str, str, Entry]]:
    manager = pluggy.PluginManager("graphstream")
    manager.add_hookspecs(hookspecs)
    manager.register(plugin, label)
    _check_hooks(plugin, [hook.name for hook in manager.get_hookcallers(plugin) or []])
    offered = []

    def register(kind: str, name: Any, factory: Any, accepts: Any = None) -> None:
        if not isinstance(name, str) or not name or any(mark in name for mark in ":+"):
            raise GraphstreamError(f"{name!r} is no name for a {kind}. Call register('name', Class), without : or +.")
        if not isinstance(factory, str) and (not callable(factory) or hasattr(type(factory), "clone")):
            raise GraphstreamError(f"The {kind} {name!r} is registered as an instance. Register its class.")
        offered.append((kind, name, Entry(label, factory, accepts)))

    for kind, hook in zip(KINDS, _HOOKS, strict=True):
        getattr(manager.hook, hook)(register=functools.partial(register, kind))
    return offered


def _check_hooks(plugin: Any, marked: list[str]) -> None:
    for name in marked:
        if name not in _HOOKS:
            raise unknown("hook", name, _HOOKS)
    for name, _ in inspect.getmembers(plugin, inspect.isroutine):
        if name not in marked and (name in _HOOKS or (not marked and difflib.get_close_matches(name, _HOOKS))):
            raise GraphstreamError(f"{name} is not marked as a hook. Put @graphstream.hookimpl above it.")
    if not marked:
        raise GraphstreamError(f"It has no hook. Mark one of these with @graphstream.hookimpl: {', '.join(_HOOKS)}.")
