"""Arguments as NumPy arrays: their shapes, their types, and how they lie in memory."""

from __future__ import annotations

from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

Array = NDArray[Any]
DType = np.dtype[Any]

_LARGEST_LD = 2**31 - 1
_ELEMENTS_A_STEP = 1 << 22


def numeric(value: ArrayLike, name: str) -> Array:
    if hasattr(value, "_mask"):
        raise ValueError(f"{name} is a masked array, which is not supported")
    array = np.asarray(value)
    if array.dtype.kind not in "biufc":
        raise ValueError(f"{name} must be a dense array of numbers, not of {array.dtype}")
    return array


def matrix(value: ArrayLike, name: str) -> Array:
    array = numeric(value, name)
    if array.ndim != 2:
        raise ValueError(f"{name} must be a matrix, but has shape {array.shape}")
    return array


def square(value: ArrayLike, name: str) -> Array:
    array = np.atleast_2d(numeric(value, name))
    if array.ndim != 2 or array.shape[0] != array.shape[1]:
        raise ValueError(f"{name} must be a square matrix, but has shape {array.shape}")
    return array


def right_side(value: ArrayLike, rows: int) -> Array:
    array = np.atleast_1d(numeric(value, "b"))
    if array.ndim > 2 or len(array) != rows:
        raise ValueError(f"b must have shape ({rows},) or ({rows}, k), but has {array.shape}")
    return array


def as_columns(array: Array) -> Array:
    return array[:, np.newaxis] if array.ndim == 1 else array


def working_type(*dtypes: DType) -> DType:
    """SciPy's choice among LAPACK's four types: single only if that holds every operand."""
    widest = np.result_type(np.float32, *dtypes)
    if widest.kind == "c":
        return np.dtype(np.complex64 if widest.itemsize == 8 else np.complex128)
    return np.dtype(np.float32 if widest.itemsize == 4 else np.float64)


def leading_dimension(array: Array) -> int | None:
    """The elements between a matrix's columns, or None if it is not column-major."""
    (rows, cols), (down, across) = array.shape, array.strides
    if not array.size:
        return rows
    if not array.flags.aligned or (rows > 1 and down != array.itemsize):
        return None
    if cols <= 1:
        return rows
    ld, rest = divmod(across, array.itemsize)
    return ld if not rest and rows <= ld <= _LARGEST_LD else None


def is_column_major(array: Array) -> bool:
    return leading_dimension(array) is not None


def copy_into(target: Array, source: Array) -> None:
    """Copy a matrix in steps, between which Ctrl-C is seen."""
    if abs(source.strides[0]) < abs(source.strides[1]):
        target, source = target.T, source.T
    step = max(_ELEMENTS_A_STEP // max(source.shape[1], 1), 1)
    for start in range(0, len(source), step):
        target[start : start + step] = source[start : start + step]


def column_major_copy(array: Array, dtype: DType) -> Array:
    copy = np.empty(array.shape, dtype, order="F")
    copy_into(as_columns(copy), as_columns(array))
    return copy


def usable(array: Array, dtype: DType, overwrite: bool = False) -> tuple[Array, bool]:
    """A matrix of `dtype` in either order, and whether it may be overwritten, as a copy may."""
    if array.dtype == dtype and (is_column_major(array) or is_column_major(array.T)):
        return array, bool(overwrite) and array.flags.writeable
    return column_major_copy(array, dtype), True


def solution_for(b: Array, dtype: DType, overwrite: bool, *others: Array) -> Array:
    """B's values in a column-major array that a solve may overwrite, apart from `others`."""
    is_reusable = (
        overwrite
        and b.flags.writeable
        and b.dtype == dtype
        and is_column_major(as_columns(b))
        and not any(np.may_share_memory(b, other) for other in others)
    )
    return b if is_reusable else column_major_copy(b, dtype)


def conjugate_in_place(array: Array) -> None:
    if array.dtype.kind == "c":
        np.conjugate(array, out=array)
