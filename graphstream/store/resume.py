"""Checks a source's past against a store's latest rows, and finds its first new row."""

import dataclasses
import logging
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd

from graphstream.core.source import Block
from graphstream.errors import GraphstreamError

OVERLAP = 2048  # the latest rows that are compared with the source

# Differences are measured in each series' own deviation.
_CHANGED = 0.1  # rounding after a vendor's re-adjustment stays under this
_REVISED = 0.5  # a value that differs by more has been revised
_MOST_REVISIONS = 4  # of one series: two corrected prices, each of which moves two returns
_SHARED_TIMES = 0.9  # the share of the rows that must be at the same times
_ONE_DEVIATION = 0.68  # the share of normal values that lie within it
_ROUNDING = 1e-9  # of its level: the deviation of a constant series


@dataclass
class Overlap:
    """Where a source meets the rows that a store has learned.

    Attributes
    ----------
    stored
        The latest stored rows.
    names_its_series
        Whether the source's identity names its series, so that one may fail for a run.
    other_files
        Whether the source reads other files than before, so that only shared rows can show it
        to be the same.
    """

    path: Path
    stored: pd.DataFrame
    names_its_series: bool
    other_files: bool

    def unseen(self, blocks: Iterator[Block]) -> Iterator[Block]:
        """The rows after the stored ones, once those before have been found to agree."""
        repeated: list[pd.DataFrame] = []
        source_start = None
        for block in blocks:
            if not len(block):
                yield block
                continue
            if source_start is None:
                source_start = block.times[0]
            first_repeated, first_new = self._locate(block.times)
            if first_repeated < first_new:
                repeated.append(block[first_repeated:first_new].to_frame())
            if first_new == len(block):
                continue
            if source_start > self.stored.index[-1]:
                yield self._after_gap(block)
            else:
                self._compare(repeated)
                yield block[first_new:]
            yield from blocks
            return
        if source_start is not None:
            self._compare(repeated)

    def _locate(self, times: pd.Index) -> tuple[int, int]:
        """Where the stored span starts among these times, and where it has ended."""
        start = self.stored.index[0]
        end = self.stored.index[-1]
        try:
            return int((times < start).sum()), int((times <= end).sum())
        except TypeError:
            raise self._refusal(f"its times are like {times[0]}, not like {end}") from None

    def _after_gap(self, block: Block) -> Block:
        """The first block of a source that starts after the store has ended."""
        end = self.stored.index[-1]
        start = block.times[0]
        same_series = self.names_its_series or not set(block.nodes).isdisjoint(self.stored.columns)
        if self.other_files or not same_series:
            raise self._refusal(
                f"it starts at {start}, and shares no row with the stored ones, which end at {end}"
            )
        note = "The store ends at %s and the source starts at %s. No lag reaches across the gap."
        logging.getLogger("graphstream").warning(note, end, start)
        gaps = np.arange(len(block)) == 0
        if block.gaps is not None:
            gaps = gaps | block.gaps
        return dataclasses.replace(block, gaps=gaps)

    def _compare(self, repeated: list[pd.DataFrame]) -> None:
        """Refuse a source whose rows in the stored span are not the stored ones."""
        if not repeated:
            span = f"from {self.stored.index[0]} to {self.stored.index[-1]}"
            raise self._refusal(f"it has no row {span}")
        given = _observed(pd.concat(repeated))
        stored = _observed(self.stored)
        deviation = _deviation(stored)
        stored = _observed(stored.loc[repeated[0].index[0] : repeated[-1].index[-1]])
        if not self.names_its_series:
            self._check_series(given, stored)
        self._check_times(given, stored)
        self._check_values(given.sub(stored).abs(), deviation)

    def _check_series(self, given: pd.DataFrame, stored: pd.DataFrame) -> None:
        for one, other, verb in ((given, stored, "adds"), (stored, given, "lacks")):
            for node in one:
                if node not in other and one[node].count() > _MOST_REVISIONS:
                    raise self._refusal(f"it {verb} the series {node!r}")

    def _check_times(self, given: pd.DataFrame, stored: pd.DataFrame) -> None:
        shared = len(stored.index.intersection(given.index))
        needed = _SHARED_TIMES * max(len(stored), len(given)) - _MOST_REVISIONS
        if not shared or shared < needed:
            raise self._refusal(f"its rows up to {self.stored.index[-1]} are at other times")

    def _check_values(self, difference: pd.DataFrame, deviation: pd.Series) -> None:
        deviation = deviation.reindex(difference.columns)
        changed = difference.gt(_CHANGED * deviation)
        revised = difference.gt(_REVISED * deviation)
        n_compared = difference.count()
        n_changed = changed.sum()
        n_revised = revised.sum()
        if not n_compared.sum():
            raise self._refusal("it shares no value with the stored rows")

        mostly_changed = (n_changed > n_compared / 2) & (n_changed > _MOST_REVISIONS)
        differs = mostly_changed | (n_revised > _MOST_REVISIONS)
        if not differs.any() and n_changed.sum() > n_compared.sum() / 2:
            differs = n_changed > 0  # too few rows to judge one series, but not all together
        if differs.any():
            node = differs.idxmax()
            time = changed[node].idxmax()
            raise self._refusal(
                f"its values of {node!r} differ from the stored ones, first at {time}"
            )
        if n_revised.any():
            node = next(node for node, count in n_revised.items() if count)
            logging.getLogger("graphstream").warning(
                "The source has revised %d past values, such as %r at %s. "
                "The store keeps what it learned.",
                n_revised.sum(),
                node,
                revised[node].idxmax(),
            )

    def _refusal(self, cause: str) -> GraphstreamError:
        return GraphstreamError(
            f"The store {self.path} was made with a different source: {cause}. "
            "Give the same source, or a new store."
        )


def _observed(frame: pd.DataFrame) -> pd.DataFrame:
    """The series that have a finite value, with each time once."""
    finite = frame.where(np.isfinite(frame)).dropna(axis=1, how="all")
    return finite.loc[~frame.index.duplicated()]


def _deviation(frame: pd.DataFrame) -> pd.Series:
    """Each series' standard deviation, estimated so that outliers do not count."""
    spread = (frame - frame.median()).abs().quantile(_ONE_DEVIATION)
    return spread + _ROUNDING * frame.abs().median()
