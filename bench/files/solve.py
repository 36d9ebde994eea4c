"""The peer of `sluice solve`: solve.py lower|upper|defaults A B X.

With a triangle it factors in place and checks nothing. Without arguments it says how to run it.
"""

import os
import sys

import numpy as np
import scipy.linalg

if len(sys.argv) == 1:
    print(f"SciPy {scipy.__version__}", sys.executable, os.environ["PYTHONPATH"], sep="\n")
    sys.exit()

way, a_path, b_path, x_path = sys.argv[1:]
if a_path.endswith(".mtx"):
    import scipy.io

    a = scipy.io.mmread(a_path)
elif a_path.endswith(".csv"):
    a = np.loadtxt(a_path, delimiter=",")
else:
    a = np.load(a_path)
b = np.load(b_path)

if way == "defaults":
    x = scipy.linalg.cho_solve(scipy.linalg.cho_factor(a), b)
else:
    by_columns = a if a.flags.f_contiguous else a.T
    factor = scipy.linalg.cho_factor(
        by_columns, lower=way == "lower", overwrite_a=True, check_finite=False
    )
    x = scipy.linalg.cho_solve(factor, b, check_finite=False)
np.save(x_path, x)
