"""Dense linear algebra on every core, GPU and node, on data larger than memory.

The functions follow SciPy and NumPy. `factor` keeps a Cholesky factor of a matrix that need never
exist as an array.
"""

from ._capi import lib as _lib
from ._cholesky import cho_factor, cho_solve, cholesky
from ._errors import LinAlgError, LinAlgWarning
from ._factor import Factor, factor
from ._lstsq import lstsq
from ._lu import lu_factor, lu_solve, slogdet
from ._matmul import matmul
from ._numba import numba_fill
from ._session import configure
from ._solve import solve

__version__: str = _lib.sluice_version().decode()

__all__ = [
    "Factor",
    "LinAlgError",
    "LinAlgWarning",
    "cho_factor",
    "cho_solve",
    "cholesky",
    "configure",
    "factor",
    "lstsq",
    "lu_factor",
    "lu_solve",
    "matmul",
    "numba_fill",
    "slogdet",
    "solve",
]
