import numpy as np
import pytest
import scipy.linalg

import sluice
from support import (
    LAYOUTS,
    Rng,
    assert_close,
    definite,
    each_dtype,
    each_order,
    each_triangle,
    laid_out,
    random,
    with_junk,
)

N = 41


@each_dtype
@each_triangle
def test_factor_is_scipys(rng: Rng, dtype: str, lower: bool) -> None:
    a = with_junk(definite(rng, N, dtype), lower)
    expected = scipy.linalg.cholesky(a, lower)
    for layout in LAYOUTS:
        given = laid_out(a, layout)
        assert_close(sluice.cholesky(given, lower), expected)
        assert np.array_equal(given, a)
        c = sluice.cholesky(given, lower, overwrite_a=True)
        assert_close(c, expected)
        assert np.shares_memory(c, given) == (layout[0] in "CF")


@each_dtype
@each_triangle
@each_order
def test_factors_pass_to_and_from_scipy(rng: Rng, dtype: str, lower: bool, order: str) -> None:
    a = laid_out(with_junk(definite(rng, N, dtype), lower), order)
    theirs = laid_out(scipy.linalg.cho_factor(a, lower)[0], order), lower
    ours = sluice.cho_factor(a, lower)
    assert ours[1] is lower
    for shape in (N,), (N, 1), (N, 37):
        b = random(rng, shape, dtype)
        expected = scipy.linalg.cho_solve(theirs, b)
        assert_close(sluice.cho_solve(ours, b), expected)
        assert_close(sluice.cho_solve(theirs, b), expected)
        assert_close(scipy.linalg.cho_solve(ours, b), expected)


@each_triangle
@pytest.mark.parametrize("layout", ["C padded", "F padded"])
def test_cho_factor_writes_only_its_triangle(rng: Rng, lower: bool, layout: str) -> None:
    a = laid_out(with_junk(definite(rng, N), lower), layout)
    sluice.cho_factor(a, lower, overwrite_a=True)
    assert np.array_equal(a, with_junk(a, lower))
    assert a.base is not None
    assert np.count_nonzero(~np.isnan(a.base)) == N * N


def test_indefinite_matrix_names_its_column(rng: Rng) -> None:
    a = definite(rng, N)
    a[20, 20] = -1
    with pytest.raises(np.linalg.LinAlgError, match=r"not positive definite.*21"):
        sluice.cholesky(a)
    with pytest.raises(scipy.linalg.LinAlgError, match="not positive definite"):
        sluice.solve(a, np.ones(N), assume_a="pos")
    a[20, 20] = np.nan
    with pytest.raises(sluice.LinAlgError):
        sluice.cho_factor(a, check_finite=False)
