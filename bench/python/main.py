"""The Python package beside `sluice bench`, and a Gaussian process's likelihood beside SciPy."""

from __future__ import annotations

import argparse
import json
import subprocess
import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import scipy
import scipy.linalg
from numpy.typing import NDArray
from scipy.spatial.distance import cdist

import sluice
from table import Side, Table, measure

sys.path.append(str(Path(__file__).parents[2] / "examples" / "python"))
import gaussian_process

Array = NDArray[Any]

SIZE, QUICK_SIZE, PAIRS, QUICK_PAIRS = 8000, 400, 5, 3
MEGABYTE = 1e6


def resident_bytes(field: str) -> int:
    lines = Path("/proc/self/status").read_text().splitlines()
    return next(int(line.split()[1]) * 1024 for line in lines if line.startswith(field))


class Run(NamedTuple):
    result: Any
    seconds: float
    growth: int  # of the resident memory, at its peak


def watch(work: Callable[[], Any]) -> Run:
    Path("/proc/self/clear_refs").write_text("5")
    before, start = resident_bytes("VmRSS"), time.perf_counter()
    result = work()
    return Run(result, time.perf_counter() - start, resident_bytes("VmHWM") - before)


def require_close(work: str, actual: Any, expected: Any) -> None:
    if not np.abs(actual - expected).max() <= 1e-7 * np.abs(expected).max():
        sys.exit(f"{work}: the result is wrong")


class Routine(NamedTuple):
    name: str
    peer: str
    flops: float  # over n^3
    # Given a matrix, and whether to reuse memory that is there: the matrix, or else a spare one.
    call: Callable[[Array, Array | None], Any]
    is_right: Callable[[Array, Any, Array], tuple[Array, Array]]


ROUTINES = (
    Routine(
        "cholesky",
        "cholesky",
        1 / 3,
        lambda a, spare: sluice.cholesky(a if spare is None else spare, False, spare is not None),
        lambda a, u, x: (u.T @ (u @ x), a @ x),
    ),
    Routine(
        "lu_factor",
        "lu",
        2 / 3,
        lambda a, spare: sluice.lu_factor(a if spare is None else spare, spare is not None),
        lambda a, factors, x: (a @ scipy.linalg.lu_solve(factors, x), x),
    ),
    Routine(
        "matmul",
        "gemm",
        2,
        lambda a, spare: sluice.matmul(a, a, spare),
        lambda a, c, x: (c @ x, a @ (a @ x)),
    ),
)


def command_rate(routine: Routine, n: int) -> float:
    command = [sys.executable, "-m", "sluice", "bench", routine.peer, "-n", str(n), "--json"]
    report = subprocess.run([*command, "--repeat", "1"], stdout=subprocess.PIPE, check=True)
    return float(json.loads(report.stdout)["gflops"])


def compare_routine(table: Table, routine: Routine, options: argparse.Namespace) -> None:
    n, rng = options.size, np.random.default_rng(1)
    a, x = rng.uniform(-1, 1, (n, n)), rng.random(n)
    if routine.name == "cholesky":
        a += a.T.copy()
        a[np.diag_indices(n)] = n
    extras: dict[bool, list[float]] = {False: [], True: []}

    def rate(in_place: bool) -> float:
        spare = a.copy() if in_place else None
        run = watch(lambda: routine.call(a, spare))
        require_close(routine.name, *routine.is_right(a, run.result, x))
        extras[in_place].append(max(run.growth - (0 if in_place else a.nbytes), 0) / MEGABYTE)
        return float(routine.flops * n**3 / run.seconds / 1e9)

    peer = Side(f"sluice bench {routine.peer}", lambda: command_rate(routine, n))
    fresh, in_place = Side("", lambda: rate(False)), Side("", lambda: rate(True))
    measure([fresh, peer, in_place], options.pairs, not options.quick)
    matrix = Side("the matrix", float, [a.nbytes / MEGABYTE] * options.pairs)
    for side, is_in_place in (fresh, False), (in_place, True):
        work = f"Python {routine.name}{', in place' if is_in_place else ''}"
        table.row(f"{work}, n = {n}", "GFlop/s", side, peer, ">= 0.95")
        extra = Side("", float, extras[is_in_place][1:])
        table.row(f"{work}, extra memory", "MB", extra, matrix, "<= 0.25")


