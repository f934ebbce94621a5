"""Tells splits, changes of unit and bad ticks from real moves, by the rows so far."""

import math

import numpy as np

from graphstream.typing import Array

MEMORY = 60  # returns that set a series' usual move
_LARGE = math.log(1.25)  # smaller moves are never questioned
_HUGE = math.log(3.5)  # past this, a rise is false, and so is a fall that could be a split
_ABSURD = math.log(10)  # past this, every move is false
_SPLITS, _LARGE_SPLITS = np.log([2, 3]), np.log(np.arange(4, 11))
_SHARP = 0.04  # a move of most other series that makes a crash or a rally market-wide
_USUAL = 0.02  # the deviation assumed of a series with under five returns
_BATCH = 1 << 16  # suspects judged at once


def classify(recent: Array, returns: Array) -> tuple[Array, Array]:
    """Masks of the false jumps among `returns`, and of the lone large moves that pass as real.

    `recent` holds up to `MEMORY` rows of returns that came before.
    """
    false, real = np.zeros((2, *returns.shape), bool)
    large = (returns > _LARGE) | (returns < -_LARGE)
    if not large.any():
        return false, real
    past = np.concatenate([np.full((MEMORY - len(recent), returns.shape[1]), np.nan), recent, returns])
    windows = np.lib.stride_tricks.sliding_window_view(past, MEMORY, axis=0)
    suspects = np.argwhere(large)
    for start in range(0, len(suspects), _BATCH):
        rows, nodes = suspects[start : start + _BATCH].T
        usual = _deviation(windows[rows, nodes])
        odd = np.abs(returns[rows, nodes]) > 6 * usual
        for row, node, scale in zip(rows[odd], nodes[odd], usual[odd], strict=True):
            alone = _others_are_calm(returns[row], node)
            move = returns[row, node]
            undone = abs(move + windows[row, node, -1]) < min(4 * scale + 0.01, 0.2 * abs(move))
            undone = undone and _others_are_calm(windows[row, :, -1], node)
            huge = abs(move) > _HUGE and not _is_collapse(returns[row], node, scale)
            false[row, node] = huge or (alone and (undone or _looks_false(move, scale)))
            real[row, node] = alone and not false[row, node]
    return false, real


def _deviation(windows: Array) -> Array:
    """The robust deviation of each row of returns. The upper quartile still sees a price that seldom moves."""
    sizes = np.sort(np.abs(windows), axis=1)
    counts = np.isfinite(sizes).sum(1)
    quartile = sizes[np.arange(len(sizes)), np.maximum(counts - 1, 0) * 3 // 4]
    return np.where(counts >= 5, np.maximum(quartile / 1.15, 1e-4), _USUAL)


def _others_are_calm(moves: Array, node: int) -> bool:
    """Whether at most half of the other series moved sharply the same way."""
    others = np.flatnonzero(np.isfinite(moves))
    others = others[others != node]
    return bool(2 * np.count_nonzero(moves[others] * np.sign(moves[node]) > _SHARP) <= len(others))


def _looks_false(move: float, usual: float) -> bool:
    split = np.abs(abs(move) - _SPLITS).min() < np.clip(3.5 * usual, 0.04, 0.08)
    spike = move > math.log(1.4) and move > 20 * usual  # prices crash, but they hardly leap
    return bool(split or spike)


def _is_collapse(moves: Array, node: int, usual: float) -> bool:
    """Whether a huge move is a fall that no split explains, by itself or on top of the market's move.

    Doubt counts against it: a dropped crash costs one return, and a kept split spoils a whole window.
    """
    others = np.delete(moves, node)
    others = others[np.isfinite(others)]
    falls = np.array([0, np.median(others) if len(others) else 0]) - moves[node]
    return bool(0 < falls[0] < _ABSURD and np.abs(falls[:, None] - _LARGE_SPLITS).min() > max(4 * usual, 0.04))
