"""Cholesky factors in arrays.

A row-major A is the column-major A^T, whose factor is the transpose of A's, in the other triangle.
"""

from __future__ import annotations

from numpy.typing import ArrayLike

from . import _arrays
from ._arrays import Array
from ._capi import Method, lib
from ._errors import check
from ._finite import require_finite
from ._flow import Flow, triangle
from ._session import shared
from ._workspace import load_to_return


def cholesky(
    a: ArrayLike, lower: bool = False, overwrite_a: bool = False, check_finite: bool = True
) -> Array:
    """As scipy.linalg.cholesky: U with A = U^H U, or L with A = L L^H, from that triangle of A.

    Raises LinAlgError if A is not positive definite.
    """
    c, is_in_place = _factor(a, lower, overwrite_a, check_finite)
    if is_in_place:
        _clear_other_triangle(c, lower)
    return c


def cho_factor(
    a: ArrayLike, lower: bool = False, overwrite_a: bool = False, check_finite: bool = True
) -> tuple[Array, bool]:
    """As scipy.linalg.cho_factor: `(c, lower)` for `cho_solve`. C's other triangle is undefined."""
    return _factor(a, lower, overwrite_a, check_finite)[0], lower


def cho_solve(
    c_and_lower: tuple[ArrayLike, bool],
    b: ArrayLike,
    overwrite_b: bool = False,
    check_finite: bool = True,
) -> Array:
    """As scipy.linalg.cho_solve: X with A X = B, from our `cho_factor` or SciPy's."""
    given = _arrays.square(c_and_lower[0], "c")
    right = _arrays.right_side(b, len(given))
    dtype = _arrays.working_type(given.dtype, right.dtype)
    c, _ = _arrays.usable(given, dtype)
    x = _arrays.solution_for(right, dtype, overwrite_b, c)
    stored, lower = column_major_view(c, c_and_lower[1])

    def job(flow: Flow) -> None:
        if check_finite:
            require_finite(flow, c=c, b=x)
        if stored is not c:  # A^T is the conjugate of A
            _arrays.conjugate_in_place(x)
        factor = flow.borrow(stored)
        solution = flow.borrow(x, factor.tile_rows)
        check(lib.sluice_cholesky_solve(flow.handle, triangle(lower), factor.data, solution.data))
        flow.wait()
        if stored is not c:
            _arrays.conjugate_in_place(x)

    if x.size:
        shared().run(job)
    return x


def column_major_view(a: Array, lower: bool) -> tuple[Array, bool]:
    """A itself or its transpose, and whether A's triangle is the lower one of that."""
    return (a, bool(lower)) if _arrays.is_column_major(a) else (a.T, not lower)


def _factor(a: ArrayLike, lower: bool, overwrite: bool, check_finite: bool) -> tuple[Array, bool]:
    given = _arrays.square(a, "a")
    array, overwrite = _arrays.usable(given, _arrays.working_type(given.dtype), overwrite)
    stored, is_lower = column_major_view(array, lower)

    def job(flow: Flow) -> Array:
        if check_finite:
            require_finite(flow, a=stored)
        part = triangle(is_lower)
        matrix, c = load_to_return(flow, Method.CHOLESKY, stored, overwrite, part)
        check(lib.sluice_cholesky(flow.handle, part, matrix.data))
        return c

    c = shared().run(job) if array.size else stored.copy()
    return (c if stored is array else c.T), overwrite


def _clear_other_triangle(c: Array, lower: bool) -> None:
    stored, is_lower = column_major_view(c, lower)
    for j, column in enumerate(stored.T):
        column[slice(j) if is_lower else slice(j + 1, None)] = 0
