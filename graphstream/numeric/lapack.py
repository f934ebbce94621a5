"""Cholesky factors and inverses, in place and without Python's lock, which SciPy's wrappers hold.

Each function takes a square, C-ordered matrix of single or double precision. It reads and writes
the upper triangle alone, and returns whether it succeeded.
"""

import ctypes
import functools
from typing import Any

from numba.extending import get_cython_function_address

from graphstream.typing import Array

_PREFIXES = {"f": "s", "d": "d"}  # LAPACK's letter for each of NumPy's precisions
_UPPER = b"L"  # Fortran sees the transpose of a C-ordered matrix
_ANY_DIAGONAL = b"N"


def factorise(matrix: Array) -> bool:
    """Turn a positive definite matrix into the triangle U for which it is UᵀU.

    Examples
    --------
    >>> import numpy as np
    >>> matrix = np.array([[4.0, 2.0], [0.0, 10.0]])
    >>> factorise(matrix), matrix.tolist()
    (True, [[2.0, 1.0], [0.0, 3.0]])
    """
    return _call("potrf", matrix, _UPPER)


def invert_factored(factor: Array) -> bool:
    """Turn the triangle U into the inverse of UᵀU."""
    return _call("potri", factor, _UPPER)


def invert_triangle(factor: Array) -> bool:
    """Turn the triangle U into its inverse."""
    return _call("trtri", factor, _UPPER, _ANY_DIAGONAL)


def _call(name: str, matrix: Array, *flags: bytes) -> bool:
    size = len(matrix)
    if matrix.shape != (size, size) or not matrix.flags.carray:
        raise ValueError("LAPACK needs a square, writable and C-ordered matrix.")
    if not size:
        return True
    routine = _routine(_PREFIXES[matrix.dtype.char] + name)
    side = ctypes.byref(ctypes.c_int(size))
    status = ctypes.c_int()
    routine(*flags, side, ctypes.c_void_p(matrix.ctypes.data), side, ctypes.byref(status))
    return status.value == 0


@functools.cache
def _routine(name: str) -> Any:
    return ctypes.CFUNCTYPE(None)(get_cython_function_address("scipy.linalg.cython_lapack", name))
