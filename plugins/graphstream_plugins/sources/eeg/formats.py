"""The endings of recordings' file names."""

EDF_ENDINGS = (".edf", ".bdf")
MNE_ENDINGS = (".vhdr", ".vmrk", ".eeg", ".fif", ".fif.gz", ".set", ".fdt")
EPOCHS_ENDINGS = ("epo.fif", "epo.fif.gz")

# BrainVision and EEGLAB keep a recording in several files, of which mne opens only the header.
HEADER_ENDING_OF = {".eeg": ".vhdr", ".vmrk": ".vhdr", ".fdt": ".set"}
