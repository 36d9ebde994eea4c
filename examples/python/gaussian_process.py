"""Fit a Gaussian process's length scale and noise to generated data, by maximum likelihood.

    python gaussian_process.py [POINTS]
    mpirun -n 4 python -m mpi4py gaussian_process.py POINTS --mpi

The covariance matrix never exists as an array. Sluice asks for its blocks while it factors, keeps
one triangle, on disk if need be, and uses the same memory for every evaluation.
"""

from __future__ import annotations

import argparse
import sys
import time
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import minimize

import sluice

Array = NDArray[np.float64]

TRUE_LENGTH, TRUE_NOISE = 0.1, 0.3


def generate(count: int) -> tuple[Array, Array]:
    """Points in the unit square, and noisy values of a sum of waves with the true covariance."""
    rng = np.random.default_rng(1)
    points = rng.random((count, 2))
    values = TRUE_NOISE * rng.standard_normal(count)
    waves = 1000
    for wave in rng.standard_normal((waves, 2)) / TRUE_LENGTH:
        values += (2 / waves) ** 0.5 * np.cos(points @ wave + rng.uniform(0, 2 * np.pi))
    return points, values


class Covariance:
    """exp(-distance^2 / (2 length^2)), and noise^2 more on the diagonal."""

    def __init__(self, points: Array, length: float, noise: float) -> None:
        self.x, self.y = np.array(points.T / (2**0.5 * length), order="C")
        self.noise = noise

    def __call__(self, block: Array, rows: slice, cols: slice) -> None:
        np.subtract.outer(self.x[rows], self.x[cols], out=block)
        block *= -block
        block -= np.subtract.outer(self.y[rows], self.y[cols]) ** 2
        np.exp(block, out=block)
        if rows == cols:
            block[np.diag_indices_from(block)] += self.noise**2


def negative_log_likelihood(factor: sluice.Factor, values: Array) -> float:
    misfit = float(values @ factor.solve(values))
    return (misfit + factor.logdet() + len(values) * float(np.log(2 * np.pi))) / 2


def fit(points: Array, values: Array, comm: Any) -> tuple[Array, int]:
    """The length and the noise, and the evaluations that it took."""
    start = np.array([0.3, 1.0])
    with sluice.factor(Covariance(points, *start), len(points), comm=comm) as factor:

        def cost(logs: Array) -> float:
            factor.refactor(Covariance(points, *np.exp(logs)))
            return negative_log_likelihood(factor, values)

        simplex = np.log(start) - [[0, 0], [1, 0], [0, 1]]
        options = {"initial_simplex": simplex, "xatol": 0.02, "fatol": 0.5}
        best = minimize(cost, simplex[0], method="Nelder-Mead", options=options)
    return np.exp(best.x), best.nfev


def main() -> int:
    parser = argparse.ArgumentParser(description="Fit a Gaussian process to generated data.")
    parser.add_argument("points", type=int, nargs="?", default=3000)
    parser.add_argument("--mpi", action="store_true", help="spread the matrix over all ranks")
    arguments = parser.parse_args()
    comm = None
    if arguments.mpi:
        from mpi4py import MPI

        comm = MPI.COMM_WORLD

    points, values = generate(arguments.points)
    start = time.perf_counter()
    (length, noise), evaluations = fit(points, values, comm)
    seconds = (time.perf_counter() - start) / evaluations
    error = max(abs(length / TRUE_LENGTH - 1), abs(noise / TRUE_NOISE - 1))
    if comm is None or comm.rank == 0:
        print(f"{len(points)} points: {evaluations} evaluations of {seconds:.3f} s each")
        print(f"length {length:.3f}, noise {noise:.3f}: within {error:.0%} of the truth")
    return 0 if error < 0.25 else 1


if __name__ == "__main__":
    sys.exit(main())
