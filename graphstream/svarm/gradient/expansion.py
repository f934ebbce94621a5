"""What the two forms of Algorithm 1 share: the update rule's settings, and state that splits by target."""

import abc
import copy
from dataclasses import dataclass
from typing import ClassVar, Self

import numpy as np

from graphstream.core import rows
from graphstream.core.kernel import Kernel
from graphstream.core.regularizer import Regularizer
from graphstream.numeric.compiled import compiled
from graphstream.typing import Array

_SHARE = 0.5  # the most of a row's error that a default step removes. Below 2, no run can diverge.
_RATE = 0.004  # the longest default step, for features of total variance 1


@dataclass(frozen=True)
class Rule:
    """The settings of the update, for one kernel.

    `table` holds the centred features on the grid of `features.GRID`, and `spectrum` their variances.
    `lags` lists the lags of the model's terms, from 0 or 1.
    """

    kernel: Kernel
    table: Array
    spectrum: Array
    regularizer: Regularizer
    lags: Array
    step: float | None
    penalty: float
    budget: int

    def steps(self, energy: Array) -> Array:
        """The step on rows whose features have these squared norms."""
        if self.step is not None:
            return np.full(len(energy), float(self.step))
        return _SHARE / np.maximum(energy, _SHARE / _RATE * self.spectrum.sum(), dtype=float)

    def shrinkage(self, norms: Array, step: float) -> Array:
        """The factors by which the proximal step multiplies functions of these norms."""
        return self.regularizer.prox(norms, step * self.penalty) / np.maximum(norms, 1e-30)


@dataclass
class Expansion(abc.ABC):
    """The functions from every source, at every lag, into some of the targets.

    Methods take `values`: standardised rows, after as many earlier ones as the longest lag.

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

    BY_TARGET: ClassVar[tuple[str, ...]] = ("targets", "noise", "loss")  # arrays whose first axis is the target
    BY_SOURCE: ClassVar[dict[str, int]] = {}  # the axis of the source, in each array that has one

    @classmethod
    @abc.abstractmethod
    def empty(cls, rule: Rule) -> Self:
        """The state for no nodes."""

    @abc.abstractmethod
    def learn(self, rule: Rule, values: Array, usable: Array) -> Array:
        """Step on each usable row. The (rows, targets) errors come back, NaN where nothing was learned."""

    @abc.abstractmethod
    def predict(self, rule: Rule, inputs: Array) -> Array:
        """The (rows, targets) sums of the functions at (rows, lags, sources) inputs."""

    @abc.abstractmethod
    def norms(self) -> Array:
        """The (targets, lags, sources) norms of the functions in the kernel's space."""

    @abc.abstractmethod
    def curves(self, rule: Rule, edges: tuple[Array, ...], grids: Array) -> Array:
        """The functions at these places in `norms`, each on its source's row of `grids`, less their means."""

    def take(self, kept: Array) -> Self:
        """A copy for some of the targets, by their places here. A place of −1 makes a new target."""
        state = vars(self)
        own = {name: rows.carry(state[name], kept) for name in self.BY_TARGET}
        return type(self)(**{name: own[name] if name in own else copy.copy(state[name]) for name in state})

    def reindex(self, origin: Array, targets: Array) -> Self:
        """The state for these targets among a new set of nodes, with the former place of each node in `origin`."""
        former = origin[targets]
        moved = self.take(np.where(former >= 0, np.searchsorted(self.targets, former), -1))
        moved.targets = targets
        for name, axis in self.BY_SOURCE.items():
            setattr(moved, name, rows.carry(getattr(moved, name), origin, axis))
        return moved

    @classmethod
    def join(cls, parts: list[Self]) -> Self:
        """One state from those of all the targets."""
        whole = {}
        for name in cls.BY_TARGET:
            first = getattr(parts[0], name)
            whole[name] = np.empty((sum(len(part.targets) for part in parts), *first.shape[1:]), first.dtype)
            for part in parts:
                whole[name][part.targets] = getattr(part, name)
        return cls(**{name: whole[name] if name in whole else copy.copy(held) for name, held in vars(parts[0]).items()})


@compiled
def add_noise(noise: Array, errors: Array, steps: Array, power: Array, fading: float) -> None:
    """Advance `Expansion.noise` over rows whose features have the (rows, features) mean squares `power`."""
    for j in range(len(noise)):
        for d in range(noise.shape[1]):
            gained = lost = 0.0
            for t in range(len(errors)):
                if not np.isnan(errors[t, j]):
                    gained += (steps[t] * errors[t, j]) ** 2 * power[t, d]
                    lost += 2 * steps[t] * power[t, d] + fading
            noise[j, d] = (noise[j, d] + gained) / (1 + lost)
