"""Decides from the first rows whether a table holds prices."""

import warnings

import numpy as np
import pandas as pd

from graphstream import Block
from graphstream.typing import Array
from graphstream_plugins.sources.files.times.spacing import sampling_rate

ROWS = 256  # that decide
ENOUGH = 30  # rows for the statistics to say anything


def decide(block: Block, labelled: str | None = None) -> str | None:
    """``"prices"``, ``"returns"`` or ``"signal"``, or None where the rows fit prices and something else alike.

    Prices are positive, move by a few percent a step at most, and wander: no level pulls them back, and one move
    says little of the next. Only a pegged price breaks the last rule, and a calendar gives that away.
    What the labels say holds, but for returns that kept the label of their prices.
    """
    values = block.values[:ROWS, :: len(block.nodes) // 64 + 1]
    values = np.where(np.isfinite(values), values, np.nan)
    counts = np.isfinite(values).sum(0)
    values, counts = values[:, counts > 0], counts[counts > 0]
    if not values.size:
        return "signal"
    if labelled == "returns" or (labelled and (values < 0).sum() <= 0.3 * counts.sum()):
        return labelled
    step = _step(block.times[:ROWS])
    dated = isinstance(block.times, pd.DatetimeIndex)
    negative = (values < 0).sum(0)
    signed = (negative > np.maximum(0.1 * counts, 1)) | (negative == counts)
    with warnings.catch_warnings(action="ignore", category=RuntimeWarning):
        if signed.any() or negative.sum() > max(0.1 * counts.sum(), 1):
            rest = Block(block.times, tuple(range((~signed).sum())), values[:, ~signed])
            if dated and signed.any() and signed.mean() <= 0.5 and decide(rest) == "prices":
                return None
            return "returns" if dated and np.nanmedian(np.abs(values)) < 0.1 else "signal"
        if (np.diff(values == 0, axis=0).sum(0) > np.maximum(0.1 * counts, 4)).mean() > 0.5:
            return "signal"  # counts, or switches
        if (sampling_rate(block.times) or 0) > 10 if dated else step < 1:
            return "signal"
        return _decide_positive(
            np.log(np.where(values > 0, values, np.nan)), dated, dated and step > 72_000
        )


def _step(times: pd.Index) -> float:
    """The usual step, in seconds for stamps."""
    steps = np.diff(
        times.as_unit("us").asi8 / 1e6 if isinstance(times, pd.DatetimeIndex) else times.to_numpy()
    )
    return float(np.median(steps)) if len(steps) else 86_400.0


def _decide_positive(levels: Array, dated: bool, daily: bool) -> str | None:
    moves = np.diff(
        np.take_along_axis(levels, np.isnan(levels).argsort(0, kind="stable"), 0), axis=0
    )
    sizes = np.abs(moves)
    size = np.median(np.nan_to_num(_quantile(sizes, 0.5))) if len(moves) else 0.0
    if size > 0.25 or np.isnan(levels).all():
        return "signal"
    if np.isfinite(moves).sum(0).max(initial=0) < ENOUGH - 1:
        return "prices" if dated else None if size < 0.05 else "signal"
    stale = size == 0
    moves = np.nan_to_num(
        np.where(sizes > np.maximum(20 * _quantile(sizes, 0.9), 0.2), 0, moves)
    )  # splits
    pegged = (np.abs(_quantile(levels, 0.5)) < 0.02) & (
        _quantile(sizes, 0.5) < 0.003
    )  # to one, as a stablecoin is
    if pegged.all() and daily:
        return "prices"
    moves = moves[:, moves.any(0) & (~pegged | pegged.all())]
    if not moves.size:
        return "signal"
    pull = np.median(
        np.square(moves).sum(0) / moves.cumsum(0).var(0)
    )  # about 8 for a random walk of any length
    centred = moves - moves.mean(0)
    echo = np.median(
        (centred[1:] * centred[:-1]).sum(0) / np.maximum(np.square(centred).sum(0), 1e-300)
    )
    wanders = pull < min(45, (1.3 if daily else 1) * len(moves))
    if stale:  # a gauge that seldom moves, or a thinly traded price
        small = np.median(np.abs(moves[moves != 0])) < 0.003
        return (
            "prices" if dated and echo < 0.1 and (daily or small) else None if daily else "signal"
        )
    if wanders and abs(echo) < 0.2 + 2 / len(moves) ** 0.5 and size < (0.25 if dated else 0.08):
        return "prices"
    if not dated or size > 0.1:
        return "signal"
    if not wanders and np.nanmedian(np.abs(_quantile(levels, 0.5))) < 0.02 and size > 0.003:
        return "returns"  # written as 1 + r
    if (size < 0.003 and echo < 0.3) or (daily and wanders and echo < 0.6):
        return "prices"
    return None if daily or (wanders and echo < 0) else "signal"


def _quantile(sizes: Array, share: float) -> Array:
    """Of each column, without its NaN."""
    at = (np.maximum(np.isfinite(sizes).sum(0) - 1, 0) * share).astype(int)
    return np.sort(sizes, axis=0)[at, np.arange(sizes.shape[1])]