def likelihood_by_scipy(points: Array, values: Array, length: float, noise: float) -> float:
    """With every step in place, and no checks."""
    scaled = points / (2**0.5 * length)
    covariance = cdist(scaled, scaled, "sqeuclidean")
    np.exp(np.negative(covariance, out=covariance), out=covariance)
    covariance[np.diag_indices_from(covariance)] += noise**2
    factor = scipy.linalg.cho_factor(covariance.T, True, overwrite_a=True, check_finite=False)
    misfit = values @ scipy.linalg.cho_solve(factor, values, check_finite=False)
    logdet = 2 * np.log(factor[0].diagonal()).sum()
    return float(misfit + logdet + len(values) * np.log(2 * np.pi)) / 2


def compare_likelihood(table: Table, options: argparse.Namespace) -> None:
    n = options.size
    points, values = gaussian_process.generate(n)
    parameters = gaussian_process.TRUE_LENGTH, gaussian_process.TRUE_NOISE
    covariance = gaussian_process.Covariance(points, *parameters)
    theirs = watch(lambda: likelihood_by_scipy(points, values, *parameters))
    first = watch(lambda: sluice.factor(covariance, n))

    def by_sluice() -> float:
        first.result.refactor(covariance)
        return gaussian_process.negative_log_likelihood(first.result, values)

    def seconds(evaluate: Callable[[], float]) -> float:
        run = watch(evaluate)
        require_close("the likelihood", run.result, theirs.result)
        return run.seconds

    name = f"SciPy {scipy.__version__}, cho_factor in place"
    ours = Side("", lambda: seconds(by_sluice))
    peer = Side(name, lambda: seconds(lambda: likelihood_by_scipy(points, values, *parameters)))
    measure([ours, peer], options.pairs, not options.quick)
    first.result.close()
    table.row(f"Python GP likelihood, n = {n}", "s", ours, peer)
    ours, peer = (Side(name, float, [max(run.growth, 1) / MEGABYTE]) for run in (first, theirs))
    table.row("Python GP likelihood, memory", "MB", ours, peer)


def count(text: str) -> int:
    if not text.isdigit() or int(text) < 1:
        raise argparse.ArgumentTypeError(f"must be a whole number from 1, not '{text}'")
    return int(text)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--quick", action="store_true", help="a tiny size, to see that it works")
    parser.add_argument("--size", type=count, help=f"the order of the matrices ({SIZE})")
    parser.add_argument("--pairs", type=count, help=f"timed pairs for each ratio ({PAIRS})")
    parser.add_argument("--only", default="", help="cholesky, lu_factor, matmul or likelihood")
    options = parser.parse_args()
    options.size = options.size or (QUICK_SIZE if options.quick else SIZE)
    options.pairs = options.pairs or (QUICK_PAIRS if options.quick else PAIRS)
    routines = [routine for routine in ROUTINES if options.only in routine.name]
    if not routines and options.only not in "likelihood":
        parser.error(f"no part's name holds '{options.only}'")

    table = Table(is_judged=options.size == SIZE and options.pairs >= PAIRS)
    for routine in routines:
        compare_routine(table, routine, options)
    if options.only in "likelihood":
        compare_likelihood(table, options)
    table.note(
        "python: arrays are row-major, and a call is timed whole, with its check for NaN, its "
        "result's allocation and any transposition; `sluice bench` times the arithmetic alone"
    )


if __name__ == "__main__":
    main()
