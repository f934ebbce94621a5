"""Tells splits, changes of unit and bad ticks from real moves, by the rows so far.

A move is a log return, and a deviation is the robust standard deviation of a series' recent moves.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from graphstream.typing import Array

MEMORY = 60  # returns that set a series' deviation: about a quarter of daily bars
_BATCH = 2**16  # large moves whose windows are copied at once, which bounds the memory

# The deviation.
_NORMAL_QUARTILE = 1.15  # the upper quartile of |x| for a standard normal x
_FEWEST_RETURNS = 5  # fewer say too little of a series' scale
_ASSUMED_DEVIATION = 0.02  # that of a typical share's day, until there are enough returns
_LEAST_DEVIATION = 1e-4  # so that a price that has stood still has a scale

# A move is questioned only if it is past both of these.
_LARGE = math.log(1.25)
_LARGE_DEVIATIONS = 6

_SHARP = 0.04  # a move of most other series that makes a crash or a rally market-wide
_HUGE = math.log(3.5)  # past this, a rise is false, and so is a fall that could be a split
_ABSURD = math.log(10)  # past this, a fall that the market does not share could only be a split
_UNITS = np.log([100, 1000])  # pence to pounds, and the like; adjusted closes have these too
_UNIT_TOLERANCE = 0.1

# Prices crash, but they hardly leap, so a lone rise past both of these is a bad tick.
_SPIKE = math.log(1.4)
_SPIKE_DEVIATIONS = 20

# The day's own move comes on top of a split, so a ratio is matched within a few deviations.
_SMALL_SPLITS = np.log([2, 3])  # a fall by a third is more often real than a split of 3 for 2
_SMALL_SPLIT_DEVIATIONS = 3
_LARGE_SPLITS = np.log(np.arange(4, 11))
_LARGE_SPLIT_DEVIATIONS = 4
_LEAST_LARGE_TOLERANCE = 0.04
_LEAST_TOLERANCE = 0.025
_MOST_TOLERANCE = 0.08  # for small splits, or any crash of a volatile share would match one

# An unadjusted share splits about once in twenty years. A table with no split in a hundred years of
# its series' daily returns is probably adjusted, so only a close match then passes for a small one.
_RETURNS_WITHOUT_SPLIT = 25_000

# What may be left of a move and its reversal: two ordinary moves, and a small part of itself.
_REVERSAL_DEVIATIONS = 4
_REVERSAL_SLACK = 0.01
_REVERSAL_SHARE = 0.2


class Jumps(NamedTuple):
    """(rows, nodes) masks of the false jumps, and of the lone large moves that pass as real."""

    false: Array
    real: Array


@dataclass
class SplitRecord:
    """What the rows so far show of a table's splits."""

    n_returns: int = 0
    has_split: bool = False


def classify(
    recent: Array, returns: Array, is_adjusted: Callable[[int], bool], record: SplitRecord
) -> Jumps:
    """Find the jumps among `returns`, and bring the `record` up to date.

    `recent` holds up to `MEMORY` rows that came before. `is_adjusted` says whether a column is
    known to have no splits.
    """
    n_returns = record.n_returns + np.isfinite(returns).sum(axis=1).cumsum()
    record.n_returns = int(n_returns.max(initial=record.n_returns))
    found = Jumps(false=np.zeros(returns.shape, bool), real=np.zeros(returns.shape, bool))
    large = (returns > _LARGE) | (returns < -_LARGE)
    if not large.any():
        return found

    padding = np.full((MEMORY - len(recent), returns.shape[1]), np.nan)
    history = np.concatenate([padding, recent, returns])
    windows = sliding_window_view(history, MEMORY, axis=0)  # [row, node] has the moves before it
    cells = np.argwhere(large)
    for start in range(0, len(cells), _BATCH):
        rows, nodes = cells[start : start + _BATCH].T
        deviations = _deviations(windows[rows, nodes])
        odd = np.abs(returns[rows, nodes]) > _LARGE_DEVIATIONS * deviations
        for row, node, deviation in zip(rows[odd], nodes[odd], deviations[odd], strict=True):
            moves = returns[row]
            unlikely = n_returns[row] > _RETURNS_WITHOUT_SPLIT and not record.has_split
            split = not is_adjusted(node) and _is_split(moves, node, deviation, unlikely)
            record.has_split |= split
            if split or _is_error(moves, windows[row, :, -1], node, deviation):
                found.false[row, node] = True
            elif _is_alone(moves, node):
                found.real[row, node] = True
    return found


def _deviations(windows: Array) -> Array:
    """The deviation of each row. Unlike the median, a quartile sees a price that seldom moves."""
    sizes = np.sort(np.abs(windows), axis=1)  # missing values sort last
    counts = np.isfinite(sizes).sum(axis=1)
    ranks = np.maximum(counts - 1, 0) * 3 // 4
    quartiles = sizes[np.arange(len(sizes)), ranks]
    deviations = np.maximum(quartiles / _NORMAL_QUARTILE, _LEAST_DEVIATION)
    return np.where(counts >= _FEWEST_RETURNS, deviations, _ASSUMED_DEVIATION)


def _is_error(moves: Array, previous: Array, node: int, deviation: float) -> bool:
    """Whether a move is a change of unit or a bad tick, by its row of moves and the row before."""
    move = moves[node]
    if move > _HUGE or np.abs(move + _UNITS).min() < _UNIT_TOLERANCE:
        return True
    if not _is_alone(moves, node):
        return False
    if _is_spike(move, deviation):
        return True
    return _is_reversal(move, previous[node], deviation) and _is_alone(previous, node)


def _is_split(moves: Array, node: int, deviation: float, unlikely: bool) -> bool:
    """Whether a move is that of a split, by itself or on top of the market's move."""
    move = moves[node]
    others = _other_moves(moves, node)
    market = float(np.median(others)) if len(others) else 0.0
    if move - market < -_ABSURD:
        return True
    if move < 0 and market < -_LARGE:  # in a crash of the market, any ratio is met by chance
        return False

    if move < -_HUGE:
        ratios = _LARGE_SPLITS
        tolerance = max(_LARGE_SPLIT_DEVIATIONS * deviation, _LEAST_LARGE_TOLERANCE)
    elif _is_alone(moves, node):
        ratios = _SMALL_SPLITS
        most = _LEAST_TOLERANCE if unlikely else _MOST_TOLERANCE
        tolerance = np.clip(_SMALL_SPLIT_DEVIATIONS * deviation, _LEAST_TOLERANCE, most)
    else:
        return False
    sizes = np.abs([move, move - market])
    return bool(np.abs(np.subtract.outer(sizes, ratios)).min() < tolerance)


def _other_moves(moves: Array, node: int) -> Array:
    known = np.isfinite(moves)
    known[node] = False
    return moves[known]


def _is_alone(moves: Array, node: int) -> bool:
    """Whether at most half of the other series moved sharply the same way."""
    others = _other_moves(moves, node)
    n_sharp = np.count_nonzero(others * np.sign(moves[node]) > _SHARP)
    return bool(n_sharp <= len(others) / 2)


def _is_spike(move: float, deviation: float) -> bool:
    return move > _SPIKE and move > _SPIKE_DEVIATIONS * deviation


def _is_reversal(move: float, previous: float, deviation: float) -> bool:
    """Whether a move undoes the one before, as after a bad tick."""
    ordinary = _REVERSAL_DEVIATIONS * deviation + _REVERSAL_SLACK
    return abs(move + previous) < min(ordinary, _REVERSAL_SHARE * abs(move))
