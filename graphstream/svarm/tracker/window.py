"""The tracker's memory: a bounded run of rows, and the cross-products of their features."""

import functools
from dataclasses import dataclass

import numpy as np

from graphstream.core.rows import carry
from graphstream.numeric import cores
from graphstream.numeric.blas import accumulate
from graphstream.numeric.compiled import compiled
from graphstream.state.schema import record
from graphstream.svarm.features.scaling import fit_scale, observed_mean, standardize
from graphstream.svarm.features.table import REACH, look_up
from graphstream.svarm.tracker.regression import Regression, gather, mirror
from graphstream.typing import Array

_ENOUGH = 8  # values before a series gets a scale
_CALM = 1.3  # a row has full weight while the recent volatility is under this many times the usual
_PIECE = 512  # rows gathered at once


@record("tracker.window")
@dataclass(eq=False)
class Window:
    """Rows in two epochs. When the newer is full, the older, which has faded out by then, is dropped.

    Positions before `lags` only supply lags. The older epoch ends at `split`, the rows in the Gram
    matrices at `committed`, and all rows at `stop`. A node's scale stays fixed until its values drift;
    its features and cross-products are then rebuilt, so all rows always share one scale.
    """

    lags: int
    epoch: int
    decay: float
    weighted: bool  # whether volatile stretches count for less
    table: Array  # the basis
    values: Array  # (positions, nodes)
    weights: Array  # (positions,) zero where a lag would cross a gap
    older: Array
    newer: Array
    scales: Array  # (6, nodes): centre, spread, and in deviations the mean, mean square, mean square step and count
    means: Array  # (functions, nodes)
    split: int
    committed: int
    stop: int
    depth: int = 0  # rows since the last gap
    volatility: float = 1.0

    @classmethod
    def empty(cls, lags: int, epoch: int, decay: float, weighted: bool, table: Array) -> "Window":
        """A window of no nodes."""
        positions, gram = lags + 2 * epoch, np.zeros((1, 1), np.float32)
        rows = np.zeros((positions, 0)), np.zeros(positions)
        scales = np.zeros((6, 0)), np.zeros((table.shape[1], 0))
        return cls(
            lags, epoch, decay, weighted, table, *rows, gram, gram.copy(), *scales, lags, lags, lags
        )

    @property
    def nodes(self) -> int:
        return self.values.shape[1]

    @property
    def size(self) -> int:
        """The number of rows remembered."""
        return self.stop - self.lags

    @functools.cached_property
    def features(self) -> Array:
        """(functions × nodes + 1, positions): centred, zero where a value is missing, and last the constant."""
        features = np.zeros((self.means.size + 1, len(self.values)), np.float32)
        features[-1] = 1
        self._featurize(features, 0, self.stop, np.arange(self.nodes))
        return features

    @functools.cached_property
    def offsets(self) -> Array:
        """Where each column of the regression starts in the flattened features, for the row at position 0."""
        rows = np.arange(self.means.size).reshape(len(self.means), 1, self.nodes) * len(self.values)
        lagged = rows - np.arange(1, self.lags + 1)[:, None]
        return np.concatenate([lagged.ravel(), rows[0, 0], [self.means.size * len(self.values)]])

    def present(self, start: int, stop: int) -> Array:
        """(nodes, rows): whether each value is known and its series varies."""
        return np.ascontiguousarray((~np.isnan(self.values[start:stop]) & (self.scales[1] > 0)).T)

    def append(self, values: Array) -> None:
        """Add rows, which must fit in the newer epoch."""
        features, start, stop = self.features, self.stop, self.stop + len(values)
        self.values[start:stop] = values
        self._featurize(features, start, stop, np.arange(self.nodes))
        usual = self.scales[4] * self.weighted
        self.volatility = _weigh(
            self.values, features, usual, start, stop, self.volatility, self.weights
        )
        self.weights[start : min(stop, start + max(self.lags - self.depth, 0))] = 0
        self.stop, self.depth = stop, self.depth + len(values)

    def commit(self, slack: float) -> bool:
        """Bring the Gram matrix up to date, and start a new epoch when it is due.

        A node gets a new scale once its variance is off by a factor of `slack`. Returns whether any did.
        """
        self._add(self.newer, self.committed, self.stop)
        self.committed = self.stop
        if self.stop - self.split >= self.epoch:
            self._shift(self.split - self.lags)
            self.older, self.newer, self.split = self.newer, self.older, self.stop
            self.newer.fill(0)
        drifted = _drifted(self.values, self.features, self.scales, self.lags, self.stop, slack)
        if drifted.any():
            self._rescale(drifted)
        return bool(drifted.any())

    def keep_last(self, rows: int, counted: int) -> None:
        """Forget all but the latest rows, of which only the last `counted` keep their weight."""
        self._shift(self.size - rows)
        self.weights[: max(self.stop - counted, 0)] = 0
        self.split = self.committed = self.lags
        self.older.fill(0)
        self.newer.fill(0)

    def reindex(self, origin: Array) -> None:
        """Follow a change in the set of nodes. A new node has been missing so far."""
        columns = column_origins(origin, self.nodes, self.table.shape[1] * self.lags + 1)
        kept = np.flatnonzero(columns >= 0)
        for name in ("older", "newer"):
            gram, moved = getattr(self, name), np.zeros((len(columns),) * 2, np.float32)
            mirror(gram)
            moved[np.ix_(kept, kept)] = gram[np.ix_(columns[kept], columns[kept])]
            setattr(self, name, moved)
        values = np.zeros((len(self.values), len(origin)))
        values[: self.stop] = carry(self.values[: self.stop], origin, axis=1, fill=np.nan)
        self.values, self.scales, self.means = (
            values,
            carry(self.scales, origin, 1),
            carry(self.means, origin, 1),
        )
        for name in ("features", "offsets"):
            vars(self).pop(name, None)

    def regression(self, stop: int) -> Regression:
        """The regression on the rows before position `stop`, which is `committed` or later."""
        ages = self.decay ** np.arange(stop - self.lags - 1, -1, -1.0)
        fade = min(1.0, 2 - 2 * (stop - self.split) / self.epoch)
        ages[: self.split - self.lags] *= fade
        share = (
            fade * self.decay ** (self.committed - self.split) if self.split > self.lags else 0.0
        )
        gram = self.newer  # its lower triangle is free to use
        if share or stop > self.committed:
            gram = np.empty_like(gram)
            cores.share(
                lambda first, last: _blend(self.newer, self.older, share, gram, first, last),
                len(gram),
            )
            self._add(gram, self.committed, stop)
        mirror(gram)
        weights = self.weights[self.lags : stop]
        present = self.present(0, stop)
        usable = present[:, self.lags :] & (weights > 0)
        for lag in range(
            1, self.lags + 1
        ):  # without its own past, other nodes would stand in for it
            usable &= present[:, self.lags - lag : stop - lag]
        terms, functions = self.lags * self.nodes, self.table.shape[1]
        root = np.sqrt(weights * ages).astype(np.float32)
        data = (
            self.features.ravel(),
            self.offsets + self.lags,
            root,
            usable,
            _effective_rows(usable, ages),
        )
        return Regression(gram, *data, terms, functions, terms * functions)

    def _featurize(self, features: Array, start: int, stop: int, nodes: Array) -> None:
        featurize(
            self.values[start:stop], nodes, self.scales, self.means, self.table, features, start
        )

    def _columns(self, start: int, stop: int, end: int) -> Array:
        """The weighted columns of some rows, aged as they are when the row before `end` is the newest."""
        weights = self.weights[start:stop] * self.decay ** np.arange(
            end - start - 1, end - stop - 1, -1.0
        )
        return gather(
            self.features.ravel(), self.offsets + start, np.sqrt(weights).astype(np.float32)
        )

    def _add(self, gram: Array, start: int, stop: int) -> None:
        for at in range(start, stop, _PIECE):
            end = min(at + _PIECE, stop)
            accumulate(gram, self._columns(at, end, end), self.decay ** (end - at))

    def _shift(self, rows: int) -> None:
        features, kept = self.features, self.stop - rows
        self.values[:kept] = self.values[rows : self.stop]
        self.weights[:kept] = self.weights[rows : self.stop]
        features[:, :kept] = features[:, rows : self.stop]
        self.stop = self.committed = kept

    def _rescale(self, drifted: Array) -> None:
        nodes = np.flatnonzero(drifted)
        values = self.values[self.lags : self.stop, nodes]
        centre, spread = fit_scale(values)
        deviations = np.clip(standardize(values, centre, spread), -REACH, REACH)
        moments = [
            observed_mean(deviations),
            observed_mean(deviations**2),
            observed_mean(np.diff(deviations, axis=0) ** 2),
        ]
        count = np.count_nonzero(~np.isnan(deviations), axis=0)
        self.scales[:, nodes] = centre, spread, *moments, count
        self.means[:, nodes] = 0
        self._featurize(self.features, 0, self.stop, nodes)
        by_node = self.features[:-1].reshape(*self.means.shape, -1)
        self.means[:, nodes] = by_node[:, nodes, self.lags : self.stop].sum(
            2, dtype=float
        ) / np.maximum(count, 1)
        self._featurize(self.features, 0, self.stop, nodes)
        changed = np.flatnonzero(np.tile(drifted, (len(self.newer) - 1) // self.nodes))
        for gram, start, stop in (
            (self.older, self.lags, self.split),
            (self.newer, self.split, self.stop),
        ):
            if 2 * len(nodes) > self.nodes:
                gram.fill(0)
                self._add(gram, start, stop)
            elif stop > start:
                pieces = (
                    self._columns(at, min(at + _PIECE, stop), stop)
                    for at in range(start, stop, _PIECE)
                )
                products = sum(columns[changed] @ columns.T for columns in pieces)
                gram[changed], gram[:, changed] = products, np.transpose(products)


def column_origins(origin: Array, nodes: int, blocks: int) -> Array:
    """The former position of each column, from that of each node. The constant follows the blocks of nodes."""
    moved = np.where(origin >= 0, origin + nodes * np.arange(blocks)[:, None], -1)
    return np.append(moved.ravel(), blocks * nodes)


@compiled
def featurize(
    values: Array, nodes: Array, scales: Array, means: Array, table: Array, out: Array, at: int
) -> None:
    """Write the centred features of some nodes' (rows, nodes) values into `out`, from position `at`."""
    deviations, raw = np.empty(len(values)), np.empty((len(means), len(values)))
    for i in nodes:
        spread = scales[1, i] if scales[1, i] > 0 else np.nan
        for t in range(len(values)):
            deviations[t] = (values[t, i] - scales[0, i]) / spread
        look_up(table, deviations, raw)
        for d in range(len(means)):
            line = out[d * values.shape[1] + i, at:]
            for t in range(len(values)):
                line[t] = 0.0 if np.isnan(deviations[t]) else raw[d, t] - means[d, i]


@compiled
def _weigh(
    values: Array, features: Array, usual: Array, start: int, stop: int, level: float, out: Array
) -> float:
    """Weigh each row by the volatility of the rows before it, and return the volatility after the last."""
    for t in range(start, stop):
        out[t] = min(1.0, _CALM / level)
        total, count = 0.0, 0
        for i in range(len(usual)):
            if usual[i] > 0 and not np.isnan(values[t, i] - values[t - 1, i]):
                total += (features[i, t] - features[i, t - 1]) ** 2 / usual[i]
                count += 1
        level = max(level + 0.1 * ((total / count if count else 1.0) - level), 1e-3)
    return level


@compiled
def _drifted(
    values: Array, features: Array, scales: Array, start: int, stop: int, slack: float
) -> Array:
    """Whether each node needs a new scale: it has begun to vary, has outgrown an early scale, or has moved away."""
    counts, moves = np.zeros(values.shape[1]), np.zeros(values.shape[1], np.bool_)
    for t in range(start, stop):
        for i in range(len(counts)):
            counts[i] += values[t, i] == values[t, i]
            moves[i] |= abs(values[t, i] - scales[0, i]) > 0
    drifted = np.zeros(len(counts), np.bool_)
    for i in range(len(counts)):
        total, square = np.float32(0), np.float32(0)
        line = features[i, start:stop]
        for t in range(len(line)):
            total += line[t]
            square += line[t] * line[t]
        ratio = square / counts[i] / (scales[3, i] - scales[2, i] ** 2)
        away = abs(total) > 0.25 * slack * counts[i] or not 1 / slack < ratio < slack
        young = scales[5, i] < 256 and counts[i] >= 2 * slack * scales[5, i]
        drifted[i] = counts[i] >= _ENOUGH and (away or young if scales[1, i] > 0 else moves[i])
    return drifted


@compiled
def _blend(newer: Array, older: Array, share: float, out: Array, first: int, last: int) -> None:
    for turn in range(first, last):  # rows from both ends, for equal work
        a = turn // 2 if turn % 2 else len(out) - 1 - turn // 2
        line, one, other = out[a, a:], newer[a, a:], older[a, a:]
        for b in range(len(line)):
            line[b] = one[b] + np.float32(share) * other[b] if share else one[b]


@compiled
def _effective_rows(usable: Array, ages: Array) -> Array:
    """Kish's effective sample size of each target."""
    counts = np.zeros(len(usable))
    for j in range(len(usable)):
        total, square = 0.0, 0.0
        for t in range(len(ages)):
            weight = ages[t] * usable[j, t]
            total += weight
            square += weight * weight
        counts[j] = total**2 / max(square, 0.05)  # rows that have all but faded count for little
    return counts
