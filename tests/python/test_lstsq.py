import numpy as np
import pytest
import scipy.linalg

import sluice
from support import Rng, assert_close, each_dtype, each_order, laid_out, random

SHAPES = [(70, 23), (23, 70), (403, 5), (1, 7), (7, 1)]


@each_dtype
@each_order
@pytest.mark.parametrize("shape", SHAPES)
def test_full_rank(rng: Rng, dtype: str, order: str, shape: tuple[int, int]) -> None:
    a = random(rng, shape, dtype)
    m, n = shape
    for b, overwrite in (random(rng, (m,), dtype), False), (random(rng, (m, 19), dtype), True):
        expected, expected_residues = scipy.linalg.lstsq(a, b)[:2]
        given = laid_out(a, order)
        x, residues, rank, s = sluice.lstsq(given, b, overwrite_a=overwrite)
        assert overwrite or np.array_equal(given, a)
        assert_close(x, expected)
        assert_close(residues, expected_residues if m > n else np.empty(0, a.real.dtype))
        assert (rank, s) == (min(shape), None)


@each_dtype
@pytest.mark.parametrize("shape", [(70, 23), (23, 70), (30, 30), (2000, 12)])
@pytest.mark.parametrize("rank", [0, 1, 11])
def test_deficient_rank(rng: Rng, dtype: str, shape: tuple[int, int], rank: int) -> None:
    a = random(rng, (shape[0], rank), dtype) @ random(rng, (rank, shape[1]), dtype)
    b = random(rng, (shape[0], 2), dtype)
    result = sluice.lstsq(a, b)
    assert (result.rank, result.residues.shape) == (rank, (0,))
    assert_close(result.x, scipy.linalg.lstsq(a, b, cond=1e-4)[0], 2000)


def test_deficiency_that_no_pivot_shows(rng: Rng) -> None:
    n = 70
    a = np.eye(n) - np.triu(np.ones((n, n)), 1)
    b = random(rng, (n,))
    result = sluice.lstsq(a, b)
    assert result.rank == n - 1
    assert_close(result.x, scipy.linalg.lstsq(a, b, cond=1e-10)[0], 2000)


def test_cutoff_and_singular_values(rng: Rng) -> None:
    a, b = random(rng, (50, 20)) * np.logspace(0, -6, 20), random(rng, (50,))
    x, _, rank, s = scipy.linalg.lstsq(a, b, cond=1e-3)
    result = sluice.lstsq(a, b, cond=1e-3, lapack_driver="gelsd")
    assert 0 < result.rank == rank < 20
    assert_close(result.x, x, 1e5)
    assert_close(result.s, s)


def test_unchecked_nan_gives_no_answer() -> None:
    with pytest.raises(np.linalg.LinAlgError, match="NaN"):
        sluice.lstsq(np.array([[np.nan, 1], [1, 2], [3, 4]]), [1, 2, 3], check_finite=False)
