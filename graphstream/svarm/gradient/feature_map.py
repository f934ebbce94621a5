"""Algorithm 1 on a fixed feature map, a block of rows at a time.

The gradient steps (14) of a block are those of one row after another, rearranged as two matrix
products and a triangular solve. The decay (16) or the proximal step (17) follows once, with the
length of all the block's steps.

In the loops, t and s count rows, j targets, k lags, d features and i sources.
"""

import math
from dataclasses import dataclass
from typing import ClassVar, Self

import numpy as np

from graphstream.numeric.compiled import compiled
from graphstream.numeric.cores import share, spread
from graphstream.state.schema import record
from graphstream.svarm.features.innovations import Inputs
from graphstream.svarm.features.table import look_up
from graphstream.svarm.gradient.expansion import Expansion, Outcome, Places, Rule, add_noise
from graphstream.typing import Array

# Targets updated at once. Their weights stay in the cache, and any split into tiles rounds alike.
TILE = 64
_FEW_ROWS = 3  # are quicker one at a time, since a matrix product first copies all the weights
_MEMORY = 1024.0  # rows in the running means
# Multiplications in a block, about 500 nodes: a smaller one is done before another core wakes.
_SHARED = 2**27


@record("gradient.feature_map")
@dataclass
class FeatureMap(Expansion):
    """Each function is a weighted sum of features, centred on their running means.

    Attributes
    ----------
    weights
        (targets, lags, features, sources), in single precision.
    mean, present_mean
        The (features, sources) running means of the features, at later lags and at lag 0.
    level
        The running mean of each series as a target.
    seen
        The rows that each source's means cover.
    """

    weights: Array
    mean: Array
    present_mean: Array
    level: Array
    seen: Array

    BY_TARGET: ClassVar = (*Expansion.BY_TARGET, "weights")
    BY_SOURCE: ClassVar = {"weights": 3, "mean": 1, "present_mean": 1, "level": 0, "seen": 0}

    @classmethod
    def empty(cls, rule: Rule) -> Self:
        features = len(rule.spectrum)
        return cls(
            targets=np.zeros(0, np.int64),
            noise=np.zeros((0, features)),
            loss=np.zeros(0),
            weights=np.zeros((0, len(rule.lags), features, 0), np.float32),
            mean=np.zeros((features, 0)),
            present_mean=np.zeros((features, 0)),
            level=np.zeros(0),
            seen=np.zeros(0),
        )

    def learn(self, rule: Rule, inputs: Inputs, allowed: Array | None) -> Outcome:
        work = len(inputs.usable) * self.weights.size
        with spread(work, shared_from=_SHARED):
            return self._learn(rule, inputs, allowed)

    def _learn(self, rule: Rule, inputs: Inputs, allowed: Array | None) -> Outcome:
        usable = inputs.usable
        count = len(usable)
        earlier_level = self.level[self.targets]
        design, power = self._design(rule, inputs)
        flat = design.reshape(count, -1)
        gram = flat @ flat.T
        steps = rule.steps(gram.diagonal()) * usable
        wanted = inputs.present - self.level
        total_step = float(steps.sum())
        decay = rule.regularizer.decay(total_step * rule.penalty)
        kept = 1.0 if decay is None else float(decay)
        present = rule.instantaneous
        errors = np.empty((count, len(self.targets)))
        forecasts = np.empty_like(errors)
        first_lagged = self.mean.size if present else 0  # among the columns of the design

        @np.errstate(over="ignore", invalid="ignore")  # the learner names a step that diverges
        def update(first_tile: int, last_tile: int) -> None:
            for start in range(first_tile * TILE, last_tile * TILE, TILE):
                weights = self.weights[start : start + TILE]
                targets = self.targets[start : start + TILE]
                matrix = weights.reshape(len(weights), -1).T
                moves = flat[:, first_lagged:] @ matrix[first_lagged:]
                forecasts[:, start : start + TILE] = moves
                if present:
                    moves += flat[:, :first_lagged] @ matrix[:first_lagged]
                _descend(
                    moves, wanted, design, gram, steps, usable, targets, present, errors, start
                )
                change = (moves.T @ flat).reshape(weights.shape)
                if allowed is not None:
                    change *= allowed[start : start + TILE, None, None]
                norms = np.empty((len(weights), len(rule.lags), len(self.level)), np.float32)
                _move(weights, kept, change, targets, present, norms)
                if decay is None:
                    _shrink(weights, np.asarray(rule.shrinkage(norms, total_step), np.float32))

        share(update, math.ceil(len(self.targets) / TILE))
        add_noise(self.noise, errors, steps, power, 0.0)
        return Outcome(errors, forecasts + earlier_level)

    def _design(self, rule: Rule, inputs: Inputs) -> tuple[Array, Array]:
        """Take the rows into the means. Give their design and its mean squares."""
        count = len(inputs.usable)
        rates = _follow_level(inputs.present, self.level, self.seen)
        design = np.empty((count, *self.weights.shape[1:]), np.float32)
        power = np.zeros((count, len(self.mean)))
        lagged = _centred_features(rule.table, inputs.lagged, rates, self.mean)
        present = lagged  # without a term at lag 0, it is not read
        if rule.instantaneous:
            present = _centred_features(rule.table, inputs.present, rates, self.present_mean)
        _lay_out(lagged, present, rule.lags, design, power)
        return design, power

    def predict(self, rule: Rule, inputs: Array) -> Array:
        design = np.empty((len(inputs), *self.weights.shape[1:]), np.float32)
        _encode(rule.table, inputs, self.mean, design)
        flat = design.reshape(len(design), -1)
        matrix = self.weights.reshape(-1, flat.shape[1])
        if len(flat) > _FEW_ROWS:
            return flat @ matrix.T + self.level[self.targets]
        return (matrix @ flat[:, :, None])[:, :, 0] + self.level[self.targets]

    def norms(self) -> Array:
        return np.sqrt(np.einsum("jldi,jldi->jli", self.weights, self.weights), dtype=float)

    def curves(self, rule: Rule, places: Places, grids: Array) -> Array:
        features = np.empty((len(self.mean), grids.size))
        look_up(rule.table, grids.ravel(), features)
        on_grids = features.reshape(-1, *grids.shape)[:, places.source]
        is_present = rule.lags[places.term] == 0
        present_mean = self.present_mean[:, places.source]
        mean = np.where(is_present, present_mean, self.mean[:, places.source])
        weights = self.weights[places.target, places.term, :, places.source]
        return np.einsum("ed,dep->ep", weights, on_grids - mean[..., None])


