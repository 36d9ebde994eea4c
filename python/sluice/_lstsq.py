"""Least squares and least norms.

Both come down to a system with the triangle R of a tall matrix's QR factorization. That matrix is
A, or else A^T, and then conj(X) = Q R^-H conj(B). R has A's singular values, so where it is nearly
singular, its SVD finds the rank.
"""

from __future__ import annotations

import math
from ctypes import c_void_p
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from . import _arrays
from ._arrays import Array
from ._capi import LEFT, Method, Op, Part, lib
from ._errors import LinAlgError, check
from ._finite import require_finite
from ._flow import Flow, Matrix, condition_of
from ._session import shared
from ._workspace import load_to_use

_DRIVERS_WITH_VALUES = ("gelsd", "gelss")


class LstsqResult(NamedTuple):
    x: Array
    residues: Any
    rank: int
    s: Array | None


def lstsq(
    a: ArrayLike,
    b: ArrayLike,
    cond: float | None = None,
    overwrite_a: bool = False,
    overwrite_b: bool = False,
    check_finite: bool = True,
    lapack_driver: str | None = None,
) -> LstsqResult:
    """As scipy.linalg.lstsq: `(x, residues, rank, s)`, for the least X that minimizes |B - A X|.

    Singular values below `cond` times the largest count as zero. They cost far more than the
    solution, so `s` is None unless `lapack_driver` is "gelsd" or "gelss".
    """
    if lapack_driver not in (None, "gelsy", *_DRIVERS_WITH_VALUES):
        raise ValueError(f"lapack_driver must be gelsd, gelsy or gelss, not {lapack_driver!r}")
    given = _arrays.matrix(a, "a")
    m, n = given.shape
    right = _arrays.right_side(b, m)
    dtype = _arrays.working_type(given.dtype, right.dtype)
    wants_values = lapack_driver in _DRIVERS_WITH_VALUES
    if not given.size:
        real = np.finfo(dtype).dtype
        residues = _squared_lengths(right.astype(dtype)) if m else np.empty(0, real)
        values = np.empty(0, real) if wants_values else None
        return LstsqResult(np.zeros((n, *right.shape[1:]), dtype), residues, 0, values)

    array, overwrite = _arrays.usable(given, dtype, overwrite_a)
    is_wide = m < n
    if is_wide:
        work = np.zeros((n, *right.shape[1:]), dtype, order="F")
        work[:m] = right.conj()
    else:
        work = _arrays.solution_for(right, dtype, overwrite_b, array)
    # Rounding alone leaves the singular values of dependent columns at a few epsilon.
    rounding = float(np.finfo(dtype).eps) * max(8, math.sqrt(max(m, n)))
    cutoff = rounding if cond is None or cond < 0 else cond

    def job(flow: Flow) -> tuple[int, Array | None]:
        if check_finite:
            require_finite(flow, a=array, b=work)
        tall = load_to_use(flow, Method.QR, array.T if is_wide else array, overwrite)
        problem = _Problem(flow, tall, flow.factor(Method.QR, tall), work, is_wide)
        return problem.solve(cutoff), problem.singular_values() if wants_values else None

    rank, values = shared().run(job)
    if is_wide:
        _arrays.conjugate_in_place(work)
    has_residues = m > n and rank == n
    residues = _squared_lengths(work[n:]) if has_residues else np.empty(0, np.finfo(dtype).dtype)
    return LstsqResult(work[:n].copy(order="F") if m > n else work, residues, rank, values)


def _squared_lengths(columns: Array) -> Any:
    lengths = [np.vdot(column, column).real for column in _arrays.as_columns(columns).T]
    return np.array(lengths, columns.real.dtype).reshape(columns.shape[1:])[()]


class _Problem:
    """The factors of the tall matrix, and the array in which B becomes X."""

    def __init__(
        self, flow: Flow, tall: Matrix, factors: c_void_p, work: Array, is_wide: bool
    ) -> None:
        self._flow, self._tall, self._factors = flow, tall, factors
        self._order = tall.cols
        self._array = work
        self._work = flow.borrow(work, tile_rows=tall.tile_rows)
        self._is_wide = is_wide

    def solve(self, cutoff: float) -> int:
        """Returns the rank."""
        if not self._is_wide:
            self._apply_q(Op.ADJOINT)
        # The estimate is from below, and in the 1-norm.
        margin = max(10, math.sqrt(self._order))
        is_clearly_regular = condition_of(self._factors, 0) * margin * cutoff < 1
        rank = self._substitute() if is_clearly_regular else self._truncate(cutoff)
        if self._is_wide:
            self._apply_q(Op.AS_IS)
        return rank

    def singular_values(self) -> Array:
        values: Array = np.linalg.svd(self._triangle(), compute_uv=False)
        return values

    def _apply_q(self, op: Op) -> None:
        check(lib.sluice_qr_apply(self._factors, LEFT, op, self._work.data))

    def _substitute(self) -> int:
        n = self._order
        r = self._tall.block(0, 0, n, n, Op.ADJOINT if self._is_wide else Op.AS_IS)
        self._flow.solve_triangle(Part.UPPER, r, self._work.block(0, 0, n, self._work.cols))
        return n

    def _truncate(self, cutoff: float) -> int:
        r = self._triangle()
        top = self._array[: self._order]
        top[...], _, rank, _ = np.linalg.lstsq(r.conj().T if self._is_wide else r, top, cutoff)
        return int(rank)

    def _triangle(self) -> Array:
        n = self._order
        r = np.zeros((n, n), self._tall.dtype, order="F")
        self._flow.copy(self._tall.block(0, 0, n, n), self._flow.borrow(r).whole(), Part.UPPER)
        self._flow.wait()
        if not np.isfinite(r).all():
            raise LinAlgError("a holds NaN or infinity, or its factors overflow")
        return r
