"""EEG recordings and live LSL streams.

`source` holds what both share: the options, the choice of `channels`, and the `filters`. A
`recording` gets its samples from a `reader`, which is one of those in `edf` and `mne_readers`.
"""

import os
import sys
from typing import Any

import graphstream as gs
from graphstream_plugins.sources.eeg.formats import EDF_ENDINGS, MNE_ENDINGS


def _is_recording(spec: Any) -> bool:
    """Whether `spec` is the path of a recording, a list of such paths, or mne's Raw or Epochs."""
    if isinstance(spec, list | tuple):
        return bool(spec) and all(map(_is_recording, spec))
    if isinstance(spec, str | os.PathLike):
        return str(spec).lower().endswith(EDF_ENDINGS + MNE_ENDINGS) and not os.path.isdir(spec)
    mne = sys.modules.get("mne")  # slow to import, and already loaded if `spec` is one of its own
    return mne is not None and isinstance(spec, mne.io.BaseRaw | mne.BaseEpochs)


@gs.hookimpl
def register_sources(register: gs.Register) -> None:
    """Register ``eeg:`` and ``lsl:``. They are named by path, so that they load only when used."""
    register("eeg", f"{__name__}.recording:RecordingSource", _is_recording)
    register("lsl", f"{__name__}.lsl:LslSource")
