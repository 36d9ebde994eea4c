"""LU factors in arrays, and determinants."""

from __future__ import annotations

from ctypes import c_void_p
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from . import _arrays
from ._arrays import Array, DType
from ._capi import Method, lib
from ._errors import LinAlgError, check, warn_of_matrix
from ._finite import require_finite
from ._flow import Flow
from ._session import shared
from ._triangular import substitute
from ._workspace import load_to_return, load_to_use


class SlogdetResult(NamedTuple):
    sign: Any
    logabsdet: Any


def lu_factor(
    a: ArrayLike, overwrite_a: bool = False, check_finite: bool = True
) -> tuple[Array, Array]:
    """As scipy.linalg.lu_factor: `(lu, piv)`, where row i was exchanged with row piv[i].

    Gives a LinAlgWarning if a pivot is exactly zero.
    """
    given = _arrays.matrix(a, "a")
    array, overwrite = _arrays.usable(given, _arrays.working_type(given.dtype), overwrite_a)
    if not array.size:
        return array.copy(), np.empty(0, np.int32)

    def job(flow: Flow) -> tuple[Array, Array]:
        if check_finite:
            require_finite(flow, a=array)
        matrix, lu = load_to_return(flow, Method.LU, array, overwrite)
        return lu, _pivots(flow.factor(Method.LU, matrix), min(lu.shape))

    lu, piv = shared().run(job)
    zeros = np.flatnonzero(lu.diagonal() == 0)
    if zeros.size:
        warn_of_matrix(f"Diagonal number {zeros[0] + 1} is exactly zero. Singular matrix.")
    return lu, piv


def lu_solve(
    lu_and_piv: tuple[ArrayLike, ArrayLike],
    b: ArrayLike,
    trans: int = 0,
    overwrite_b: bool = False,
    check_finite: bool = True,
) -> Array:
    """As scipy.linalg.lu_solve: X with A X = B, or with A^T or A^H if `trans` is 1 or 2."""
    if trans not in (0, 1, 2):
        raise ValueError(f"trans must be 0, 1 or 2, not {trans!r}")
    given = _arrays.square(lu_and_piv[0], "lu")
    order = _row_order(lu_and_piv[1], len(given))
    right = _arrays.right_side(b, len(given))
    dtype = _arrays.working_type(given.dtype, right.dtype)
    lu, _ = _arrays.usable(given, dtype)
    x = _arrays.solution_for(right, dtype, overwrite_b, lu)

    def job(flow: Flow) -> None:
        if check_finite:
            require_finite(flow, b=x)
        if trans == 0:
            _reorder_rows(x, order)
            substitute(flow, lu, x, (True, True), (False, False))
            return
        if trans == 2:
            _arrays.conjugate_in_place(x)
        substitute(flow, lu.T, x, (True, False), (False, True))
        if trans == 2:
            _arrays.conjugate_in_place(x)
        _reorder_rows(x, np.argsort(order))

    if x.size:
        shared().run(job)
    return x


def slogdet(a: ArrayLike, *, overwrite_a: bool = False) -> SlogdetResult:
    """As numpy.linalg.slogdet: det A = sign * exp(logabsdet), for a matrix or a stack of them."""
    given = _arrays.numeric(a, "a")
    if given.ndim < 2 or given.shape[-1] != given.shape[-2]:
        raise LinAlgError(f"the last 2 dimensions of a must be square, but it is {given.shape}")
    is_integer = given.dtype.kind in "biu"
    dtype = np.dtype(np.float64) if is_integer else _arrays.working_type(given.dtype)
    signs = np.ones(given.shape[:-2], dtype)
    logs = np.zeros(given.shape[:-2], np.finfo(dtype).dtype)
    # The matrices of a stack may share their memory.
    overwrite = overwrite_a and given.ndim == 2
    if given.size:
        for index in np.ndindex(signs.shape):
            signs[index], logs[index] = _slogdet_of_one(given[index], dtype, overwrite)
    return SlogdetResult(signs[()], logs[()])


def _slogdet_of_one(a: Array, dtype: DType, overwrite: bool) -> tuple[Any, float]:
    array, overwrite = _arrays.usable(a, dtype, overwrite)
    n = len(array)

    def job(flow: Flow) -> tuple[Array, Array]:
        matrix = load_to_use(flow, Method.LU, array, overwrite)
        piv = _pivots(flow.factor(Method.LU, matrix), n)
        tiles = range(-(-n // matrix.tile_rows))
        return piv, np.concatenate([flow.read(matrix, k, k).diagonal().copy() for k in tiles])

    piv, diagonal = shared().run(job)
    if not diagonal.all():
        return 0, -np.inf
    diagonal = diagonal.astype(np.promote_types(dtype, np.float64))
    moduli = np.abs(diagonal)
    exchanges = np.count_nonzero(piv != np.arange(n))
    with np.errstate(invalid="ignore"):
        phases = diagonal / moduli if dtype.kind == "c" else np.sign(diagonal)
        return (-1) ** (exchanges % 2) * np.prod(phases), float(np.log(moduli).sum())


def _pivots(factors: c_void_p, count: int) -> Array:
    pivots = np.empty(count, np.int64)
    check(lib.sluice_lu_pivots(factors, pivots.ctypes.data))
    return (pivots - 1).astype(np.int32)


def _row_order(piv: ArrayLike, n: int) -> Array:
    """The rows of A in the order in which L U has them."""
    pivots = np.asarray(piv)
    if pivots.shape != (n,) or (
        n and (pivots.dtype.kind not in "iu" or pivots.min() < 0 or pivots.max() >= n)
    ):
        raise ValueError(f"piv must hold {n} row numbers, from 0 to {n - 1}")
    order = list(range(n))
    for row, other in enumerate(pivots.tolist()):
        order[row], order[other] = order[other], order[row]
    return np.array(order, np.intp)


def _reorder_rows(x: Array, order: Array) -> None:
    for column in _arrays.as_columns(x).T:
        column[:] = column[order]
