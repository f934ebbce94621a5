"""Algorithm 1 on a fixed feature map, a block of rows at a time.

The gradient steps of a block are those of one row after another, rearranged as two matrix products and a
triangular solve. The proximal step follows once, with the length of all the block's steps.
"""

from dataclasses import dataclass
from typing import ClassVar, Self

import numpy as np

from graphstream.numeric.compiled import compiled
from graphstream.numeric.cores import share, spread
from graphstream.state.schema import record
from graphstream.svarm.features.table import look_up
from graphstream.svarm.gradient.expansion import Expansion, Rule, add_noise
from graphstream.typing import Array

TILE = 64  # targets updated at once: their weights stay in the cache, and any split into whole tiles rounds alike
_MEMORY = 1024.0  # rows in the running means
_SHARED = 2**27  # multiplications in a block, about 500 nodes: a smaller one is done before another core wakes
_ALONE = 2**20  # a size at which `spread` holds BLAS to one thread and starts none of its own


@record("gradient.feature_map")
@dataclass
class FeatureMap(Expansion):
    """Each function is a weighted sum of features, centred on their running means.

    Attributes
    ----------
    weights
        (targets, lags, features, sources), in single precision.
    mean, level, seen
        For each source: the running means of its features and of its values, and how many rows they cover.
    """

    weights: Array
    mean: Array
    level: Array
    seen: Array

    BY_TARGET: ClassVar = (*Expansion.BY_TARGET, "weights")
    BY_SOURCE: ClassVar = {"weights": 3, "mean": 1, "level": 0, "seen": 0}

    @classmethod
    def empty(cls, rule: Rule) -> Self:
        width = len(rule.spectrum)
        weights = np.zeros((0, len(rule.lags), width, 0), np.float32)
        mean, level, seen = np.zeros((width, 0)), np.zeros(0), np.zeros(0)
        return cls(np.zeros(0, np.int64), np.zeros((0, width)), np.zeros(0), weights, mean, level, seen)

    def learn(self, rule: Rule, values: Array, usable: Array) -> Array:
        work = len(usable) * self.weights.size
        with spread(work if work >= _SHARED else min(work, _ALONE)):
            return self._learn(rule, values, usable)

    def _learn(self, rule: Rule, values: Array, usable: Array) -> Array:
        features = np.empty((len(values), *self.mean.shape))
        design = np.empty((len(usable), *self.weights.shape[1:]), np.float32)
        power, errors = np.zeros((len(usable), len(self.mean))), np.empty((len(usable), len(self.targets)))
        _observe(rule.table, values, len(usable), self.mean, self.level, self.seen, features)
        _lay_out(features, values, self.mean, rule.lags, design, power)
        flat = design.reshape(len(usable), -1)
        gram = flat @ flat.T
        steps = rule.steps(gram.diagonal()) * usable
        wanted = values[-len(usable) :] - self.level
        length = float(steps.sum())
        decay = rule.regularizer.decay(length * rule.penalty)
        present = rule.lags[0] == 0

        @np.errstate(over="ignore", invalid="ignore")  # the learner names a fixed step that diverges
        def update(start: int) -> None:
            weights, targets = self.weights[start : start + TILE], self.targets[start : start + TILE]
            moves = flat @ weights.reshape(len(weights), -1).T
            _descend(moves, wanted, design, gram, steps, usable, targets, present, errors, start)
            norms = np.empty((len(weights), len(rule.lags), len(self.level)), np.float32)
            change = (moves.T @ flat).reshape(weights.shape)
            _move(weights, 1.0 if decay is None else float(decay), change, targets, present, norms)
            if decay is None:
                _shrink(weights, np.asarray(rule.shrinkage(norms, length), np.float32))

        starts = range(0, len(self.targets), TILE)
        share(lambda first, last: list(map(update, starts[first:last])), len(starts))
        add_noise(self.noise, errors, steps, power, 0.0)
        return errors

    def predict(self, rule: Rule, inputs: Array) -> Array:
        design = np.empty((len(inputs), *self.weights.shape[1:]), np.float32)
        _encode(rule.table, inputs, self.mean, design)
        flat = design.reshape(len(design), -1)
        return flat @ self.weights.reshape(-1, flat.shape[1]).T + self.level[self.targets]

    def norms(self) -> Array:
        return np.sqrt(np.einsum("jldi,jldi->jli", self.weights, self.weights), dtype=float)

    def curves(self, rule: Rule, edges: tuple[Array, ...], grids: Array) -> Array:
        target, lag, source = edges
        features = np.empty((len(self.mean), grids.size))
        look_up(rule.table, grids.ravel(), features)
        features = features.reshape(-1, *grids.shape) - self.mean[..., None]
        return np.einsum("ed,dep->ep", self.weights[target, lag, :, source], features[:, source])


