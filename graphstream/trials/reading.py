"""Reads the trials of any source that has them."""

from collections.abc import Hashable, Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from graphstream.core.source import Block, Source, open_source
from graphstream.errors import GraphstreamError
from graphstream.typing import Array


@dataclass
class Trials(Source):
    """Trials in memory, as (trials, rows, nodes) `values`, with the traits of their `origin`."""

    origin: Source
    nodes: tuple[Hashable, ...]
    values: Array

    def __post_init__(self) -> None:
        super().__init__()
        self.traits = self.origin.traits
        self.rate = self.origin.rate
        self.length = self.values.shape[0] * self.values.shape[1]

    def blocks(self) -> Iterator[Block]:
        """The trials end to end, with a gap before each."""
        rows = self.values.reshape(-1, len(self.nodes))
        gaps = np.arange(len(rows)) % self.values.shape[1] == 0
        yield Block(pd.RangeIndex(len(rows)), self.nodes, rows, gaps)


def read_trials(spec: Any) -> Trials:
    """The trials of whatever `open_source` takes. They must be of one length."""
    source = open_source(spec)
    if not source.traits.pooled:
        raise GraphstreamError(
            "This source has no trials. Give mne's Epochs, or a file of them such as x-epo.fif."
        )
    blocks = [block for block in source.blocks() if len(block)]
    source.report.announce()
    if len({block.nodes for block in blocks}) != 1:
        raise GraphstreamError("There must be trials, and all must have the same series.")
    values = np.concatenate([block.values for block in blocks])
    gaps = np.concatenate(
        [np.zeros(len(block), bool) if block.gaps is None else block.gaps for block in blocks]
    )
    trials = np.split(values, np.flatnonzero(gaps[1:]) + 1)
    if len({len(trial) for trial in trials}) > 1:
        raise GraphstreamError(
            "The trials differ in length. Leave out start and end, and crop the epochs instead."
        )
    return Trials(source, blocks[0].nodes, np.stack(trials))
