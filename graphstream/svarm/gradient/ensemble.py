"""The functions into a set of targets, one expansion for each kernel, weighted by their recent errors."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from graphstream.state.schema import record
from graphstream.svarm.gradient.expansion import Expansion, Rule
from graphstream.svarm.gradient.feature_map import TILE
from graphstream.svarm.norms import EdgeFunctions, noise_ceiling
from graphstream.typing import Array

DENSE_NODES = 2000  # past this, only the asserted edges have scores
COPIED = 4 * TILE  # the targets that a look at the graph copies at once
_MEMORY = 256  # the rows over which kernels are compared


@record("gradient.bank")
@dataclass
class Ensemble:
    """Targets are independent, so a bank may hold all of them or a shard. Methods take a rule for each kernel."""

    expansions: list[Expansion]

    @property
    def targets(self) -> Array:
        """The positions of this bank's targets among the nodes."""
        return self.expansions[0].targets

    def take(self, kept: Array) -> "Ensemble":
        """A copy for some of the targets, by their places here."""
        return Ensemble([expansion.take(kept) for expansion in self.expansions])

    @staticmethod
    def join(banks: list["Ensemble"]) -> "Ensemble":
        """One bank from the shards of all the targets."""
        kinds = zip(*(bank.expansions for bank in banks), strict=True)
        return Ensemble([parts[0].join(list(parts)) for parts in kinds])

    def reindex(self, rules: list[Rule], origin: Array, targets: Array) -> None:
        """Follow a change in the set of nodes. `targets` are those that stay in this bank, and its new ones."""
        self.expansions = [expansion.reindex(origin, targets) for expansion in self.expansions]

    def learn(self, rules: list[Rule], values: Array, usable: Array) -> Array:
        """Step on each usable row, and give the (rows, targets) errors from before each step."""
        if len(rules) == 1:
            return self.expansions[0].learn(rules[0], values, usable)
        shares = self._shares()
        errors = np.array([e.learn(rule, values, usable) for e, rule in zip(self.expansions, rules, strict=True)])
        for expansion, squares in zip(self.expansions, np.nansum(errors**2, axis=1), strict=True):
            expansion.loss = expansion.loss * (1 - 1 / _MEMORY) ** len(usable) + squares
        return (shares[:, None] * errors).sum(0)

    def predict(self, rules: list[Rule], inputs: Array) -> Array:
        """The (rows, targets) predictions from (rows, lags, sources) inputs."""
        predictions = [e.predict(rule, inputs) for e, rule in zip(self.expansions, rules, strict=True)]
        return predictions[0] if len(rules) == 1 else (self._shares()[:, None] * predictions).sum(0)

    def look(
        self, rules: list[Rule], values: Array, usable: Array, grids: Array, threshold: float
    ) -> list[tuple[EdgeFunctions, Array, Array]]:
        """The edges, the errors and the kernels' shares, part by part, as they would be after these rows."""
        results = []
        for start in range(0, len(self.targets), COPIED):
            part = self.take(np.arange(start, min(start + COPIED, len(self.targets))))
            errors = part.learn(rules, values, usable) if len(usable) else np.empty((0, len(part.targets)))
            results.append((part._find(rules, grids, threshold), errors, part._shares()))
        return results

    def _shares(self) -> Array:
        """Each kernel's weight for each target: its Gaussian likelihood on the recent rows, tempered by a half."""
        loss = np.array([expansion.loss for expansion in self.expansions]) + 1e-300
        likelihood = (loss.min(0) / loss) ** (_MEMORY / 4)
        return likelihood / likelihood.sum(0)

    def _find(self, rules: list[Rule], grids: Array, threshold: float) -> EdgeFunctions:
        mixture = list(zip(self._shares(), self.expansions, rules, strict=True))
        norms = np.sum([share[:, None, None] * e.norms() for share, e, _ in mixture], axis=0)
        candidates = len(grids) * norms[0].size
        ceiling = np.sum([share * noise_ceiling(e.noise, candidates) for share, e, _ in mixture], axis=0)
        target, lag, source = edges = np.nonzero(norms > threshold * ceiling[:, None, None])
        curves = np.sum([share[target, None] * e.curves(rule, edges, grids) for share, e, rule in mixture], axis=0)
        scores = np.sqrt(np.einsum("jli,jli->ji", norms, norms)) if len(grids) <= DENSE_NODES else None
        return EdgeFunctions(source, self.targets[target], rules[0].lags[lag], norms[edges], curves, self.targets, scores)


class Executor:
    """Runs the methods of banks that cover all the targets between them. Here it is one bank, in this process."""

    def __init__(self, bank: Ensemble, rules: list[Rule]):
        self.bank, self.rules = bank, rules

    def by_target(self, method: str, *arguments: Any) -> Array:
        """The (rows, nodes) result of `Ensemble.learn` or `Ensemble.predict`."""
        return getattr(self.bank, method)(self.rules, *arguments)

    def look(self, *arguments: Any) -> list[tuple[EdgeFunctions, Array, Array]]:
        """The parts of `Ensemble.look`, for all the targets."""
        return self.bank.look(self.rules, *arguments)

    def reindex(self, origin: Array) -> None:
        """Follow a change in the set of nodes."""
        self.bank.reindex(self.rules, origin, np.arange(len(origin)))

    def gather(self) -> Ensemble:
        """The bank of all the targets."""
        return self.bank

    def share(self, nodes: int) -> int:
        """How many of so many targets this machine holds."""
        return nodes

    def close(self) -> None:
        """Free what the executor holds outside this process."""
