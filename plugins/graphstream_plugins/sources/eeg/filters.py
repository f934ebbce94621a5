"""Causal filtering and decimation of a signal that arrives in blocks.

scipy.signal is imported where it is used, since it is slow to load and filters are off by default.
"""

import itertools
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

import numpy as np
import pandas as pd

import graphstream as gs
from graphstream.errors import check_number
from graphstream.typing import Array

_ORDER = 4  # of the Butterworth filters, as is usual for EEG
_NOTCH_QUALITY = 30  # a notch 1.7 Hz wide at 50 Hz
_MOST_DECIMATION = 1000
# The order and edge of scipy.signal.decimate's filter. The edge is 0.8 of the Nyquist frequency.
_ANTI_ALIAS_ORDER = 8
_ANTI_ALIAS_EDGE = 0.4  # of the new rate


@dataclass(frozen=True)
class Filter:
    """Butterworth and notch filters, run forwards only, and then every `decimate`-th row.

    Frequencies are in Hz, and `rate` is the one before decimation. A store knows these fields by
    name, as part of the source's identity.
    """

    rate: float
    highpass: float | None = None
    lowpass: float | None = None
    notch: float | None = None
    decimate: int = 1

    def __post_init__(self) -> None:
        check_number("decimate", self.decimate, 1, _MOST_DECIMATION, whole=True)
        nyquist = self.rate / 2
        # Decimation removes all that a high-pass filter above the new Nyquist frequency leaves.
        _check_frequency("highpass", self.highpass, nyquist / self.decimate)
        _check_frequency("lowpass", self.lowpass, nyquist)
        _check_frequency("notch", self.notch, nyquist)
        if self.highpass and self.lowpass and self.highpass >= self.lowpass:
            raise gs.GraphstreamError(
                "highpass must be below lowpass, or no signal is left. Swap them."
            )

    def steps(self) -> list[str]:
        """What the filter does, in words. It is empty when the signal is left alone."""
        edges = {"high-pass": self.highpass, "low-pass": self.lowpass, "notch": self.notch}
        steps = [f"{name} at {edge:g} Hz" for name, edge in edges.items() if edge]
        if self.decimate > 1:
            steps.append(f"decimation to {self.rate / self.decimate:g} Hz")
        return steps

    def __call__(self, blocks: Iterable[gs.Block]) -> Iterator[gs.Block]:
        """The filtered blocks. The filter starts afresh after each gap."""
        sections = self._sections()
        segment = None
        for block in blocks:
            if not len(block):  # a live source is waiting
                yield block
                continue
            for part in _split_at_gaps(block):
                after_gap = part.gaps is not None and bool(part.gaps[0])
                if segment is None or after_gap:
                    segment = _SegmentFilter(sections, self.decimate, len(block.nodes))
                gaps = part.gaps if after_gap else None
                yield segment.apply(gs.Block(part.times, part.nodes, part.values, gaps))

    def _sections(self) -> Array:
        """All the filters, as one cascade of second-order sections."""
        from scipy import signal

        def butterworth(order: int, edge: float, kind: str) -> Array:
            return signal.butter(order, edge, kind, fs=self.rate, output="sos")

        sections = []
        if self.highpass:
            sections.append(butterworth(_ORDER, self.highpass, "highpass"))
        if self.lowpass:
            sections.append(butterworth(_ORDER, self.lowpass, "lowpass"))
        if self.decimate > 1:
            edge = _ANTI_ALIAS_EDGE * self.rate / self.decimate
            sections.append(butterworth(_ANTI_ALIAS_ORDER, edge, "lowpass"))
        if self.notch:
            numerator, denominator = signal.iirnotch(self.notch, _NOTCH_QUALITY, fs=self.rate)
            sections.append(signal.tf2sos(numerator, denominator))
        return np.vstack(sections)


class _SegmentFilter:
    """The filter's state over one unbroken segment."""

    def __init__(self, sections: Array, decimate: int, n_channels: int) -> None:
        self.sections = sections
        self.decimate = decimate
        numerators, denominators = np.hsplit(sections, 2)
        self.dc_gain = np.prod(numerators.sum(axis=1) / denominators.sum(axis=1))
        self.delays = np.zeros((len(sections), 2, n_channels))
        self.offsets = np.full(n_channels, np.nan)  # each channel's first value
        self.last_values = np.full(n_channels, np.nan)
        self.n_rows = 0

    def apply(self, block: gs.Block) -> gs.Block:
        """Filter and decimate the next rows."""
        from scipy import signal

        missing = ~np.isfinite(block.values)
        values = self._hold_last_value(block.values, missing)

        # Each channel starts as if it had always stood at its first value, so that an electrode's
        # offset does not ring.
        first_known = values[(~missing).argmax(axis=0), np.arange(len(block.nodes))]
        self.offsets = np.where(np.isnan(self.offsets), first_known, self.offsets)
        centred = np.nan_to_num(values - self.offsets)
        filtered, self.delays = signal.sosfilt(self.sections, centred, axis=0, zi=self.delays)
        filtered += self.offsets * self.dc_gain
        filtered[missing] = np.nan

        first_kept = -self.n_rows % self.decimate
        self.n_rows += len(block)
        return gs.Block(block.times, block.nodes, filtered, block.gaps)[first_kept :: self.decimate]

    def _hold_last_value(self, values: Array, missing: Array) -> Array:
        """Fill in missing values, since one NaN would spoil the filter's state for good."""
        if missing.any():
            rows = np.vstack([self.last_values, np.where(missing, np.nan, values)])
            values = pd.DataFrame(rows).ffill().to_numpy()[1:]
        self.last_values = values[-1].copy()
        return values


def _check_frequency(name: str, frequency: float | None, nyquist: float) -> None:
    if frequency is None:
        return
    check_number(name, frequency, 0, above=True)
    if frequency >= nyquist:
        raise gs.GraphstreamError(
            f"{name} must be below {nyquist:g} Hz, half the rate, not {frequency:g}."
        )


def _split_at_gaps(block: gs.Block) -> list[gs.Block]:
    """Parts of which only the first row can come after a gap."""
    if block.gaps is None:
        return [block]
    edges = sorted({0, *np.flatnonzero(block.gaps).tolist(), len(block)})
    return [block[start:stop] for start, stop in itertools.pairwise(edges)]
