"""The functions into a set of targets: an expansion for each kernel, mixed as in Remark 3."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from graphstream.errors import GraphstreamError
from graphstream.state.schema import record
from graphstream.svarm.features.innovations import Inputs
from graphstream.svarm.gradient.expansion import Expansion, Places, Rule
from graphstream.svarm.gradient.feature_map import TILE
from graphstream.svarm.norms import EdgeFunctions, noise_ceiling
from graphstream.typing import Array

DENSE_NODES = 2000  # past this, only the asserted edges have scores: all would take over 32 MB
COPIED = 4 * TILE  # the targets that a look at the graph copies at once, to bound its memory
_MEMORY = 256  # the rows over which kernels are compared
_TEMPERING = 0.5  # of the likelihood, so that a small lead does not take all the weight
_DIVERGED = 1e12  # an error that no stable run reaches
_LEAST_LOSS = 1e-300  # kernels that have made no error yet share alike


class Estimate(NamedTuple):
    """The edges into some targets, and the (kernels, targets) shares."""

    functions: EdgeFunctions
    shares: Array


@record("gradient.bank")
@dataclass
class Ensemble:
    """One expansion for each kernel, weighted for each target by its recent errors.

    Targets are independent, so an ensemble may hold all of them or a shard. Its methods take a
    rule for each kernel. `prior` has the (targets, sources) weights, unless all are neutral.
    """

    expansions: list[Expansion]
    prior: Array | None = None

    @property
    def targets(self) -> Array:
        """The positions of this ensemble's targets among the nodes."""
        return self.expansions[0].targets

    def take(self, kept: Array) -> "Ensemble":
        """A copy for some of the targets, by their places here."""
        prior = None if self.prior is None else self.prior[kept]
        return Ensemble([expansion.take(kept) for expansion in self.expansions], prior)

    @staticmethod
    def join(shards: list["Ensemble"]) -> "Ensemble":
        """One ensemble from the shards of all the targets."""
        by_kernel = zip(*(shard.expansions for shard in shards), strict=True)
        joined = Ensemble([parts[0].join(list(parts)) for parts in by_kernel])
        priors = [shard.prior for shard in shards if shard.prior is not None]
        if priors:
            by_target = np.argsort(np.concatenate([shard.targets for shard in shards]))
            joined.prior = np.concatenate(priors)[by_target]
        return joined

    def reindex(
        self, rules: list[Rule], origin: Array, targets: Array, prior: Array | None
    ) -> None:
        """Follow a change in the nodes. `targets` are those that stay here, and the new ones.

        `prior` has the (source, target) weights of all the nodes.
        """
        self.expansions = [expansion.reindex(origin, targets) for expansion in self.expansions]
        self.prior = None if prior is None else prior.T[targets]

    def learn(self, rules: list[Rule], inputs: Inputs) -> Array:
        """Step on each usable row, and give the (rows, targets) forecasts from before its step."""
        allowed = None if self.prior is None else self.prior > 0
        outcomes = [each.learn(rule, inputs, allowed) for each, rule in self._with(rules)]
        if any((np.abs(outcome.errors) > _DIVERGED).any() for outcome in outcomes):
            raise GraphstreamError(
                "The updates have diverged. Lower the step or leave it out, and keep scale on."
            )
        if len(rules) == 1:
            return outcomes[0].forecasts
        shares = self._shares()
        fading = (1 - 1 / _MEMORY) ** len(inputs.usable)
        for expansion, outcome in zip(self.expansions, outcomes, strict=True):
            expansion.loss = expansion.loss * fading + np.nansum(outcome.errors**2, axis=0)
        return (shares[:, None] * [outcome.forecasts for outcome in outcomes]).sum(0)

    def predict(self, rules: list[Rule], inputs: Array) -> Array:
        """The (rows, targets) predictions from (rows, lags, sources) inputs."""
        if len(rules) == 1:
            return self.expansions[0].predict(rules[0], inputs)
        predictions = [each.predict(rule, inputs) for each, rule in self._with(rules)]
        return (self._shares()[:, None] * predictions).sum(0)

    def look(
        self, rules: list[Rule], inputs: Inputs, grids: Array, threshold: float
    ) -> list[Estimate]:
        """The estimate as it would be after these rows, in parts. Only copies learn them."""
        estimates = []
        for start in range(0, len(self.targets), COPIED):
            stop = min(start + COPIED, len(self.targets))
            part = self.take(np.arange(start, stop))
            if len(inputs.usable):
                part.learn(rules, inputs)
            functions = part._functions(rules, grids, threshold)
            estimates.append(Estimate(functions, part._shares()))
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
        prior = np.ones((len(self.targets), 1)) if self.prior is None else self.prior
        ceiling = np.zeros(prior.shape)
        for share, expansion in zip(shares, self.expansions, strict=True):
            norms += share[:, None, None] * expansion.norms()
            own_ceiling = noise_ceiling(expansion.noise[:, None], len(lags) * nodes**2, prior)
            ceiling += share[:, None] * own_ceiling

        places = Places(*np.nonzero(norms > threshold * ceiling[:, None]))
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

    def reindex(self, origin: Array, prior: Array | None) -> None:
        """Follow a change in the set of nodes, whose (source, target) weights are `prior`."""
        self.ensemble.reindex(self.rules, origin, np.arange(len(origin)), prior)

    def gather(self) -> Ensemble:
        """The ensemble of all the targets."""
        return self.ensemble

    def share(self, nodes: int) -> int:
        """How many of so many targets this machine holds."""
        return nodes

    def close(self) -> None:
        """Free what is held outside this process."""
