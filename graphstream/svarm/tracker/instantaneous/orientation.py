"""Stage 5, first half. Directions at lag 0, from non-Gaussian or nonlinear residuals.

Of two models of a pair, the right one leaves residuals of lower entropy (Hyvärinen and Smith,
2013), and noise that is independent of the cause. Both need every common cause to be observed. So
nodes that follow a group get no arrows, and nor does a network whose noises move together.
"""

from typing import NamedTuple

import numpy as np

from graphstream.svarm.tracker import settings
from graphstream.typing import Array

_RIDGE = 1e-6  # keeps the covariance of nearly equal causes invertible
_TOLERATED = 0.5  # a log likelihood ratio against a direction that counts for nothing


def _normal_moments() -> tuple[float, float, float, float]:
    """Of √(1 + u²) and u / (1 + u²) under a normal law: a mean, a slope on u², two variances."""
    u, mass = np.polynomial.hermite_e.hermegauss(101)
    mass = mass / mass.sum()
    even = np.sqrt(1 + u**2)
    odd = u / (1 + u**2)
    mean = mass @ even
    slope = mass @ (even * (u**2 - 1)) / 2
    even_variance = mass @ even**2 - mean**2 - 2 * slope**2
    odd_variance = mass @ odd**2 - (mass @ (odd * u)) ** 2
    return float(mean), float(slope), float(even_variance), float(odd_variance)


_EVEN_MEAN, _EVEN_SLOPE, _EVEN_VARIANCE, _ODD_VARIANCE = _normal_moments()


class Arrows(NamedTuple):
    """What is known of the directions."""

    causes: Array  # (cause, effect): whether the direction is decided, this way
    confounded: Array  # (nodes,) whether a hidden cause seems to be at work


class _Verdicts(NamedTuple):
    """For each neighbour of a node, the evidence that it is that node's cause."""

    ratios: Array  # log likelihood ratios against the reverse
    errors: Array  # their standard errors
    dependence: Array  # of the noise on the cause, in standard errors
    reverse_dependence: Array


def share_volatility(shocks: Array, linked: Array) -> bool:
    """Whether nodes that are far apart in the network are large at the same times.

    `shocks` are what all other nodes leave of each, and zero where missing. Without hidden causes,
    two are independent unless they are linked or have a common neighbour.
    """
    links = linked.astype(np.float32)
    apart = np.triu(~linked & (links @ links == 0), 1)
    if not linked.any() or apart.sum() < settings.PAIRS_APART:
        return False
    known = shocks != 0
    sizes = np.abs(shocks)
    sizes -= known * (sizes.sum(1) / np.maximum(known.sum(1), 1)).astype(np.float32)[:, None]
    sizes, _ = _standardized(sizes)
    rows = shocks.shape[1]
    correlation = float(np.median((sizes @ sizes.T)[apart])) / rows
    return correlation > max(settings.INDEPENDENT / np.sqrt(rows * apart.sum()), settings.SHARED)


def orient(residuals: Array, usable: Array, linked: Array, confounded: Array) -> Arrows:
    """Order the nodes by removing, again and again, the one most likely to cause no neighbour."""
    causes = np.zeros(linked.shape, bool)
    linked = linked & ~confounded & ~confounded[:, None]
    verdicts: dict[int, _Verdicts] = {}
    dependences = []
    while linked.any():
        remaining = np.flatnonzero(linked.any(1)).tolist()
        for node in remaining:
            if node not in verdicts:
                verdicts[node] = _judge_as_effect(residuals, usable, linked[node], node)
        effect = min(remaining, key=lambda node: _evidence_against(verdicts[node]))
        neighbours = np.flatnonzero(linked[effect])
        found = verdicts[effect]
        decisive = found.ratios > np.maximum(settings.DECISIVE, found.errors)
        tolerated = np.maximum(settings.INDEPENDENT, np.abs(found.reverse_dependence) / 2)
        causes[neighbours, effect] = decisive & (np.abs(found.dependence) < tolerated)
        dependences += found.dependence.tolist()
        linked[effect] = linked[:, effect] = False
        for node in neighbours.tolist():
            del verdicts[node]
    if sum(dependences) > settings.INDEPENDENT * np.sqrt(len(dependences)):
        return Arrows(np.zeros_like(causes), np.ones_like(confounded))
    return Arrows(causes, confounded)


def _evidence_against(verdicts: _Verdicts) -> float:
    return float(np.square(np.minimum(verdicts.ratios + _TOLERATED, 0)).sum())


