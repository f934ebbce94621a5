"""Algorithm 1 as the paper states it: each function is a sum of kernels at the latest samples."""

from dataclasses import dataclass
from typing import ClassVar, Self

import numpy as np

from graphstream.state.schema import record
from graphstream.svarm.features.innovations import Inputs
from graphstream.svarm.features.scaling import observed_mean
from graphstream.svarm.gradient.expansion import Expansion, Outcome, Places, Rule, add_noise
from graphstream.typing import Array

_MEAN_SAMPLES = 32  # the latest samples, over which a function's mean is taken; each costs a pass


@record("gradient.dictionary")
@dataclass
class Dictionary(Expansion):
    """Updates (14), (16) and (17), with the oldest sample dropped once the budget is spent.

    Attributes
    ----------
    alpha
        The (targets, lags, sources, budget) coefficients.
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
        terms = len(rule.lags)
        return cls(
            targets=np.zeros(0, np.int64),
            noise=np.zeros((0, len(rule.spectrum))),
            loss=np.zeros(0),
            alpha=np.zeros((0, terms, 0, rule.budget)),
            squares=np.zeros((0, terms, 0)),
            samples=np.zeros((terms, 0, rule.budget)),
            known=np.zeros((terms, 0, rule.budget), bool),
        )

    def learn(self, rule: Rule, inputs: Inputs, allowed: Array | None) -> Outcome:
        count = len(inputs.usable)
        effects = np.full((count, len(self.targets), len(rule.lags)), np.nan)
        steps = np.zeros(count)
        for t in np.flatnonzero(inputs.usable):
            row = inputs.lagged[t + rule.lags[-1] - rule.lags]
            if rule.instantaneous:
                row[0] = inputs.present[t]
            effects[t], steps[t] = self._step(rule, row, inputs.present[t, self.targets], allowed)
        errors = inputs.present.take(self.targets, axis=1) - effects.sum(2)
        power = np.tile(rule.spectrum, (count, 1))
        add_noise(self.noise, errors, steps, power, 1 / rule.budget)
        if rule.instantaneous:  # these functions are not centred, so their mean is no surprise
            effects[..., 0] = observed_mean(effects[..., 0])
        return Outcome(errors, effects.sum(2))

    def predict(self, rule: Rule, inputs: Array) -> Array:
        effects = (self._evaluate(self._similarities(rule, row)) for row in inputs)
        return np.array([effect.sum((1, 2)) for effect in effects])

    def norms(self) -> Array:
        return np.sqrt(self.squares)

    def curves(self, rule: Rule, places: Places, grids: Array) -> Array:
        curves = np.empty((len(places.target), grids.shape[1]))
        for term, source in set(zip(places.term.tolist(), places.source.tolist(), strict=True)):
            chosen = (places.term == term) & (places.source == source)
            similarities = rule.kernel(self.samples[term, source, :, None], grids[source])
            centred = similarities - self._mean_similarities(rule, term, source)[:, None]
            alpha = self.alpha[places.target[chosen], term, source]
            curves[chosen] = np.einsum("eb,bp->ep", alpha, centred)
        return curves

    def _step(
        self, rule: Rule, inputs: Array, wanted: Array, allowed: Array | None
    ) -> tuple[Array, float]:
        """Learn one row of (lags, sources) inputs. Give the (targets, lags) effects, and η."""
        slot = self.count % rule.budget
        known = ~np.isnan(inputs)
        x = np.where(known, inputs, 0)
        f_x = self._evaluate(self._similarities(rule, inputs))
        k_xx = rule.kernel(x, x) * known
        effects = f_x.sum(2)
        error = wanted - effects.sum(1)
        step = float(rule.steps(k_xx.sum().reshape(1))[0])

        if self.count >= rule.budget:
            # The oldest sample leaves: ‖f − a·k(s, ·)‖² = ‖f‖² + a·(a·k(s, s) − 2·f(s)).
            oldest = self.samples[..., slot]
            dropped = self.alpha[..., slot]
            f_oldest = self._evaluate(rule.kernel(oldest[..., None], self.samples))
            self.squares += dropped * (dropped * rule.kernel(oldest, oldest) - 2 * f_oldest)
            f_x -= dropped * rule.kernel(oldest, x)

        decay = rule.regularizer.decay(step * rule.penalty)
        if decay is not None:  # (16) multiplies the earlier coefficients by 1 − ηλ
            self._scale(np.array(decay))
            f_x *= decay

        # (14) appends η·error: ‖f + a·k(x, ·)‖² = ‖f‖² + a·(a·k(x, x) + 2·f(x)).
        coefficient = step * np.where(np.isnan(error), 0, error)
        added = coefficient[:, None, None] * known
        if rule.instantaneous:
            added[np.arange(len(added)), 0, self.targets] = 0
        if allowed is not None:
            added *= allowed[:, None]
        self.alpha[..., slot] = added
        self.samples[..., slot] = x
        self.known[..., slot] = known
        self.squares = np.maximum(self.squares + added * (added * k_xx + 2 * f_x), 0)

        if decay is None:  # (17) shrinks each function by its norm
            self._scale(rule.shrinkage(self.norms(), step))
        self.count += 1
        return effects, step

    def _scale(self, factors: Array) -> None:
        self.alpha[..., : self.count + 1] *= factors[..., None]
        self.squares *= factors**2

    def _evaluate(self, similarities: Array) -> Array:
        """The (targets, lags, sources) values of the functions, Σ α·k(x, sample)."""
        return np.vecdot(self.alpha[..., : similarities.shape[-1]], similarities)

    def _similarities(self, rule: Rule, inputs: Array) -> Array:
        """k(input, sample) for each sample so far. A missing input stands at the mean."""
        missing = np.isnan(inputs)
        filled = np.where(missing, 0, inputs)
        similarities = rule.kernel(filled[..., None], self.samples[..., : self.count])
        for term, source in np.argwhere(missing):
            similarities[term, source] = self._mean_similarities(rule, term, source)[: self.count]
        return similarities

    def _mean_similarities(self, rule: Rule, term: int, source: int) -> Array:
        """The mean similarity of each sample of one input to its latest values."""
        samples = self.samples[term, source]
        oldest_first = np.roll(np.arange(rule.budget), -self.count)
        latest = oldest_first[self.known[term, source, oldest_first]][-_MEAN_SAMPLES:]
        return rule.kernel(samples[:, None], samples[latest]).sum(1) / max(len(latest), 1)
