"""Decides which channels become nodes."""

import fnmatch
import itertools
import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import graphstream as gs
from graphstream.errors import unknown

Names = str | Iterable[str] | None

# Whole words, in a label or a type, of channels that carry codes and not a signal.
_NO_SIGNAL = re.compile(
    r"(?<![a-z])(status|trig(ger)?s?|trg|sti|stim(ulus)?|events?|mark(er)?s?|mkr|annotations?"
    r"|sync|photic|counter|timestamps?|battery|hypnogram|syst|ias|exci|chpi)(?![a-z])",
    re.IGNORECASE,
)
# A label that starts with "EEG", or with a position of the 10-20 system.
_SCALP = re.compile(r"eeg|(fp|af|f[ct]?|t|c|[ct]p|po?|o)(z|\d\d?)(?![a-z])", re.IGNORECASE)
# Words, in a label or a type, of signals that do not come from the brain.
_NOT_BRAIN = re.compile(
    r"(?<![a-z])([hvlri]?eog[hvlr]?|[hv]eo|[lr]oc|eyes?|eyegaze|pupil|e[ck]g|emg|chin"
    r"|resp(iration)?|airflow|gsr|eda|temp(erature)?|pleth|ppg|pulse|s[ap]o2|acc(el)?[xyz]?"
    r"|gyro[xyz]?|bio|misc|aux|exg|ref_meg)(?![a-z])",
    re.IGNORECASE,
)


@dataclass(frozen=True)
class Channel:
    """One channel as its recording describes it. `kind` is its type, where the format has one."""

    label: str
    rate: float
    kind: str = ""
    bad: bool = False


class _Matches(NamedTuple):
    """The channels that a user named in full, and all that are named or fit a pattern."""

    named: set[str]
    fitting: set[str]


def choose(
    channels: Sequence[Channel], wanted: Names, unwanted: Names, report: gs.Report
) -> dict[str, int]:
    """The name of each node, and its position among the channels.

    A channel that is named in full is always kept. All that is left out unasked is reported.
    """
    names = _distinct_names([channel.label for channel in channels], report)
    included = _Matches(named=set(), fitting=set(names))
    if wanted is not None:
        included = _match(wanted, names)
    excluded = _match(unwanted or (), names).fitting
    named = included.named - excluded
    kept = {
        name: channel
        for name, channel in zip(names, channels, strict=True)
        if name in included.fitting and name not in excluded
    }

    def leave_out(what: str, candidates: list[str]) -> None:
        dropped = [name for name in candidates if name not in named]
        if dropped:
            report.add(f"{what} are left out ({len(dropped)}): {', '.join(dropped)}")
        for name in dropped:
            del kept[name]

    triggers = [name for name in kept if _NO_SIGNAL.search(f"{name} {kept[name].kind}")]
    leave_out("Status and trigger channels", triggers)
    leave_out("Channels marked as bad", [name for name in kept if kept[name].bad])
    if not kept:
        raise gs.GraphstreamError(
            f"No signal channel is left. Name some with channels=, from: {', '.join(names)}."
        )

    rate = _common_rate(kept, named)
    other_rates = [name for name in kept if kept[name].rate != rate]
    leave_out(f"Channels not sampled at {rate:g} Hz", other_rates)
    if len(kept) == 1:
        (only,) = kept
        report.add(f"{only} is the only channel, so there can be no edge between channels")
    return {name: position for position, name in enumerate(names) if name in kept}


def controls(channels: Mapping[str, Channel]) -> tuple[str, ...]:
    """The channels that are not EEG, by their labels or types. None, if that is all of them."""
    # mne's default type is "misc", so a label tells more than a type that all the channels share.
    kinds_differ = len({channel.kind for channel in channels.values()}) > 1
    others = tuple(
        name
        for name, channel in channels.items()
        if _NOT_BRAIN.search(name) or (kinds_differ and _NOT_BRAIN.search(channel.kind))
    )
    return others if len(others) < len(channels) else ()


def _distinct_names(labels: Sequence[str], report: gs.Report) -> list[str]:
    """The labels, with a number for each that is blank or a repeat."""
    taken = set(labels)  # a new name must not be a later channel's label
    seen = set()
    names = []
    for number, label in enumerate(labels, start=1):
        name = label
        if not label or label in seen:
            if label:
                candidates = (f"{label} #{copy}" for copy in itertools.count(2))
            else:
                candidates = (f"Channel {later}" for later in itertools.count(number))
            name = next(candidate for candidate in candidates if candidate not in taken)
            taken.add(name)
            report.add("Channels with a repeated or blank label are renamed", 1, [name])
        seen.add(label)
        names.append(name)
    return names


def _match(given: str | Iterable[str], names: Sequence[str]) -> _Matches:
    """Match names, or patterns such as ``C*``. Case matters only where it tells names apart."""
    if isinstance(given, str) or not isinstance(given, Iterable):  # the command gives 3 as a number
        given = str(given).split(",")
    matches = _Matches(named=set(), fitting=set())
    for part in given:
        pattern = str(part).strip()
        if not pattern:
            continue
        lower = pattern.lower()
        named = [pattern] if pattern in names else [name for name in names if name.lower() == lower]
        fitting = named or [name for name in names if fnmatch.fnmatchcase(name.lower(), lower)]
        if not fitting:
            raise unknown("channel", pattern, names)
        matches.named.update(named)
        matches.fitting.update(fitting)
    return matches


def _common_rate(channels: Mapping[str, Channel], named: set[str]) -> float:
    """The rate to keep. Channels that are named in full decide it, and must agree."""
    required = {name: channel for name, channel in channels.items() if name in named}
    rate = _main_rate(list((required or channels).values()))
    for name, channel in required.items():
        if channel.rate != rate:
            raise gs.GraphstreamError(
                f"{name} is sampled at {channel.rate:g} Hz, and other chosen channels at "
                f"{rate:g} Hz. Choose channels of one rate."
            )
    return rate


def _main_rate(channels: Sequence[Channel]) -> float:
    """The rate that most scalp electrodes have, or else the one with the most samples."""

    def rank(rate: float) -> tuple[int, float, float]:
        labels = [channel.label for channel in channels if channel.rate == rate]
        n_scalp = len([label for label in labels if _SCALP.match(label)])
        samples_a_second = rate * len(labels)
        return n_scalp, samples_a_second, rate

    return max({channel.rate for channel in channels}, key=rank)
