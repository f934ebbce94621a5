"""Reads the parameters that follow a name, as in ``"matern:width=2,smoothness=2.5"``."""

import json
import re
from typing import Any

from graphstream.errors import GraphstreamError

_JSON_WORDS = {"true": "true", "false": "false", "none": "null"}
_BARE_POINT = re.compile(r"^(-?)\.(?=\d)")  # JSON wants 0.5 for .5
_COMMA_OUTSIDE_LISTS = re.compile(r",(?![^\[]*\])")
_PLUS = re.compile(r"\+(?![0-9])")  # between two names, and not in a number such as 1e+3


def terms(text: str) -> list[str]:
    """The names in a sum, each with its parameters.

    >>> terms("linear+gaussian:width=1e+3")
    ['linear', 'gaussian:width=1e+3']
    """
    return _PLUS.split(text)


def parse_value(text: str) -> Any:
    """The number, switch, list or None that text stands for, as in JSON or Python.

    Any other text stays text.

    >>> [parse_value(text) for text in (".5", "True", "laplace")]
    [0.5, True, 'laplace']
    """
    text = text.strip()
    spelling = _JSON_WORDS.get(text.lower(), text)
    try:
        return json.loads(_BARE_POINT.sub(r"\g<1>0.", spelling))
    except ValueError:
        return text


def parse_options(text: str) -> dict[str, Any]:
    """The parameters in text.

    >>> parse_options("nodes=30, noise=laplace, switches=[500,900]")
    {'nodes': 30, 'noise': 'laplace', 'switches': [500, 900]}
    """
    options = {}
    for part in _COMMA_OUTSIDE_LISTS.split(text):
        name, equals, value = part.partition("=")
        name = name.strip()
        if equals:
            options[name] = parse_value(value)
        elif name:
            raise GraphstreamError(
                f"{name!r} is no parameter. After the colon, write NAME=VALUE,NAME=VALUE."
            )
    return options
