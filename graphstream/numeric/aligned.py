"""Arrays that start on a cache line, so that a vectorised loop never reads across two."""

import math

import numpy as np

from graphstream.typing import Array

LINE = 64
"""The bytes of a cache line."""


def aligned_zeros(shape: tuple[int, ...], dtype: type) -> Array:
    """Like `numpy.zeros`.

    Examples
    --------
    >>> is_aligned(aligned_zeros((3, 16), np.float32))
    True
    """
    length = math.prod(shape)
    buffer: Array = np.zeros(length + LINE, dtype)
    start = -buffer.ctypes.data % LINE // buffer.itemsize
    return buffer[start : start + length].reshape(shape)


def is_aligned(array: Array) -> bool:
    """Whether an array is C-ordered, and starts on a cache line."""
    return array.flags.c_contiguous and array.ctypes.data % LINE == 0
