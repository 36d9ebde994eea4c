"""Test matrices in every layout, a comparison that NaN fails, and the process's memory."""

from __future__ import annotations

from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import pytest
from numpy.typing import DTypeLike, NDArray

Array = NDArray[Any]
Rng = np.random.Generator

ROOT = Path(__file__).parents[2]
DTYPES = ["float32", "float64", "complex64", "complex128"]
LAYOUTS = ["C", "F", "C padded", "F padded", "strided", "reversed", "swapped bytes"]

each_dtype = pytest.mark.parametrize("dtype", DTYPES)
each_order = pytest.mark.parametrize("order", "CF")
each_triangle = pytest.mark.parametrize("lower", [False, True])


def random(rng: Rng, shape: tuple[int, ...], dtype: DTypeLike = "float64") -> Array:
    values: Array = rng.standard_normal(shape)
    if np.dtype(dtype).kind == "c":
        values = values + 1j * rng.standard_normal(shape)
    return values.astype(dtype)


def regular(rng: Rng, n: int, dtype: DTypeLike = "float64") -> Array:
    """Well conditioned, but it needs pivoting."""
    return np.asarray(random(rng, (n, n), dtype) + 4 * n**0.5 * rng.permutation(np.eye(n)), dtype)


def definite(rng: Rng, n: int, dtype: DTypeLike = "float64") -> Array:
    a = random(rng, (n, n), dtype)
    return np.asarray(a + a.conj().T + 8 * n**0.5 * np.eye(n), dtype)


def with_junk(a: Array, lower: bool) -> Array:
    """A's triangle, beside values that must not be used."""
    keep = np.tri(len(a), dtype=bool)
    return np.where(keep if lower else keep.T, a, a.dtype.type(77))


def laid_out(a: Array, layout: str) -> Array:
    """A copy of A. Any gaps in it hold NaN."""
    rows, cols = a.shape
    if layout in ("C", "F"):
        return np.array(a, order="C" if layout == "C" else "F")
    if layout == "swapped bytes":
        return a.astype(a.dtype.newbyteorder())
    order: Any = "F" if layout == "F padded" else "C"
    whole = np.full((2 * rows + 3, 2 * cols + 3), np.nan, a.dtype, order)
    step = {"strided": 2, "reversed": -1}.get(layout, 1)
    view = whole[::step, ::step][1 : rows + 1, 2 : cols + 2]
    view[...] = a
    return view


def assert_close(actual: Any, expected: Any, epsilons: float = 200) -> None:
    actual, expected = np.asarray(actual), np.asarray(expected)
    assert (actual.shape, actual.dtype) == (expected.shape, expected.dtype)
    if expected.size:
        bound = epsilons * np.finfo(expected.dtype).eps * np.abs(expected).max()
        assert np.abs(actual - expected).max() <= bound


def kernel(rows: Array, cols: Array, length: float = 5) -> Array:
    """Elements of a positive definite matrix of any order."""
    return np.asarray(1 / (1 + np.abs(rows[:, None] - cols) / length) + (rows[:, None] == cols))


def kernel_matrix(n: int, length: float = 5) -> Array:
    return kernel(np.arange(n), np.arange(n), length)


def fill_kernel(block: Array, rows: slice, cols: slice) -> None:
    block[...] = kernel(np.arange(rows.start, rows.stop), np.arange(cols.start, cols.stop))


def resident_bytes(field: str = "VmRSS") -> int:
    lines = Path("/proc/self/status").read_text().splitlines()
    return next(int(line.split()[1]) * 1024 for line in lines if line.startswith(field))


def peak_growth(work: Callable[[], object]) -> int:
    """How far the resident memory rises during `work`, in bytes."""
    try:
        Path("/proc/self/clear_refs").write_text("5")
    except OSError as error:
        pytest.skip(f"the peak of memory cannot be reset: {error}")
    before = resident_bytes()
    work()
    return resident_bytes("VmHWM") - before
