"""Values to JSON and arrays, and back. Decoding builds only data, graphstream's own records, and plugins."""

import dataclasses
import datetime as dt
import importlib
import itertools
import operator
import zoneinfo
from collections.abc import Callable, Hashable, Iterator
from typing import Any

import numpy as np
import pandas as pd

from graphstream import registry
from graphstream.errors import GraphstreamError, parameter_names
from graphstream.state.schema import PLUGIN_BASES
from graphstream.typing import Array

DTYPES = "biufcmMSU"  # the kinds of array that hold no objects
_PLAIN = {type(None), bool, int, float, str}
_COLLECTIONS: dict[str, type] = {"tuple": tuple, "set": set, "frozenset": frozenset}
_RECORDS = (
    "graphstream.core.changes.",
    "graphstream.svarm.",
    "graphstream.laplacian.",
    "graphstream.analysis.",
    "graphstream.events.",
)


def encode(value: Any, arrays: list[Array]) -> Any:
    """A value as JSON, in which ``{"$": [tag, ...]}`` stands for what JSON lacks. Arrays are added to `arrays`."""
    kind = type(value)
    if kind in _PLAIN:
        return value
    if kind is np.ndarray and value.dtype.kind in DTYPES:
        arrays.append(value)
        return {"$": ["array", len(arrays) - 1]}
    if kind is list:
        kinds = set(map(type, value))
        if kinds <= _PLAIN:
            return value
        if kinds == {dict} and all(value):
            return {
                "$": [
                    "dicts",
                    *(_columns(list(run), arrays) for _, run in itertools.groupby(value, tuple)),
                ]
            }
        return [encode(item, arrays) for item in value]
    if kind is dict and "$" not in value and {str}.issuperset(map(type, value)):
        return {
            key: item if type(item) in _PLAIN else encode(item, arrays)
            for key, item in value.items()
        }
    return {"$": _tagged(value, arrays)}


def _columns(dicts: list[dict[Any, Any]], arrays: list[Array]) -> list[Any]:
    """Dicts with the same keys, such as events, as their keys and a column for each: far quicker than one by one.

    After the first, a column with one value throughout holds it once.
    """
    columns: list[Any] = []
    for column in zip(*map(dict.values, dicts), strict=True):
        if (
            columns
            and all(map(operator.is_, column, itertools.repeat(column[0])))
            and isinstance(column[0], Hashable)
        ):
            columns.append([encode(column[0], arrays)])
        else:
            columns.append(
                encode(
                    np.array(column) if set(map(type, column)) == {float} else list(column), arrays
                )
            )
    return [encode(list(dicts[0]), arrays), columns]


def _tagged(value: Any, arrays: list[Array]) -> list[Any]:
    if isinstance(value, np.generic) and value.dtype.kind in DTYPES:
        arrays.append(np.asarray(value))
        return ["scalar", len(arrays) - 1]
    if type(value) in _COLLECTIONS.values():
        return [type(value).__name__, encode(list(value), arrays)]
    if type(value) is dict:
        return ["dict", encode(list(value), arrays), encode(list(value.values()), arrays)]
    if isinstance(value, dt.datetime):
        return [
            "time",
            value.isoformat(),
            getattr(value, "unit", "us"),
            getattr(value.tzinfo, "key", None),
        ]
    if isinstance(value, dt.date):
        return ["date", value.isoformat()]
    if isinstance(value, dt.timedelta):
        return ["duration", pd.Timedelta(value).value]
    if isinstance(value, pd.Period):
        return ["period", value.ordinal, value.freqstr]
    if isinstance(value, pd.DatetimeIndex) and value.tz is not None:
        return [
            "times",
            encode(value.tz_convert(None).to_numpy(), arrays),
            encode(value[:1].tolist(), arrays),
        ]
    if isinstance(value, pd.Index):
        plain = isinstance(value.dtype, np.dtype) and value.dtype.kind != "O"
        return ["index", encode(value.to_numpy() if plain else value.tolist(), arrays)]
    for kind, base in PLUGIN_BASES.items():
        if isinstance(value, base):
            state = getattr(value, "__getstate__")() if kind == "learner" else {}  # noqa: B009
            given = parameters(value)
            state = {name: item for name, item in state.items() if name not in given}
            return [kind, _name(kind, type(value)), encode(given, arrays), encode(state, arrays)]
    if dataclasses.is_dataclass(value) and f"{value.__module__}.".startswith(_RECORDS):
        fields = {field.name: getattr(value, field.name) for field in dataclasses.fields(value)}
        return ["record", value.__module__, type(value).__name__, encode(fields, arrays)]
    raise GraphstreamError(
        f"Cannot save a {type(value).__name__} ({value!r:.40}). Use arrays, numbers, text, times, lists and dicts."
    )


