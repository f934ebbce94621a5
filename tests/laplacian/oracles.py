"""Data with a known structure, and the problems written out for cvxpy."""

import itertools

import cvxpy as cp
import numpy as np
import pandas as pd


def market(rows=200, nodes=8, sectors=2, seed=0):
    """Returns with a market factor and sectors of equal size, in the order of the names."""
    random = np.random.default_rng(seed)
    sector = np.arange(nodes) * sectors // nodes
    values = random.normal(size=(rows, 1)) + random.normal(size=(rows, sectors))[:, sector]
    values += random.normal(size=(rows, nodes)) * random.uniform(0.5, 1.2, nodes)
    return pd.DataFrame(0.01 * values, columns=[f"s{at}" for at in range(nodes)])


def matrix(graph):
    return graph.laplacian().to_numpy()


def likelihood(laplacian, similarity):
    """tr(LS) − log gdet L, for a connected graph."""
    log_gdet = np.log(np.linalg.eigvalsh(laplacian)[1:]).sum()
    return (laplacian * np.asarray(similarity)).sum() - log_gdet


DISTANCES = {
    "l2": cp.sum_squares,
    "l1": lambda change: cp.sum(cp.abs(change)),
    "huber": lambda change: cp.sum(cp.huber(change, 0.05)),
    "net": lambda change: cp.sum(cp.abs(change)) / 10 + cp.sum_squares(change),
}


def objective(laplacians, similarities, sizes, consistency=0, distance="l2", previous=None):
    """The joint objective for each row of data, of arrays or of cvxpy's variables."""
    nodes = len(similarities[0])
    total = sum(
        size * (cp.trace(own @ np.asarray(similarity)) - cp.log_det(own + 1 / nodes))
        for own, similarity, size in zip(laplacians, similarities, sizes, strict=True)
    )
    chain = list(laplacians) if previous is None else [previous, *laplacians]
    moved = sum(DISTANCES[distance](after - before) for before, after in itertools.pairwise(chain))
    return (total + consistency * moved) / sum(sizes)


def optimum(similarities, sizes, degree=None, allowed=None, **penalty):
    """The lowest objective, and the Laplacians that reach it."""
    nodes = len(similarities[0])
    laplacians = [cp.Variable((nodes, nodes), symmetric=True) for _ in similarities]
    apart = 1 - np.eye(nodes)
    rules = [
        rule for own in laplacians for rule in (cp.sum(own, 1) == 0, cp.multiply(own, apart) <= 0)
    ]
    if degree is not None:
        rules += [cp.diag(own) == degree for own in laplacians]
    if allowed is not None:
        rules += [cp.multiply(own, apart * ~allowed) == 0 for own in laplacians]
    problem = cp.Problem(cp.Minimize(objective(laplacians, similarities, sizes, **penalty)), rules)
    problem.solve("SCS", eps=1e-8, max_iters=20_000)
    return problem.value, [own.value for own in laplacians]
