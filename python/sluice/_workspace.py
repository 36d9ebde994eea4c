"""Getting a matrix to where it is factored: its own memory if that is allowed, or one copy."""

from __future__ import annotations

import numpy as np

from ._arrays import Array, is_column_major
from ._capi import Method, Part
from ._flow import Flow, Matrix
from ._rearrange import can_reorder, reorder_tall, transpose_square


def _in_place(flow: Flow, method: Method, a: Array, part: Part) -> tuple[Matrix, Array] | None:
    tile = flow.tile_for(method, a)
    if is_column_major(a):
        return flow.borrow(a, tile, part=part), a
    if a.shape[0] == a.shape[1]:
        matrix = flow.borrow(a.T, tile)
        transpose_square(flow, matrix)
        return matrix, a.T
    if can_reorder(a):
        reordered = reorder_tall(a)
        return flow.borrow(reordered, tile), reordered
    return None


def load_to_return(
    flow: Flow, method: Method, a: Array, overwrite: bool, part: Part = Part.FULL
) -> tuple[Matrix, Array]:
    """A as a matrix that lies in an array. A triangle must be column-major already."""
    if overwrite and (placed := _in_place(flow, method, a, part)):
        return placed
    array = (np.zeros if part else np.empty)(a.shape, a.dtype, order="F")
    tile = flow.tile_for(method, a)
    matrix = flow.borrow(array, tile, part=part)
    flow.copy(flow.operand(a, tile), matrix.whole(), part)
    return matrix, array


def load_to_use(
    flow: Flow, method: Method, a: Array, overwrite: bool, part: Part = Part.FULL
) -> Matrix:
    """The same for a factor that the caller never sees, which may thus outgrow memory."""
    if overwrite and (placed := _in_place(flow, method, a, part)):
        return placed[0]
    tile = flow.tile_for(method, a)
    matrix = flow.temporary(a.dtype, a.shape[0], a.shape[1], tile, part=part)
    flow.reserve(matrix)
    flow.copy(flow.operand(a, tile), matrix.whole(), part)
    return matrix