def decode(arrays: list[Array], node: dict[str, Any]) -> Any:
    """The ``object_hook`` that undoes `encode`."""
    if "$" not in node:
        return node
    tag, *parts = node["$"]
    if tag == "array":
        return arrays[parts[0]]
    if tag == "scalar":
        return arrays[parts[0]][()]
    if tag in ("kernel", "regularizer", "learner"):
        return _plugin(tag, *parts)
    return (_COLLECTIONS.get(tag) or _BUILDERS[tag])(*parts)


def parameters(instance: Any) -> dict[str, Any]:
    """The arguments of an instance's constructor, from its attributes."""
    kind: type = type(instance)
    try:
        return {name: getattr(instance, name) for name in parameter_names(kind)}
    except AttributeError as error:
        raise GraphstreamError(
            f"Cannot save {kind.__name__}: keep its parameter {error.name!r} in an attribute of that name."
        ) from None


def _name(kind: str, cls: type) -> str:
    """The name that a class is registered under, or else its own."""
    for name, entry in registry.entries(kind).items():
        likely = not isinstance(entry.factory, str) or entry.factory.endswith(cls.__name__)
        if likely and entry.load() is cls:
            return name
    return f"class {cls.__qualname__}"


def _plugin(kind: str, name: str, given: dict[str, Any], state: dict[str, Any]) -> Any:
    if name in registry.entries(kind):
        instance = registry.create(kind, name, **given)
    elif defined := [
        cls
        for cls in _subclasses(PLUGIN_BASES.get(kind, int))
        if name == f"class {cls.__qualname__}"
    ]:
        instance = defined[-1](**given)
    else:
        raise GraphstreamError(
            f"The saved state needs the {kind} {name!r:.60}. Define it or load its plugin first."
        )
    vars(instance).update(state)
    return instance


def _subclasses(base: type) -> Iterator[type]:
    children: list[type] = base.__subclasses__()
    for cls in children:
        yield cls
        yield from _subclasses(cls)


def _record(module: str, name: str, fields: dict[str, Any]) -> Any:
    cls = (
        getattr(importlib.import_module(module), name)
        if f"{module}.".startswith(_RECORDS)
        else None
    )
    if not (isinstance(cls, type) and dataclasses.is_dataclass(cls) and cls.__module__ == module):
        raise ValueError(f"{module}.{name} is not a record of graphstream")
    if set(fields) != {field.name for field in dataclasses.fields(cls)}:
        raise ValueError(f"{name} has other fields")
    record = object.__new__(cls)
    for field, value in fields.items():
        object.__setattr__(record, field, value)
    return record


def _dicts(*runs: list[Any]) -> list[dict[Any, Any]]:
    dicts = []
    for keys, columns in runs:
        first, *others = (
            column.tolist() if isinstance(column, np.ndarray) else column for column in columns
        )
        dicts += [
            dict(zip(keys, values, strict=True))
            for values in zip(first, *map(itertools.cycle, others), strict=False)
        ]
    return dicts


def _time(text: str, unit: Any, zone: str | None) -> Any:
    if text == "NaT":
        return pd.NaT
    time = pd.Timestamp(text).as_unit(unit)
    return time.tz_convert(zoneinfo.ZoneInfo(zone)) if zone else time


_BUILDERS: dict[str, Callable[..., Any]] = {
    "dict": lambda keys, values: dict(zip(keys, values, strict=True)),
    "dicts": _dicts,
    "time": _time,
    "date": dt.date.fromisoformat,
    "duration": pd.Timedelta,
    "period": lambda ordinal, frequency: pd.Period(ordinal=ordinal, freq=frequency),
    "times": lambda utc, first: pd.DatetimeIndex(utc, tz="UTC").tz_convert(
        first[0].tz if first else "UTC"
    ),
    "index": lambda values: pd.Index(values, tupleize_cols=False),
    "record": _record,
}
