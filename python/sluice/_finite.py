"""SciPy's `check_finite`, on all cores and with no large temporary."""

from __future__ import annotations

import numpy as np

from ._arrays import Array, is_column_major
from ._flow import Flow

_FEW_ELEMENTS = 1 << 16
_FEW_LINES = 16
# No sum of finite numbers with this weight overflows.
_WEIGHT = 2.0**-32


def require_finite(flow: Flow, **arrays: Array) -> None:
    for name, array in arrays.items():
        if not _is_finite(flow, array):
            raise not_finite(name)


def not_finite(name: str) -> ValueError:
    return ValueError(f"array must not contain infs or NaNs, but {name} does")


def _is_finite(flow: Flow, array: Array) -> bool:
    if array.size <= _FEW_ELEMENTS or array.ndim == 1 or min(array.shape) <= _FEW_LINES:
        return bool(np.isfinite(array).all())
    # A product with a vector keeps every NaN and infinity, and is several times as fast as a norm.
    stored = array if is_column_major(array) else array.T
    weights, sums = (
        np.full(stored.shape[1], _WEIGHT, array.dtype),
        np.empty(len(stored), array.dtype),
    )
    matrix = flow.borrow(stored, prefer_cores=True)
    flow.multiply(
        matrix.whole(),
        flow.borrow(weights, matrix.tile_cols, prefer_cores=True).whole(),
        flow.borrow(sums, matrix.tile_rows, prefer_cores=True).whole(),
    )
    flow.wait()
    return bool(np.isfinite(sums).all())
