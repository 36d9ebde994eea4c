"""Transposing and mirroring a matrix where it lies, with room for only a strip of it."""

from __future__ import annotations

import numpy as np

from ._arrays import Array
from ._capi import Op, Part, lib
from ._flow import Flow, Matrix, triangle

_SLABS = 16


def transpose_square(flow: Flow, a: Matrix) -> None:
    n, tile = a.rows, a.tile_cols
    strip = flow.create(a.dtype, n, min(tile, n), tile)
    try:
        for k in range(0, n, tile):
            width = min(tile, n - k)
            below = n - k - width
            flow.copy(a.block(k, k, n - k, width), strip.block(k, 0, n - k, width))
            if below:
                right = a.block(k, k + width, width, below, Op.TRANSPOSE)
                flow.copy(right, a.block(k + width, k, below, width))
            flow.copy(strip.block(k, 0, n - k, width, Op.TRANSPOSE), a.block(k, k, width, n - k))
    finally:
        lib.sluice_data_destroy(strip.data)


def mirror(flow: Flow, a: Matrix, lower: bool, op: Op) -> None:
    """Write the transpose or the adjoint of one triangle over the other."""
    n, tile = a.rows, a.tile_cols
    corner = flow.temporary(a.dtype, min(tile, n), min(tile, n), tile)
    for k in range(0, n, tile):
        width = min(tile, n - k)
        rest = n - k - width
        diagonal = a.block(k, k, width, width)
        flow.copy(diagonal, corner.block(0, 0, width, width), Part.FULL)
        flow.copy(corner.block(0, 0, width, width, op), diagonal, triangle(not lower))
        if rest:
            below, right = (k + width, k, rest, width), (k, k + width, width, rest)
            source, target = (below, right) if lower else (right, below)
            flow.copy(a.block(*source, op), a.block(*target))


def make_diagonal_real(flow: Flow, a: Matrix, diagonal: Array) -> None:
    """`diagonal` is that of the array from which A is being loaded, which may be A's own memory."""
    flow.wait()
    reals = flow.borrow(diagonal.real.astype(a.dtype), a.tile_rows)
    for i in np.flatnonzero(diagonal.imag).tolist():
        flow.copy(reals.block(i, 0, 1, 1), a.block(i, i, 1, 1))


def can_reorder(a: Array) -> bool:
    return a.flags.c_contiguous and len(a) >= max(a.shape[1], _SLABS)


def reorder_tall(a: Array) -> Array:
    """The same matrix in the same memory, column-major. `can_reorder` must hold."""
    rows, cols = a.shape
    height = rows // _SLABS
    body = height * _SLABS
    last_rows = a[body:].copy()
    memory = a.reshape(-1)

    # Once each slab of rows is column-major, whole pieces of columns remain to be put in order.
    for slab in memory[: body * cols].reshape(_SLABS, -1):
        slab[:] = slab.reshape(height, cols).ravel(order="F")
    pieces = memory[: body * cols].reshape(-1, height)
    _permute(pieces, np.arange(len(pieces)).reshape(_SLABS, cols).ravel(order="F").tolist())

    result = memory.reshape(cols, rows).T
    if body < rows:
        for col in reversed(range(cols)):
            result[:body, col] = memory[col * body : (col + 1) * body]
        result[body:] = last_rows
    return result


def _permute(pieces: Array, origins: list[int]) -> None:
    """pieces[i] becomes pieces[origins[i]], one cycle at a time."""
    for start in range(len(origins)):
        if origins[start] == start:
            continue
        first, at = pieces[start].copy(), start
        while origins[at] != start:
            origin, origins[at] = origins[at], at
            pieces[at], at = pieces[origin], origin
        pieces[at], origins[at] = first, at
