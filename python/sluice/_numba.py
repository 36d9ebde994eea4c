"""Fill functions compiled by Numba, which is imported only when one is used."""

from __future__ import annotations

import ctypes
from collections.abc import Callable
from typing import Any

import numpy as np

from ._arrays import Array, DType
from ._capi import Status
from ._fill import Context, Fill

BlockFunction = Callable[[Array, int, int, Array], None]


class NumbaFill:
    """A function from `numba_fill`. It is compiled once for each type of matrix."""

    def __init__(self, function: BlockFunction) -> None:
        self._function = function
        self._compiled: dict[DType, Any] = {}

    def bind(self, dtype: DType, context: Context) -> Fill:
        if dtype not in self._compiled:
            self._compiled[dtype] = _compile(self._function, dtype)
        values = np.ravel(np.asarray(() if context is None else context))
        counted = np.concatenate(([values.size], values), dtype=np.float64)
        return Fill(self._compiled[dtype].ctypes, counted)


def numba_fill(function: BlockFunction) -> NumbaFill:
    """Compile `function(block, row, col, context)` for `factor`, to run on all cores at once.

    It sets each `block[i, j]` to A[row + i, col + j]. `context` holds the values that `factor` or
    `refactor` was given by that name, as a flat array of float64.
    """
    return NumbaFill(function)


def _compile(function: BlockFunction, dtype: DType) -> Any:
    import numba

    jitted = function if numba.extending.is_jitted(function) else numba.njit(function)
    carray, element, failed = numba.carray, dtype.type, int(Status.EKERNEL)
    voidptr = numba.types.voidptr

    def typed_as_pointer(_: object, address: Any) -> Any:
        def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
            return builder.inttoptr(arguments[0], context.get_value_type(voidptr))

        return voidptr(address), generate

    as_pointer = numba.extending.intrinsic(typed_as_pointer)

    def fill(counted: ctypes.c_void_p, tile: ctypes.c_void_p) -> int:
        data, rows, cols, ld, row, col = carray(tile, 6, np.int64)
        count = int(carray(counted, 1, np.float64)[0])
        block = carray(as_pointer(data), (cols, ld), element).T[:rows]
        try:
            jitted(block, row, col, carray(counted, count + 1, np.float64)[1:])
        except Exception:  # Numba would print it, and report success
            return failed
        return 0

    return numba.cfunc(numba.types.intc(voidptr, voidptr))(fill)
