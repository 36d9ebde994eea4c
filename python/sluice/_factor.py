"""A Cholesky factor that Sluice keeps: one triangle, in any memory, on any ranks."""

from __future__ import annotations

import operator
import weakref
from collections.abc import Callable
from ctypes import byref, c_double
from typing import Any, Union

import numpy as np
from numpy.typing import ArrayLike, DTypeLike

from . import _arrays, _fill
from ._arrays import Array, DType
from ._capi import TYPES, Norm, Part, lib
from ._errors import check
from ._fill import Compiled, Context, Fill, PythonFill
from ._finite import not_finite
from ._flow import Flow, Matrix
from ._mpi import RanksSession
from ._numba import NumbaFill
from ._session import Session, Setting, refuse_fill_functions, shared

Source = Union[ArrayLike, PythonFill, NumbaFill, Compiled]


def factor(
    a: Source,
    n: int | None = None,
    *,
    dtype: DTypeLike | None = None,
    lower: bool = False,
    context: Context = None,
    comm: Any = None,
    **settings: Setting,
) -> Factor:
    """Factor a Hermitian positive definite matrix, and keep one triangle, which may exceed memory.

    `a` is an array, of which only the triangle that `lower` names is read. Or it is a function for
    a matrix of order `n`, whose calls overlap the factorization and come from several threads:

    - in Python, `fill(block, rows, cols)`, which sets `block[...]` to A[rows, cols];
    - one from `numba_fill`, or a C `sluice_fill` from ctypes or numba.cfunc, which gets `context`.

    With an mpi4py communicator as `comm`, all its ranks make each call but `logdet`, with the same
    arguments, and must close the factor. `settings` are added to those of `configure`.
    Raises LinAlgError if A is not positive definite, or what a Python `fill` raised.
    """
    default: DType = np.dtype(np.float64)
    if not _is_function(a):
        a = _arrays.square(a, "a")  # type: ignore[arg-type]
        n, default = len(a) if n is None else n, _arrays.working_type(a.dtype)
    elif n is None:
        raise TypeError("with a fill function, give the order of the matrix as n")
    n = operator.index(n)
    if not 0 <= n < 2**31:
        raise ValueError(f"n must be from 0 to 2**31 - 1, not {n}")
    chosen = default if dtype is None else np.dtype(dtype)
    if chosen not in TYPES:
        raise ValueError(f"dtype must be float32, float64, complex64 or complex128, not {chosen}")

    settings = {**shared().settings, **settings}
    session = Session(settings) if comm is None else RanksSession(settings, comm)
    handle = Factor(session, n, chosen, bool(lower))
    try:
        handle._require_same("the order or the type", (n, chosen.name))
        handle.refactor(a, context=context)
    except Exception:
        session.close_after_failure()
        raise
    return handle


def _is_function(a: object) -> bool:
    return callable(a) or isinstance(a, NumbaFill)


