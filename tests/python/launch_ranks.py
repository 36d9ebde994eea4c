"""launch_ranks.py FLAVOUR MPIRUN...: run on_ranks.py, if mpi4py has that MPI."""

import subprocess
import sys
from pathlib import Path

import mpi4py

SKIPPED = 77
HERE = Path(__file__).parent


def main(flavour: str, *mpirun: str) -> int:
    mpi4py.rc.initialize = False
    try:
        from mpi4py import MPI
    except (ImportError, RuntimeError) as error:
        print(f"Skipped, as mpi4py finds no MPI: {error}")
        return SKIPPED
    vendor = MPI.get_vendor()[0]
    if (vendor == "Open MPI") != (flavour == "openmpi"):
        print(f"Skipped, as mpi4py uses {vendor}")
        return SKIPPED
    python = [*mpirun, sys.executable, "-m", "mpi4py"]
    return subprocess.run([*python, str(HERE / "on_ranks.py")], timeout=100).returncode


sys.exit(main(*sys.argv[1:]))
