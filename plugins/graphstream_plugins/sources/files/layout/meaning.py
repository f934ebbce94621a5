"""Decides from the first rows whether a table holds prices.

Prices are positive, move by a few percent a step at most, and wander: no level pulls them back, and
one move says little of the next. Only a pegged price breaks the last rule, and a calendar gives
that away. So dated rows need less evidence than numbered ones, and daily rows the least.

The rows are weighed at a few fixed lengths, and the first verdict stands. So a table is read in one
way however long its file grows, and a live table as its file would be.
"""

import warnings
from typing import NamedTuple

import numpy as np
import pandas as pd

from graphstream import Block
from graphstream.typing import Array
from graphstream_plugins.sources.files.times.spacing import sampling_rate, steps_between

DECIDING_ROWS = 256
FEWEST_ROWS = 30  # for the statistics to say anything
_WEIGHED_AT = (FEWEST_ROWS, 60, 120)  # values of a series; and last of all, at DECIDING_ROWS
_PROBED_SERIES = 64

_FASTEST_PRICES = 10  # rows a second; an even pace above it is an instrument's
_SHORTEST_DAY = 72_000  # seconds between daily bars, with room for an early close

# Shares of a series' values.
_STRAY_SHARE = 0.1  # that may be negative or switch to zero, as bad prices do
_STRAY_SHARE_IF_LABELLED = 0.3  # returns are negative half of the time
_STRAY_SWITCHES = 4  # to or from zero: two gaps that were filled with it

# Typical moves, as differences of logarithms.
_TINY_MOVE = 0.003  # as of a peg or a minute bar, and less than a day's return
_SMALL_MOVE = 0.05  # under which a few numbered rows could be prices
_LARGEST_UNDATED_MOVE = 0.08  # of prices in numbered rows
_LARGEST_INTRADAY_MOVE = 0.025  # under which a few intraday rows are taken for prices
_LARGEST_RETURN = 0.1
_LARGEST_MOVE = 0.25  # of any prices, monthly ones of coins included
_SPLIT_MOVE = 0.2  # a five-for-four split moves a price by 0.22
_SPLIT_FACTOR = 20  # times a series' ninth decile of moves
_NEAR_ONE = 0.02  # the logarithm of a level

# The squared moves over the variance of the level: 8 for a random walk, and 2 a row for noise.
_MOST_REVERSION = 45
# Between these and the most, a few rows cannot tell a walk from a slow pull, and more are awaited.
_EARLY_REVERSION = 22  # nine walks in ten stay below it
_STRICT_REVERSION = 14  # three in four do; for rows without dates, or with large moves
_DAILY_REVERSION_A_ROW = 1.3  # in a short table; 1 for other rows

# The autocorrelation of moves. A smooth signal's is near 1.
_STALE_AUTOCORRELATION = 0.1
_WALK_AUTOCORRELATION = 0.2  # beyond what chance gives
_QUIET_AUTOCORRELATION = 0.3
_DAILY_AUTOCORRELATION = 0.6  # averaged or appraised prices are this smooth
_RHYTHM_AUTOCORRELATION = 0.22  # three and a half standard errors, at DECIDING_ROWS
_RHYTHM_LAGS = range(2, 14)  # half a cycle of the alpha rhythm, at up to 256 rows a second


class _Rows(NamedTuple):
    """What is known of the rows, apart from their values."""

    dated: bool
    daily: bool
    early: bool


def decide(block: Block, labelled: str | None = None) -> str | None:
    """What the rows hold.

    Parameters
    ----------
    labelled
        What the labels say. It holds, but for returns that kept the label of their prices.

    Returns
    -------
    ``"prices"``, ``"returns"`` or ``"signal"``, or None where prices and something else fit alike.
    """
    block = block[:DECIDING_ROWS]
    present = np.isfinite(block.values)
    counts = present.cumsum(axis=0).max(axis=1, initial=0)  # of the fullest series, row by row
    for count in _WEIGHED_AT:
        rows = int(counts.searchsorted(count)) + 1
        if rows <= len(block) and (verdict := weigh(block[:rows], labelled, early=True)):
            return verdict
    is_short = counts[-1] < FEWEST_ROWS
    return weigh(block, labelled) if is_short or len(block) == DECIDING_ROWS else None


