"""Single-precision BLAS and LAPACK, in place and without the lock that SciPy's wrappers hold.

Fortran sees a C-ordered array as its transpose, so our upper triangle is its lower one.
"""

import ctypes
import functools
import math
from typing import Any

import numpy as np
from numba.extending import get_cython_function_address

from graphstream.numeric import cores
from graphstream.typing import Array

_LOWER = b"L"
_FROM_THE_LEFT = b"L"
_TRANSPOSED = b"T"
_AS_IS = b"N"
_ANY_DIAGONAL = b"N"  # as against one of ones


def accumulate(gram: Array, columns: Array, keep: float = 1.0) -> None:
    """gram ← keep · gram + columns @ columnsᵀ, in the upper triangle only."""
    size, rows = columns.shape

    def cut(share: int) -> int:
        """The row above which lies this many `size`-ths of the triangle, so cores work alike."""
        return round(size * (1 - math.sqrt(1 - share / size)))

    def add_band(first: int, last: int) -> None:
        top = cut(first)
        bottom = cut(last)
        height = bottom - top
        band = columns[top:], rows  # each matrix goes with the length of its rows
        corner = gram[top:, top:], size
        _call("blas", "ssyrk", _LOWER, _TRANSPOSED, height, rows, 1.0, *band, keep, *corner)
        if bottom < size:
            shape = size - bottom, height, rows
            below = columns[bottom:], rows
            beside = gram[top:, bottom:], size
            _call("blas", "sgemm", _TRANSPOSED, _AS_IS, *shape, 1.0, *below, *band, keep, *beside)

    if rows:
        cores.share(add_band, size)


def inverse_root(matrix: Array) -> None:
    """Turn the upper triangle of a matrix into the upper triangular V with matrix⁻¹ = V Vᵀ.

    Raises
    ------
    numpy.linalg.LinAlgError
        If the matrix is not positive definite in single precision.
    """
    size = len(matrix)
    if size:
        _call_lapack("spotrf", _LOWER, size, matrix, size)
        _call_lapack("strtri", _LOWER, _ANY_DIAGONAL, size, matrix, size)


def times_triangle(rows: Array, triangle: Array, transposed: bool = False) -> None:
    """rows ← rows @ V, or rows @ Vᵀ, for an upper triangular V."""
    size = len(triangle)
    form = _FROM_THE_LEFT, _LOWER, _TRANSPOSED if transposed else _AS_IS, _ANY_DIAGONAL
    _call("blas", "strmm", *form, size, len(rows), 1.0, triangle, size, rows, size)


def _call_lapack(name: str, *arguments: Any) -> None:
    status = np.zeros(1, np.int32)
    _call("lapack", name, *arguments, status)
    if status[0]:
        raise np.linalg.LinAlgError(f"LAPACK's {name} failed with the status {status[0]}.")


def _call(library: str, name: str, *arguments: Any) -> None:
    _routine(library, name, len(arguments))(*map(_reference, arguments))


def _reference(value: Any) -> Any:
    """Fortran takes every argument by reference."""
    if isinstance(value, np.ndarray):
        return value.ctypes.data
    if isinstance(value, bytes):
        return value
    return ctypes.byref(ctypes.c_float(value) if isinstance(value, float) else ctypes.c_int(value))


@functools.cache
def _routine(library: str, name: str, count: int) -> Any:
    address = get_cython_function_address(f"scipy.linalg.cython_{library}", name)
    return ctypes.CFUNCTYPE(None, *[ctypes.c_void_p] * count)(address)
