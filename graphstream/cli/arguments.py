"""Sorts the options of ``track`` into the learner's parameters and the source's options."""

import contextlib
import inspect
import logging
import re
from collections.abc import Callable, Collection, Iterable, Iterator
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


def as_flags(message: str, parameters: Collection[str]) -> str:
    """A message from the library, with each name=value as the command takes it. `parameters` are the learner's.

    >>> as_flags("Give dayfirst=true, values=signal or fdr=0.1.", {"fdr"})
    'Give --option dayfirst=true, --values signal or --param fdr=0.1.'
    """

    def flag(found: re.Match[str]) -> str:
        name = found[1]
        if name in (*LEARNER_FLAGS, *SOURCE_FLAGS) and name not in _SWITCHES:
            return f"--{name} "
        return f"--param {name}=" if name in parameters else f"--option {name}="

    return re.sub(r"(?<=[ (])(?<!--option )(?<!--param )([a-z_]+)=", flag, message)


@contextlib.contextmanager
def reworded(learner: Callable[..., Any]) -> Iterator[None]:
    """Put the errors and notes of the block in the command's terms."""
    parameters, logger = inspect.signature(learner).parameters, logging.getLogger("graphstream")

    def reword(record: logging.LogRecord) -> bool:
        record.msg, record.args = as_flags(record.getMessage(), parameters), None
        return True

    logger.addFilter(reword)
    try:
        yield
    except GraphstreamError as error:
        raise GraphstreamError(as_flags(str(error), parameters)) from error
    finally:
        logger.removeFilter(reword)
