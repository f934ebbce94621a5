"""Causal filtering and decimation of a signal that arrives in blocks."""

import itertools
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

import numpy as np
import pandas as pd

import graphstream as gs
from graphstream.errors import check_number
from graphstream.typing import Array


@dataclass(frozen=True)
class Filter:
    """Butterworth and notch filters, run forwards only, and then every `decimate`-th row. Edges are in Hz."""

    rate: float
    highpass: float | None = None
    lowpass: float | None = None
    notch: float | None = None
    decimate: int = 1

    def __post_init__(self) -> None:
        check_number("decimate", self.decimate, 1, 1000, whole=True)
        for name in ("highpass", "lowpass", "notch"):
            if (edge := getattr(self, name)) is not None:
                check_number(name, edge, 0, above=True)
                limit = self.rate / 2 / (self.decimate if name == "highpass" else 1)
                if edge >= limit:
                    raise gs.GraphstreamError(f"{name} must be below {limit:g} Hz, half the rate, not {edge:g}.")
        if self.highpass and self.lowpass and self.highpass >= self.lowpass:
            raise gs.GraphstreamError("highpass must be below lowpass, or no signal is left. Swap them.")

    def steps(self) -> list[str]:
        """What the filter does, in words. It is empty when the signal is left alone."""
        edges = {"high-pass": self.highpass, "low-pass": self.lowpass, "notch": self.notch}
        steps = [f"{name} at {edge:g} Hz" for name, edge in edges.items() if edge]
        return steps + [f"decimation to {self.rate / self.decimate:g} Hz"] * (self.decimate > 1)

    def __call__(self, blocks: Iterable[gs.Block]) -> Iterator[gs.Block]:
        """The filtered blocks. The filter starts afresh after each gap."""
        sections = self._sections()
        run = _Run(sections, self.decimate, after_gap=False)
        for block in blocks:
            gaps = [] if block.gaps is None else np.flatnonzero(block.gaps).tolist()
            for part, (start, stop) in enumerate(itertools.pairwise([0, *gaps, len(block)])):
                if part:
                    run = _Run(sections, self.decimate, after_gap=True)
                if stop > start:
                    yield run(block[start:stop])
            if not len(block):
                yield block

    def _sections(self) -> Array:
        from scipy import signal

        anti_alias = 0.4 * self.rate / self.decimate if self.decimate > 1 else None
        bands = [(4, self.highpass, "highpass"), (4, self.lowpass, "lowpass"), (8, anti_alias, "lowpass")]
        sections = [signal.butter(order, edge, kind, fs=self.rate, output="sos") for order, edge, kind in bands if edge]
        if self.notch:
            sections.append(signal.tf2sos(*signal.iirnotch(self.notch, 30, fs=self.rate)))
        return np.vstack(sections)


class _Run:
    """The filter's state over one unbroken stretch."""

    def __init__(self, sections: Array, step: int, after_gap: bool) -> None:
        self.sections, self.step, self.after_gap = sections, step, after_gap
        self.rows = 0

    def __call__(self, block: gs.Block) -> gs.Block:
        from scipy import signal

        if not self.rows:
            self.state = np.zeros((len(self.sections), 2, len(block.nodes)))
            self.last = np.full(len(block.nodes), np.nan)
            self.level = self.last.copy()
        missing = ~np.isfinite(block.values)
        values = block.values
        if missing.any():  # one NaN would spoil the state for good, so the filter sees the last value held
            values = pd.DataFrame(np.vstack([self.last, np.where(missing, np.nan, values)])).ffill().to_numpy()[1:]
        self.last = values[-1].copy()
        # Each channel starts as if it had always stood at its first value: an electrode's offset must not ring.
        first = values[(~missing).argmax(0), np.arange(len(block.nodes))]
        self.level = np.where(np.isnan(self.level), first, self.level)
        filtered, self.state = signal.sosfilt(self.sections, np.nan_to_num(values - self.level), axis=0, zi=self.state)
        filtered += self.level * np.prod(self.sections[:, :3].sum(1) / self.sections[:, 3:].sum(1))
        filtered[missing] = np.nan
        gaps = np.arange(len(block)) == 0 if self.after_gap and not self.rows else None
        skipped = -self.rows % self.step
        self.rows += len(block)
        return gs.Block(block.times, block.nodes, filtered, gaps)[skipped :: self.step]
