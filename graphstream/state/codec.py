"""Values to JSON and arrays, and back.

What JSON lacks is written as ``{"$": [tag, part, ...]}``. Decoding builds only data, declared
records and plugins.
"""

import datetime as dt
import functools
import inspect
import itertools
import operator
import zoneinfo
from collections.abc import Callable, Hashable, Mapping
from typing import Any

import numpy as np
import pandas as pd

from graphstream.errors import GraphstreamError
from graphstream.state import objects
from graphstream.state.schema import PLUGIN_BASES, TAGS
from graphstream.typing import Array

Builders = Mapping[str, Callable[..., Any]]
"""For each tag, the function that makes a value from its parts."""

DTYPES = "biufcmMSU"  # the kinds of array that hold no objects
_PLAIN = {type(None), bool, int, float, str}


def encode(value: Any, arrays: list[Array]) -> Any:
    """A value as JSON. Its arrays are added to `arrays`, and stand in the JSON by their places."""
    kind = type(value)
    if kind in _PLAIN:
        return value
    if kind is np.ndarray and value.dtype.kind in DTYPES:
        arrays.append(value)
        return {"$": ["array", len(arrays) - 1]}
    if kind is list:
        return _encode_list(value, arrays)
    if kind is dict and "$" not in value and {str}.issuperset(map(type, value)):
        return {
            key: item if type(item) in _PLAIN else encode(item, arrays)
            for key, item in value.items()
        }
    if isinstance(value, np.generic) and value.dtype.kind in DTYPES:
        arrays.append(np.asarray(value))
        return {"$": ["scalar", len(arrays) - 1]}
    if isinstance(value, _LearnerClass):
        return {"$": ["learner class", str(value)]}
    return {"$": [encode(part, arrays) for part in _take_apart(value)]}


def decode(arrays: list[Array], builders: Builders, node: dict[str, Any]) -> Any:
    """The ``object_hook`` that undoes `encode`."""
    if "$" not in node:
        return node
    tag, *parts = node["$"]
    if tag == "array":
        return arrays[parts[0]]
    if tag == "scalar":
        return arrays[parts[0]][()]
    if tag not in builders:
        raise GraphstreamError(f"It holds the unknown tag {tag!r:.60}. Upgrade graphstream.")
    return builders[tag](*parts)


class _LearnerClass(str):
    """A learner's name, as a value of its own.

    JSON is decoded from the inside out, so this finds the learner's class, and thereby imports
    the modules that declare its records, before any of those records is read.
    """


def _take_apart(value: Any) -> list[Any]:
    """A value's tag, and the parts that its builder takes."""
    kind = type(value)
    if kind in (tuple, set, frozenset):
        return [kind.__name__, list(value)]
    if kind is dict:
        return ["dict", list(value), list(value.values())]
    if kind in TAGS:
        return ["record", TAGS[kind], objects.record_fields(value)]
    if isinstance(value, dt.datetime):
        # pandas 2 has its zones from pytz, which calls the key a zone.
        zone = getattr(value.tzinfo, "key", None) or getattr(value.tzinfo, "zone", None)
        return ["time", value.isoformat(), getattr(value, "unit", "us"), zone]
    if isinstance(value, dt.date):
        return ["date", value.isoformat()]
    if isinstance(value, dt.timedelta):
        return ["duration", pd.Timedelta(value).value]
    if isinstance(value, pd.Period):
        return ["period", value.ordinal, value.freqstr]
    if isinstance(value, pd.DatetimeIndex) and value.tz is not None:
        # The first time carries the zone.
        return ["times", value.tz_convert(None).to_numpy(), value[:1].tolist()]
    if isinstance(value, pd.Index):
        is_plain = isinstance(value.dtype, np.dtype) and value.dtype.kind != "O"
        return ["index", value.to_numpy() if is_plain else value.tolist()]
    if kind is pd.DataFrame and set(value.dtypes) <= {np.dtype(float)}:
        return ["frame", value.to_numpy(), value.index, value.columns]
    if inspect.isroutine(value):
        raise GraphstreamError(
            f"Cannot save the function {value.__name__}, since a file holds no code. "
            "Give its values instead: a prior, for one, as a DataFrame."
        )
    for plugin_kind, base in PLUGIN_BASES.items():
        if isinstance(value, base):
            return _take_plugin_apart(plugin_kind, value)
    raise GraphstreamError(
        f"Cannot save a {kind.__name__} ({value!r:.40}). "
        "Use arrays, numbers, text, times, lists and dicts."
    )


