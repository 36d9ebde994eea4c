# quick: python3 THIS
import ctypes
import os
from importlib.util import find_spec
from typing import Any

import fragments
import numpy as np


def kernel(points: Any) -> Any:
    return np.exp(-np.abs(points[:, None] - points))


def expect_factor_of(matrix: Any) -> None:
    assert np.isclose(names["k"].logdet(), np.linalg.slogdet(matrix)[1])


n = 50
t = np.linspace(1, 20, n)
b = kernel(t) @ np.ones(n)
names: dict[str, Any] = {"np": np, "n": n, "t": t, "a": kernel(t), "b": b, "y": b}

fragments.run("python/fill-functions.py", names)
fragments.run("python/python.py", names, "200_000", str(n))
assert np.allclose(names["x"], 1)
assert np.allclose(names["weights"], 1)

fragments.run("python/settings.py", names, "/local/nvme", ".")
expect_factor_of(kernel(t))

# The function of tests/python, whose context starts with a length.
names["ctypes"] = ctypes
library = f"{os.environ['BUILD']}/lib/libpython_fill_kernel.so"
fragments.run(
    "python/fill-functions-3.py", names, './libkernel.so").fill', f'{library}").fill_kernel'
)
steps = np.arange(n)
expect_factor_of(1 / (1 + np.abs(steps[:, None] - steps)) + np.eye(n))

# The thorough test takes a Python that has these.
if os.environ["SUITE"] == "thorough" and find_spec("mpi4py") and "MPI" in os.environ["PARTS"]:
    from mpi4py import MPI

    names.update(MPI=MPI, x=None)
    fragments.run("python/ranks.py", names)
    assert np.allclose(names["x"], 1)
if os.environ["SUITE"] == "thorough" and find_spec("numba"):
    fragments.run("python/fill-functions-2.py", names)
    expect_factor_of(kernel(2 * t))
