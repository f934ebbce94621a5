"""What a user's plugins do on fixed inputs, which shows whether their code has changed.

A checksum of the code would miss a change in what it calls, and would take a new comment or another
Python for one. Our own classes are left out, since migrations answer for changes in those.
"""

import contextlib
import numbers
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

from graphstream import registry
from graphstream.state import objects
from graphstream.state.schema import PLUGIN_BASES
from graphstream.typing import Array

Figures = dict[str, list[float]]
"""A few numbers for each thing that a plugin does, under the name of that thing."""

Behaviour = dict[str, Figures]
"""By the learner's parameter that holds the plugin, or under `ITSELF`."""

ITSELF = ""

_OURS = ("graphstream", "graphstream_plugins")
_VALUES = np.array([-7.3, -3.1, -1.7, -0.9, -0.4, -0.1, 0, 0.2, 0.6, 1.2, 2.3, 4.9])  # deviations
_SIZES = np.geomspace(1e-3, 30, 16)
_STEPS = (0.01, 0.3)
_STREAM = (600, 3)  # rows and series: longer than the usual windows of a year or two
_TOLERANCE = 1e-5  # machines round differently, and state may be in single precision


def of_parameters(learner: Any) -> Behaviour:
    """The behaviour of a learner's kernels and regularizers. It is empty if all are built in."""
    behaviour: Behaviour = {}
    for name, given in objects.parameters(learner).items():
        for at, plugin in enumerate(_plugins_of(name, given)):
            if not _is_ours(type(plugin)):
                behaviour.setdefault(name, {})[f"plugin {at}"] = _summary(_outputs(plugin))
    return behaviour


def of_model(learner: Any) -> Behaviour:
    """The same, and that of the learner itself."""
    return {ITSELF: _of_learner(learner)} | of_parameters(learner)


def changes(recorded: Behaviour, observe: Callable[[], Behaviour]) -> list[str]:
    """The keys under which the behaviour is no longer what was recorded."""
    today = observe() if any(recorded.values()) else {}
    differing = [
        (name, part)
        for name, figures in today.items()
        for part in figures.keys() & recorded.get(name, {}).keys()
        if not _agree(figures[part], recorded[name][part])
    ]
    if not differing:
        return []
    # What rests on chance or on the clock differs from itself too, and so shows nothing.
    again = observe()
    steady = [name for name, part in differing if again[name].get(part) == today[name][part]]
    return list(dict.fromkeys(steady))


def _is_ours(cls: type) -> bool:
    return cls.__module__.split(".")[0] in _OURS


def _plugins_of(parameter: str, given: Any) -> Iterator[Any]:
    """The plugins that a parameter holds, or that it names."""
    for item in given if isinstance(given, list | tuple) else [given]:
        if isinstance(item, str) and parameter in PLUGIN_BASES:
            for term in registry.terms(item):
                if term.partition(":")[0].strip() in registry.entries(parameter):
                    yield from objects.plugins_in(registry.resolve(parameter, term))
        else:
            yield from objects.plugins_in(item)


def _outputs(plugin: Any) -> list[Any]:
    if isinstance(plugin, PLUGIN_BASES["learner"]):
        return list(_of_learner(plugin).values())
    if callable(plugin):  # a kernel
        return [plugin(_VALUES[:, None].copy(), _VALUES.copy())]
    steps = [[plugin.prox(_SIZES.copy(), step), plugin.decay(step)] for step in _STEPS]
    return [plugin.value(_SIZES.copy()), steps]


def _of_learner(learner: Any) -> Figures:
    """The state that a new learner takes from a fixed stream.

    A change in what it makes of that state, such as its graph, mixes no results.
    """
    cls: type = type(learner)
    if _is_ours(cls):
        return {}
    built_in = next(base for base in cls.__mro__ if _is_ours(base))
    # Unlike that of a Generator, this stream is the same in every release of NumPy.
    stream = np.random.RandomState(0).standard_t(3, _STREAM)
    stream[1:, 1] += stream[:-1, 0] + stream[1:, 2]
    stream[-20, 0] = np.nan
    with contextlib.suppress(Exception):  # it may need other series, and then nothing is known
        twin = learner.clone()
        twin.learn_many(stream[:-10])
        twin.mark_gap()
        twin.learn_many(stream[-10:])
        twin.mark_gap()  # so that no row waits
        state = objects.learner_state(twin)
        fields = state.declared | state.own
        theirs = fields.keys() - objects.declared_attributes(built_in).keys()
        return {name: _summary(fields[name]) for name in sorted(theirs)}
    return {}


def _summary(value: Any) -> list[float]:
    """The total size of the numbers in a value, and a sum in which their places and signs count."""
    flat = np.concatenate([np.zeros(0), *_numbers_in(value)])
    flat = np.nan_to_num(flat, posinf=0, neginf=0)
    return [float(np.abs(flat).sum()), float(flat @ np.cos(np.arange(len(flat))))]


def _numbers_in(value: Any) -> Iterator[Array]:
    if isinstance(value, dict):
        value = [value[key] for key in sorted(value, key=str)]
    if isinstance(value, list | tuple):
        for item in value:
            yield from _numbers_in(item)
    elif isinstance(value, numbers.Real) or hasattr(value, "__array__"):
        array = np.asarray(value)
        if array.dtype.kind in "biuf":
            yield array.astype(float).ravel()


def _agree(first: list[float], second: list[float]) -> bool:
    size = first[0]
    return bool(np.allclose(first, second, rtol=0, atol=_TOLERANCE * size))
