"""EEG recordings and live LSL streams."""

import os
import sys
from collections.abc import Callable
from typing import Any

import graphstream as gs

MNE_ENDINGS = (".vhdr", ".vmrk", ".eeg", ".fif", ".fif.gz", ".set", ".fdt")


def is_recording(spec: Any) -> bool:
    """Whether `spec` is the path of a recording, a list of such paths, or mne's Raw or Epochs."""
    if isinstance(spec, list | tuple):
        return bool(spec) and all(map(is_recording, spec))
    if isinstance(spec, str | os.PathLike):
        return str(spec).lower().endswith((".edf", ".bdf", *MNE_ENDINGS)) and not os.path.isdir(spec)
    mne = sys.modules.get("mne")
    return mne is not None and isinstance(spec, mne.io.BaseRaw | mne.BaseEpochs)


@gs.hookimpl
def register_sources(register: Callable[..., None]) -> None:
    register("eeg", f"{__name__}.recorded:Recorded", is_recording)
    register("lsl", f"{__name__}.lsl:LiveStream")
