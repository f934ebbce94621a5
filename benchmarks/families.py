"""Simulated families with known graphs, beyond the built-in simulators.

Each gives (frame, truth[source, target]).
"""

import numpy as np
import pandas as pd

import graphstream as gs


def simulated(name, **options):
    """A built-in simulator's rows and its last graph."""
    source = gs.open_source(name, **options)
    frame = source.to_frame()
    return frame, source.truth().adjacency().loc[frame.columns, frame.columns].to_numpy() > 0


def _parents(nodes, count, random):
    truth = np.zeros((nodes, nodes), bool)
    for target in range(nodes):
        truth[(target + 1 + random.choice(nodes - 1, count, replace=False)) % nodes, target] = True
    return truth


def logistic_maps(seed, nodes=12, rows=400, coupling=0.1):
    """Coupled chaotic maps, seen through noise."""
    random = np.random.default_rng(seed)
    truth = _parents(nodes, 2, random)
    x = np.empty((rows + 100, nodes))
    x[0] = random.uniform(0.1, 0.9, nodes)
    for t in range(1, len(x)):
        mixed = (1 - coupling) * x[t - 1] + coupling * x[t - 1] @ truth / 2
        x[t] = 3.9 * mixed * (1 - mixed)
    return pd.DataFrame(x[100:] + 0.03 * random.standard_normal((rows, nodes))), truth


def even_links(seed, nodes=15, rows=400):
    """Purely nonlinear links, which have no linear part."""
    random = np.random.default_rng(seed)
    truth = _parents(nodes, 2, random)
    weights = truth * random.uniform(0.3, 0.6, truth.shape) * random.choice([-1, 1], truth.shape)
    x = random.standard_normal((rows + 100, nodes))
    for t in range(1, len(x)):
        x[t] += (np.cos(1.5 * x[t - 1]) - 0.3) @ weights
    return pd.DataFrame(x[100:]), truth


def clustered_volatility(seed, nodes=20, rows=750):
    """Weak linear links under a common factor, Student-t shocks and shared, lasting volatility."""
    random = np.random.default_rng(seed)
    truth = _parents(nodes, 1, random)
    weights = truth * random.uniform(0.1, 0.2, truth.shape) * random.choice([-1, 1], truth.shape)
    x = random.standard_t(3, (rows, nodes)) + random.standard_t(3, (rows, 1))
    level = 0.0
    for t in range(1, rows):
        level = 0.98 * level + 0.12 * random.standard_normal()
        x[t] = x[t] * np.exp(level) + x[t - 1] @ weights
    return pd.DataFrame(x), truth


def slow_diffusion(seed, nodes=15, rows=600):
    """A smooth linear system that is sampled every fifth step, with measurement noise."""
    random = np.random.default_rng(seed)
    truth = _parents(nodes, 1, random)
    step = 0.9 * np.eye(nodes) + 0.06 * truth
    x = random.standard_normal((5 * rows, nodes))
    for t in range(1, len(x)):
        x[t] += x[t - 1] @ step
    return pd.DataFrame(x[::5] + random.standard_normal((rows, nodes))), truth


FAMILIES = {
    "short, linear": lambda seed: simulated("svar", nodes=15, rows=120, strength=0.4, seed=seed),
    "short, nonlinear": lambda seed: simulated(
        "svar", nodes=15, rows=150, nonlinear=1.0, seed=seed
    ),
    "heavy-tailed": lambda seed: simulated(
        "svar", rows=400, noise="student", nonlinear=0.5, strength=0.25, seed=seed
    ),
    "clustered volatility": clustered_volatility,
    "purely nonlinear": even_links,
    "chaotic maps": logistic_maps,
    "Lorenz-96": lambda seed: simulated("lorenz96", nodes=20, rows=500, forcing=20, seed=seed),
    "slowly sampled": slow_diffusion,
}
