"""What both forms of Algorithm 1 share: the settings of the update, and state split by target."""

import abc
import copy
from dataclasses import dataclass
from typing import ClassVar, NamedTuple, Self

import numpy as np

from graphstream.core import rows
from graphstream.core.kernel import Kernel
from graphstream.core.regularizer import Regularizer
from graphstream.numeric.compiled import compiled
from graphstream.svarm.features.innovations import Inputs
from graphstream.typing import Array

_MOST_CORRECTION = 0.5  # the share of a row's error that a default step may remove; 2 diverges
_LONGEST_STEP = 0.004  # by default, for features of total variance 1: a memory of 250 rows or more
_LEAST_NORM = 1e-30  # stands for a divisor of zero, in single precision too


@dataclass(frozen=True)
class Rule:
    """The settings of the update, for one kernel.

    Attributes
    ----------
    table, spectrum
        The (grid, features) centred features of the kernel, and their variances.
    regularizer, penalty
        Ω and λ.
    lags
        The lags of the model's terms, from 0 or 1.
    step
        η, or None for a step that is set on each row.
    budget
        The samples that a dictionary keeps.
    """

    kernel: Kernel
    table: Array
    spectrum: Array
    regularizer: Regularizer
    lags: Array
    step: float | None
    penalty: float
    budget: int

    @property
    def instantaneous(self) -> bool:
        """Whether the first term is at lag 0, where a target must not be its own input."""
        return bool(self.lags[0] == 0)

    def steps(self, energy: Array) -> Array:
        """η on rows whose features have these squared norms, by default as in normalised LMS."""
        if self.step is not None:
            return np.full(len(energy), float(self.step))
        least_energy = _MOST_CORRECTION / _LONGEST_STEP * self.spectrum.sum()
        return _MOST_CORRECTION / np.maximum(energy, least_energy, dtype=float)

    def shrinkage(self, norms: Array, step: float) -> Array:
        """The factors by which the proximal step of (17) multiplies functions of these norms."""
        shrunk = self.regularizer.prox(norms, step * self.penalty)
        return shrunk / np.maximum(norms, _LEAST_NORM)


class Places(NamedTuple):
    """Where some functions stand in `Expansion.norms`. A term is a position in `Rule.lags`."""

    target: Array
    term: Array
    source: Array


class Outcome(NamedTuple):
    """The (rows, targets) errors of the steps, and the forecasts from the lagged terms alone."""

    errors: Array
    forecasts: Array


@dataclass
class Expansion(abc.ABC):
    """The functions from every source, at every lag, into some of the targets.

    Attributes
    ----------
    targets
        The positions of the targets among the nodes, rising.
    noise
        (targets, features): the variance that each coefficient would have if no edge were real.
    loss
        Each target's squared errors, summed with fading weights.
    """

    targets: Array
    noise: Array
    loss: Array

    BY_TARGET: ClassVar[tuple[str, ...]] = ("targets", "noise", "loss")
    """The arrays whose first axis is the target."""
    BY_SOURCE: ClassVar[dict[str, int]] = {}
    """The axis of the source, in each array that has one."""

    @classmethod
    @abc.abstractmethod
    def empty(cls, rule: Rule) -> Self:
        """The state for no nodes."""

    @abc.abstractmethod
    def learn(self, rule: Rule, inputs: Inputs, allowed: Array | None) -> Outcome:
        """Step on each usable row. An error is NaN where there is no step.

        Functions outside the (targets, sources) mask `allowed` stay at zero.
        """

    @abc.abstractmethod
    def predict(self, rule: Rule, inputs: Array) -> Array:
        """The (rows, targets) sums of the functions at (rows, lags, sources) inputs."""

    @abc.abstractmethod
    def norms(self) -> Array:
        """The (targets, lags, sources) norms of the functions in the kernel's space."""

    @abc.abstractmethod
    def curves(self, rule: Rule, places: Places, grids: Array) -> Array:
        """These functions, less their means, each on its source's row of `grids`."""

    def take(self, kept: Array) -> Self:
        """A copy for some of the targets, by their places here."""
        taken = {name: getattr(self, name)[kept] for name in self.BY_TARGET}
        return type(self)(**taken, **self._copy_shared())

    def reindex(self, origin: Array, targets: Array) -> Self:
        """The state for these targets among new nodes, whose former places are in `origin`."""
        former = origin[targets]
        places = np.where(former >= 0, np.searchsorted(self.targets, former), -1)
        carried = {name: rows.carry(getattr(self, name), places) for name in self.BY_TARGET}
        moved = type(self)(**carried, **self._copy_shared())
        moved.targets = targets
        for name, axis in self.BY_SOURCE.items():
            setattr(moved, name, rows.carry(getattr(moved, name), origin, axis))
        return moved

    @classmethod
    def join(cls, parts: list[Self]) -> Self:
        """One state from those of all the targets."""
        count = sum(len(part.targets) for part in parts)
        joined = {}
        for name in cls.BY_TARGET:
            first = getattr(parts[0], name)
            joined[name] = np.empty((count, *first.shape[1:]), first.dtype)
            for part in parts:
                joined[name][part.targets] = getattr(part, name)
        return cls(**joined, **parts[0]._copy_shared())

    def _copy_shared(self) -> dict[str, Array]:
        """Copies of the fields that are the same whatever the targets."""
        fields = vars(self).items()
        return {name: copy.copy(held) for name, held in fields if name not in self.BY_TARGET}


@compiled
def add_noise(noise: Array, errors: Array, steps: Array, power: Array, fading: float) -> None:
    """Advance `Expansion.noise` over rows whose features have the mean squares `power`.

    A step adds η·error·feature to a coefficient, and takes the share η·power off what it held.
    `fading` is what a row takes off its variance besides, as when a dictionary drops a sample.
    """
    for target in range(len(noise)):
        for feature in range(noise.shape[1]):
            gained = 0.0
            lost = 0.0
            for t in range(len(errors)):
                if not np.isnan(errors[t, target]):
                    gained += (steps[t] * errors[t, target]) ** 2 * power[t, feature]
                    lost += 2 * steps[t] * power[t, feature] + fading
            noise[target, feature] = (noise[target, feature] + gained) / (1 + lost)
