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
LEARNER_FLAGS = ("lags", "kernel", "regularizer", "prior", "exogenous", "window")
SOURCE_FLAGS = (
    "values",
    "measure",
    "sectors",
    "start",
    "end",
    "interval",
    "channels",
    "band",
    "speed",
    *_SWITCHES,
)
# A name= that begins a word, unless the message has put a flag before it already.
_SETTING = re.compile(r"(?<=[ (])(?<!--option )(?<!--param )([a-z_]+)=")


def gather(flag: str, pairs: Iterable[str], flags: dict[str, Any]) -> dict[str, Any]:
    """Those of the `flags` that were given, and each NAME=VALUE that followed `flag`.

    >>> gather("--param", ["fdr=0.1"], {"lags": 2, "kernel": None})
    {'lags': 2, 'fdr': 0.1}
    """
    # By identity, since 0 equals False and is a value like any other.
    found = {
        name: value for name, value in flags.items() if value is not None and value is not False
    }
    for pair in pairs:
        name, equals, text = pair.partition("=")
        name = name.strip().replace("-", "_")
        if not (name and equals):
            raise GraphstreamError(
                f"{flag} {pair} has no name or no value. Write {flag} NAME=VALUE."
            )
        if name in found:
            raise GraphstreamError(f"{name} is given twice. Give it once.")
        found[name] = registry.parse_value(text)
    return found


def as_flags(message: str, parameters: Collection[str]) -> str:
    """A message from the library, with each name=value as the command takes it.

    `parameters` are the learner's. Any other name is taken for an option of the source.

    >>> as_flags("Give dayfirst=true, values=signal or fdr=0.1.", {"fdr"})
    'Give --option dayfirst=true, --values signal or --param fdr=0.1.'
    """

    def flag(found: re.Match[str]) -> str:
        name = found[1]
        if name in (*LEARNER_FLAGS, *SOURCE_FLAGS) and name not in _SWITCHES:
            return f"--{name} "
        return f"--param {name}=" if name in parameters else f"--option {name}="

    return _SETTING.sub(flag, message)


@contextlib.contextmanager
def reworded(learner: Callable[..., Any]) -> Iterator[None]:
    """Put the errors and notes of the block in the command's terms."""
    parameters = inspect.signature(learner).parameters
    logger = logging.getLogger("graphstream")

    def reword(record: logging.LogRecord) -> bool:
        record.msg = as_flags(record.getMessage(), parameters)
        record.args = None
        return True

    logger.addFilter(reword)
    try:
        yield
    except GraphstreamError as error:
        raise GraphstreamError(as_flags(str(error), parameters)) from error
    finally:
        logger.removeFilter(reword)
