"""Loads plugins into pluggy one at a time, so that a broken one leaves the others standing."""

import difflib
import functools
import inspect
import logging
import pkgutil
import traceback
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, NamedTuple

import pluggy

from graphstream.errors import GraphstreamError, unknown
from graphstream.registry import hookspecs

KINDS = ("source", "kernel", "regularizer", "learner", "sink", "store")
_HOOKS = {kind: f"register_{kind}s" for kind in KINDS}


@dataclass(frozen=True)
class Entry:
    """One registered name."""

    plugin: str
    factory: Callable[..., Any] | str
    accepts: Callable[[Any], bool] | None

    def load(self) -> Callable[..., Any]:
        """The factory, imported if need be."""
        if not isinstance(self.factory, str):
            return self.factory
        try:
            return pkgutil.resolve_name(self.factory)
        except Exception as error:
            raise GraphstreamError(
                f"The plugin {self.plugin} cannot load {self.factory}: {describe(error)}"
            ) from error

    def summary(self) -> str:
        """The first line of the factory's own docstring."""
        docstring = self.load().__doc__ or ""
        return docstring.strip().partition("\n")[0]


class _Offer(NamedTuple):
    kind: str
    name: str
    entry: Entry


class Plugins:
    """The one pluggy manager, and what its plugins have registered.

    Attributes
    ----------
    entries
        The names of each kind.
    problems
        What went wrong with each plugin that has a fault.
    files
        The contents of each plugin file, by its path.
    """

    def __init__(self) -> None:
        self._manager = pluggy.PluginManager("graphstream")
        self._manager.add_hookspecs(hookspecs)
        self.entries: dict[str, dict[str, Entry]] = {kind: {} for kind in KINDS}
        self.problems: dict[str, list[str]] = {}
        self.files: dict[str, bytes] = {}

    def add(self, label: str, load: Callable[[], Any], strict: bool = False) -> None:
        """Load a plugin, in place of any earlier one of this label.

        A name that is taken stays with its first owner or, when `strict`, is an error.
        """
        self.problems.pop(label, None)
        self._manager.unregister(name=label)
        try:
            offers = self._ask(label, load())
        except (Exception, SystemExit) as error:
            self._manager.unregister(name=label)
            self.complain(label, f"Skipped the plugin {label}: {describe(error)}")
            return
        entries = {
            kind: {name: entry for name, entry in named.items() if entry.plugin != label}
            for kind, named in self.entries.items()
        }
        for kind, name, entry in offers:
            holder = entries[kind].setdefault(name, entry)
            if holder is entry:
                continue
            clash = f"The {kind} name {name!r} of the plugin {label} is already taken"
            mend = "Register it under another name."
            if strict:
                self._manager.unregister(name=label)
                raise GraphstreamError(f"{clash} by {holder.plugin}. {mend}")
            self.complain(label, f"{clash} by {holder.plugin}, which keeps it. {mend}")
        self.entries = entries

    def complain(self, label: str, problem: str) -> None:
        """Record a plugin's fault, and tell the user."""
        self.problems.setdefault(label, []).append(problem)
        logging.getLogger("graphstream").warning("%s", problem)

    def _ask(self, label: str, plugin: Any) -> list[_Offer]:
        """Register a plugin, and call its hooks alone, so that a failure is known to be its own."""
        others = self._manager.get_plugins()
        self._manager.register(plugin, label)
        marked = [hook.name for hook in self._manager.get_hookcallers(plugin) or []]
        _check_hooks(plugin, marked)
        offers = []

        def register(kind: str, name: Any, factory: Any, accepts: Any = None) -> None:
            _check_offer(kind, name, factory)
            offers.append(_Offer(kind, name, Entry(label, factory, accepts)))

        for kind, hook in _HOOKS.items():
            call = self._manager.subset_hook_caller(hook, remove_plugins=others)
            call(register=functools.partial(register, kind))
        return offers


def describe(error: BaseException) -> str:
    """An error in one line, with the place that raised it."""
    if isinstance(error, GraphstreamError):
        return str(error)
    text = " ".join(str(error).split()).rstrip(".?")
    frames = traceback.extract_tb(error.__traceback__)
    in_files = [frame for frame in frames if not frame.filename.startswith("<")]
    place = ""
    if in_files and not isinstance(error, SyntaxError):  # which names its own place
        place = f" ({in_files[-1].filename}, line {in_files[-1].lineno})"
    return f"{type(error).__name__}: {text}{place}."


def _check_offer(kind: str, name: Any, factory: Any) -> None:
    if not isinstance(name, str) or not name or ":" in name or "+" in name:
        raise GraphstreamError(
            f"{name!r} is no name for a {kind}. Call register('name', Class), without : or +."
        )
    # An instance of a kernel is callable too. River's `clone` gives it away.
    is_instance = not callable(factory) or hasattr(type(factory), "clone")
    if is_instance and not isinstance(factory, str):
        raise GraphstreamError(
            f"The {kind} {name!r} is registered as an instance. Register its class."
        )


def _check_hooks(plugin: Any, marked: list[str]) -> None:
    """Refuse a misspelt or unmarked hook, which pluggy would pass over in silence."""
    hooks = list(_HOOKS.values())
    for name in marked:
        if name not in hooks:
            raise unknown("hook", name, hooks)
    for name, _ in inspect.getmembers(plugin, inspect.isroutine):
        meant_as_hook = name in hooks or (not marked and difflib.get_close_matches(name, hooks))
        if meant_as_hook and name not in marked:
            raise GraphstreamError(
                f"{name} is not marked as a hook. Put @graphstream.hookimpl above it."
            )
    if not marked:
        raise GraphstreamError(
            f"It has no hook. Mark one of these with @graphstream.hookimpl: {', '.join(hooks)}."
        )
