"""The one solver core: projected Newton on a chain of graphs, of which a single graph is the shortest.

It minimises Σ_t size_t · [cost_t · w_t − log det(L(w_t) + shift_t)] + penalty(w) over w ≥ 0.
"""

import math

import numpy as np
from scipy.linalg.lapack import dpotrf, dpotri

from graphstream.arrays import Array
from graphstream.compiled import compiled
from graphstream.laplacian import pairs
from graphstream.laplacian.certificate import duality_gap
from graphstream.laplacian.curvature import Model, padded
from graphstream.laplacian.direction import descend
from graphstream.laplacian.penalty import Penalty

_MAX_STEPS = 200
_NO_CURVATURE = (np.zeros((0, 0)), np.zeros(0), np.zeros(0), np.zeros(0))
CNT = np.zeros(3, int)
P = dict(cap=2, rounds=2, lo=0.3, k=1.0, verbose=0, pr=20)


class Newton:
    """A point of the problem, with its factorisations, that `minimise` moves.

    Parameters
    ----------
    weights
        (graphs, pairs): where to start.
    shifts
        For each graph, a (nodes, nodes) matrix that makes its Laplacian positive definite.
    sizes
        The weight of each graph's likelihood.
    """

    def __init__(self, weights: Array, shifts: Array, sizes: Array):
        self.shifts, self.sizes = shifts, sizes
        self.graphs, self.nodes = len(weights), shifts.shape[-1]
        self.steps = 0
        self._factors = np.empty((self.graphs, self.nodes, self.nodes))
        self._resistance = np.empty_like(weights)
        self._degree = np.empty((self.graphs, self.nodes))
        single = padded(self.graphs + 2, self.nodes)
        self._sigma, self._work = single[2:], single[:2]
        self.weights, self.log_det = weights, self._factorise(weights)
        if math.isfinite(self.log_det):
            self._invert()

    def minimise(self, cost: Array, penalty: Penalty | None, tolerance: float, max_steps: int = _MAX_STEPS) -> float:
        """Step until the duality gap is within the tolerance, and return the gap. `cost` includes the sizes."""
        value = self._value(self.weights, self.log_det, cost, penalty)
        for left in range(max_steps, -1, -1):
            gradient = cost - self._resistance
            if penalty:
                penalty.add_gradient(gradient)
            edges, error = _unsettled(self.weights, gradient, self._resistance)
            gap = self._gap(edges, gradient) if error < 8 * tolerance or not left else math.inf
            if P["verbose"]:
                print(len(edges), (self.weights > 0).sum(), error, self._gap(edges, gradient), value, CNT)
            if gap <= tolerance or not left:
                break
            ties, *stiffness = penalty.curvature(self.graphs, self.nodes) if penalty else _NO_CURVATURE
            chosen = self._choose(edges, gradient, ties)
            listed = _list_edges(chosen, *pairs.ends(self.nodes), self._degree, self._resistance, self.sizes, ties)
            model = Model(self._sigma, self._work, *listed, self._degree.ravel(), *stiffness)
            slope = gradient.take(chosen)
            accuracy = min(
                max(P["k"] * math.sqrt(error / self._degree.size), 0.5 * math.sqrt(tolerance / error)), P["lo"]
            )
            CNT[1] += 1
            step = descend(model, self.weights.take(chosen), slope, accuracy, P["pr"] if penalty else P["rounds"], CNT)
            found = self._search(chosen, step, slope @ step, value, cost, penalty)
            if found is None:
                return self._gap(edges, gradient)
            value = found
        return gap

    def _value(self, weights: Array, log_det: float, cost: Array, penalty: Penalty | None) -> float:
        return float(np.vdot(cost, weights)) - log_det + (penalty.move_to(weights) if penalty else 0)

    def _factorise(self, weights: Array) -> float:
        CNT[2] += 1
        np.copyto(self._factors, self.shifts)
        for t, matrix in enumerate(self._factors):
            pairs.add_laplacian(weights[t], matrix)
            self._degree[t] = matrix.diagonal()
            if dpotrf(matrix.T, lower=True, clean=False, overwrite_a=True)[1]:
                return -math.inf
        return 2 * float((self.sizes @ np.log(self._factors.diagonal(0, 1, 2))).sum())

    def _invert(self) -> None:
        for t, matrix in enumerate(self._factors):
            dpotri(matrix.T, lower=True, overwrite_c=True)
            pairs.write_distances(matrix, self.sizes[t], self._resistance[t])
            _mirror(matrix, math.sqrt(self.sizes[t]), self._sigma[t])

    def _gap(self, edges: Array, gradient: Array) -> float:
        first, second = pairs.ends(self.nodes)
        starts = edges.searchsorted(np.arange(self.graphs + 1) * len(first))
        gap = 0.0
        for t, size in enumerate(self.sizes.tolist()):
            own = edges[starts[t] : starts[t + 1]] - t * len(first)
            gap += size * duality_gap(
                first[own], second[own], self.weights[t][own], gradient[t][own] / size, self.nodes
            )
        return gap

    def _choose(self, edges: Array, gradient: Array, ties: Array) -> Array:
        """The edges that may move: those with a weight, and the most promising of the rest."""
        room = int(P["cap"] * self._degree.size)
        entering = self.weights.take(edges) == 0
        if np.count_nonzero(entering) > room:
            promise = np.where(entering, gradient.take(edges) / self._resistance.take(edges), -np.inf)
            kept = len(edges) - np.count_nonzero(entering) + room
            edges = np.sort(edges[np.argpartition(promise, kept)[:kept]])
        if len(ties) > 1:
            return _with_ties(edges, ties, self._resistance)
        return edges

    def _search(
        self, chosen: Array, step: Array, slope: float, value: float, cost: Array, penalty: Penalty | None
    ) -> float | None:
        """Move along the step as far as it pays, and return the new value. None if it does not pay at all."""
        start, length = self.weights.take(chosen), 1.0
        while slope < 0 and length > 1e-9:
            weights = self.weights.copy()
            weights.put(chosen, start + length * step)
            log_det = self._factorise(weights)
            found = self._value(weights, log_det, cost, penalty)
            if found <= value + 0.1 * length * slope + 1e-13 * (abs(value) + self._degree.size):
                self.weights, self.log_det = weights, log_det
                self.steps += 1
                self._invert()
                return found
            length /= 2
        self._value(self.weights, self.log_det, cost, penalty)
        return None


