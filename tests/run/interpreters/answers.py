"""What NumPy and SciPy compute with the routines of the LAPACK shim; see same_answers.sh."""

from __future__ import annotations

import os
import sys
from typing import Any, Callable

try:
    import numpy as np
    from scipy import linalg
except ImportError:
    print("This needs Debian's python3-scipy.", file=sys.stderr)
    sys.exit(77)

N = 53
generator = np.random.default_rng(7)


def random(rows: int, columns: int, dtype: Any) -> Any:
    real, imaginary = generator.uniform(-1, 1, (2, rows, columns))
    return (real + 1j * imaginary if np.issubdtype(dtype, np.complexfloating) else real).astype(
        dtype
    )


def show(name: str, result: Any) -> None:
    """Print a weighted sum of each row, made without the BLAS."""
    rows = np.atleast_2d(result)
    weights = np.linspace(1, 2, rows.shape[1])
    rounding = np.finfo(rows.dtype).eps if rows.dtype.kind in "fc" else 0
    tolerance = 2000 * rounding * np.abs(rows).max()
    for total in (rows * weights).sum(axis=1).astype(complex):
        print(f"{name} {total.real:.17g} {total.imag:.17g} {tolerance:.3g}")


def show_refusal(name: str, call: Callable[[], Any]) -> None:
    try:
        call()
    except linalg.LinAlgError as error:
        print(f"{name}:{'_'.join(str(error).split())} 0 0 0")
    else:
        sys.exit(f"{name} raised nothing")


def compute(dtype: Any) -> None:
    kind = np.dtype(dtype).char
    noise, b, tall = random(N, N, dtype), random(N, 19, dtype), random(2 * N, N, dtype)
    identity = np.eye(N, dtype=dtype)
    general = (noise + 12 * identity)[generator.permutation(N)]
    definite = noise + noise.conj().T + 30 * identity
    gemm, syrk, trsm = linalg.get_blas_funcs(("gemm", "syrk", "trsm"), (noise,))
    potrf, potri, posv, gels = linalg.get_lapack_funcs(("potrf", "potri", "posv", "gels"), (noise,))
    lu, pivots = linalg.lu_factor(general)
    q, r = linalg.qr(tall, mode="economic")
    results = {
        "matmul": general @ b,
        "gram": tall.T @ tall,
        "gemm": gemm(2.0, general, b, trans_a=2),
        "syrk": syrk(1.0, tall, trans=1),
        "trsm": trsm(1.0, definite, b, lower=1),
        "numpy.solve": np.linalg.solve(general, b),
        "numpy.inv": np.linalg.inv(general),
        "numpy.cholesky": np.linalg.cholesky(definite),
        "numpy.slogdet": np.linalg.slogdet(general)[1],
        "numpy.qr": np.linalg.qr(tall, mode="r"),
        "numpy.eigvalsh": np.linalg.eigvalsh(definite),
        "solve": linalg.solve(general, b),
        "inv": linalg.inv(general),
        "cho_solve": linalg.cho_solve(linalg.cho_factor(definite), b),
        "potri": potri(potrf(definite)[0])[0],
        "posv": posv(definite, b, lower=1)[1],
        "lu": lu,
        "pivots": pivots,
        "lu_solve": linalg.lu_solve((lu, pivots), b, trans=2),
        "q": q,
        "r": r,
        "gels": gels(tall, random(2 * N, 3, dtype))[1][:N],
        "svdvals": linalg.svdvals(tall),
    }
    for name, result in results.items():
        show(f"{kind}.{name}", result)

    definite[40, 40] = -1
    general[:, 20] = 0
    show_refusal(f"{kind}.indefinite", lambda: linalg.cholesky(definite))
    show_refusal(f"{kind}.singular", lambda: np.linalg.solve(general, b))


def solve_in_forked_child() -> None:
    """As the workers of multiprocessing do."""
    sys.stdout.flush()
    child = os.fork()
    if child == 0:
        show("child.solve", linalg.solve(random(N, N, float) + 12 * np.eye(N), np.ones(N)))
        sys.stdout.flush()
        os._exit(0)
    if os.waitpid(child, 0)[1] != 0:
        sys.exit("the child failed")


for precision in (np.float32, np.float64, np.complex64, np.complex128):
    compute(precision)
solve_in_forked_child()
print("done")
