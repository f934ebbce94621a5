"""The half of a learner that takes rows in: dicts to arrays, and nodes that come and go."""

import abc
import copy
import functools
import itertools
import math
import operator
from collections.abc import Callable, Hashable, Mapping
from typing import Any, Self

import numpy as np

from graphstream.core import rows
from graphstream.core.source import Row, is_closed
from graphstream.errors import check_number
from graphstream.monitor.monitor import Monitor
from graphstream.numeric import limits
from graphstream.typing import Array

_WAITING = 32  # rows that learn_one gathers before it passes them on as a block


class Intake(abc.ABC):
    """Keeps the set of nodes, and passes rows on in stretches over which it stays the same."""

    _smaller = "Track fewer series."  # what to do when the network does not fit in memory

    def __init__(self, patience: int):
        check_number("patience", patience, 1, whole=True)
        self.patience = patience
        self._nodes: tuple[Hashable, ...] = ()
        self._absent = np.zeros(0, np.int64)  # the rows on end that each node has been missing
        self._last_values = np.zeros(0)  # each node's latest value
        self._waiting = np.zeros((_WAITING, 0))
        self._n_waiting = 0
        self._n_rows = 0
        self._monitor = Monitor()

    @abc.abstractmethod
    def _learn(self, values: Array) -> None:
        """Learn consecutive rows, of perhaps no columns. `_n_rows` counts the rows before them."""

    @abc.abstractmethod
    def _reindex(self, origin: Array) -> None:
        """`_nodes` has changed. `origin` has each node's former position, or −1 for a new one."""

    @abc.abstractmethod
    def _bytes_needed(self, nodes: int) -> int:
        """The peak memory that a network of this size takes."""

    def _forget(self, *names: str) -> None:
        """Drop cached properties that the state has outdated."""
        for name in names:
            vars(self).pop(name, None)

    def _twin(self, substitutes: dict[int, Any] | None = None) -> Self:
        """A copy to try rows on. It keeps cached fits, which are tuples, and need not solve again.

        Other cached properties may hold what cannot be copied, such as workers. `substitutes`
        has objects to use instead of copies, by the ``id`` of the originals.
        """
        fits = {name: value for name, value in vars(self).items() if isinstance(value, tuple)}
        state: Any = self.__getstate__()
        twin = object.__new__(type(self))
        vars(twin).update(copy.deepcopy(fits | state, substitutes))
        return twin

    # Rows to arrays.

    @functools.cached_property
    def _pick(self) -> Callable[[Any], Any]:
        return operator.itemgetter(*self._nodes)

    @functools.cached_property
    def _node_set(self) -> frozenset[Hashable]:
        return frozenset(self._nodes)

    def _read(self, x: Mapping[Any, Any]) -> Array | None:
        """The values of a plain row with a finite number for each node and no other key, or None.

        This is the fast path of `learn_one`.
        """
        if len(x) == len(self._nodes) > 1 and type(x) in (dict, Row):
            try:
                picked = self._pick(x)
                if math.isfinite(sum(picked)):
                    return np.array(picked, float)
            except (KeyError, TypeError, ValueError, OverflowError):
                pass  # the general path deals with such a row, or names its fault
        return None

    def _look(self, x: Mapping[Any, Any]) -> Array:
        """The values of a row that is not to be learned."""
        self._flush()
        values = self._read(x)
        if values is None:
            values = rows.dict_to_array(x, self._nodes)
            values[np.isinf(values)] = np.nan
        return values

    def _strangers(self, x: Mapping[Any, Any]) -> frozenset[Hashable]:
        """The keys of a row that are not nodes yet, but for those of text or dates."""
        if self._node_set.issuperset(x.keys()):
            return frozenset()
        return frozenset(key for key in set(x.keys()) - self._node_set if rows.is_number(x[key]))

    def _hold(self, values: Array) -> None:
        """Keep a complete row until there are enough to pass on as a block."""
        self._waiting[self._n_waiting] = values
        self._n_waiting += 1
        if self._n_waiting == _WAITING:
            self._flush()

    def _flush(self) -> None:
        """Pass on the rows that are waiting."""
        count = self._n_waiting
        if count:
            self._n_waiting = 0
            self._absent.fill(0)  # waiting rows are complete, so no node joins or leaves on them
            self._pass_on(self._waiting[:count].copy())

    def _pass_on(self, values: Array) -> None:
        if len(values):
            self._monitor.learn(values, self._n_rows)
            self._learn(values)
            self._n_rows += len(values)
            self._last_values = rows.latest(values, self._last_values)

    # Nodes that come and go.

    def _arrivals(self, values: Array, given: tuple[Hashable, ...]) -> Array | None:
        """Which cells hold a value of a node that is not tracked. None if all are tracked."""
        if given == self._nodes:
            return None
        strangers = [node not in self._node_set for node in given]
        return np.isfinite(values) & strangers if any(strangers) else None

    def _admit(self, values: Array, given: tuple[Hashable, ...]) -> None:
        """Refuse rows whose new nodes would not fit, before anything has changed."""
        arrivals = self._arrivals(values, given)
        if arrivals is not None and arrivals.any():
            count = len(self._nodes) + int(arrivals.any(axis=0).sum())
            limits.check_size(count, self._bytes_needed(count), self._smaller)

    def _ingest(self, values: Array, given: tuple[Hashable, ...]) -> None:
        """Pass on rows whose columns are `given`, and let nodes join and leave between them."""
        self._flush()
        while len(values):
            stop = len(values)
            arrivals = self._arrivals(values, given)
            if arrivals is not None and arrivals.any():
                stop = int(arrivals.any(axis=1).argmax())
                if stop == 0:
                    joining = itertools.compress(given, arrivals[0])
                    self._set_nodes(rows.in_order({*self._nodes, *joining}))
                    continue
            aligned = rows.align(values[:stop], given, self._nodes)
            learned = self._learn_until_departure(aligned)
            values = values[learned:]

    def _learn_until_departure(self, values: Array) -> int:
        """Pass rows on up to the one on which a node runs out of patience. Return their number."""
        missing = np.isnan(values)
        if not missing.any():
            self._absent.fill(0)
            self._pass_on(values)
            return len(values)
        missed = np.cumsum(missing & ~is_closed(values), axis=0) + self._absent
        missed_when_last_seen = np.maximum.accumulate(np.where(missing, 0, missed), axis=0)
        absent = missed - missed_when_last_seen
        leaving = (absent >= self.patience).any(axis=1)
        count = int(leaving.argmax()) + 1 if leaving.any() else len(values)
        self._pass_on(values[:count])
        self._absent = absent[count - 1].copy()
        if leaving.any():
            self._set_nodes(tuple(itertools.compress(self._nodes, self._absent < self.patience)))
        return count

    def _set_nodes(self, nodes: tuple[Hashable, ...]) -> None:
        origin = rows.positions(nodes, self._nodes).astype(np.int64)
        self._nodes = nodes
        self._absent = rows.carry(self._absent, origin)
        self._last_values = rows.carry(self._last_values, origin)
        self._waiting = np.zeros((_WAITING, len(nodes)))
        self._forget("_pick", "_node_set")
        self._monitor.reindex(nodes, origin)
        self._reindex(origin)
