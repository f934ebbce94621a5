"""Decides whether a run may go on from a store, and finds the source's first new row."""

import dataclasses
import itertools
import json
import logging
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from graphstream.core.kernel import Kernel
from graphstream.core.learner import Learner
from graphstream.core.regularizer import Regularizer
from graphstream.core.source import Block, Source
from graphstream.errors import GraphstreamError
from graphstream.state import codec

OVERLAP = 2048  # the latest rows that are compared with the source
_CLOSE = 0.1  # in deviations of the series: rounding after a vendor's re-adjustment stays under this
_FAR = 0.5  # a value that differs by more has been revised
_REVISIONS = 4  # of one series: two corrected prices


def settings(source: Source, learner: Learner, every: int) -> dict[str, Any]:
    """All that must be the same for a run to go on, as JSON."""
    given = {"learner": type(learner).__name__, "every": every} | codec.parameters(learner)
    return dict(json.loads(json.dumps({"run": given, "source": source.identity()}, default=_plain)))


def _plain(value: Any) -> Any:
    if isinstance(value, Kernel | Regularizer):
        return {type(value).__name__: codec.parameters(value)}
    if isinstance(value, pd.DataFrame):
        return value.to_dict("split")
    if isinstance(value, set | frozenset):
        return sorted(value, key=repr)
    return value.tolist() if isinstance(value, np.ndarray | np.generic) else str(value)


def check_settings(path: Path, stored: dict[str, Any], given: dict[str, Any]) -> None:
    """Refuse other settings, naming the first that differs."""
    for part, what in (("run", "other settings"), ("source", "a different source")):
        for name in stored[part] | given[part]:
            was, now = stored[part].get(name), given[part].get(name)
            # A parameter that the store does not know was added by a later release.
            if was != now and (part == "source" or name in stored[part]):
                raise GraphstreamError(
                    f"The store {path} was made with {what}: {name} was {was!r:.80}, and is now {now!r:.80}. "
                    "Run it as before, or name a new store."
                )


@dataclass
class Seam:
    """Where a source meets the rows that a store has learned.

    Attributes
    ----------
    past
        The latest stored rows.
    named
        Whether the source's identity names its series, so that one may fail for a run and come back.
    moved
        Whether the source reads other files than before, so that only shared rows can show it to be the same.
    """

    path: Path
    past: pd.DataFrame
    named: bool
    moved: bool

    def unseen(self, blocks: Iterator[Block]) -> Iterator[Block]:
        """The rows after the stored ones, once those before have been found to agree."""
        seen: list[pd.DataFrame] = []
        began = None
        for block in blocks:
            if not len(block):
                yield block
                continue
            first, new = self._place(block.times)
            began = block.times[0] if began is None else began
            if first < new:
                seen.append(block[first:new].to_frame())
            if new < len(block):
                if began > self.past.index[-1]:
                    yield self._after_gap(block)
                else:
                    self._compare(seen)
                    yield block[new:]
                yield from blocks
                return
        if began is not None:
            self._compare(seen)

    def _place(self, times: pd.Index) -> tuple[int, int]:
        try:
            return int((times < self.past.index[0]).sum()), int((times <= self.past.index[-1]).sum())
        except TypeError:
            raise self._refusal(f"its times are like {times[0]}, not like {self.past.index[-1]}") from None

    def _after_gap(self, block: Block) -> Block:
        last, first = self.past.index[-1], block.times[0]
        if self.moved or not (self.named or set(block.nodes) & set(self.past.columns)):
            raise self._refusal(f"it starts at {first}, and shares no row with the stored ones, which end at {last}")
        logging.getLogger("graphstream").warning(
            "The store ends at %s and the source starts at %s. No lag reaches across the gap.", last, first
        )
        gaps = np.arange(len(block)) == 0
        return dataclasses.replace(block, gaps=gaps if block.gaps is None else gaps | block.gaps)

    def _compare(self, seen: list[pd.DataFrame]) -> None:
        if not seen:
            raise self._refusal(f"it has no row from {self.past.index[0]} to {self.past.index[-1]}")
        fresh, past = _observed(pd.concat(seen)), _observed(self.past)
        spread = (past - past.median()).abs().quantile(0.68) + 1e-9 * past.abs().median()
        past = _observed(past.loc[seen[0].index[0] : seen[-1].index[-1]])
        if not self.named:
            for one, other, verb in ((fresh, past, "adds"), (past, fresh, "lacks")):
                if odd := [node for node in one if node not in other and one[node].count() > _REVISIONS]:
                    raise self._refusal(f"it {verb} the series {odd[0]!r}")
        shared = len(past.index.intersection(fresh.index))
        if shared < 0.9 * max(len(past), len(fresh)) - _REVISIONS or not shared:
            raise self._refusal(f"its rows up to {self.past.index[-1]} are at other times")
        change = (fresh.sub(past)).abs()
        spread = spread.reindex(change.columns)
        far, changed = change.gt(_FAR * spread), change.gt(_CLOSE * spread)
        other = (far.sum() > _REVISIONS) | ((changed.sum() > change.count() / 2) & (changed.sum() > _REVISIONS))
        if other.any() or changed.sum().sum() > change.count().sum() / 2:
            node = (other if other.any() else changed.any()).idxmax()
            raise self._refusal(
                f"its values of {node!r} differ from the stored ones, first at {changed[node].idxmax()}"
            )
        if not change.count().sum():
            raise self._refusal("it shares no value with the stored rows")
        if revised := list(itertools.compress(far.columns, far.any())):
            logging.getLogger("graphstream").warning(
                "The source has revised %d past values, such as %r at %s. The store keeps what it learned.",
                *(far.sum().sum(), revised[0], far[revised[0]].idxmax()),
            )

    def _refusal(self, cause: str) -> GraphstreamError:
        return GraphstreamError(
            f"The store {self.path} was made with a different source: {cause}. Give the same source, or a new store."
        )


def _observed(frame: pd.DataFrame) -> pd.DataFrame:
    """The series that have a finite value, with each time once."""
    return frame.where(np.isfinite(frame)).dropna(axis=1, how="all").loc[~frame.index.duplicated()]
