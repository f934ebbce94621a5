"""What users know beforehand: how likely each edge is, and which series nothing drives.

A learner keeps what `as_prior` and `as_exogenous` return as its parameters. The other functions
turn those into arrays for the nodes that it has at the time.
"""

import math
import numbers
from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from typing import Any, TypeAlias

import numpy as np
import pandas as pd

from graphstream.errors import GraphstreamError, listing
from graphstream.typing import Array

Prior: TypeAlias = pd.DataFrame | Callable[[Any, Any], float]

_NUMBERS = (float, int, np.bool_, numbers.Real)  # the abstract class is slow, so it comes last
_MEND = "Give numbers of at least 0: 1 is neutral, more is likelier, and 0 forbids the edge."


def as_prior(given: Any) -> Prior | None:
    """A function as it is, or a checked copy of a frame, with 1 in its empty cells.

    Examples
    --------
    >>> as_prior(pd.DataFrame({"b": [2, None]}, index=["a", "c"]))["b"].tolist()
    [2.0, 1.0]
    """
    if given is None or callable(given):
        return given
    if not isinstance(given, pd.DataFrame):
        raise GraphstreamError(
            "prior must be a DataFrame with a row for each source and a column for each target, "
            f"or a function of two names, not a {type(given).__name__}."
        )
    if {"source", "target"} <= set(given.columns):
        raise GraphstreamError(
            "prior is a list of edges. Give it a row for each source and a column for each "
            "target, as in edges.pivot(index='source', columns='target', values='weight')."
        )
    for end, names in (("source", given.index), ("target", given.columns)):
        if names.has_duplicates:
            repeated = listing(names[names.duplicated()].unique())
            raise GraphstreamError(f"prior repeats the {end} {repeated}. Name each once.")
    weights = given.apply(pd.to_numeric, errors="coerce").to_numpy(float, na_value=np.nan)
    is_empty = given.isna().to_numpy(bool)
    is_sound = is_empty | (np.isfinite(weights) & (weights >= 0))
    if not is_sound.all():
        row, column = np.argwhere(~is_sound)[0]
        raise _refusal(given.iloc[row, column], given.index[row], given.columns[column])
    return pd.DataFrame(np.where(is_empty, 1.0, weights), given.index, given.columns)


def as_exogenous(given: Any) -> list[Hashable] | None:
    """A list of distinct names, from one name or from several.

    Examples
    --------
    >>> as_exogenous("VIX"), as_exogenous(("SPY", "VIX"))
    (['VIX'], ['SPY', 'VIX'])
    """
    if given is None:
        return None
    is_several = isinstance(given, Iterable) and not isinstance(given, str)
    names = list(given) if is_several else [given]
    is_data = isinstance(given, pd.DataFrame | pd.Series | Mapping)
    if is_data or not all(isinstance(name, Hashable) for name in names):
        raise GraphstreamError(
            f"exogenous takes the names of series, not this {type(given).__name__}. "
            "Put their values in the rows, beside the other series."
        )
    if isinstance(given, set | frozenset):
        names.sort(key=repr)  # a store compares the list from one run to the next
    return list(dict.fromkeys(names))


def prior_weights(prior: Prior | None, nodes: Sequence[Hashable]) -> Array:
    """The (source, target) weights among these nodes.

    A pair that the prior does not name has 1. So has the diagonal, since a series' own past is
    always accounted for.

    Examples
    --------
    >>> prior_weights(pd.DataFrame({"b": [0.0]}, index=["a"]), ["a", "b"]).tolist()
    [[1.0, 0.0], [1.0, 1.0]]
    """
    weights = np.ones((len(nodes), len(nodes)))
    if isinstance(prior, pd.DataFrame):
        sources = _positions(prior.index, nodes)
        targets = _positions(prior.columns, nodes)
        named = prior.to_numpy()[np.ix_(sources >= 0, targets >= 0)]
        weights[np.ix_(sources[sources >= 0], targets[targets >= 0])] = named
        np.fill_diagonal(weights, 1)
    elif prior is not None:
        for row, source in enumerate(nodes):
            weights[row] = [_ask(prior, source, target) for target in nodes]
    return weights


def exogenous_mask(exogenous: Sequence[Hashable] | None, nodes: Sequence[Hashable]) -> Array:
    """Whether each node is exogenous: it may drive, and is not driven.

    Examples
    --------
    >>> exogenous_mask(["VIX"], ["KO", "VIX"]).tolist()
    [False, True]
    """
    names = set(exogenous or ())
    return np.array([node in names for node in nodes], bool)


def unmatched_notes(
    prior: Prior | None, exogenous: Sequence[Hashable] | None, nodes: Sequence[Hashable]
) -> list[str]:
    """Notes on the names that match no series. They are no error, since a series may yet join.

    Examples
    --------
    >>> unmatched_notes(None, ["VIX"], ["KO", "^VIX"])
    ['These exogenous names match no series, so they have no effect: VIX.']
    """
    named = {"exogenous names": exogenous or []}
    if isinstance(prior, pd.DataFrame):
        named["names in the prior"] = [*prior.index, *prior.columns]
    known = set(nodes)
    notes = []
    for what, names in named.items():
        unmatched = [name for name in dict.fromkeys(names) if name not in known]
        if known and unmatched:
            notes.append(
                f"These {what} match no series, so they have no effect: {listing(unmatched)}."
            )
    return notes


def _positions(names: pd.Index, nodes: Sequence[Hashable]) -> Array:
    """Each name's place among the nodes, or −1."""
    places = {node: at for at, node in enumerate(nodes)}
    return np.array([places.get(name, -1) for name in names], int)


def _ask(prior: Callable[[Any, Any], Any], source: Hashable, target: Hashable) -> float:
    if source == target:
        return 1.0
    try:
        weight = prior(source, target)
    except Exception as error:
        raise GraphstreamError(
            f"prior({source!r}, {target!r}) raised {error!r}. Return a weight for every pair."
        ) from error
    is_number = isinstance(weight, _NUMBERS)
    if not (is_number and 0 <= weight < math.inf):
        raise _refusal(weight, source, target)
    return float(weight)


def _refusal(weight: Any, source: Hashable, target: Hashable) -> GraphstreamError:
    return GraphstreamError(f"prior has {weight!s:.40} from {source} to {target}. {_MEND}")