def _judge_as_effect(residuals: Array, usable: Array, neighbours: Array, node: int) -> _Verdicts:
    """Compare the model in which all its neighbours cause a node with each single reversal."""
    members = [*np.flatnonzero(neighbours), node]
    series = residuals[members][:, usable[members].all(0)]
    if series.shape[1] < settings.ORIENTING_ROWS:
        return _Verdicts(*np.zeros((4, len(members) - 1)))
    series -= series.mean(1, keepdims=True)
    products = (series @ series.T).astype(float)
    inverse = np.linalg.inv(products[:-1, :-1] + _RIDGE * np.diag(products.diagonal()[:-1] + 1))
    slopes = inverse @ products[:-1, -1]
    noise, noise_norm = _standardized(series[-1] - slopes.astype(np.float32) @ series[:-1])
    causes, _ = _standardized(inverse.astype(np.float32) @ series[:-1])  # each, less the others

    # The reverse model's cause and noise are a rotation of this one's.
    angles = np.arctan2(slopes / np.sqrt(inverse.diagonal()), noise_norm).astype(np.float32)
    sine = np.sin(angles)[:, None]
    cosine = np.cos(angles)[:, None]
    reverse_causes = sine * causes + cosine * noise
    reverse_noises = cosine * causes - sine * noise

    ratios = np.zeros(len(causes))
    influence = np.zeros_like(causes)
    for sign, part in (1, causes), (1, noise), (-1, reverse_causes), (-1, reverse_noises):
        gain, by_row = negentropy(part)
        ratios += sign * len(noise) * gain
        influence += sign * by_row
    errors = influence.std(1) * np.sqrt(len(noise))
    forward = size_dependence(causes, noise)
    return _Verdicts(ratios, errors, forward, size_dependence(reverse_causes, reverse_noises))


def _standardized(centred: Array) -> tuple[Array, Array]:
    norms = np.maximum(np.linalg.norm(centred, axis=-1, keepdims=True), 1e-15)
    return centred * (centred.shape[-1] ** 0.5 / norms), norms[..., 0]


def negentropy(series: Array) -> tuple[Array, Array]:
    """How far standardised series are from normal, by Hyvärinen's approximation from two contrasts.

    Returns that distance, and each row's influence on it.
    """
    squares = 1 + series * series
    even = np.sqrt(squares)
    odd = series / squares
    tails = even.mean(-1, keepdims=True) - _EVEN_MEAN
    skew = odd.mean(-1, keepdims=True)
    distance = (tails**2 / _EVEN_VARIANCE + skew**2 / _ODD_VARIANCE) / 2
    influence = tails / _EVEN_VARIANCE * (even - _EVEN_SLOPE * squares)
    influence += skew / _ODD_VARIANCE * odd
    return distance[..., 0], influence


def size_dependence(first: Array, second: Array) -> Array:
    """The correlation between the sizes of series, in standard errors."""
    sizes = [np.abs(series) for series in (first, second)]
    a, b = (_standardized(size - size.mean(-1, keepdims=True))[0] for size in sizes)
    dependence: Array = (a * b).sum(-1) / np.sqrt(a.shape[-1])
    return dependence


def curve_runs_this_way(features: Array, residuals: Array) -> bool:
    """Whether a curve of the first node's value beats every other account of a pair.

    The rivals are a straight line either way, and a curve the other way. `features` is
    (2, functions, rows), and `residuals` is (2, rows).
    """
    rows = residuals.shape[1]
    if rows < settings.ORIENTING_ROWS:
        return False
    costs = np.zeros((2, 2))
    dependences = np.zeros((2, 2))
    for cause in range(2):
        for curved, columns in enumerate((residuals[cause][None], features[cause])):
            design = np.vstack([columns, np.ones(rows)]).T
            effect = residuals[1 - cause]
            noise = effect - design @ np.linalg.lstsq(design, effect)[0]
            costs[cause, curved] = rows * (_entropy(residuals[cause]) + _entropy(noise))
            dependences[cause, curved] = abs(size_dependence(residuals[cause], noise))
    rivals = np.ones((2, 2), bool)
    rivals[0, 1] = False
    tolerated = max(settings.INDEPENDENT, dependences[rivals].min() / 2)
    margin = costs[rivals].min() - costs[0, 1]
    return bool(margin > settings.CURVE_DECISIVE and dependences[0, 1] < tolerated)


def _entropy(series: Array) -> float:
    """Vasicek's estimate, but for a constant. A curve's output is too odd for `negentropy`."""
    ordered = np.sort(series)
    step = int(np.sqrt(len(series)) / 2)
    padded = np.pad(ordered, step, mode="edge")
    spacings = padded[2 * step :] - padded[: -2 * step]
    return float(np.log(spacings + 1e-2 * series.std() + 1e-30).mean())  # ties have no spacing
