"""The part of a learner that hands features to the next step of a pipeline."""

import abc
import functools
from collections.abc import Hashable, Mapping
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from river import base

from graphstream.core import rows
from graphstream.core.features import bounds
from graphstream.core.intake import Intake
from graphstream.core.source import Block, Source
from graphstream.typing import Array

_ROWS_A_STRETCH = 2  # rows learned for each row of a stretch, so a first batch takes few solves
_STAND_IN = "\0"  # a node that no feature's name holds by chance


class _Families(NamedTuple):
    """The names of the features, and the family of each."""

    names: list[str]
    numbers: Array


class SafeTransformer(Intake, base.Transformer):
    """Gives a learner's features bounds, and their names from the first row on."""

    @abc.abstractmethod
    def _transform(self, values: Array) -> tuple[list[str], Array]:
        """The names and the (rows, names) values of features, if these rows came next."""

    @abc.abstractmethod
    def learn_block(self, block: Block) -> None:
        """Learn a source's block, with its gaps and times."""

    @property
    @abc.abstractmethod
    def min_rows(self) -> int:
        """The rows needed before the learner has an estimate."""

    def transform_one(self, x: Mapping[Any, Any]) -> dict[str, float]:
        """Network features for a pipeline, with `x` as the newest row. It learns nothing.

        They are finite, and as a vector no longer than 7. Those of a series that has not been
        learned yet are 0.

        Examples
        --------
        >>> import graphstream as gs
        >>> gs.KernelSVARM().transform_one({"a": 101.5})
        {'forecast_a': 0.0, 'error_a': 0.0, 'surprise': 0.0}
        """
        values = self._look(x)
        strangers = self._strangers(x)
        key = self._n_rows, values.tobytes(), strangers
        if key not in self._latest:  # a pipeline asks twice for each row: to predict, and to learn
            features = {}
            if strangers or not self._nodes:
                features = dict.fromkeys(self._feature_names(strangers), 0.0)
            if self._nodes:
                names, table = self._safe_features(values[None])
                features.update(zip(names, table[0].tolist(), strict=True))
            self._latest = {key: features}
        return self._latest[key].copy()

    def transform_many(self, X: Any) -> Any:
        """The features of consecutive rows, in a frame of the same kind.

        Lags advance from row to row, and nothing is learned. A first batch would have only zeros,
        so a copy of the learner learns it on the way, always behind the rows that it transforms.

        Examples
        --------
        >>> import graphstream as gs
        >>> gs.KernelSVARM().transform_many(pd.DataFrame({"a": [101.5]}))
           forecast_a  error_a  surprise
        0         0.0      0.0       0.0
        """
        block = rows.frame_to_block(X)
        self._flush()
        is_first = self._n_rows < min(self.min_rows, len(block))
        frame = self._rehearse(block) if is_first else self._feature_frame(block)
        strangers = frozenset(block.nodes).difference(self._nodes)
        if strangers or not self._nodes:
            frame = frame.reindex(columns=self._feature_names(strangers))
        frame = frame.fillna(0.0).set_axis(block.times)
        if isinstance(X, pd.DataFrame | np.ndarray | Source):
            return frame
        import narwhals

        columns = {name: column.to_numpy() for name, column in frame.items()}
        return narwhals.from_dict(columns, backend=narwhals.get_native_namespace(X)).to_native()

    def _safe_features(self, values: Array) -> tuple[list[str], Array]:
        names, features = self._transform(values)
        if names != self._families.names:
            self._families = _Families(list(names), bounds.families(names, self._nodes))
        safe = np.array(features, float, order="C").reshape(len(values), len(names))
        bounds.bound(safe, self._families.numbers)
        return names, safe

    def _feature_frame(self, block: Block) -> pd.DataFrame:
        if not self._nodes or not len(block):
            names = self._feature_names(frozenset())
            return pd.DataFrame(0.0, index=range(len(block)), columns=names)
        names, features = self._safe_features(rows.align(block.values, block.nodes, self._nodes))
        return pd.DataFrame(features, columns=names)

    def _rehearse(self, block: Block) -> pd.DataFrame:
        """The features of stretches of rows, each from a copy that has learned those before it."""
        twin = self._twin()
        parts = []
        while len(block):
            count = max(twin._n_rows // _ROWS_A_STRETCH, 1)
            parts.append(twin._feature_frame(block[:count]))
            if count < len(block):
                twin.learn_block(block[:count])
            block = block[count:]
        return pd.concat(parts, ignore_index=True)

    def _feature_names(self, strangers: frozenset[Hashable]) -> list[str]:
        """The names that the features will have once these series have joined.

        A new learner tells them after one row. With no series at all, they are the names that
        mention none.
        """
        nodes = rows.in_order(strangers.union(self._nodes))
        if nodes not in self._foreseen:
            given = nodes or (_STAND_IN,)
            row = np.ones((1, len(given)))
            twin = self.clone()
            twin.learn_block(Block(pd.RangeIndex(1), given, row))
            names, _ = twin._transform(row)
            self._foreseen = {nodes: [name for name in names if _STAND_IN not in str(name)]}
        return self._foreseen[nodes]

    @property
    def _supervised(self) -> bool:
        # A pipeline then transforms a row before it learns it, in training as in prediction.
        return True

    @functools.cached_property
    def _latest(self) -> dict[tuple[int, bytes, frozenset[Hashable]], dict[str, float]]:
        return {}

    @functools.cached_property
    def _foreseen(self) -> dict[tuple[Hashable, ...], list[str]]:
        return {}

    @functools.cached_property
    def _families(self) -> _Families:
        return _Families([], np.zeros(0, np.int64))
