"""What a learner plugin implements, and the river interface that it gets in return."""

import abc
import functools
import itertools
import logging
import os
from collections.abc import Hashable, Mapping
from typing import Any, ClassVar

import numpy as np
import pandas as pd
from river import base

from graphstream.core import rows
from graphstream.core.features.transformer import SafeTransformer
from graphstream.core.graph import Graph
from graphstream.core.monitored import add_readings
from graphstream.core.source import CLOSED, Block, Row, Source, open_source
from graphstream.core.traits import Traits
from graphstream.errors import GraphstreamError, check_number, listing
from graphstream.monitor.alarm import check_sensitivity
from graphstream.state import behaviour, container
from graphstream.state.schema import plugin_base
from graphstream.typing import Array

_STRIDE = 1024  # rows searched at once for nodes that join or leave
_LONGEST_HORIZON = 100_000  # rows; far past any use, and short of exhausting the memory
_SLOWEST_RATE = 1e-9  # rows a second: one in thirty years
_BYTES_A_PAIR = 32  # a guess at an unknown learner's memory: four dense matrices of floats


@plugin_base("learner")
class Learner(SafeTransformer, base.AnomalyDetector):
    """The base of every learner.

    A subclass implements `_learn` and `_graph`, and `_reindex` to keep what it has learned when
    nodes join or leave. It sees only arrays: (rows, nodes) floats with NaN for missing values, in
    the order of `nodes`. Its state is its attributes. Whatever it can derive from them is a
    ``functools.cached_property``, which is never pickled or saved.

    Parameters
    ----------
    patience
        A node is dropped once it has been missing for this many rows on end.

    Notes
    -----
    A subclass may read `_nodes` and `_n_rows`, but should not call its own public methods from
    within these. It may also define:

    - ``_gap()``, to let no lag reach across this point;
    - ``_forecast()`` and ``_forecast_ahead(horizon)``, in place of each node's last value;
    - ``_score(values)``, in place of the forecast's mean squared error;
    - ``_transform(values)``, for the names and values of its own features;
    - ``_mutable``, the parameters that `mutate` may change, and ``_mutated()``, which drops what
      was derived from them with ``_forget(name)``;
    - ``_adopted()``, which is called when `traits` change;
    - `min_rows`, and ``_bytes_needed(nodes)``, so that too large a network is refused.

    Examples
    --------
    >>> import graphstream as gs
    >>> class Agreement(gs.Learner):
    ...     def __init__(self):
    ...         super().__init__()
    ...         self.votes = 0
    ...
    ...     def _learn(self, values):
    ...         signs = np.sign(np.nan_to_num(values))
    ...         self.votes += signs.T @ signs
    ...
    ...     def _graph(self):
    ...         votes = self.votes + np.zeros((len(self._nodes), len(self._nodes)))
    ...         source, target = np.nonzero(np.triu(votes, 1) > 0)
    ...         table = gs.edge_table(source, target, 0, votes[source, target], False)
    ...         return gs.Graph(self._nodes, table, directed=False)
    >>> model = Agreement()
    >>> model.learn_one({"a": 1, "b": 2, "c": -1})
    >>> model.learn_many(pd.DataFrame({"a": [-1], "b": [-3], "c": [2]}))
    >>> model.graph().edges()
      source target  lag  weight  directed
    0      a      b    0     2.0     False
    """

    _saved: ClassVar[dict[str, str]] = {
        "nodes": "_nodes",
        "absent": "_absent",
        "last": "_last_values",
        "waiting": "_waiting",
        "waiting_rows": "_n_waiting",
        "rows": "_n_rows",
        "time": "_time",
        "rate": "_source_rate",
        "sectors": "_source_sectors",
        "traits": "_traits",
        "monitor": "_monitor",
    }
    """The attribute behind each field of the saved state. A subclass declares only its own."""

    _mutable: ClassVar[tuple[str, ...]] = ()
    """The parameters that `mutate` may change in mid-stream, besides `patience`."""

    _takes_controls: ClassVar[bool] = False
    """Whether the subclass controls for the series in `_controls`, and gives them no edges."""

    def __init__(self, patience: int = 250):
        super().__init__(patience)
        self._time: Any = None
        self._source_rate: float | None = None
        self._source_sectors: dict[Hashable, str] = {}
        self._traits = Traits()

    # What a subclass must implement.

    @abc.abstractmethod
    def _learn(self, values: Array) -> None:
        """Learn consecutive rows, of perhaps no columns. `_n_rows` counts the rows before them."""

    @abc.abstractmethod
    def _graph(self) -> Graph:
        """The estimate from all the rows so far, which may be none."""

    # What it may implement.

    def _reindex(self, origin: Array) -> None:
        """`_nodes` has changed. `origin` has each node's former position, or −1 for a new one.

        By default the subclass starts afresh, since its arrays would describe the wrong nodes.
        """
        if self._n_rows:
            note = "The set of series changed after %s rows, so %s starts afresh."
            logging.getLogger("graphstream").warning(note, self._n_rows, type(self).__name__)
        kept = {name: getattr(self, name) for name in [*Learner._saved.values(), "_lineage"]}
        self.__dict__ = vars(self.clone()) | kept | {"patience": self.patience}

    def _gap(self) -> None:
        """Let no lag reach across this point. A learner without lags has nothing to do."""

    def _forecast(self) -> Array:
        """The next value of each node, in its own unit. By default, and for NaN, its last value."""
        return self._last_values

    def _forecast_ahead(self, horizon: int) -> Array:
        """The next (horizon, nodes) values, of which the first row is `_forecast`.

        By default a copy of the learner takes each forecast as its next row. A row without an
        error teaches it little, so this advances the lags and all but keeps the fit.
        """
        if type(self)._forecast is Learner._forecast:
            return np.tile(self._last_values, (horizon, 1))
        twin = self._twin()
        forecasts = np.empty((horizon, len(self._nodes)))
        for row in range(horizon):
            if row:
                twin._pass_on(forecasts[row - 1 : row].copy())
            forecasts[row] = twin._or_last(twin._forecast())
        return forecasts

    def _mutated(self) -> None:
        """Parameters in `_mutable` have changed: `_forget` whatever was derived from them."""

    def _adopted(self) -> None:
        """`traits` have changed: `_forget` whatever was derived from them."""
        self._mutated()

    def _check_source(self, source: Source) -> None:
        """Refuse a source that is past the learner's limits, before anything has changed."""

    @property
    def _controls(self) -> list[Hashable]:
        """The source's controls, unless the learner cannot take them or has its own `exogenous`."""
        defers = self._takes_controls and getattr(self, "exogenous", None) is None
        return list(self._traits.controls) if defers else []

    def _score(self, values: Array) -> float:
        """How surprising these values would be as the next row.

        By default it is the mean squared error of `_forecast`, over the values that are present.
        """
        errors = (values - self._forecasts(1)[0])[~np.isnan(values)]
        return float(np.mean(np.square(errors))) if len(errors) else 0.0

    def _transform(self, values: Array) -> tuple[list[str], Array]:
        """The names and the (rows, names) values of features, if these rows came next.

        By default they are the weight that each node sends to others and gets from them, and the
        mean of that. The base makes them finite and bounds them.
        """
        weights = self._graph().adjacency().to_numpy()
        names = [f"{node}_{way}" for way in ("to", "from") for node in self._nodes]
        strengths = np.concatenate([weights.sum(axis=1), weights.sum(axis=0)])
        features = np.append(strengths, strengths.mean())
        return [*names, "mean_strength"], np.tile(features, (len(values), 1))

    def _bytes_needed(self, nodes: int) -> int:
        """The peak memory that a network of this size takes."""
        return _BYTES_A_PAIR * nodes**2

    @property
    def _snapshots_a_turn(self) -> int:
        """How many consecutive snapshots of a back-fill to give a copy, which solves in a thread.

        With 0, no copy is made. More is a promise that copies share nothing that they change.
        """
        return 0

    @property
    def min_rows(self) -> int:
        """The rows needed before `graph` can show an edge."""
        return 1

    # What users call.

    @property
    def nodes(self) -> list[Hashable]:
        """The series being tracked, ordered by name."""
        self._flush()
        return list(self._nodes)

    @property
    def n_rows(self) -> int:
        """How many rows have been learned."""
        return self._n_rows + self._n_waiting

    @property
    def traits(self) -> Traits:
        """What the latest source said of its rows."""
        return self._traits

    def adopt(self, source: Source) -> None:
        """Take on a source's `traits`, before its rows. `track` and `learn_many` call this.

        Examples
        --------
        >>> import graphstream as gs
        >>> source = gs.open_source("svar", nodes=3, rows=100)
        >>> model = gs.KernelSVARM()
        >>> model.adopt(source)
        >>> for row in source:
        ...     model.learn_one(row)
        """
        self._check_source(source)
        if source.traits != self._traits:
            self._flush()
            self._traits = source.traits
            self._forget("_latest")
            self._adopted()
        if source.traits.pooled and self.n_rows:
            self.mark_gap()

    def learn_one(self, x: Mapping[Any, Any], y: Any = None) -> None:
        """Learn one row. An absent key, None, NaN or an infinity is a missing value.

        Examples
        --------
        >>> import graphstream as gs
        >>> model = gs.KernelSVARM()
        >>> model.learn_one({"a": 0.4, "b": -1.2})
        >>> model.learn_one({"a": 0.1})
        >>> model.nodes, model.n_rows
        (['a', 'b'], 2)
        """
        gap = False
        if isinstance(x, Row):
            gap = x.gap
            self._monitor.stamp(self.n_rows, x.time)
        values = None if gap else self._read(x)
        if values is not None:
            self._hold(values)
        elif hasattr(x, "keys"):
            row = x | dict.fromkeys(x.closed, CLOSED) if isinstance(x, Row) else x
            given = tuple(row.keys())
            values = rows.dict_to_array(row, given)[None]
            self._admit(values, given)
            if gap:
                self.mark_gap()
            self._ingest(values, given)
        else:
            raise GraphstreamError(
                f"A row must be a dict from name to value, not a {type(x).__name__}."
            )
        self._time = x.time if isinstance(x, Row) else None

    def learn_many(self, X: Any, y: Any = None) -> None:
        """Learn the rows of a frame or a source, to the same state as `learn_one` row by row.

        A source's traits, sampling rate and sectors are kept, and hold for every later graph.
        Another library's object, such as mne's Epochs, is opened as a source.

        Examples
        --------
        >>> import graphstream as gs
        >>> model = gs.KernelSVARM()
        >>> model.learn_many(gs.open_source("svar", nodes=3, rows=100))
        >>> model.n_rows >= model.min_rows
        True
        """
        if isinstance(X, Source) or rows.is_foreign(X):
            X = open_source(X)
            self.adopt(X)
            for block in X.blocks():
                self.learn_block(block)
            self._source_rate = X.rate
            self._source_sectors = self._source_sectors | X.sectors
            X.report.announce()
            return
        block = rows.frame_to_block(X)
        is_untimed = isinstance(block.times, pd.RangeIndex)
        if is_untimed:
            numbers = pd.RangeIndex(self.n_rows, self.n_rows + len(block))
            block = Block(numbers, block.nodes, block.values)
        self.learn_block(block)
        if len(block) and is_untimed:
            self._time = None

    def learn_block(self, block: Block) -> None:
        """Learn a source's block, with its gaps and times.

        Examples
        --------
        >>> import graphstream as gs
        >>> model = gs.KernelSVARM()
        >>> model.learn_block(gs.Block(pd.Index([10, 11]), ("a", "b"), np.eye(2)))
        >>> print(model.graph().time)
        11
        """
        if not len(block):
            return
        self._admit(block.values, block.nodes)
        self._monitor.stamp(self.n_rows, block.times)
        gaps = [] if block.gaps is None else np.flatnonzero(block.gaps).tolist()
        for part, (start, stop) in enumerate(itertools.pairwise([0, *gaps, len(block)])):
            if part:
                self.mark_gap()
            for at in range(start, stop, _STRIDE):
                self._ingest(block.values[at : min(at + _STRIDE, stop)], block.nodes)
        self._time = block.times[-1]

    def mark_gap(self) -> None:
        """Say that the next row does not follow the last: no lag reaches across this point.

        Examples
        --------
        >>> import graphstream as gs
        >>> model = gs.KernelSVARM()
        >>> for trial in np.random.default_rng(0).standard_normal((4, 50, 3)):
        ...     model.learn_many(trial)
        ...     model.mark_gap()
        >>> model.n_rows
        200
        """
        self._flush()
        self._monitor.mark_gap()
        self._gap()
        self._forget("_latest")

    def graph(self) -> Graph:
        """The network now, from every row so far.

        Examples
        --------
        >>> import graphstream as gs
        >>> model = gs.KernelSVARM()
        >>> model.learn_one({"a": 0.4, "b": -1.2})
        >>> model.graph()
        <Graph at 0: 2 nodes, 0 edges, directed>
        """
        self._flush()
        return self._completed(self._graph())

    def _completed(self, graph: Graph) -> Graph:
        """Add to the estimate from the rows so far what every learner's graph has."""
        graph.time = self._time
        if self._time is None and self._n_rows:
            graph.time = self._n_rows - 1
        basics: dict[str, Any] = {"learner": type(self).__name__, "rows": self._n_rows, "notes": []}
        graph.info = basics | graph.info
        if self._source_rate:
            graph.info["rate"] = self._source_rate
        if self._source_sectors:
            graph.sectors = dict(self._source_sectors)
        if self._traits.order:
            graph.info["order"] = list(self._traits.order)
        if controls := [node for node in self._controls if node in self._node_set]:
            graph.info["controls"] = controls
            graph.info["notes"].append(f"Controlled for, and given no edges: {listing(controls)}.")
        graph.lineage = self._lineage
        add_readings(graph, self._monitor)
        return graph

    def watch(self, sensitivity: float | None = None, rate: float | None = None) -> None:
        """Set how the rows are examined for alerts.

        Parameters
        ----------
        sensitivity
            From 0.1 to 10, for the rows to come. More gives more and earlier alerts. It is 1 until
            it is set, and it is saved with the learner.
        rate
            Rows a second, for a fast signal whose rows have no times that show it.

        Examples
        --------
        >>> import graphstream as gs
        >>> model = gs.RollingLaplacian()
        >>> model.watch(sensitivity=0.5)
        >>> model.learn_many(gs.open_source("market", crisis=False))
        >>> model.alerts()
        []
        """
        if sensitivity is not None:
            check_sensitivity(sensitivity)
        if rate is not None:
            check_number("rate", rate, _SLOWEST_RATE)
            self._monitor.spacing = 1 / rate
        self._flush()
        self._monitor.catch_up()  # the rows so far came under the old sensitivity
        if sensitivity is not None:
            self._monitor.sensitivity = float(sensitivity)

    def alerts(self, after: int = 0) -> list[dict[str, Any]]:
        """The ``regime_changed`` events of the rows after the first `after`: the last thousand.

        Examples
        --------
        >>> import graphstream as gs
        >>> model = gs.RollingLaplacian()
        >>> model.learn_many(gs.open_source("market"))
        >>> [alert["kind"] for alert in model.alerts(after=900)]
        ['turbulence', 'calm']
        """
        self._flush()
        return self._monitor.alerts_after(after)

    def forecast(self, horizon: int) -> pd.DataFrame:
        """The next rows of every node, from the last scheduled solve.

        Until the learner has `min_rows` rows, a node's forecast is its last value.

        Parameters
        ----------
        horizon
            The number of rows. The result's index counts them from 1.

        Examples
        --------
        >>> import graphstream as gs
        >>> model = gs.KernelSVARM()
        >>> model.learn_one({"a": 101.5, "b": 7})
        >>> model.forecast(2)  # doctest: +NORMALIZE_WHITESPACE
                   a    b
        ahead
        1      101.5  7.0
        2      101.5  7.0
        """
        forecasts = self._forecasts(horizon)
        ahead = pd.RangeIndex(1, horizon + 1, name="ahead")
        return pd.DataFrame(forecasts, index=ahead, columns=list(self._nodes))

    def forecast_one(self) -> dict[Hashable, float]:
        """The next value of each node: the first row of `forecast`, as a dict.

        Examples
        --------
        >>> import graphstream as gs
        >>> model = gs.KernelSVARM()
        >>> model.learn_one({"a": 101.5, "b": 7})
        >>> model.forecast_one()
        {'a': 101.5, 'b': 7.0}
        """
        [forecasts] = self._forecasts(1).tolist()
        return dict(zip(self._nodes, forecasts, strict=True))

    def covariance(self) -> pd.DataFrame:
        """The forecast covariance of the next row, around what each series' own past predicts.

        It is positive definite and in the series' own units. It comes from the latest rows, so it
        is the same for every learner.

        Examples
        --------
        >>> import graphstream as gs
        >>> model = gs.RollingVAR()
        >>> model.learn_many(gs.open_source("market", nodes=8, rows=300))
        >>> model.covariance().shape
        (8, 8)
        """
        from graphstream.monitor import covariance  # slow to import, and most runs never ask

        self._flush()
        covariance.check_room(len(self._nodes))
        values = self._monitor.recent.values.last(covariance.ROWS)
        matrix = covariance.forecast_covariance(values, self._monitor.recent.last_gaps(len(values)))
        labels = pd.Index(self._nodes, tupleize_cols=False)
        return pd.DataFrame(matrix, labels, labels)

    def _forecasts(self, horizon: int) -> Array:
        check_number("horizon", horizon, 1, _LONGEST_HORIZON, whole=True)
        self._flush()
        if not self._nodes or self._n_rows < self.min_rows:
            return np.tile(self._last_values, (horizon, 1))
        if horizon == 1:
            return self._or_last(self._forecast())[None]
        return self._or_last(self._forecast_ahead(horizon))

    def _or_last(self, forecasts: Array) -> Array:
        return np.where(np.isfinite(forecasts), forecasts, self._last_values)

    def score_one(self, x: Mapping[Any, Any], y: Any = None) -> float:
        """How surprising `x` is as the next row. Higher is stranger.

        Examples
        --------
        >>> import graphstream as gs
        >>> model = gs.KernelSVARM()
        >>> model.learn_many(gs.open_source("svar", nodes=3, rows=200))
        >>> model.score_one({"x0": 9, "x1": -9}) > model.score_one({"x0": 0, "x1": 0})
        True
        """
        values = self._look(x)
        return float(self._score(values)) if self._nodes else 0.0

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the whole state to a file that `graphstream.load` opens.

        Examples
        --------
        >>> import tempfile
        >>> import graphstream as gs
        >>> model = gs.KernelSVARM()
        >>> model.learn_one({"a": 0.4, "b": -1.2})
        >>> with tempfile.TemporaryDirectory() as folder:
        ...     model.save(f"{folder}/tracker.model")
        ...     gs.load(f"{folder}/tracker.model").nodes
        ['a', 'b']
        """
        container.save({"learner": self, "behaviour": behaviour.of_model(self)}, path)

    def mutate(self, new_attrs: dict[str, Any]) -> None:
        """Change parameters in mid-stream, and keep what has been learned.

        A parameter that cannot change, or a value that the constructor would refuse, raises
        `GraphstreamError` and changes nothing.

        Examples
        --------
        >>> import graphstream as gs
        >>> model = gs.KernelSVARM()
        >>> model.mutate({"patience": 20})
        >>> model.patience
        20
        """
        for name in new_attrs:
            if name not in self._mutable_attributes:
                allowed = ", ".join(sorted(self._mutable_attributes)) or "none"
                raise GraphstreamError(
                    f"{name!r} is not a mutable attribute of {type(self).__name__}, which has "
                    f"these: {allowed}. Use clone() for a new learner with other parameters."
                )
        checked = self.clone(new_attrs)
        self._flush()  # the rows that wait came under the old parameters
        for name in new_attrs:
            setattr(self, name, getattr(checked, name))
        self._forget("_latest")
        self._mutated()

    # River's plumbing.

    @property
    def _mutable_attributes(self) -> set[str]:
        return {"patience", *self._mutable} & self._get_params().keys()

    def _unit_test_skips(self) -> set[str]:
        # For an anomaly detector, river's checks on rows would download a data set of 150 MB.
        # The project's tests run them on a bundled one.
        from river import checks

        on_rows = [check for check in checks.yield_checks(self) if hasattr(check, "keywords")]
        return {check.__name__ for check in on_rows}

    def __init_subclass__(cls, **options: Any) -> None:
        """Add to the checks that a subclass skips, so that it cannot bring the download back."""
        super().__init_subclass__(**options)
        if own := vars(cls).get("_unit_test_skips"):
            cls._unit_test_skips = lambda self: own(self) | Learner._unit_test_skips(self)  # type: ignore[method-assign]

    def __getstate__(self) -> dict[str, Any]:
        return {
            name: value
            for name, value in vars(self).items()
            if not isinstance(getattr(type(self), name, None), functools.cached_property)
        }

    @functools.cached_property
    def _lineage(self) -> dict[Any, Any]:
        return {}
