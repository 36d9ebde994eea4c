import numpy as np
import pytest
import scipy.linalg

import sluice
from support import LAYOUTS, Rng, assert_close, each_dtype, each_order, laid_out, random, regular

N = 41


@each_dtype
@pytest.mark.parametrize("shape", [(N, N), (32, 32), (70, 23), (64, 5), (23, 70), (9, 4), (1, 1)])
def test_factors_and_pivots_are_scipys(rng: Rng, dtype: str, shape: tuple[int, int]) -> None:
    a = random(rng, shape, dtype)
    expected, pivots, _ = scipy.linalg.get_lapack_funcs("getrf", [a])(a)
    for layout in LAYOUTS[:5]:
        given = laid_out(a, layout)
        for overwrite in False, True:
            assert np.array_equal(given, a)
            lu, piv = sluice.lu_factor(given, overwrite)
            assert_close(lu, expected)
            assert piv.dtype == np.int32
            assert np.array_equal(piv, pivots)


@each_dtype
@each_order
@pytest.mark.parametrize("trans", [0, 1, 2])
def test_factors_pass_to_and_from_scipy(rng: Rng, dtype: str, order: str, trans: int) -> None:
    a = regular(rng, N, dtype)
    lu, piv = scipy.linalg.lu_factor(a)
    for shape in (N,), (N, 19):
        b = random(rng, shape, dtype)
        expected = scipy.linalg.lu_solve((lu, piv), b, trans)
        assert_close(sluice.lu_solve((laid_out(lu, order), piv), b, trans), expected)
        assert_close(scipy.linalg.lu_solve(sluice.lu_factor(a), b, trans), expected)


def test_zero_pivot_warns_in_scipys_class_and_ours(rng: Rng) -> None:
    a = random(rng, (N, N))
    a[:, 20] = 0
    for category in sluice.LinAlgWarning, scipy.linalg.LinAlgWarning:
        with pytest.warns(category, match="Diagonal number 21 is exactly zero") as warnings:
            sluice.lu_factor(a)
        assert warnings[0].filename == __file__


@pytest.mark.parametrize("piv", [[0, 1], [0, 1, 3], [0, -1, 2], [0.0, 1.0, 2.0]])
def test_bad_pivots_are_refused(piv: list[float]) -> None:
    with pytest.raises(ValueError, match="piv must hold 3 row numbers"):
        sluice.lu_solve((np.eye(3), piv), np.ones(3))


@each_dtype
@pytest.mark.parametrize("shape", [(N, N), (1, 1), (2, 3, 17, 17), (0, 0), (2, 0, 0), (0, 3, 3)])
def test_slogdet_is_numpys(rng: Rng, dtype: str, shape: tuple[int, ...]) -> None:
    a = random(rng, shape, dtype)
    sign, logabsdet = np.linalg.slogdet(a)
    for overwrite in False, True:
        result = sluice.slogdet(a, overwrite_a=overwrite)
        assert type(result.sign) is type(sign)
        assert_close(result.sign, sign, 2000)
        assert_close(result.logabsdet, logabsdet)


def test_slogdet_of_special_matrices(rng: Rng) -> None:
    assert sluice.slogdet([[0, 2], [2, 0]]) == (-1, np.log(4))
    assert sluice.slogdet(np.eye(3, dtype=np.int8)).sign.dtype == np.float64
    a = random(rng, (N, N))
    a[30] = 0
    assert sluice.slogdet(a) == (0, -np.inf)
    assert np.isnan(sluice.slogdet(np.array([[np.nan, 1], [1, 1]])).logabsdet)
    with pytest.raises(np.linalg.LinAlgError, match="square"):
        sluice.slogdet(np.ones((2, 3)))