@compiled
def _mirror(upper: Array, scale: float, out: Array) -> None:
    for i in range(len(upper)):
        for j in range(i, len(upper)):
            out[i, j] = out[j, i] = scale * upper[i, j]


@compiled
def _unsettled(weights: Array, gradient: Array, resistance: Array) -> tuple[Array, float]:
    """The edges with a weight or a negative gradient, and a rough estimate of the duality gap."""
    edges, count, error = np.empty(weights.size + 1, np.int64), 0, 0.0
    graphs, width = weights.shape
    for t in range(graphs):
        for e in range(width):
            edges[count] = t * width + e
            count += (weights[t, e] > 0) | (gradient[t, e] < 0)
        for e in range(width):
            error += (gradient[t, e] / resistance[t, e]) ** 2 * ((weights[t, e] > 0) | (gradient[t, e] < 0))
    return edges[:count], error


@compiled
def _with_ties(edges: Array, curvature: Array, resistance: Array) -> Array:
    """These edges, and their copies in other graphs that the penalty ties so tightly that they move as one."""
    graphs, width = resistance.shape
    marked, found, count = np.zeros((graphs, width), np.bool_), np.empty(graphs * width + 1, np.int64), 0
    for at in edges:
        marked[at // width, at % width] = True
    for t in range(1, graphs):
        for e in range(width):
            marked[t, e] |= marked[t - 1, e] & (curvature[t, e] > resistance[t, e] ** 2)
    for t in range(graphs - 1, 0, -1):
        for e in range(width):
            marked[t - 1, e] |= marked[t, e] & (curvature[t, e] > resistance[t, e] ** 2)
    for t in range(graphs):
        for e in range(width):
            found[count] = t * width + e
            count += marked[t, e]
    return found[:count]


@compiled
def _list_edges(
    chosen: Array, low: Array, high: Array, degree: Array, resistance: Array, sizes: Array, curvature: Array
) -> tuple[Array, Array, Array, Array, Array, Array, Array]:
    """The fields of a `Model` that hold a number for each edge."""
    size, (graphs, nodes), width = len(chosen), degree.shape, len(low)
    starts, before = np.empty(graphs + 1, np.int64), np.empty(size, np.int64)
    first, second = np.empty(size, np.uint32), np.empty(size, np.uint32)
    root, back, ahead = np.empty(size), np.zeros(size), np.zeros(size)
    at = earlier = 0
    for t in range(graphs):
        starts[t] = at
        while at < size and chosen[at] < (t + 1) * width:
            e = chosen[at] - t * width
            i, j = (low[e], high[e]) if degree[t, low[e]] < degree[t, high[e]] else (high[e], low[e])
            first[at], second[at], root[at] = t * nodes + i, t * nodes + j, resistance[t, e] / math.sqrt(sizes[t])
            while chosen[earlier] < chosen[at] - width:
                earlier += 1
            before[at] = earlier if chosen[earlier] == chosen[at] - width else -1
            if curvature.size:
                back[at], ahead[at] = curvature[t, e], curvature[t + 1, e] if t + 1 < graphs else 0.0
            at += 1
    starts[graphs] = size
    return starts, first, second, root, before, back, ahead
