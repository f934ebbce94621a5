"""Takes records and plugins apart into named fields, and builds them again.

Nothing here imports by a name from a file: a record is found by its tag, and a plugin in the
registry or among the classes that are already defined.
"""

import contextlib
import dataclasses
import functools
import logging
from collections.abc import Collection, Iterator
from contextvars import ContextVar
from typing import Any, NamedTuple

from graphstream import registry
from graphstream.errors import GraphstreamError, parameter_names
from graphstream.state.schema import PLUGIN_BASES, RECORDS

Fields = dict[str, Any]

_UNREGISTERED = "class "  # comes before the name of a class that the registry does not know
_MEND = "Open it with the code that saved it, or start anew."
_at_hand: ContextVar[tuple[type, ...]] = ContextVar("classes at hand", default=())


class LearnerState(NamedTuple):
    """What a learner holds beyond its parameters."""

    declared: Fields  # by the fields that its classes name in `_saved`
    own: Fields  # a plugin's other attributes, by their names


def record_fields(record: Any) -> Fields:
    """A record's values, by field."""
    return {field.name: getattr(record, field.name) for field in dataclasses.fields(record)}


def build_record(tag: str, fields: Fields) -> Any:
    """The record with this tag and exactly these fields."""
    if tag not in RECORDS:
        raise GraphstreamError(f"It holds a record with the unknown tag {tag!r:.60}. {_MEND}")
    cls = RECORDS[tag]
    _check_fields(f"record {tag!r}", fields, [field.name for field in dataclasses.fields(cls)])
    record: Any = object.__new__(cls)
    for name, value in fields.items():
        object.__setattr__(record, name, value)  # the dataclass may be frozen
    return record


def parameters(plugin: Any) -> Fields:
    """The arguments of a plugin's constructor, from its attributes."""
    cls: type = type(plugin)
    try:
        return {name: getattr(plugin, name) for name in parameter_names(cls)}
    except AttributeError as error:
        raise GraphstreamError(
            f"Cannot save {cls.__name__}: "
            f"keep its parameter {error.name!r} in an attribute of that name."
        ) from None


def plugin_name(kind: str, cls: type) -> str:
    """The first name that a class is registered under, or else its own."""
    for name, entry in registry.entries(kind).items():
        # Loading an entry may import a module, so those that name another class are passed over.
        is_other = isinstance(entry.factory, str) and not entry.factory.endswith(cls.__name__)
        if not is_other and entry.load() is cls:
            return name
    return _UNREGISTERED + cls.__qualname__


def plugin_class(kind: str, name: str) -> Any:
    """The class that `plugin_name` gave this name."""
    if name in registry.entries(kind):
        return registry.entries(kind)[name].load()
    defined = list(_subclasses(PLUGIN_BASES[kind])) if kind in PLUGIN_BASES else []
    matches = [cls for cls in defined if name == _UNREGISTERED + cls.__qualname__]
    if not matches:
        raise GraphstreamError(
            f"It needs the {kind} {name!r:.60}. Define it or load its plugin first."
        )
    at_hand = [cls for cls in matches if cls in _at_hand.get()]
    return (at_hand or matches)[-1]  # a notebook may have defined it several times


def plugins_in(value: Any) -> Iterator[Any]:
    """A plugin, and those among its parameters at any depth."""
    if isinstance(value, tuple(PLUGIN_BASES.values())):
        yield value
        value = parameters(value)
    if isinstance(value, dict):
        value = list(value.values())
    if isinstance(value, list | tuple):
        for item in value:
            yield from plugins_in(item)


@contextlib.contextmanager
def preferring(learner: Any) -> Iterator[None]:
    """Within the block, a name that several classes share stands for the one this learner uses."""
    token = _at_hand.set(tuple(map(type, plugins_in(learner))))
    try:
        yield
    finally:
        _at_hand.reset(token)


def construct(cls: Any, given: Fields) -> Any:
    """A new plugin. Parameters that its class has gained since it was saved take their defaults."""
    known = parameter_names(cls)
    for name in given:
        if name not in known:
            raise GraphstreamError(f"{cls.__name__} has no parameter {name!r:.60}. {_MEND}")
    return cls(**given)


def build_plugin(kind: str, name: str, given: Fields) -> Any:
    """A kernel or a regularizer, whose parameters are all its state."""
    return construct(plugin_class(kind, name), given)


def declared_attributes(cls: type) -> dict[str, str]:
    """The attribute behind each field that a learner's class, or a base of it, declares."""
    attributes: dict[str, str] = {}
    for base in reversed(cls.__mro__):
        attributes |= vars(base).get("_saved", {})
    return attributes


def learner_state(learner: Any) -> LearnerState:
    """A learner's state, which shares its arrays and records."""
    cls: type = type(learner)
    own = dict(learner.__getstate__())
    declared = {field: own.pop(name) for field, name in declared_attributes(cls).items()}
    for name in parameter_names(cls):
        own.pop(name, None)
    return LearnerState(declared, own)


def build_learner(cls: Any, given: Fields, declared: Fields, own: Fields) -> Any:
    """The learner with these parameters and exactly this state."""
    learner = construct(cls, given)
    _check_fields(f"learner {cls.__name__}", declared, declared_attributes(cls))
    restore_own(learner, own)
    restore_declared(learner, declared)
    drop_derived(learner)
    return learner


def restore_declared(learner: Any, fields: Fields) -> None:
    """Set some of a learner's declared fields."""
    attributes = declared_attributes(type(learner))
    vars(learner).update({attributes[field]: value for field, value in fields.items()})


def restore_own(learner: Any, own: Fields) -> None:
    """Set the attributes that a new learner does not declare, and notice any that was renamed."""
    cls: type = type(learner)
    expected = learner_state(learner).own
    for name in expected:
        if name not in own:
            raise GraphstreamError(
                f"Its learner {cls.__name__} lacks the attribute {name!r}. {_MEND}"
            )
    # An attribute that the constructor does not set may be one that a method sets later, or a
    # user's label, so it is kept.
    for name in sorted(own.keys() - expected.keys()):
        if name not in _names_used(cls):
            logging.getLogger("graphstream").warning(
                "The saved %s has the attribute %r, which its class does not use. "
                "If it was renamed, the learner has lost that part of its state.",
                cls.__name__,
                name,
            )
    vars(learner).update(own)


def drop_derived(learner: Any) -> None:
    """Forget what a learner derived from its state before that was restored."""
    for name in list(vars(learner)):
        if isinstance(getattr(type(learner), name, None), functools.cached_property):
            del vars(learner)[name]


def _check_fields(owner: str, found: Collection[str], expected: Collection[str]) -> None:
    for name in expected:
        if name not in found:
            raise GraphstreamError(f"Its {owner} lacks the field {name!r}. {_MEND}")
    for name in found:
        if name not in expected:
            raise GraphstreamError(f"Its {owner} has the unknown field {name!r:.60}. {_MEND}")


@functools.cache
def _names_used(cls: type) -> set[str]:
    """The names of a class's members, and every name that its methods mention."""
    names = set(dir(cls))
    for base in cls.__mro__:
        for member in vars(base).values():
            if hasattr(member, "__code__"):
                names.update(member.__code__.co_names)
    return names


def _subclasses(base: type) -> Iterator[type]:
    children: list[type] = base.__subclasses__()
    for cls in children:
        yield cls
        yield from _subclasses(cls)
