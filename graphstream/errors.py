"""The one error for a user's mistake, the checks that raise it, and the wording of messages."""

import difflib
import functools
import inspect
import math
import numbers
import re
from collections.abc import Iterable
from typing import Any

_MONTHS = 12

# XML forbids most of these, UTF-8 has no surrogates, and a terminal obeys control characters.
_UNWRITABLE = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f\ud800-\udfff\ufffe\uffff]")


class GraphstreamError(ValueError):
    """Bad input or a bad setting. Its message is one line that names the cause and the mend.

    Examples
    --------
    >>> isinstance(GraphstreamError("The file is empty. Add rows."), ValueError)
    True
    """


class Forced(KeyboardInterrupt):
    """A second Ctrl-C, which does not wait for the step to end."""


def writable(value: object) -> str:
    r"""A value as text, with Python's escape for each character that a file cannot hold.

    Examples
    --------
    >>> print(writable("caf\udce9\x07"))
    caf\udce9\x07
    """
    return _UNWRITABLE.sub(lambda found: ascii(found[0]).strip("'"), str(value))


def listing(items: Iterable[Any], most: int = 5) -> str:
    """The first `most` items, and a count of the rest, for a message.

    Examples
    --------
    >>> listing("abcde", most=3)
    'a, b, c and 2 more'
    >>> listing([1, 2])
    '1, 2'
    """
    items = list(items)
    named = ", ".join(map(str, items[:most]))
    if len(items) <= most:
        return named
    return f"{named} and {len(items) - most:,} more"


def unknown(what: str, name: Any, known: Iterable[str]) -> GraphstreamError:
    """The error for a name that is not among the known ones, with the nearest match.

    Examples
    --------
    >>> print(unknown("unit", "dya", ["day", "week"]))
    Unknown unit 'dya'. Did you mean 'day'? Choose from: day, week.
    """
    known = sorted(known)
    nearest = difflib.get_close_matches(str(name), known, n=1)
    hint = f" Did you mean {nearest[0]!r}?" if nearest else ""
    return GraphstreamError(f"Unknown {what} {name!r}.{hint} Choose from: {', '.join(known)}.")


def check_choice(name: str, value: Any, choices: Iterable[str]) -> None:
    """Refuse a parameter that is none of the choices.

    Examples
    --------
    >>> check_choice("unit", "day", ["day", "week"])
    """
    choices = list(choices)
    if value not in choices:
        raise unknown(name, value, choices)


def check_flag(name: str, value: Any) -> None:
    """Refuse a switch that is neither true nor false.

    Examples
    --------
    >>> check_flag("follow", "yes")
    Traceback (most recent call last):
    graphstream.errors.GraphstreamError: follow must be true or false, not 'yes'.
    """
    if value not in (True, False):
        raise GraphstreamError(f"{name} must be true or false, not {value!r}.")


def check_number(
    name: str,
    value: Any,
    low: float,
    high: float = math.inf,
    *,
    whole: bool = False,
    above: bool = False,
) -> None:
    """Refuse a parameter that is no number from `low` to `high`.

    Parameters
    ----------
    whole
        Accept only integers.
    above
        Refuse `low` itself.

    Examples
    --------
    >>> check_number("width", 0, 0, above=True)
    Traceback (most recent call last):
    graphstream.errors.GraphstreamError: width must be a number above 0, not 0.
    """
    wanted = numbers.Integral if whole else numbers.Real
    is_number = isinstance(value, wanted) and not isinstance(value, bool)
    if is_number and low <= value <= high and not (above and value == low):
        return
    kind = "a whole number" if whole else "a number"
    floor = f"above {low:g}" if above else f"of at least {low:g}"
    ceiling = f" and at most {high:,.10g}" if high < math.inf else ""
    raise GraphstreamError(f"{name} must be {kind} {floor}{ceiling}, not {value!r}.")


def check_date(name: str, given: object) -> None:
    """Refuse a date whose day, month and year could be read in another order.

    Examples
    --------
    >>> check_date("start", "2024-02-01")
    >>> check_date("start", "01/02/2024")  # doctest: +ELLIPSIS
    Traceback (most recent call last):
    graphstream.errors.GraphstreamError: start is '01/02/2024', which fits several dates. ...
    """
    text = str(given).strip()
    if _is_ambiguous(text):
        raise GraphstreamError(
            f"{name} is {text!r}, which fits several dates. Write the year first, as in 2024-01-31."
        )


def _is_ambiguous(date: str) -> bool:
    if re.fullmatch(r"\d{6}", date):
        return True
    found = re.match(r"(\d\d?)[-/. ](\d\d?)[-/. ](\d+)", date)
    if not found:
        return False
    first, second, year = found.groups()
    smaller, larger = sorted([int(first), int(second)])
    either_is_a_month = 0 < smaller < larger <= _MONTHS
    return either_is_a_month or len(year) < len("2024")


@functools.cache
def parameter_names(kind: type) -> list[str]:
    """The named parameters of a class's constructor."""
    found = inspect.signature(kind).parameters.values()
    return [p.name for p in found if p.kind not in (p.VAR_KEYWORD, p.VAR_POSITIONAL)]


def check_parameters(plugin: object) -> None:
    """Refuse a kernel or a regularizer that river could not clone or print."""
    kind: type = type(plugin)
    for name in parameter_names(kind):
        if not hasattr(plugin, name):
            raise GraphstreamError(
                f"{kind.__name__} cannot be cloned or saved. "
                f"In its __init__, keep {name} in self.{name}."
            )