def _take_plugin_apart(kind: str, plugin: Any) -> list[Any]:
    name = objects.plugin_name(kind, type(plugin))
    given = objects.parameters(plugin)
    if kind == "learner":
        state = objects.learner_state(plugin)
        return [kind, _LearnerClass(name), given, state.declared, state.own]
    return [kind, name, given]


def _encode_list(items: list[Any], arrays: list[Array]) -> Any:
    kinds = set(map(type, items))
    if kinds <= _PLAIN:
        return items
    if kinds == {dict} and all(items):
        runs = [list(run) for _, run in itertools.groupby(items, key=tuple)]
        return {"$": ["dicts", *(_encode_columns(run, arrays) for run in runs)]}
    return [encode(item, arrays) for item in items]


def _encode_columns(dicts: list[dict[Any, Any]], arrays: list[Array]) -> list[Any]:
    """Dicts with the same keys, such as events, as their keys and a column for each.

    That is far quicker than one by one. The first column gives their number; any other that has
    one value throughout holds it once.
    """
    columns: list[Any] = []
    for column in zip(*map(dict.values, dicts), strict=True):
        if columns and _is_constant(column):
            columns.append([encode(column[0], arrays)])
        elif set(map(type, column)) == {float}:
            columns.append(encode(np.array(column), arrays))
        else:
            columns.append(encode(list(column), arrays))
    return [encode(list(dicts[0]), arrays), columns]


def _is_constant(column: tuple[Any, ...]) -> bool:
    """Whether a column is one object throughout, which the decoded dicts may safely share."""
    first = column[0]
    return isinstance(first, Hashable) and all(map(operator.is_, column, itertools.repeat(first)))


def _build_dicts(*runs: list[Any]) -> list[dict[Any, Any]]:
    dicts = []
    for keys, columns in runs:
        first, *others = (
            column.tolist() if isinstance(column, np.ndarray) else column for column in columns
        )
        rows = zip(first, *map(itertools.cycle, others), strict=False)
        dicts += [dict(zip(keys, row, strict=True)) for row in rows]
    return dicts


def _build_time(text: str, unit: Any, zone: str | None) -> Any:
    if text == "NaT":
        return pd.NaT
    time = pd.Timestamp(text).as_unit(unit)
    # The name is checked, and pandas then gives it the class that its other times have.
    return time.tz_convert(zoneinfo.ZoneInfo(zone).key) if zone else time


def _build_times(utc: Array, first: list[pd.Timestamp]) -> pd.DatetimeIndex:
    zone = first[0].tz if first else "UTC"
    return pd.DatetimeIndex(utc, tz="UTC").tz_convert(zone)


DATA_BUILDERS: Builders = {
    "tuple": tuple,
    "set": set,
    "frozenset": frozenset,
    "dict": lambda keys, values: dict(zip(keys, values, strict=True)),
    "dicts": _build_dicts,
    "time": _build_time,
    "date": dt.date.fromisoformat,
    "duration": pd.Timedelta,
    "period": lambda ordinal, frequency: pd.Period(ordinal=ordinal, freq=frequency),
    "times": _build_times,
    "index": lambda values: pd.Index(values, tupleize_cols=False),
    "frame": pd.DataFrame,
}
"""The tags of plain data, which are the same in every version of the format."""

BUILDERS: Builders = {
    **DATA_BUILDERS,
    "record": objects.build_record,
    "kernel": functools.partial(objects.build_plugin, "kernel"),
    "regularizer": functools.partial(objects.build_plugin, "regularizer"),
    "learner class": functools.partial(objects.plugin_class, "learner"),
    "learner": objects.build_learner,
}
