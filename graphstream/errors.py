"""The one error for a user's mistake, and the checks on parameters that raise it."""

import difflib
import functools
import inspect
import math
import numbers
import re
from collections.abc import Iterable
from typing import Any


class GraphstreamError(ValueError):
    """Bad input or a bad setting. Its message is one line that names the cause and the mend."""


def unknown(what: str, name: Any, known: Iterable[str]) -> GraphstreamError:
    """The error for a name that is not among the known ones, with the nearest match."""
    known = sorted(known)
    nearest = difflib.get_close_matches(str(name), known, n=1)
    hint = f" Did you mean {nearest[0]!r}?" if nearest else ""
    return GraphstreamError(f"Unknown {what} {name!r}.{hint} Choose from: {', '.join(known)}.")


def check_choice(name: str, value: Any, choices: Iterable[str]) -> None:
    """Refuse a parameter that is none of the choices."""
    choices = list(choices)
    if value not in choices:
        raise unknown(name, value, choices)


def check_flag(name: str, value: Any) -> None:
    """Refuse a switch that is neither true nor false."""
    if value not in (True, False):
        raise GraphstreamError(f"{name} must be true or false, not {value!r}.")


def check_number(
    name: str, value: Any, low: float, high: float = math.inf, *, whole: bool = False, above: bool = False
) -> None:
    """Refuse a parameter outside [low, high], or outside (low, high] when `above` is set."""
    numeric = isinstance(value, numbers.Integral if whole else numbers.Real) and not isinstance(value, bool)
    if not (numeric and (value > low if above else value >= low) and value <= high):
        floor = f"above {low:g}" if above else f"of at least {low:g}"
        ceiling = f" and at most {high:,.10g}" if high < math.inf else ""
        kind = "a whole number" if whole else "a number"
        raise GraphstreamError(f"{name} must be {kind} {floor}{ceiling}, not {value!r}.")


def check_date(name: str, given: object) -> None:
    """Refuse a date whose day, month and year could be read in another order."""
    text = str(given).strip()
    found = re.match(r"(\d\d?)[-/. ](\d\d?)[-/. ](\d+)", text)
    unsure = found and (len(found[3]) < 4 or 0 < min(pair := (int(found[1]), int(found[2]))) < max(pair) <= 12)
    if unsure or re.fullmatch(r"\d{6}", text):
        raise GraphstreamError(f"{name} is {text!r}, which fits several dates. Write the year first, as in 2024-01-31.")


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
                f"{kind.__name__} cannot be cloned or saved. In its __init__, keep {name} in self.{name}."
            )
