"""What all functions that follow SciPy have in common."""

import inspect
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import pytest
import scipy.linalg

import sluice
from support import Array, Rng, assert_close, definite, each_dtype, each_order, laid_out, random

Solver = Callable[[Any, Any, Any], Any]
SOLVERS: dict[str, Solver] = {
    "solve": lambda module, a, b: module.solve(a, b),
    "solve pos": lambda module, a, b: module.solve(a, b, assume_a="pos"),
    "cholesky": lambda module, a, b: module.cho_solve(module.cho_factor(a), b),
    "lu": lambda module, a, b: module.lu_solve(module.lu_factor(a), b),
    "lstsq": lambda module, a, b: module.lstsq(a, b)[0],
}
each_solver = pytest.mark.parametrize("solver", SOLVERS.values(), ids=SOLVERS.keys())


@pytest.mark.parametrize(
    "name", ["solve", "cholesky", "cho_factor", "cho_solve", "lu_factor", "lu_solve", "lstsq"]
)
def test_signature_is_scipys(name: str) -> None:
    ours = inspect.signature(getattr(sluice, name)).parameters
    theirs = inspect.signature(getattr(scipy.linalg, name)).parameters
    assert list(ours) == [key for key in theirs if key not in ("sym_pos", "debug")]
    for key in ours.keys() - {"assume_a"}:
        assert ours[key].default == theirs[key].default


@each_solver
@pytest.mark.parametrize(
    ("a_type", "b_type", "x_type"),
    [
        ("int64", "int64", "float64"),
        ("int32", "float32", "float64"),
        ("int16", "float16", "float32"),
        ("float64", "complex64", "complex128"),
        ("complex64", "float32", "complex64"),
        ("longdouble", "bool", "float64"),
    ],
)
def test_promotion(solver: Solver, a_type: str, b_type: str, x_type: str) -> None:
    x = solver(sluice, np.array([[4, 2], [2, 5]], a_type), np.array([1, 0], b_type))
    assert_close(x, np.array([5 / 16, -1 / 8], x_type))


@each_solver
def test_lists_and_empty_arrays(solver: Solver) -> None:
    assert_close(solver(sluice, [[4]], [2]), [0.5])
    for n, b_shape in (0, (0,)), (0, (0, 2)), (3, (3, 0)):
        assert_close(solver(sluice, np.eye(n), np.ones(b_shape)), np.ones(b_shape))


@each_solver
@pytest.mark.parametrize("value", [np.nan, -np.inf, complex(0, np.inf)])
def test_values_must_be_finite(rng: Rng, solver: Solver, value: complex) -> None:
    a, b = (x.astype(type(value)) for x in (definite(rng, 40), random(rng, (40,))))
    for array, index in (a, (39, 1)), (b, (17,)):
        kept, array[index] = array[index], value
        with pytest.raises(ValueError, match="must not contain infs or NaNs"):
            solver(sluice, a, b)
        array[index] = kept
    assert_close(solver(sluice, a, b), solver(scipy.linalg, a, b))


@each_dtype
@each_order
def test_large_matrix_is_checked_whole(rng: Rng, dtype: str, order: str) -> None:
    n = 260
    a = laid_out(np.full((n, n), np.finfo(dtype).max, dtype), f"{order} padded")
    a *= -1
    with pytest.raises(np.linalg.LinAlgError):
        sluice.cholesky(a)  # finite, though its sums are not
    a[...] = np.eye(n)
    bad = [np.nan, np.inf, -np.inf] + [complex(0, np.inf)] * (a.dtype.kind == "c")
    for value, (i, j) in zip(bad, [(n - 1, 0), (0, n - 1), *rng.integers(0, n, (2, 2))]):
        kept, a[i, j] = a[i, j], value
        with pytest.raises(ValueError, match="infs or NaNs"):
            sluice.cholesky(a)
        a[i, j] = kept


@each_solver
@pytest.mark.parametrize(
    ("a", "b", "cause"),
    [
        (np.eye(3), np.ones(4), r"b must have shape \(3,\)"),
        (np.eye(3), np.ones((3, 1, 1)), "b must have shape"),
        (np.ones(3), np.ones(3), "matrix, but has shape"),
        (np.ones((2, 3, 3)), np.ones(3), "matrix, but has shape"),
        (np.eye(3, dtype=object), np.ones(3), "array of numbers"),
        (np.eye(1), ["1"], "array of numbers"),
        (np.eye(3).view(np.ma.MaskedArray), np.ones(3), "masked"),
    ],
)
def test_bad_arguments(solver: Solver, a: Any, b: Any, cause: str) -> None:
    with pytest.raises(ValueError, match=cause):
        solver(sluice, a, b)


def test_bad_options() -> None:
    a, b = np.eye(2), np.ones(2)
    with pytest.raises(ValueError, match="assume_a"):
        sluice.solve(a, b, assume_a="definite")
    with pytest.raises(ValueError, match="trans"):
        sluice.lu_solve(sluice.lu_factor(a), b, trans=3)
    with pytest.raises(ValueError, match="lapack_driver"):
        sluice.lstsq(a, b, lapack_driver="gels")


@each_order
def test_mapped_files(rng: Rng, tmp_path: Path, order: Any) -> None:
    a, b = definite(rng, 40), random(rng, (40,))
    path = tmp_path / "a.npy"
    np.save(path, np.asarray(a, order=order))
    read_only: Array = np.load(path, mmap_mode="r")
    for solver in SOLVERS.values():
        assert_close(solver(sluice, read_only, b), scipy.linalg.solve(a, b))
    assert_close(sluice.cholesky(read_only, overwrite_a=True), scipy.linalg.cholesky(a))
    assert np.array_equal(np.load(path), a)

    sluice.cholesky(np.load(path, mmap_mode="r+"), overwrite_a=True)
    assert_close(np.load(path), scipy.linalg.cholesky(a))
    sluice.matmul(a, a, out=np.load(path, mmap_mode="r+"))
    assert_close(np.load(path), a @ a)