class Factor:
    """What `factor` returns. Calls from several threads take turns."""

    def __init__(self, session: Session, n: int, dtype: DType, lower: bool) -> None:
        self.shape = n, n
        self.dtype = dtype
        self._session = session
        self._lower = lower
        self._function: Source | None = None
        self._context: Context = None
        self._matrix: Matrix | None = None
        self._logdet: float | None = None  # None while there is no valid factor
        self._is_closed = False
        weakref.finalize(self, session.abandon)

    def refactor(self, a: Source | None = None, *, context: Context = None) -> None:
        """Factor another matrix of the same order and type, in the same memory.

        Without `a`, the last function is called again, with the last `context` unless one is given.
        After a failure there is no factor, until a later `refactor` succeeds.
        """
        self._require_open()
        if a is None:
            a, context = self._function, self._context if context is None else context
        if a is None:
            raise TypeError("refactor needs a matrix, since the last one was not a function")
        fill = self._fill_from(a, context)
        self._function, self._context = (a, context) if _is_function(a) else (None, None)
        try:
            self._session.run(lambda flow: self._factor(flow, fill))
        except RuntimeError:
            if not fill.errors:
                raise
            raise fill.errors[0] from fill.errors[0].__cause__
        finally:
            fill.errors.clear()

    def solve(self, b: ArrayLike, overwrite_b: bool = False, check_finite: bool = True) -> Array:
        """X with A X = B, for a vector or a matrix, in A's precision. Every rank gets all of X."""
        self._require_open()
        right = _arrays.numeric(b, "b")
        self._require_same("the shape or the type of b", (right.shape, right.dtype.kind == "c"))
        right = _arrays.right_side(right, self.shape[0])
        if right.dtype.kind == "c" and self.dtype.kind != "c":
            parts = [self.solve(part, False, check_finite) for part in (right.real, right.imag)]
            return np.asarray(parts[0] + 1j * parts[1])
        x = _arrays.solution_for(right, self.dtype, overwrite_b)

        def job(flow: Flow) -> None:
            matrix = self._valid_matrix()
            solution = flow.borrow(x, matrix.tile_rows)
            # Unlike the look at an array, a norm gives all ranks the same answer.
            if check_finite and not np.isfinite(flow.norm(Norm.MAX, solution.whole())):
                raise not_finite("b")
            check(lib.sluice_cholesky_solve(flow.handle, Part.LOWER, matrix.data, solution.data))
            if self._session.spans_ranks:
                _gather(flow, solution, _arrays.as_columns(x))

        if x.size:
            self._session.run(job)
        return x

    def logdet(self) -> float:
        """ln det A."""
        self._require_open()
        logdet = self._logdet
        if logdet is None:
            raise RuntimeError("there is no factor, since the last refactor did not succeed")
        return logdet

    def close(self) -> None:
        """Free the factor, its threads and its scratch file."""
        self._end(self._session.close)

    def __enter__(self) -> Factor:
        return self

    def __exit__(self, failure: object, *details: object) -> None:
        self._end(self._session.close_after_failure if failure else self._session.close)

    def __reduce__(self) -> Any:
        raise TypeError("a Factor cannot be copied or pickled")

    def _end(self, close_session: Callable[[], None]) -> None:
        refuse_fill_functions()
        self._is_closed = True
        self._function = self._context = None
        close_session()

    def _require_open(self) -> None:
        if self._is_closed:
            raise ValueError("the factor is closed")
        if self._session.is_inherited:
            raise RuntimeError("a factor does not survive fork: make it in this process")

    def _require_same(self, what: str, value: object) -> None:
        if isinstance(self._session, RanksSession):
            self._session.require_same(what, value)

    def _valid_matrix(self) -> Matrix:
        self.logdet()
        assert self._matrix
        return self._matrix

    def _fill_from(self, a: Any, context: Context) -> Fill:
        if isinstance(a, NumbaFill):
            return a.bind(self.dtype, context)
        if _fill.is_compiled(a):
            return _fill.from_compiled(a, context)
        if context is not None:
            raise TypeError("only a compiled fill function takes a context")
        if callable(a):
            return _fill.from_python(a, self.dtype)
        array = _arrays.square(a, "a")
        if array.shape != self.shape or not np.can_cast(array.dtype, self.dtype, "same_kind"):
            raise ValueError(
                f"a must be {self.shape} and fit {self.dtype}, but is {array.shape} {array.dtype}"
            )
        return _fill.from_array(array, self._lower, self.dtype)

    def _factor(self, flow: Flow, fill: Fill) -> None:
        """Afterwards every tile has been written, so `fill` is never called again."""
        self._require_open()
        self._logdet = None
        if self._matrix:  # the flow does not rest before its memory goes to the new tiles
            lib.sluice_data_destroy(self._matrix.data)
            self._matrix = None
        self._matrix = matrix = flow.create(
            self.dtype, *self.shape, part=Part.LOWER, fill=fill.address, fill_context=fill.context
        )
        flow.reserve(matrix)
        check(lib.sluice_cholesky(flow.handle, Part.LOWER, matrix.data))
        logdet = c_double()
        check(lib.sluice_cholesky_logdet(flow.handle, matrix.data, byref(logdet)))
        flow.wait()
        self._logdet = logdet.value


def _gather(flow: Flow, matrix: Matrix, array: Array) -> None:
    """Complete the array, in which this rank's own tiles alone are current."""
    whole = np.empty_like(array)
    for j, col in enumerate(range(0, matrix.cols, matrix.tile_cols)):
        for i, row in enumerate(range(0, matrix.rows, matrix.tile_rows)):
            tile = flow.read(matrix, i, j)
            whole[row : row + len(tile), col : col + tile.shape[1]] = tile
    flow.wait()
    array[...] = whole
