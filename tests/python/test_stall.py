"""A call that makes no progress says what it waits for."""

import threading
import warnings

import numpy as np

import sluice
from support import Array, assert_close, fill_kernel, kernel_matrix


def test_a_fill_that_hangs_is_named_in_a_warning() -> None:
    told = threading.Event()
    texts = []

    def show(message: object, *_: object) -> None:
        texts.append(str(message))
        told.set()

    def fill(block: Array, rows: slice, cols: slice) -> None:
        told.wait(timeout=30)
        fill_kernel(block, rows, cols)

    with warnings.catch_warnings():
        warnings.simplefilter("always")
        warnings.showwarning = show  # type: ignore[assignment]
        with sluice.factor(fill, 8, stall_seconds=1) as factor:
            assert_close(factor.logdet(), np.linalg.slogdet(kernel_matrix(8))[1])
    assert "rank 0 has finished nothing" in texts[0]
    assert "is in 'fill'" in texts[0]
