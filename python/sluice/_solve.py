"""Square systems."""

from __future__ import annotations

import math

import numpy as np
from numpy.typing import ArrayLike

from . import _arrays
from ._arrays import Array
from ._capi import Method, Norm, Op, Part, lib
from ._cholesky import column_major_view
from ._errors import LinAlgError, check, warn_of_matrix
from ._finite import require_finite
from ._flow import Flow, Matrix, condition_of, triangle
from ._rearrange import make_diagonal_real, mirror
from ._session import shared
from ._triangular import substitute
from ._workspace import load_to_use

_GENERAL = (None, "gen", "general", "banded")
_DEFINITE = ("pos", "positive definite")
_TRIANGULAR = ("lower triangular", "upper triangular")
_HERMITIAN = ("her", "hermitian")
_MIRRORED = ("sym", "symmetric", *_HERMITIAN)
_STRUCTURES = (*_GENERAL, *_DEFINITE, *_MIRRORED, *_TRIANGULAR)


def solve(
    a: ArrayLike,
    b: ArrayLike,
    lower: bool = False,
    overwrite_a: bool = False,
    overwrite_b: bool = False,
    check_finite: bool = True,
    assume_a: str | None = None,
    transposed: bool = False,
) -> Array:
    """As scipy.linalg.solve: X with A X = B, by LU, or by Cholesky with `assume_a="pos"`.

    Raises LinAlgError if A is singular, and gives a LinAlgWarning if it is nearly so.
    """
    if assume_a not in _STRUCTURES:
        raise ValueError(f"assume_a must be one of {_STRUCTURES}, not {assume_a!r}")
    given = _arrays.square(a, "a")
    right = _arrays.right_side(b, len(given))
    dtype = _arrays.working_type(given.dtype, right.dtype)
    array, overwrite = _arrays.usable(given, dtype, overwrite_a)
    x = _arrays.solution_for(right, dtype, overwrite_b, array)
    if assume_a in _TRIANGULAR:
        lower = assume_a == "lower triangular"
    if transposed:
        array, lower = array.T, not lower

    def job(flow: Flow) -> float:
        if check_finite:
            require_finite(flow, a=array, b=x)
        if assume_a in _TRIANGULAR:
            return _by_substitution(flow, array, x, lower)
        if assume_a in _DEFINITE:
            stored, is_lower = column_major_view(array, lower)
            matrix = load_to_use(flow, Method.CHOLESKY, stored, overwrite, triangle(is_lower))
            op = Op.AS_IS if stored is array else Op.TRANSPOSE
            return _by_factors(flow, matrix, triangle(is_lower), op, x)
        matrix = load_to_use(flow, Method.LU, array, overwrite)
        if assume_a in _HERMITIAN and dtype.kind == "c":
            make_diagonal_real(flow, matrix, array.diagonal())
        if assume_a in _MIRRORED:
            mirror(flow, matrix, lower, Op.ADJOINT if assume_a in _HERMITIAN else Op.TRANSPOSE)
        return _by_factors(flow, matrix, Part.FULL, Op.AS_IS, x)

    condition = shared().run(job) if x.size else 1
    if not condition * float(np.finfo(dtype).eps) / 2 <= 1:
        warn_of_matrix(
            f"Ill-conditioned matrix (rcond={1 / condition:.6g}): result may not be accurate."
        )
    return x


def _by_factors(flow: Flow, a: Matrix, part: Part, op: Op, x: Array) -> float:
    """Solve in place, and return an estimate of the condition."""
    norm = flow.norm(Norm.ONE, a.whole(), part)
    factors = flow.factor(Method.CHOLESKY if part else Method.LU, a)
    solution = flow.borrow(x, a.tile_rows)
    check(lib.sluice_solve(factors, op, solution.data, solution.data))
    return math.inf if math.isnan(norm) else condition_of(factors, norm)


def _by_substitution(flow: Flow, a: Array, x: Array, lower: bool) -> float:
    """Solve in place, and return what the diagonal tells of the condition."""
    moduli = np.abs(a.diagonal())
    if not moduli.all():
        raise LinAlgError(f"the matrix is singular: diagonal number {moduli.argmin() + 1} is zero")
    substitute(flow, a, x, (lower, False))
    return float(moduli.max()) / float(moduli.min())
