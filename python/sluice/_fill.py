"""Arrays and functions as the `sluice_fill` of a Hermitian matrix's lower triangle."""

from __future__ import annotations

import ctypes
from collections.abc import Callable
from typing import Any, Protocol, Union

import numpy as np

from ._arrays import Array, DType
from ._capi import FillFunction, Status, Tile, lib

PythonFill = Callable[[Array, slice, slice], object]
Context = Union[Array, int, None]


class Compiled(Protocol):
    """A numba.cfunc."""

    @property
    def address(self) -> int: ...


class Fill:
    """What sluice_matrix_spec needs. It must outlive the tasks that fill the tiles."""

    def __init__(self, function: Any, context: Context = None) -> None:
        self._kept = function, context
        # Not ctypes.cast, whose cycle would keep a caller's array alive.
        self.address: int = ctypes.c_void_p.from_address(ctypes.addressof(function)).value or 0
        self.context: int = context.ctypes.data if isinstance(context, np.ndarray) else context or 0
        self.errors: list[BaseException] = []


def is_compiled(function: object) -> bool:
    return isinstance(getattr(function, "ctypes", function), ctypes._CFuncPtr)  # type: ignore[attr-defined]


def from_compiled(function: Any, context: Context) -> Fill:
    pointer = getattr(function, "ctypes", function)
    if not pointer or (pointer.argtypes is not None and len(pointer.argtypes) != 2):
        raise TypeError("a compiled fill function is int f(void *context, const sluice_tile *tile)")
    if isinstance(context, np.ndarray):
        if not context.flags.forc or context.dtype.hasobject:
            raise ValueError("context must be a contiguous array that holds no objects")
    elif not isinstance(context, (int, type(None))):
        raise TypeError(f"context must be an array or an address, not {type(context).__name__}")
    return Fill(pointer, context)


def from_array(a: Array, lower: bool, dtype: DType) -> Fill:
    def write(tile: Array, rows: slice, cols: slice) -> None:
        tile[...] = a[rows, cols] if lower else a[cols, rows].T.conj()

    return _from_writer(write, dtype)


def from_python(function: PythonFill, dtype: DType) -> Fill:
    def write(tile: Array, rows: slice, cols: slice) -> None:
        # The function, or a traceback, may keep its block for longer than the tile lives. It gets
        # the mirror image, which in NumPy's usual order lies as the tile does.
        block = np.full(tile.shape[::-1], np.nan, dtype)
        returned = function(block, cols, rows)
        if isinstance(returned, np.ndarray) and not np.may_share_memory(returned, block):
            raise TypeError("the fill function must write into its block, not return another array")
        np.conjugate(block.T, out=tile)

    return _from_writer(write, dtype)


def _from_writer(write: Callable[[Array, slice, slice], None], dtype: DType) -> Fill:
    errors: list[BaseException] = []

    def callback(_: int, pointer: Any) -> int:
        try:
            tile = pointer.contents
            rows = slice(tile.first_row, tile.first_row + tile.rows)
            cols = slice(tile.first_col, tile.first_col + tile.cols)
            write(_elements(tile, dtype), rows, cols)
        except BaseException as error:
            errors.append(error.with_traceback(_callers_frames(error)))
            message = f"the fill function raised {type(error).__name__}"
            return int(lib.sluice_fail(Status.EKERNEL, b"%s", message.encode()))
        return Status.OK

    fill = Fill(FillFunction(callback))
    fill.errors = errors
    return fill


def _callers_frames(error: BaseException) -> Any:
    """The traceback without our frames, whose variables lead a debugger into a freed tile."""
    traceback = error.__traceback__
    while traceback and traceback.tb_frame.f_globals is globals():
        frame, traceback = traceback.tb_frame, traceback.tb_next
        if frame.f_code.co_name == "write":
            frame.clear()
    return traceback


def _elements(tile: Tile, dtype: DType) -> Array:
    size = ((tile.cols - 1) * tile.ld + tile.rows) * dtype.itemsize
    memory = (ctypes.c_char * size).from_address(tile.data)
    strides = dtype.itemsize, tile.ld * dtype.itemsize
    return np.ndarray((tile.rows, tile.cols), dtype, memoryview(memory), strides=strides)
