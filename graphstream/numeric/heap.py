"""Spares repeated work, such as snapshots, the cost of getting its memory from the system anew."""

import functools

import numpy as np

_LARGEST_HEEDED = 31 * 2**20  # bytes: glibc's limit is 32 MiB, with its own header


@functools.cache
def keep_freed_memory() -> None:
    """Have the C library keep some 60 MB of freed memory for the next arrays.

    By mallopt(3), glibc keeps twice the size of the largest block that has been freed. This block
    is never written, so it costs nothing, there or with any other library.
    """
    np.empty(_LARGEST_HEEDED, np.uint8)
