import numpy as np
import pytest

import sluice
from support import Array, assert_close, kernel_matrix

pytestmark = pytest.mark.thorough
N = 53


def fill_kernel(block: Array, row: int, col: int, context: Array) -> None:
    if context[0] <= 0:
        raise ValueError("the length must be positive")
    for j in range(block.shape[1]):
        for i in range(block.shape[0]):
            distance = abs(row + i - col - j)
            block[i, j] = 1 / (1 + distance / context[0]) + (distance == 0)


@pytest.mark.parametrize("dtype", ["float32", "complex128"])
def test_block_function(dtype: str) -> None:
    pytest.importorskip("numba")
    b = np.ones(N, dtype)
    with sluice.factor(sluice.numba_fill(fill_kernel), N, dtype=dtype, context=np.array(5)) as f:
        assert_close(f.solve(b), np.linalg.solve(kernel_matrix(N, 5), b).astype(dtype), 2000)
        with pytest.raises(RuntimeError, match="fill function"):
            f.refactor(context=np.array([-1.0]))
        f.refactor(context=np.array([2.0]))
        assert_close(f.solve(b), np.linalg.solve(kernel_matrix(N, 2), b).astype(dtype), 2000)


def test_plain_cfunc() -> None:
    numba = pytest.importorskip("numba")
    types = numba.types

    def fill(context: object, tile: list[object]) -> int:
        numba.carray(tile[0], 1)[0] = numba.carray(context, 1, np.float64)[0]
        return 0

    signature = types.intc(types.voidptr, types.CPointer(types.CPointer(types.float64)))
    with sluice.factor(numba.cfunc(signature)(fill), 1, context=np.array([4.0])) as factor:
        assert factor.solve([2]) == 0.5
