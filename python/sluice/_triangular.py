"""Solving with the triangles of an array of either order."""

from __future__ import annotations

from ._arrays import Array
from ._capi import Op
from ._flow import Flow, triangle


def substitute(flow: Flow, a: Array, x: Array, *triangles: tuple[bool, bool]) -> None:
    """X = T^-1 X for each triangle in turn, given as (is lower, has a unit diagonal), and wait."""
    factor = flow.operand(a)
    solution = flow.borrow(x).whole()
    for lower, is_unit in triangles:
        part = triangle(lower != (factor.op == Op.TRANSPOSE))
        flow.solve_triangle(part, factor, solution, is_unit)
    flow.wait()