@compiled
def _follow_level(values: Array, level: Array, seen: Array) -> Array:
    """Take the rows into the running means. Give each value's rate in them, or 0 if missing."""
    rates = np.zeros(values.shape)
    for t in range(len(values)):
        for i in range(len(level)):
            if not np.isnan(values[t, i]):
                seen[i] = min(seen[i] + 1, _MEMORY)
                rates[t, i] = 1 / seen[i]
                level[i] += (values[t, i] - level[i]) * rates[t, i]
    return rates


@compiled
def _centred_features(table: Array, values: Array, rates: Array, mean: Array) -> Array:
    """The (rows, features, sources) features less their means, which first take in the last rows.

    Those are the rows that `rates` covers. A missing value stands at the mean.
    """
    features = np.empty((len(values), *mean.shape))
    lead = len(values) - len(rates)
    for t in range(len(values)):
        look_up(table, values[t], features[t])
    for t in range(len(rates)):
        for d in range(len(mean)):
            for i in range(values.shape[1]):
                mean[d, i] += (features[lead + t, d, i] - mean[d, i]) * rates[t, i]
    for t in range(len(values)):
        for d in range(len(mean)):
            for i in range(values.shape[1]):
                missing = np.isnan(values[t, i])
                features[t, d, i] = 0.0 if missing else features[t, d, i] - mean[d, i]
    return features


@compiled
def _lay_out(lagged: Array, present: Array, lags: Array, design: Array, power: Array) -> None:
    """Fill the (rows, lags, features, sources) design, and its (rows, features) mean squares."""
    sources = design.shape[3]
    for t in range(len(design)):
        for k in range(len(lags)):
            features = lagged[t + lags[-1] - lags[k]] if lags[k] else present[t]
            for d in range(len(features)):
                squares = 0.0
                for i in range(sources):
                    design[t, k, d, i] = features[d, i]
                    squares += features[d, i] * features[d, i]
                power[t, d] += squares / (len(lags) * sources)


@compiled
def _encode(table: Array, inputs: Array, mean: Array, design: Array) -> None:
    """Fill the design from (rows, lags, sources) inputs. A missing one stands at the mean."""
    features = np.empty_like(mean)
    for t in range(len(inputs)):
        for k in range(inputs.shape[1]):
            look_up(table, inputs[t, k], features)
            for d in range(len(mean)):
                for i in range(inputs.shape[2]):
                    missing = np.isnan(inputs[t, k, i])
                    design[t, k, d, i] = 0.0 if missing else features[d, i] - mean[d, i]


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
    """Turn `moves`, the predictions from before the block, into each row's step times its error.

    This is forward substitution: the move on row s adds gram[t, s] times itself to the prediction
    of row t. The errors go to the columns of `errors` from `start` on.
    """
    # With terms at lag 0, `gram` counts a target's own present value as an input.
    # `own` holds the weights that it would have learned, to take their effect back.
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
def _move(
    weights: Array, decay: float, change: Array, targets: Array, present: bool, norms: Array
) -> None:
    """Set weights to decay·weights + change, and take each function's norm in the same pass."""
    kept = np.float32(decay)
    for j in range(len(weights)):
        for k in range(weights.shape[1]):
            norm = norms[j, k]
            for i in range(len(norm)):
                norm[i] = 0
            for d in range(weights.shape[2]):
                weight = weights[j, k, d]
                added = change[j, k, d]
                if present and k == 0:
                    added[targets[j]] = 0
                for i in range(len(norm)):
                    weight[i] = kept * weight[i] + added[i]
                    norm[i] += weight[i] * weight[i]
            for i in range(len(norm)):
                norm[i] = np.sqrt(norm[i])


@compiled
def _shrink(weights: Array, factors: Array) -> None:
    """Multiply each function by its factor, from the (targets, lags, sources) ones."""
    for j in range(len(weights)):
        for k in range(weights.shape[1]):
            factor = factors[j, k]
            for d in range(weights.shape[2]):
                weight = weights[j, k, d]
                for i in range(len(factor)):
                    weight[i] *= factor[i]
