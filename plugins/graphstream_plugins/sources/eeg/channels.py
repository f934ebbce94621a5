"""Decides which channels become nodes."""

import fnmatch
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import graphstream as gs
from graphstream.errors import unknown

Names = str | Iterable[str] | None

_NO_SIGNAL = re.compile(
    r"(?<![a-z])(status|trig(ger)?s?|trg|sti|stim(ulus)?|events?|mark(er)?s?|mkr|annotations?|sync|photic"
    r"|counter|timestamps?|battery|hypnogram|syst|ias|exci|chpi)(?![a-z])",
    re.IGNORECASE,
)
_SCALP = re.compile(r"eeg|(fp|af|f[ct]?|t|c|[ct]p|po?|o)(z|\d\d?)(?![a-z])", re.IGNORECASE)


@dataclass(frozen=True)
class Channel:
    """One channel as its recording describes it. `kind` is its type, where the format has one."""

    label: str
    rate: float
    kind: str = ""
    bad: bool = False


def choose(channels: Sequence[Channel], wanted: Names, unwanted: Names, report: gs.Report) -> dict[str, int]:
    """The name of each node, and its position among the channels. All that is left out unasked is reported."""
    names = _distinct([channel.label for channel in channels], report)
    by_name = dict(zip(names, channels, strict=True))
    named, matched = _match(wanted, names) if wanted is not None else (set(), set(names))
    matched -= _match(unwanted or (), names)[1]
    named &= matched
    kept = [name for name in names if name in matched]

    def leave_out(why: str, those: Iterable[str]) -> None:
        if gone := [name for name in those if name not in named]:
            report.add(f"{why} are left out ({len(gone)}): {', '.join(gone)}")
            kept[:] = [name for name in kept if name not in gone]

    leave_out("Status and trigger channels", (n for n in kept if _NO_SIGNAL.search(f"{n} {by_name[n].kind}")))
    leave_out("Channels marked as bad", (name for name in kept if by_name[name].bad))
    if not kept:
        raise gs.GraphstreamError(f"No signal channel is left. Name some with channels=, from: {', '.join(names)}.")
    rate = _main_rate([by_name[name] for name in kept if name in named or not named])
    if clash := [name for name in kept if name in named and by_name[name].rate != rate]:
        raise gs.GraphstreamError(
            f"{clash[0]} is sampled at {by_name[clash[0]].rate:g} Hz, and other chosen channels at {rate:g} Hz. "
            "Choose channels of one rate."
        )
    leave_out(f"Channels not sampled at {rate:g} Hz", (name for name in kept if by_name[name].rate != rate))
    if len(kept) == 1:
        report.add(f"{kept[0]} is the only channel, so there can be no edge between channels")
    position = {name: at for at, name in enumerate(names)}
    return {name: position[name] for name in kept}


def _distinct(labels: Sequence[str], report: gs.Report) -> list[str]:
    taken, names = set(labels), dict[str, None]()
    for at, label in enumerate(labels, 1):
        name, copy = label, 1
        while not name or name in names or (name != label and name in taken):
            copy += 1
            name = f"{label} #{copy}" if label else f"Channel {at + copy - 2}"
        if name != label:
            report.add("Channels with a repeated or blank label are renamed", 1, [name])
        names[name] = None
    return list(names)


def _match(given: str | Iterable[str], names: Sequence[str]) -> tuple[set[str], set[str]]:
    """The channels that are named in full, and all that are named or fit a pattern such as ``C*``."""
    named, matched = set[str](), set[str]()
    for part in given if isinstance(given, Iterable) and not isinstance(given, str) else str(given).split(","):
        if pattern := str(part).strip():
            exact = [n for n in names if n == pattern] or [n for n in names if n.lower() == pattern.lower()]
            fitting = exact or [name for name in names if fnmatch.fnmatchcase(name.lower(), pattern.lower())]
            if not fitting:
                raise unknown("channel", pattern, names)
            named.update(exact)
            matched.update(fitting)
    return named, matched


def _main_rate(channels: Sequence[Channel]) -> float:
    """The rate that most scalp electrodes have, or else the one with the most samples."""

    def merit(rate: float) -> tuple[int, float, float]:
        labels = [channel.label for channel in channels if channel.rate == rate]
        return sum(bool(_SCALP.match(label)) for label in labels), rate * len(labels), rate

    return max({channel.rate for channel in channels}, key=merit)
