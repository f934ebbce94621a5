"""Which series move together beyond chance, and so which pairs may have an edge.

The likelihood's optimum is always connected: by itself it links unrelated series, and series that
move against each other. So the robust similarity first sorts the series into sets, starting with
one for each. A set joins another on a positive correlation between two of their members, or
between their sums, that is significant after Bonferroni's correction for all that the set tried.
The level starts at what all the pairs together can afford, and rises with the share of series that
have found a partner, as in a step-down control of the false discovery rate.

An edge must lie within a set, on a correlation that is clearly positive itself.
"""

from dataclasses import replace
from typing import NamedTuple

import numpy as np
import scipy.fft
from scipy.special import ndtri

from graphstream.laplacian.sampling.similarity import Sample
from graphstream.laplacian.solvers import connectivity, pairs
from graphstream.laplacian.solvers.problem import Structure
from graphstream.typing import Array

TIED_ROWS = 252
"""A tied graph draws on more rows than its window's, so its sets rest on at least this many."""

_FALSE_JOIN = 0.05  # about the chance that a series or a set joins others that are unrelated to it
_CLEAR = 1.96  # standard errors: the least correlation for an edge within a set
_LOST_ROWS = 2.5  # with them, the statistic is nearly normal in as few as ten rows
_NEAREST_ONE = 1 - 1e-6  # a squared correlation that single precision can tell from 1
_TINY = 1e-30  # keeps 0 / 0 away


class Relations(NamedTuple):
    """What the rows say of the pairs."""

    sets: Array  # a label for each node
    clear: Array  # whether each pair's own correlation is clearly positive
    bar: float  # the correlation that joins two series, if every row counts in full

    @property
    def allowed(self) -> Array:
        """Whether each pair may have an edge."""
        return self.clear & pairs.condense(self.sets[:, None] == self.sets)

    @property
    def unrelated(self) -> Array:
        """Whether each node is alone in its set."""
        return ~connectivity.not_isolated(self.sets)


def find_relations(sample: Sample) -> Relations:
    """Test a sample's pairs, and then its sets, until no two more can be joined."""
    nodes = len(sample.similarity)
    usable = int(sample.usable.sum())
    if usable < 2:
        return Relations(np.arange(nodes), np.zeros(nodes * (nodes - 1) // 2, bool), 1.0)

    root_weights = np.sqrt(sample.weights, dtype=np.float32)[:, None]
    missing = np.isnan(sample.rows)
    rows = sample.rows.astype(np.float32) * root_weights
    rows[missing] = 0
    presence = ~missing * root_weights**2
    strength = _strength(rows, presence)
    sets = _join_sets(strength, rows, presence, sample.usable)

    first_bar = _bar(_level(0, usable), usable - 1)
    full_rows = sample.size**2 / np.square(sample.weights).sum()
    least = np.sqrt(-np.expm1(-(first_bar**2) / max(full_rows - _LOST_ROWS, _TINY)))
    return Relations(sets, pairs.condense(strength > _CLEAR), float(least))


def _join_sets(strength: Array, rows: Array, presence: Array, usable: Array) -> Array:
    """Each node's set, as the first node in it."""
    nodes = len(usable)
    total = int(usable.sum())
    every = np.arange(nodes)
    sets = every
    while len(firsts := every[usable & (sets == every)]) > 1:
        sizes = np.bincount(sets)[sets]
        level = _level(int((sizes > 1).sum()), total)
        together = sets[:, None] == sets
        bars = _bar(level, sizes * (total - sizes))
        joins = ((strength > bars) | (strength > bars[:, None])) & ~together
        if not joins.any() and len(firsts) < total:
            members = (sets[:, None] == firsts).astype(np.float32)
            set_presence = np.minimum(presence @ members, presence.max(axis=1, keepdims=True))
            of_sums = _strength(rows @ members, set_presence)
            np.fill_diagonal(of_sums, 0)
            joins[np.ix_(firsts, firsts)] = of_sums > _bar(level, len(firsts) - 1)
        if not joins.any():
            break
        sets = connectivity.label_components(pairs.condense(joins | together), nodes)
    return sets


def _level(partnered: int, total: int) -> float:
    """The level of each of a set's two tests, once this many of the series have a partner."""
    return _FALSE_JOIN / 2 * max(partnered, 2) / total


def _bar(level: float, tries: Array | int) -> Array:
    """The standard errors that the best of this many tries must show."""
    return -ndtri(level / tries).astype(np.float32)


def narrowed(structure: Structure, relations: Relations | None) -> Structure:
    """The structure, with edges allowed between related series alone.

    Fixed degrees demand edges at every node, whatever the data say, so they are left free.
    """
    if relations is None or structure.degree is not None:
        return structure
    allowed = relations.allowed
    if structure.allowed is not None:
        allowed &= structure.allowed
    return replace(structure, allowed=allowed)


def _strength(rows: Array, presence: Array) -> Array:
    """Each pair's correlation r in standard errors: ±√(−n log(1 − r²)), for n effective rows.

    A correlation counts for fewer rows than it has if it rests on a few of them, as between series
    that seldom move, or on a few frequencies, as between cycles. The factors with r² take out the
    overlap that related Gaussian series have anyway.
    """
    unit_rows = rows / np.sqrt(np.einsum("ti,ti->i", rows, rows) + _TINY)
    correlation = unit_rows.T @ unit_rows
    square = np.minimum(np.square(correlation), _NEAREST_ONE)

    spectrum = scipy.fft.rfft(unit_rows, axis=0)
    power = np.square(spectrum.real) + np.square(spectrum.imag)
    in_time = (1 + 2 * square) / _overlap(np.square(unit_rows))
    in_frequency = (1 + square) / _overlap(power) / len(power)
    is_complete = (presence == presence[:, :1]).all()
    shared_rows = 1 / _overlap(presence[:, :1] if is_complete else presence)
    effective = np.minimum(in_time, shared_rows * np.minimum(in_frequency, 1))
    freedom = np.maximum(effective - _LOST_ROWS, 0)
    return np.copysign(np.sqrt(-freedom * np.log(1 - square)), correlation)


def _overlap(energy: Array) -> Array:
    """Σab / (Σa Σb) for each pair of columns: one over the rows, if either is spread evenly."""
    shares = energy / (energy.sum(axis=0) + _TINY)
    return shares.T @ shares + _TINY
