from typing import Any

import numpy as np
import pytest

import sluice
from support import LAYOUTS, Rng, assert_close, each_dtype, laid_out, random


@each_dtype
def test_layouts(rng: Rng, dtype: str) -> None:
    a, b = random(rng, (37, 20), dtype), random(rng, (20, 33), dtype)
    for i, layout in enumerate(LAYOUTS):
        for other in LAYOUTS[:2]:
            out = laid_out(np.full((37, 33), np.nan, dtype), LAYOUTS[i - len(other)])
            assert sluice.matmul(laid_out(a, layout), laid_out(b, other), out) is out
            assert_close(out.astype(dtype), a @ b)


@pytest.mark.parametrize(
    "shapes",
    [
        ((20,), (20,)),
        ((20,), (20, 3)),
        ((19, 20), (20,)),
        ((19, 1), (1, 20)),
        ((2, 1, 5, 20), (3, 20, 4)),
        ((20,), (3, 20, 4)),
        ((3, 4, 20), (20,)),
        ((3, 0), (0, 4)),
        ((0, 3), (3, 4)),
    ],
)
def test_shapes(rng: Rng, shapes: tuple[tuple[int, ...], tuple[int, ...]]) -> None:
    a, b = (random(rng, shape) for shape in shapes)
    product = sluice.matmul(a, b)
    assert type(product) is type(a @ b)
    assert product.flags.c_contiguous
    assert_close(product, a @ b)


@pytest.mark.parametrize("first", ["bool", "int8", "int64", "float16", "float32", "complex64"])
def test_types(rng: Rng, first: str) -> None:
    for second in "int64", "float32", "float64":
        a, b = (rng.integers(0, 5, (18, 18)).astype(dtype) for dtype in (first, second))
        product = sluice.matmul(a, b)
        assert product.dtype == (a @ b).dtype
        assert np.array_equal(product, a @ b)


def test_integers_stay_exact() -> None:
    assert sluice.matmul([2**60 + 1], [1]) == 2**60 + 1


def test_output_may_be_an_operand(rng: Rng) -> None:
    a = random(rng, (40, 40))
    expected = a @ a.T
    assert_close(sluice.matmul(a, a.T, out=a), expected)


@pytest.mark.parametrize(
    ("b", "out", "error"),
    [
        (np.ones((3, 2)), None, ValueError),
        (1.0, None, ValueError),
        (np.ones((2, 2)), np.ones((2, 3)), ValueError),
        (np.ones((2, 2)), np.broadcast_to(1.0, (2, 2)), ValueError),
        (np.ones((2, 2)), np.ones((2, 2), int), TypeError),
    ],
)
def test_refusals_are_numpys(b: Any, out: Any, error: type[Exception]) -> None:
    for matmul in np.matmul, sluice.matmul:
        with pytest.raises(error):
            matmul(np.ones((2, 2)), b, out=out)
