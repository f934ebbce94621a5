"""Cholesky factors and inverses without Python's lock, which SciPy's wrappers hold.

The matrices are square, C-ordered, and of single or double precision. Only their upper triangles
are read and written. A function that works in place returns whether it succeeded.
"""

import ctypes
import functools
from typing import Any

import numpy as np
from numba.extending import get_cython_function_address

from graphstream.typing import Array

_PREFIXES = {"f": "s", "d": "d"}  # LAPACK's letter for each of NumPy's precisions
_UPPER = b"L"  # Fortran sees the transpose of a C-ordered matrix
_ON_THE_LEFT = b"R"  # for the same reason
_ANY_DIAGONAL = b"N"


def factorise(matrix: Array) -> bool:
    """Turn a positive definite matrix into the triangle U for which it is UᵀU.

    Examples
    --------
    >>> matrix = np.array([[4.0, 2.0], [0.0, 10.0]])
    >>> factorise(matrix), matrix.tolist()
    (True, [[2.0, 1.0], [0.0, 3.0]])
    """
    return _in_place("potrf", matrix, _UPPER)


def invert_factored(factor: Array) -> bool:
    """Turn the triangle U into the inverse of UᵀU."""
    return _in_place("potri", factor, _UPPER)


def invert_triangle(factor: Array) -> bool:
    """Turn the triangle U into its inverse."""
    return _in_place("trtri", factor, _UPPER, _ANY_DIAGONAL)


def symmetric_product(upper: Array, other: Array) -> Array:
    """The product of a symmetric matrix, given by its upper triangle, with another matrix."""
    upper = np.ascontiguousarray(upper)
    other = np.ascontiguousarray(other, upper.dtype)
    size, columns = other.shape
    if upper.shape != (size, size):
        raise ValueError("The matrices' shapes do not match.")
    product = np.zeros_like(other)
    if product.size:
        one = np.ones(1, upper.dtype)
        factors = (upper, size, other, columns)
        symm = _routine("blas", "symm", upper.dtype.char)
        arguments = (_ON_THE_LEFT, _UPPER, columns, size, one, *factors, one, product, columns)
        symm(*map(_reference, arguments))
    return product


def _in_place(name: str, matrix: Array, *flags: bytes) -> bool:
    size = len(matrix)
    if matrix.shape != (size, size) or not matrix.flags.carray:
        raise ValueError("LAPACK needs a square, writable and C-ordered matrix.")
    if not size:
        return True
    routine = _routine("lapack", name, matrix.dtype.char)
    side = _reference(size)
    status = ctypes.c_int()
    routine(*flags, side, _reference(matrix), side, ctypes.byref(status))
    return status.value == 0


def _reference(value: Array | int | bytes) -> Any:
    """Fortran takes every argument by reference."""
    if isinstance(value, np.ndarray):
        return ctypes.c_void_p(value.ctypes.data)
    return value if isinstance(value, bytes) else ctypes.byref(ctypes.c_int(value))


@functools.cache
def _routine(library: str, name: str, precision: str) -> Any:
    module = f"scipy.linalg.cython_{library}"
    return ctypes.CFUNCTYPE(None)(get_cython_function_address(module, _PREFIXES[precision] + name))
