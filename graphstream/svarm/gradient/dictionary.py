"""Algorithm 1 as the paper states it: each function is a sum of kernels at the latest samples."""

from dataclasses import dataclass
from typing import ClassVar, Self

import numpy as np

from graphstream.state.schema import record
from graphstream.svarm.gradient.expansion import Expansion, Rule, add_noise
from graphstream.typing import Array

_LATEST = 32  # the samples over which a function's mean is taken


@record("gradient.dictionary")
@dataclass
class Dictionary(Expansion):
    """Updates (14), (16) and (17), with the oldest sample dropped once the budget is spent.

    Attributes
    ----------
    alpha
        The (lags, sources, budget) coefficients of each target.
    squares
        αᵀKα for each target, lag and source, kept up to date by each change to α.
    samples, known
        The (lags, sources, budget) inputs, in a ring, and which of them were not missing.
    count
        The rows learned.
    """

    alpha: Array
    squares: Array
    samples: Array
    known: Array
    count: int = 0

    BY_TARGET: ClassVar = (*Expansion.BY_TARGET, "alpha", "squares")
    BY_SOURCE: ClassVar = {"alpha": 2, "squares": 2, "samples": 1, "known": 1}

    @classmethod
    def empty(cls, rule: Rule) -> Self:
        ring = (len(rule.lags), 0, rule.budget)
        targets, noise, loss = np.zeros(0, np.int64), np.zeros((0, len(rule.spectrum))), np.zeros(0)
        alpha, squares = np.zeros((0, *ring)), np.zeros((0, *ring[:2]))
        return cls(targets, noise, loss, alpha, squares, np.zeros(ring), np.zeros(ring, bool))

    def learn(self, rule: Rule, values: Array, usable: Array) -> Array:
        errors, steps = np.full((len(usable), len(self.targets)), np.nan), np.zeros(len(usable))
        for t in np.flatnonzero(usable):
            row = t + rule.lags[-1]
            errors[t], steps[t] = self._step(rule, values[row - rule.lags], values[row, self.targets])
        add_noise(self.noise, errors, steps, np.tile(rule.spectrum, (len(usable), 1)), 1 / rule.budget)
        return errors

    def predict(self, rule: Rule, inputs: Array) -> Array:
        return np.array([self._evaluate(self._similarities(rule, x)).sum((1, 2)) for x in inputs])

    def norms(self) -> Array:
        return np.sqrt(self.squares)

    def curves(self, rule: Rule, edges: tuple[Array, ...], grids: Array) -> Array:
        target, lag, source = edges
        curves = np.empty((len(target), grids.shape[1]))
        for k, i in set(zip(lag.tolist(), source.tolist(), strict=True)):
            which = (lag == k) & (source == i)
            similarities = rule.kernel(self.samples[k, i, :, None], grids[i]) - self._typical(rule, k, i)[:, None]
            curves[which] = np.einsum("eb,bp->ep", self.alpha[target[which], k, i], similarities)
        return curves

    def _step(self, rule: Rule, inputs: Array, wanted: Array) -> tuple[Array, float]:
        slot, known = self.count % rule.budget, ~np.isnan(inputs)
        x, oldest = np.where(known, inputs, 0), self.samples[..., slot]
        at_x, itself = self._evaluate(self._similarities(rule, inputs)), rule.kernel(x, x) * known
        error = wanted - at_x.sum((1, 2))
        step = float(rule.steps(itself.sum().reshape(1))[0])
        if self.count >= rule.budget:
            dropped = self.alpha[..., slot]
            at_oldest = self._evaluate(rule.kernel(oldest[..., None], self.samples))
            self.squares += dropped * (dropped * rule.kernel(oldest, oldest) - 2 * at_oldest)
            at_x -= dropped * rule.kernel(oldest, x)
        decay = rule.regularizer.decay(step * rule.penalty)
        if decay is not None:
            self._scale(np.array(decay))
            at_x *= decay
        added = (step * np.where(np.isnan(error), 0, error))[:, None, None] * known
        if rule.lags[0] == 0:
            added[np.arange(len(added)), 0, self.targets] = 0
        self.alpha[..., slot], self.samples[..., slot], self.known[..., slot] = added, x, known
        self.squares = np.maximum(self.squares + added * (added * itself + 2 * at_x), 0)
        if decay is None:
            self._scale(rule.shrinkage(self.norms(), step))
        self.count += 1
        return error, step

    def _scale(self, factors: Array) -> None:
        self.alpha[..., : self.count + 1] *= factors[..., None]
        self.squares *= factors**2

    def _evaluate(self, similarities: Array) -> Array:
        return np.vecdot(self.alpha[..., : similarities.shape[-1]], similarities)

    def _similarities(self, rule: Rule, inputs: Array) -> Array:
        """k(input, sample) for each sample so far. A missing input stands at the mean of its features."""
        missing = np.isnan(inputs)
        similarities = rule.kernel(np.where(missing, 0, inputs)[..., None], self.samples[..., : self.count])
        for k, i in np.argwhere(missing):
            similarities[k, i] = self._typical(rule, k, i)[: self.count]
        return similarities

    def _typical(self, rule: Rule, k: int, i: int) -> Array:
        """The mean similarity of each sample of one input to its latest values."""
        latest = np.roll(np.arange(rule.budget), -self.count)
        latest = latest[self.known[k, i, latest]][-_LATEST:]
        return rule.kernel(self.samples[k, i, :, None], self.samples[k, i, latest]).sum(1) / max(len(latest), 1)