@compiled
def _observe(table: Array, values: Array, new: int, mean: Array, level: Array, seen: Array, features: Array) -> None:
    """Look up the features of all the rows, and take the last `new` into the running means."""
    for t in range(len(values)):
        look_up(table, values[t], features[t])
        if t >= len(values) - new:
            for i in range(len(level)):
                if not np.isnan(values[t, i]):
                    seen[i] = min(seen[i] + 1, _MEMORY)
                    weight = 1 / seen[i]
                    level[i] += (values[t, i] - level[i]) * weight
                    for d in range(len(mean)):
                        mean[d, i] += (features[t, d, i] - mean[d, i]) * weight


@compiled
def _lay_out(features: Array, values: Array, mean: Array, lags: Array, design: Array, power: Array) -> None:
    """Fill the (rows, lags, features, sources) design, and each feature's mean square on each row."""
    for t in range(len(design)):
        for k in range(len(lags)):
            row = t + lags[-1] - lags[k]
            for d in range(len(mean)):
                total = 0.0
                for i in range(values.shape[1]):
                    centred = 0.0 if np.isnan(values[row, i]) else features[row, d, i] - mean[d, i]
                    design[t, k, d, i] = centred
                    total += centred * centred
                power[t, d] += total / (len(lags) * values.shape[1])


@compiled
def _encode(table: Array, inputs: Array, mean: Array, design: Array) -> None:
    features = np.empty_like(mean)
    for t in range(len(inputs)):
        for k in range(inputs.shape[1]):
            look_up(table, inputs[t, k], features)
            for d in range(len(mean)):
                for i in range(inputs.shape[2]):
                    design[t, k, d, i] = 0.0 if np.isnan(inputs[t, k, i]) else features[d, i] - mean[d, i]


@compiled
def _descend(
    moves: Array,
    wanted: Array,
    design: Array,
    gram: Array,
    steps: Array,
    usable: Array,
    targets: Array,
    present: bool,
    errors: Array,
    start: int,
) -> None:
    """Turn `moves`, the predictions from before the block, into each row's step times its error."""
    # `gram` counts a target's own present value as an input. `own` is what it would have learned, to take back.
    own = np.zeros((len(targets), design.shape[2] if present else 0))
    for t in range(len(moves)):
        for s in range(t):
            overlap = gram[t, s]
            for j in range(len(targets)):
                moves[t, j] += overlap * moves[s, j]
        for j in range(len(targets)):
            error = wanted[t, targets[j]] - moves[t, j] if usable[t] else np.nan
            for d in range(own.shape[1]):
                error += own[j, d] * design[t, 0, d, targets[j]]
            errors[t, start + j] = error
            moves[t, j] = 0.0 if np.isnan(error) else steps[t] * error
            for d in range(own.shape[1]):
                own[j, d] += moves[t, j] * design[t, 0, d, targets[j]]


@compiled
def _move(weights: Array, decay: float, change: Array, targets: Array, present: bool, norms: Array) -> None:
    kept = np.float32(decay)
    for j in range(len(weights)):
        for k in range(weights.shape[1]):
            size = norms[j, k]
            for i in range(len(size)):
                size[i] = 0
            for d in range(weights.shape[2]):
                weight, added = weights[j, k, d], change[j, k, d]
                if present and k == 0:
                    added[targets[j]] = 0
                for i in range(len(size)):
                    weight[i] = kept * weight[i] + added[i]
                    size[i] += weight[i] * weight[i]
            for i in range(len(size)):
                size[i] = np.sqrt(size[i])


@compiled
def _shrink(weights: Array, factors: Array) -> None:
    for j in range(len(weights)):
        for k in range(weights.shape[1]):
            for d in range(weights.shape[2]):
                weight, factor = weights[j, k, d], factors[j, k]
                for i in range(len(factor)):
                    weight[i] *= factor[i]
