# quick: python3 THIS
from typing import Any

import fragments
import numpy as np

a = np.array([[4.0, 2.0], [2.0, 5.0]])


def fill(block: Any, rows: slice, cols: slice) -> None:
    block[...] = a[rows, cols]


names: dict[str, Any] = {"a": a, "b": a @ [1, 2], "fill": fill, "n": 2}
fragments.run("README/sluice.py", names)
assert np.allclose(names["x"], [1, 2])
assert np.isclose(names["logdet"], np.log(16))