def weigh(block: Block, labelled: str | None = None, early: bool = False) -> str | None:
    """What these very rows suggest. If `early`, more rows may come, so a close call is None."""
    values = block.values[:, np.isfinite(block.values).any(axis=0)]
    values = values[:, :: values.shape[1] // _PROBED_SERIES + 1]
    values = np.where(np.isfinite(values), values, np.nan)
    if not values.size:
        return "signal"
    counts = np.isfinite(values).sum(axis=0)
    negatives = (values < 0).sum(axis=0)
    if labelled in ("returns", "signal"):
        return labelled
    if labelled and negatives.sum() <= _STRAY_SHARE_IF_LABELLED * counts.sum():
        return labelled

    dated = isinstance(block.times, pd.DatetimeIndex)
    steps = steps_between(block.times)
    step = float(np.median(steps)) if len(steps) else np.inf
    with warnings.catch_warnings(action="ignore", category=RuntimeWarning):  # of empty series
        signed = (negatives > np.maximum(_STRAY_SHARE * counts, 1)) | (negatives == counts)
        if signed.any() or negatives.sum() > max(_STRAY_SHARE * counts.sum(), 1):
            return _decide_signed(block.times, values, signed) if dated else "signal"
        switches = np.diff(values == 0, axis=0).sum(axis=0)
        are_counts = switches > np.maximum(_STRAY_SHARE * counts, _STRAY_SWITCHES)
        too_fast = (sampling_rate(block.times) or 0) > _FASTEST_PRICES if dated else step < 1
        if are_counts.mean() > 0.5 or too_fast:
            return "signal"
        levels = np.log(np.where(values > 0, values, np.nan))
        return _decide_positive(levels, _Rows(dated, dated and step > _SHORTEST_DAY, early))


def _decide_signed(times: pd.Index, values: Array, signed: Array) -> str | None:
    """Dated series of which some go below zero."""
    if 0 < signed.mean() <= 0.5:
        positive = values[:, ~signed]
        if weigh(Block(times, tuple(range(positive.shape[1])), positive)) == "prices":
            return None  # prices beside a spread or a rate
    return "returns" if np.nanmedian(np.abs(values)) < _LARGEST_RETURN else "signal"


def _decide_positive(levels: Array, rows: _Rows) -> str | None:
    """Positive series, by their logarithms."""
    gaps_last = np.isnan(levels).argsort(axis=0, kind="stable")
    moves = np.diff(np.take_along_axis(levels, gaps_last, axis=0), axis=0)
    sizes = np.abs(moves)
    typical_move = np.median(np.nan_to_num(_quantile(sizes, 0.5))) if len(moves) else 0.0
    if typical_move > _LARGEST_MOVE or np.isnan(levels).all():
        return "signal"
    if np.isfinite(moves).sum(axis=0).max(initial=0) < FEWEST_ROWS - 1:
        return _decide_few(levels, typical_move, rows)

    distances_from_one = np.abs(_quantile(levels, 0.5))
    pegged = (distances_from_one < _NEAR_ONE) & (_quantile(sizes, 0.5) < _TINY_MOVE)  # stablecoins
    if pegged.all() and rows.daily:
        return "prices"
    splits = sizes > np.maximum(_SPLIT_FACTOR * _quantile(sizes, 0.9), _SPLIT_MOVE)
    moves = np.nan_to_num(np.where(splits, 0, moves))
    telling = moves.any(axis=0) & (~pegged | pegged.all())
    if not telling.any():
        return None if rows.early and rows.dated else "signal"
    if typical_move == 0:
        return _decide_stale(moves[:, telling], rows)
    near_one = bool(np.nanmedian(distances_from_one) < _NEAR_ONE)
    return _decide_moving(moves[:, telling], typical_move, near_one, rows)


def _decide_few(levels: Array, typical_move: float, rows: _Rows) -> str | None:
    """Too few rows for statistics. Only what later rows are unlikely to overturn is accepted."""
    if rows.early:
        return None
    if not rows.dated:
        return None if typical_move < _SMALL_MOVE else "signal"
    largest_move = _LARGEST_RETURN if rows.daily else _LARGEST_INTRADAY_MOVE
    around_one = (np.nanmin(levels, axis=0) < 0) & (np.nanmax(levels, axis=0) > 0)
    may_be_returns = around_one.all() and typical_move > _TINY_MOVE  # written as 1 + r
    return None if may_be_returns or typical_move > largest_move else "prices"


def _decide_stale(moves: Array, rows: _Rows) -> str | None:
    """A gauge that seldom moves, or a thinly traded price."""
    tiny = np.median(np.abs(moves[moves != 0])) < _TINY_MOVE
    if rows.dated and _autocorrelation(moves) < _STALE_AUTOCORRELATION and (rows.daily or tiny):
        return "prices"
    return None if rows.daily or (rows.early and rows.dated) else "signal"


def _decide_moving(moves: Array, typical_move: float, near_one: bool, rows: _Rows) -> str | None:
    """Series that move on most rows."""
    dated, daily, early = rows
    if not dated and typical_move >= _LARGEST_UNDATED_MOVE:
        return "signal"
    autocorrelation = _autocorrelation(moves)
    standard_errors = 1 if early and not daily else 2
    chance = standard_errors / len(moves) ** 0.5
    unpredictable = abs(autocorrelation) < _WALK_AUTOCORRELATION + chance
    reversion = np.median(np.square(moves).sum(axis=0) / moves.cumsum(axis=0).var(axis=0))
    wanders = reversion < _most_reversion(len(moves), typical_move, rows)
    if wanders and unpredictable:
        may_be_offset = not dated and typical_move < _TINY_MOVE  # as an amplifier adds to EEG
        if may_be_offset and early:
            return None
        return "signal" if may_be_offset and _has_rhythm(moves) else "prices"
    if dated and typical_move < _TINY_MOVE and autocorrelation < _QUIET_AUTOCORRELATION:
        return "prices"
    if early and reversion < _MOST_REVERSION and autocorrelation < _DAILY_AUTOCORRELATION:
        return "prices" if daily and wanders else None
    if not dated or typical_move > _LARGEST_RETURN:
        return "signal"
    if not wanders and near_one and typical_move > _TINY_MOVE:
        return "returns"  # written as 1 + r
    if daily and wanders and autocorrelation < _DAILY_AUTOCORRELATION:
        return "prices"
    bounces = wanders and autocorrelation < 0  # as trades do between the bid and the ask
    return None if daily or bounces else "signal"


def _most_reversion(n_moves: int, typical_move: float, rows: _Rows) -> float:
    """Below this, no level pulls the median series back."""
    if rows.early and (not rows.dated or typical_move > _LARGEST_RETURN):
        return _STRICT_REVERSION
    if rows.daily:
        return min(_MOST_REVERSION, _DAILY_REVERSION_A_ROW * n_moves)
    if rows.early:
        return _EARLY_REVERSION
    return min(_MOST_REVERSION, n_moves)


def _has_rhythm(moves: Array) -> bool:
    """Whether a move tells of one a few rows later, as in a brain's waves or the mains' hum."""
    return any(abs(_autocorrelation(moves, lag)) > _RHYTHM_AUTOCORRELATION for lag in _RHYTHM_LAGS)


def _autocorrelation(moves: Array, lag: int = 1) -> float:
    """Of the median series."""
    centred = moves - moves.mean(axis=0)
    products = (centred[lag:] * centred[:-lag]).sum(axis=0)
    squares = np.maximum(np.square(centred).sum(axis=0), np.finfo(float).tiny)
    return float(np.median(products / squares))


def _quantile(values: Array, share: float) -> Array:
    """Of each column, without its NaN. NumPy's nanquantile would loop over them in Python."""
    last = np.maximum(np.isfinite(values).sum(axis=0) - 1, 0)
    ranks = (last * share).astype(int)
    return np.sort(values, axis=0)[ranks, np.arange(values.shape[1])]
