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
    regular,
    with_junk,
)

N = 41


@each_dtype
@pytest.mark.parametrize("layout", LAYOUTS)
def test_general_system(rng: Rng, dtype: str, layout: str) -> None:
    a, b = regular(rng, N, dtype), random(rng, (N, 19), dtype)
    given_a, given_b = laid_out(a, layout), laid_out(b, layout)
    expected = scipy.linalg.solve(a, b)
    assert_close(sluice.solve(given_a, given_b[:, 0]), expected[:, 0])
    assert_close(sluice.solve(given_a, given_b, transposed=True), scipy.linalg.solve(a.T, b))
    assert np.array_equal(given_a, a)
    assert np.array_equal(given_b, b)
    x = sluice.solve(given_a, given_b, overwrite_a=True, overwrite_b=True)
    assert_close(x, expected)
    assert np.shares_memory(x, given_b) == (layout[0] == "F")


@pytest.mark.parametrize("dtype", ["float32", "complex128"])
@each_order
@each_triangle
@pytest.mark.parametrize("structure", ["pos", "her", "sym", "triangular"])
def test_one_triangle(rng: Rng, dtype: str, order: str, lower: bool, structure: str) -> None:
    a, b = definite(rng, N, dtype), random(rng, (N, 3), dtype)
    if structure == "sym":
        a = np.tril(a) + np.tril(a, -1).T
    elif structure == "triangular":
        a = np.tril(a) if lower else np.triu(a)
        structure = "lower triangular" if lower else "upper triangular"
    for transposed in False, True:
        given = laid_out(with_junk(a, lower), order)
        expected = scipy.linalg.solve(a.T if transposed else a, b)
        for overwrite in False, True:
            x = sluice.solve(given, b, lower, overwrite, assume_a=structure, transposed=transposed)
            assert_close(x, expected)


@each_order
@pytest.mark.parametrize("structure", ["pos", "her"])
def test_hermitian_diagonal_counts_as_real(rng: Rng, order: str, structure: str) -> None:
    a, b = definite(rng, N, "complex128"), random(rng, (N, 3), "complex128")
    given = laid_out(a + 1j * np.diag(np.arange(N)), order)
    with sluice.factor(given) as factor:
        assert_close(factor.solve(b), scipy.linalg.solve(a, b))
    for overwrite in False, True:
        x = sluice.solve(given, b, overwrite_a=overwrite, assume_a=structure)
        assert_close(x, scipy.linalg.solve(a, b))


def test_right_side_may_be_part_of_the_matrix(rng: Rng) -> None:
    a = np.asfortranarray(regular(rng, N))
    assert_close(sluice.solve(a, a, overwrite_a=True, overwrite_b=True), np.eye(N))


@pytest.mark.parametrize("structure", [None, "sym", "upper triangular"])
def test_singular_matrix(structure: str) -> None:
    a = np.eye(N)
    a[33, 33] = 0
    with pytest.raises(np.linalg.LinAlgError, match=r"singular.*34"):
        sluice.solve(a, np.ones(N), assume_a=structure)


@pytest.mark.parametrize("structure", [None, "pos", "lower triangular"])
@pytest.mark.parametrize(("dtype", "tiny"), [("float32", 1e-8), ("float64", 1e-17)])
def test_ill_conditioned_matrix_warns(structure: str, dtype: str, tiny: float) -> None:
    a, b = np.eye(N, dtype=dtype), np.ones(N, dtype)
    a[33, 33] = 100 * tiny
    sluice.solve(a, b, assume_a=structure)
    a[33, 33] = tiny
    with pytest.warns(scipy.linalg.LinAlgWarning, match="Ill-conditioned"):
        assert_close(sluice.solve(a, b, assume_a=structure), 1 / a.diagonal())
