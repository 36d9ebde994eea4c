"""No copies, memory that is given back or used again, and matrices that exceed their budget."""

import ctypes
import os
import resource
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import pytest

import sluice
from support import Array, Rng, assert_close, each_order, kernel_matrix, peak_growth, resident_bytes

pytestmark = pytest.mark.usefixtures("own_settings")

N = 1500
BYTES = 8 * N * N
SLACK = 0.35  # a panel or two and the BLAS's buffers are more of a matrix as small as this
ONES = np.ones(N)

# Each call, with the matrices that it may allocate unless it overwrites.
CALLS: dict[str, tuple[Callable[[Array, bool], object], float]] = {
    "cholesky": (lambda a, overwrite: sluice.cholesky(a, overwrite_a=overwrite), 1),
    "lu_factor": (lambda a, overwrite: sluice.lu_factor(a, overwrite), 1),
    "solve": (lambda a, overwrite: sluice.solve(a, ONES, overwrite_a=overwrite), 1),
    "pos": (lambda a, overwrite: sluice.solve(a, ONES, False, overwrite, assume_a="pos"), 0.5),
    "slogdet": (lambda a, overwrite: sluice.slogdet(a, overwrite_a=overwrite), 1),
}


@pytest.fixture(scope="module", autouse=True)
def _honest_allocator() -> None:
    """glibc would keep freed arrays, and a copy could hide in them."""
    mmap_threshold = -3
    ctypes.CDLL(None).mallopt(mmap_threshold, 1 << 20)


@pytest.fixture(scope="module")
def matrix() -> Array:
    return kernel_matrix(N)


@pytest.fixture
def compiled() -> dict[str, Any]:
    fill = ctypes.CDLL(os.environ["SLUICE_TEST_FILL"]).fill_kernel
    return {"a": fill, "n": N, "context": np.array([5.0])}


@pytest.mark.parametrize("name", CALLS)
def test_no_copy_but_the_factor(matrix: Array, name: str) -> None:
    call, copies = CALLS[name]
    assert peak_growth(lambda: call(matrix, False)) < (copies + SLACK) * BYTES
    for a in matrix.copy("C"), matrix.copy("F"):
        assert peak_growth(lambda a=a: call(a, True)) < SLACK * BYTES  # type: ignore[misc]


def test_measurement_sees_a_copy(matrix: Array) -> None:
    assert peak_growth(lambda: sluice.lu_factor(matrix)) > 0.9 * BYTES


@each_order
def test_solves_and_products_copy_nothing(matrix: Array, tmp_path: Path, order: Any) -> None:
    a = np.memmap(tmp_path / "a", float, "w+", shape=(N, N), order=order)
    a[...] = matrix
    out = matrix.copy()
    assert peak_growth(lambda: sluice.cho_solve((a, True), ONES)) < SLACK * BYTES
    assert peak_growth(lambda: sluice.lu_solve((a, range(N)), ONES, 1)) < SLACK * BYTES
    assert peak_growth(lambda: sluice.matmul(a, a.T, out)) < SLACK * BYTES


@each_order
@pytest.mark.parametrize("shape", [(50_001, 60), (60, 50_001)])
def test_least_squares_in_place(rng: Rng, order: Any, shape: tuple[int, int]) -> None:
    a = np.asarray(rng.random(shape) - 0.5, order=order)
    b = np.ones(len(a))
    assert peak_growth(lambda: sluice.lstsq(a, b, overwrite_a=True)) < SLACK * a.nbytes


def test_temporary_factor_is_given_back(matrix: Array) -> None:
    before = resident_bytes()
    sluice.solve(matrix, ONES)
    assert resident_bytes() - before < SLACK * BYTES


def test_handle_keeps_one_triangle_and_reuses_it(compiled: dict[str, Any]) -> None:
    before = resident_bytes()
    factor = sluice.factor(**compiled)
    assert 0.4 * BYTES < resident_bytes() - before < 0.75 * BYTES
    faults = resource.getrusage(resource.RUSAGE_SELF).ru_minflt
    assert peak_growth(factor.refactor) < 0.2 * BYTES  # a packed panel is made anew
    faults = resource.getrusage(resource.RUSAGE_SELF).ru_minflt - faults
    assert faults * resource.getpagesize() < 0.2 * BYTES
    del factor
    assert resident_bytes() - before < 0.2 * BYTES


def test_handle_beyond_memory(matrix: Array, compiled: dict[str, Any]) -> None:
    with pytest.warns(RuntimeWarning, match="spill"):
        factor = sluice.factor(**compiled, host_memory=BYTES // 8)
    with factor:
        assert peak_growth(factor.refactor) < 0.3 * BYTES
        assert_close(factor.solve(matrix @ ONES), ONES, 1e5)


def test_solve_beyond_memory(matrix: Array) -> None:
    sluice.configure(host_memory=BYTES // 3)
    with pytest.warns(RuntimeWarning, match="spill"):
        assert_close(sluice.solve(matrix, matrix @ ONES), ONES, 1e5)


def test_lack_of_room_is_an_exception(compiled: dict[str, Any], tmp_path: Path) -> None:
    with pytest.raises(MemoryError, match="raise host-memory"):
        sluice.factor(**compiled, host_memory="1M", tile=500)
    with pytest.raises(OSError, match="missing"):
        sluice.factor(**compiled, host_memory="1M", scratch=tmp_path / "missing")
