"""Single-precision BLAS and LAPACK in place and without Python's lock, which SciPy's wrappers hold."""

import ctypes
import functools
import math
from typing import Any

import numpy as np
from numba.extending import get_cython_function_address

from graphstream.numeric import cores
from graphstream.typing import Array


def accumulate(gram: Array, columns: Array, keep: float = 1.0) -> None:
    """gram ← keep · gram + columns @ columnsᵀ, in the upper triangle only. Each core takes a band of equal area."""
    size, rows = columns.shape

    def band(first: int, last: int) -> None:
        a, b = (round(size * (1 - math.sqrt(1 - at / size))) for at in (first, last))
        _call("blas", "ssyrk", b"L", b"T", b - a, rows, 1.0, columns[a:], rows, keep, gram[a:, a:], size)
        if b < size:
            shape = size - b, b - a, rows
            _call(
                "blas", "sgemm", b"T", b"N", *shape, 1.0, columns[b:], rows, columns[a:], rows, keep, gram[a:, b:], size
            )

    if rows:
        cores.share(band, size)


def inverse_root(matrix: Array) -> None:
    """Turn the upper triangle of a positive definite matrix into the upper triangular V with matrix⁻¹ = V Vᵀ."""
    status = np.zeros(1, np.int32)
    _call("lapack", "spotrf", b"L", len(matrix), matrix, len(matrix), status)
    _call("lapack", "strtri", b"L", b"N", len(matrix), matrix, len(matrix), status)


def times_triangle(rows: Array, triangle: Array, transposed: bool = False) -> None:
    """rows ← rows @ V, or rows @ Vᵀ, for an upper triangular V."""
    size, how = len(triangle), b"T" if transposed else b"N"
    _call("blas", "strmm", b"L", b"L", how, b"N", size, len(rows), 1.0, triangle, size, rows, size)


def _call(library: str, name: str, *arguments: Any) -> None:
    """Fortran takes every argument by reference, and sees a C-ordered array as its transpose."""
    _routine(library, name, len(arguments))(*map(_reference, arguments))


def _reference(value: Any) -> Any:
    if isinstance(value, np.ndarray):
        return value.ctypes.data
    if isinstance(value, bytes):
        return value
    return ctypes.byref(ctypes.c_float(value) if isinstance(value, float) else ctypes.c_int(value))


@functools.cache
def _routine(library: str, name: str, count: int) -> Any:
    address = get_cython_function_address(f"scipy.linalg.cython_{library}", name)
    return ctypes.CFUNCTYPE(None, *[ctypes.c_void_p] * count)(address)
