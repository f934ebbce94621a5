"""Sorts the options of ``track`` into the learner's parameters and the source's options."""

import inspect
import re
from collections.abc import Callable, Iterable
from typing import Any

from graphstream import registry
from graphstream.errors import GraphstreamError

_SWITCHES = ("follow", "stream")
LEARNER_FLAGS = ("lags", "kernel", "regularizer", "window")
SOURCE_FLAGS = ("values", "sectors", "start", "end", "interval", "channels", "speed", *_SWITCHES)


def gather(flag: str, pairs: Iterable[str], flags: dict[str, Any], names: Iterable[str]) -> dict[str, Any]:
    """The flags of these names that were given, and each NAME=VALUE."""
    found = {name: flags[name] for name in names if flags[name] is not None and flags[name] is not False}
    for pair in pairs:
        name, equals, text = pair.partition("=")
        name = name.strip().replace("-", "_")
        if not (name and equals):
            raise GraphstreamError(f"{flag} {pair} has no name or no value. Write {flag} NAME=VALUE.")
        if name in found:
            raise GraphstreamError(f"{name} is given twice. Give it once.")
        found[name] = registry.parse_value(text)
    return found


def accepted(factory: Callable[..., Any]) -> set[str]:
    """The names of a factory's parameters."""
    return set(inspect.signature(factory).parameters)


def as_flags(message: str, options: set[str]) -> str:
    """A message from the library, with the source's options written as the command takes them.

    >>> as_flags("Give dayfirst=true or values=signal.", {"dayfirst", "values"})
    'Give --option dayfirst=true or --values signal.'
    """

    def flag(found: re.Match[str]) -> str:
        name = found[1]
        if name not in options:
            return found[0]
        return f"--{name} " if name in SOURCE_FLAGS and name not in _SWITCHES else f"--option {name}="

    return re.sub(r"(?<= )(?<!--option )(\w+)=", flag, message)
