import copy
import ctypes
import os
import weakref
from typing import Any

import numpy as np
import pytest
import scipy.linalg

import sluice
from support import (
    Array,
    Rng,
    assert_close,
    definite,
    each_dtype,
    each_order,
    each_triangle,
    fill_kernel,
    kernel_matrix,
    laid_out,
    random,
    with_junk,
)

N = 53


def assert_factors(factor: sluice.Factor, a: Array) -> None:
    b = random(np.random.default_rng(1), (len(a), 19), a.dtype)
    assert_close(factor.solve(b), scipy.linalg.solve(a, b), 2000)
    assert_close(factor.solve(b[:, 0]), scipy.linalg.solve(a, b[:, 0]), 2000)
    logdet = np.linalg.slogdet(a)[1]
    assert_close(np.array(factor.logdet(), logdet.dtype), logdet)


@each_dtype
@each_order
@each_triangle
def test_arrays(rng: Rng, dtype: str, order: str, lower: bool) -> None:
    a, other = definite(rng, N, dtype), definite(rng, N, dtype)
    given = laid_out(with_junk(a, lower), order)
    with sluice.factor(given, lower=lower) as factor:
        assert (factor.shape, factor.dtype) == ((N, N), np.dtype(dtype))
        assert np.array_equal(given, with_junk(a, lower))
        given[...] = np.nan
        assert_factors(factor, a)
        factor.refactor(with_junk(other, lower))
        assert_factors(factor, other)


@each_dtype
def test_python_function_fills_one_triangle_once(rng: Rng, dtype: str) -> None:
    a = definite(rng, N, dtype)
    asked = np.zeros((N, N), int)

    def fill(block: Array, rows: slice, cols: slice) -> None:
        asked[rows, cols] += 1
        block[...] = a[rows, cols]

    with sluice.factor(fill, N, dtype=dtype) as factor:
        assert_factors(factor, a)
        tile = np.arange(N) // 16
        assert np.array_equal(asked, tile[:, None] <= tile)
        a *= 2
        factor.refactor()
        assert_factors(factor, a)


def test_c_function() -> None:
    fill = ctypes.CDLL(os.environ["SLUICE_TEST_FILL"]).fill_kernel
    length = np.array([5.0])
    with sluice.factor(fill, N, context=length) as factor:
        assert_factors(factor, kernel_matrix(N, 5))
        length[0] = 3
        factor.refactor()
        assert_factors(factor, kernel_matrix(N, 3))
        factor.refactor(context=np.array([2.0]))
        assert_factors(factor, kernel_matrix(N, 2))
        with pytest.raises(RuntimeError, match="the length must be positive"):
            factor.refactor(context=np.array([-1.0]))


@pytest.mark.parametrize("error", [ZeroDivisionError("100% mine"), SystemExit(4)])
def test_exception_of_a_function_comes_back(error: BaseException) -> None:
    def fill(block: Array, rows: slice, cols: slice) -> None:
        if cols.start > 20:
            raise error
        fill_kernel(block, rows, cols)

    with sluice.factor(fill_kernel, N) as factor:
        with pytest.raises(type(error)) as caught:
            factor.refactor(fill)
        assert caught.value is error
        assert caught.traceback[-1].name == "fill"
        with pytest.raises(RuntimeError, match="no factor"):
            factor.solve(np.ones(N))
        with pytest.raises(RuntimeError, match="no factor"):
            factor.logdet()
        factor.refactor(fill_kernel)
        assert_factors(factor, kernel_matrix(N))
    assert "block" in str(caught.getrepr(showlocals=True))


def test_faulty_functions() -> None:
    with pytest.raises(np.linalg.LinAlgError):
        sluice.factor(lambda block, rows, cols: None, N)
    with pytest.raises(TypeError, match="write into its block"):
        sluice.factor(lambda block, rows, cols: block + 1, N)
    with pytest.raises(RuntimeError, match="must not call Sluice"):
        sluice.factor(lambda block, rows, cols: sluice.matmul(block, block.T), N)
    with sluice.factor(np.eye(N)) as factor, pytest.raises(RuntimeError, match="must not call"):
        factor.refactor(lambda block, rows, cols: factor.close())
    with pytest.raises(TypeError, match="compiled fill function is"):
        sluice.factor(ctypes.CFUNCTYPE(ctypes.c_int)(lambda: 0), N)


def test_indefinite_matrix_and_recovery() -> None:
    with sluice.factor(np.eye(N)) as factor:
        with pytest.raises(np.linalg.LinAlgError, match="not positive definite"):
            factor.refactor(-np.eye(N))
        factor.refactor(kernel_matrix(N))
        assert_factors(factor, kernel_matrix(N))


def test_right_sides(rng: Rng) -> None:
    a, b = definite(rng, N), random(rng, (N,), "complex128")
    with sluice.factor(a) as factor:
        assert_close(factor.solve(b), scipy.linalg.solve(a, b))
        assert_close(factor.solve([1] * N), scipy.linalg.solve(a, np.ones(N)))
        x = np.ones(N)
        assert factor.solve(x, overwrite_b=True) is x
        with pytest.raises(ValueError, match="infs or NaNs"):
            factor.solve(x * np.nan)
        with pytest.raises(ValueError, match="b must have shape"):
            factor.solve(x[1:])


def test_empty_matrix() -> None:
    with sluice.factor(fill_kernel, 0) as factor:
        assert (factor.logdet(), factor.solve([]).shape) == (0, (0,))


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ({"a": fill_kernel}, "order of the matrix"),
        ({"a": fill_kernel, "n": -1}, "n must be"),
        ({"a": fill_kernel, "n": 2, "dtype": int}, "dtype must be"),
        ({"a": fill_kernel, "n": 2, "context": 1}, "only a compiled"),
        ({"a": np.eye(3), "n": 2}, r"must be \(2, 2\)"),
        ({"a": np.eye(2, dtype=complex), "dtype": float}, "fit float64"),
        ({"a": np.eye(2), "memory": "1G"}, "no setting"),
        ({"a": np.eye(2), "host_memory": "much"}, "must be a size"),
    ],
)
def test_bad_arguments(arguments: dict[str, Any], cause: str) -> None:
    with pytest.raises((TypeError, ValueError), match=cause):
        sluice.factor(**arguments)


def test_end_of_life() -> None:
    a = np.eye(N)
    kept = weakref.ref(a)
    factor = sluice.factor(a)
    del a
    assert kept() is None
    with pytest.raises(TypeError, match="needs a matrix"):
        factor.refactor()
    with pytest.raises(TypeError, match="cannot be copied"):
        copy.copy(factor)
    factor.close()
    factor.close()
    with pytest.raises(ValueError, match="closed"):
        factor.solve(np.ones(N))
