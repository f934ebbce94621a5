"""Says why prices give no returns."""

from collections import Counter
from collections.abc import Hashable

import numpy as np

from graphstream import Block, GraphstreamError, Report
from graphstream.errors import listing

_FEWEST_TICKS = 30
_SERIES_A_TICK = 1.5  # on average; rows with more are bars with gaps
_FEWEST_PRICES = 5  # of a series, from which some return is to be expected
_MOST_NEGATIVE_PRICES = 20  # distinct ones of a series. Bad ticks are few, and markers repeat


def refuse_ticks(name: str, head: Block) -> None:
    """Refuse prices that so seldom fall on consecutive rows that few returns would result."""
    present = ~np.isnan(head.values)
    present = present[present.any(axis=1)]
    if len(present) < _FEWEST_TICKS:
        return
    returns = (present[1:] & present[:-1]).sum()
    if returns < present.sum() / 2 and present.sum(axis=1).mean() < _SERIES_A_TICK:
        raise GraphstreamError(
            f"{name}: the prices hardly share their times, so few returns can be taken. "
            "Gather them into bars first, as pandas' resample('1min').last() does."
        )


class BelowZero:
    """Watches the series that were only guessed to be prices, for one that lives below zero.

    A yield may start as a price would. Its later values would then all be lost.
    """

    def __init__(self, name: str):
        self._name = name
        self._seen: dict[Hashable, set[float]] = {}

    def watch(self, prices: Block) -> None:
        """Take note of the next rows, and refuse the table once a series shows to be no price."""
        negative = prices.values < 0
        for at in np.flatnonzero(negative.any(axis=0)):
            seen = self._seen.setdefault(prices.nodes[at], set())
            seen.update(prices.values[negative[:, at], at].tolist())
            if len(seen) > _MOST_NEGATIVE_PRICES:
                raise GraphstreamError(
                    f"{self._name}: the first rows look like prices, but {prices.nodes[at]!r} "
                    "later moves below zero, where it has no log return. Give values=signal to "
                    "keep all as they are, or values=prices to leave those values out."
                )


class LostSeries:
    """Watches for the series that have prices, and never a return."""

    def __init__(self) -> None:
        self._with_returns: set[Hashable] = set()
        self._prices: Counter[Hashable] = Counter()  # of the others
        self._positive: set[Hashable] = set()

    def watch(self, prices: Block, returns: Block) -> None:
        """Take note of the next rows, before and after their clean-up."""
        if self._with_returns.issuperset(prices.nodes):
            return
        has_return = np.any(np.isfinite(returns.values), axis=0)
        self._with_returns.update(returns.nodes[at] for at in np.flatnonzero(has_return))
        for at, node in enumerate(prices.nodes):
            if node not in self._with_returns:
                self._prices[node] += int(np.isfinite(prices.values[:, at]).sum())
                if (prices.values[:, at] > 0).any():
                    self._positive.add(node)

    def summarise(self, name: str, report: Report) -> None:
        """Name the series that are lost, or refuse the table if all are."""
        counts = self._prices.items()
        lost = [
            node
            for node, count in counts
            if count >= _FEWEST_PRICES and node not in self._with_returns
        ]
        if not lost:
            return
        if self._positive.isdisjoint(lost):
            cause = "none of their prices is above zero"
        else:
            cause = "their prices never fall on two rows running, as when calendars differ"
        if self._with_returns:
            report.add(f"Series give no returns, since {cause}", len(lost), map(str, lost))
            return
        raise GraphstreamError(
            f"{name}: the series {listing(lost)} give no returns, since {cause}. "
            "Mend that, or give values=signal to learn the values as they are."
        )
