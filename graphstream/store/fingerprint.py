"""A checksum of the code of a user's learner.

A store could try the learner out, as a saved model does. But every run would then wait for that,
and feed made-up rows to code that may act on them. A false alarm here only costs one relearning.
"""

import inspect
import sys
import zlib
from collections.abc import Iterator
from types import CodeType, FunctionType
from typing import Any

_OURS = ("graphstream", "graphstream_plugins", "river")  # migrations answer for changes in these
_PLAIN = bool | int | float | str | bytes


def fingerprint(cls: type) -> dict[str, int]:
    """The checksum, under the name of this Python, since another compiles the code otherwise."""
    words: list[Any] = []
    seen: set[FunctionType] = set()
    for base in cls.__mro__:
        if base.__module__.split(".")[0] in _OURS:
            continue
        for name, member in sorted(vars(base).items()):
            function = getattr(member, "fget", None) or getattr(member, "__func__", member)
            if inspect.isfunction(function):
                words += [name, *_words(function.__code__, function, seen)]
            elif isinstance(member, _PLAIN) and not name.startswith("__"):
                words += [name, member]
    return {sys.implementation.cache_tag: zlib.crc32(repr(words).encode())} if words else {}


def _words(code: CodeType, function: FunctionType, seen: set[FunctionType]) -> Iterator[Any]:
    """A function's instructions, with those of the helpers and constants of its module."""
    yield code.co_code
    yield code.co_names
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _words(constant, function, seen)
        elif isinstance(constant, _PLAIN | tuple) and constant != function.__doc__:
            yield constant
    for name in code.co_names:
        used: Any = function.__globals__.get(name)
        is_helper = inspect.isfunction(used) and used.__module__ == function.__module__
        if isinstance(used, _PLAIN) and name.isupper():
            yield used
        elif is_helper and used not in seen:
            seen.add(used)
            yield from _words(used.__code__, used, seen)
