"""The functions into a set of targets: an expansion for each kernel, mixed as in Remark 3."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from graphstream.state.schema import record
from graphstream.svarm.gradient.expansion import Expansion, Places, Rule
from graphstream.svarm.gradient.feature_map import TILE
from graphstream.svarm.norms import EdgeFunctions, noise_ceiling
from graphstream.typing import Array

DENSE_NODES = 2000  # past this, only the asserted edges have scores: all would take over 32 MB
COPIED = 4 * TILE  # the targets that a look at the graph copies at once, to bound its memory
_MEMORY = 256  # the rows over which kernels are compared
_TEMPERING = 0.5  # of the likelihood, so that a small lead does not take all the weight
_LEAST_LOSS = 1e-300  # kernels that have made no error yet share alike


class Estimate(NamedTuple):
    """The edges into some targets, their (rows, targets) errors, and (kernels, targets) shares."""

    functions: EdgeFunctions
    errors: Array
    shares: Array


@record("gradient.bank")
@dataclass
class Ensemble:
    """One expansion for each kernel, weighted for each target by its recent errors.

    Targets are independent, so an ensemble may hold all of them or a shard. Its methods take a
    rule for each kernel.
    """

    expansions: list[Expansion]

    @property
    def targets(self) -> Array:
        """The positions of this ensemble's targets among the nodes."""
        return self.expansions[0].targets

    def take(self, kept: Array) -> "Ensemble":
        """A copy for some of the targets, by their places here."""
        return Ensemble([expansion.take(kept) for expansion in self.expansions])

    @staticmethod
    def join(shards: list["Ensemble"]) -> "Ensemble":
        """One ensemble from the shards of all the targets."""
        by_kernel = zip(*(shard.expansions for shard in shards), strict=True)
        return Ensemble([parts[0].join(list(parts)) for parts in by_kernel])

    def reindex(self, rules: list[Rule], origin: Array, targets: Array) -> None:
        """Follow a change in the nodes. `targets` are those that stay here, and the new ones."""
        self.expansions = [expansion.reindex(origin, targets) for expansion in self.expansions]

    def learn(self, rules: list[Rule], values: Array, usable: Array) -> Array:
        """Step on each usable row, and give the (rows, targets) errors from before each step."""
        if len(rules) == 1:
            return self.expansions[0].learn(rules[0], values, usable)
        shares = self._shares()
        errors = np.array([each.learn(rule, values, usable) for each, rule in self._with(rules)])
        fading = (1 - 1 / _MEMORY) ** len(usable)
        for expansion, own_errors in zip(self.expansions, errors, strict=True):
            expansion.loss = expansion.loss * fading + np.nansum(own_errors**2, axis=0)
        return (shares[:, None] * errors).sum(0)

    def predict(self, rules: list[Rule], inputs: Array) -> Array:
        """The (rows, targets) predictions from (rows, lags, sources) inputs."""
        if len(rules) == 1:
            return self.expansions[0].predict(rules[0], inputs)
        predictions = [each.predict(rule, inputs) for each, rule in self._with(rules)]
        return (self._shares()[:, None] * predictions).sum(0)

    def look(
        self, rules: list[Rule], values: Array, usable: Array, grids: Array, threshold: float
    ) -> list[Estimate]:
        """The estimate as it would be after these rows, in parts. Only copies learn them."""
        estimates = []
        for start in range(0, len(self.targets), COPIED):
            stop = min(start + COPIED, len(self.targets))
            part = self.take(np.arange(start, stop))
            errors = np.empty((0, stop - start))
            if len(usable):
                errors = part.learn(rules, values, usable)
            functions = part._functions(rules, grids, threshold)
            estimates.append(Estimate(functions, errors, part._shares()))
        return estimates

    def _with(self, rules: list[Rule]) -> Iterator[tuple[Expansion, Rule]]:
        return zip(self.expansions, rules, strict=True)

    def _shares(self) -> Array:
        """The (kernels, targets) weights: the tempered Gaussian likelihood of the recent rows."""
        loss = np.array([expansion.loss for expansion in self.expansions]) + _LEAST_LOSS
        likelihood = (loss.min(0) / loss) ** (_TEMPERING * _MEMORY / 2)
        return likelihood / likelihood.sum(0)

    def _functions(self, rules: list[Rule], grids: Array, threshold: float) -> EdgeFunctions:
        """The functions whose norms pass `threshold` times the most that noise would give."""
        nodes = len(grids)
        lags = rules[0].lags
        shares = self._shares()
        norms = np.zeros((len(self.targets), len(lags), nodes))
        ceiling = np.zeros(len(self.targets))
        for share, expansion in zip(shares, self.expansions, strict=True):
            norms += share[:, None, None] * expansion.norms()
            ceiling += share * noise_ceiling(expansion.noise, len(lags) * nodes**2)

        places = Places(*np.nonzero(norms > threshold * ceiling[:, None, None]))
        curves = np.zeros((len(places.target), grids.shape[1]))
        for share, (expansion, rule) in zip(shares, self._with(rules), strict=True):
            curves += share[places.target, None] * expansion.curves(rule, places, grids)

        scores = None
        if nodes <= DENSE_NODES:
            scores = np.sqrt(np.einsum("jli,jli->ji", norms, norms))
        return EdgeFunctions(
            source=places.source,
            target=self.targets[places.target],
            lag=lags[places.term],
            norm=norms[places],
            curves=curves,
            targets=self.targets,
            scores=scores,
        )


class Executor:
    """Runs the methods of ensembles that cover all the targets between them.

    Here that is one ensemble, in this process. A subclass may keep shards elsewhere.
    """

    def __init__(self, ensemble: Ensemble, rules: list[Rule]):
        self.ensemble = ensemble
        self.rules = rules

    def by_target(self, method: str, *arguments: Any) -> Array:
        """The (rows, nodes) result of `Ensemble.learn` or `Ensemble.predict`."""
        return getattr(self.ensemble, method)(self.rules, *arguments)

    def look(self, *arguments: Any) -> list[Estimate]:
        """The parts of `Ensemble.look`, for all the targets."""
        return self.ensemble.look(self.rules, *arguments)

    def reindex(self, origin: Array) -> None:
        """Follow a change in the set of nodes."""
        self.ensemble.reindex(self.rules, origin, np.arange(len(origin)))

    def gather(self) -> Ensemble:
        """The ensemble of all the targets."""
        return self.ensemble

    def share(self, nodes: int) -> int:
        """How many of so many targets this machine holds."""
        return nodes

    def close(self) -> None:
        """Free what is held outside this process."""
