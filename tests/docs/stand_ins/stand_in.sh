#!/usr/bin/env bash
# The programs that the manual calls, by the name of the link: this build's compilers and Python,
# and for each launcher two ranks on this host.
set -euo pipefail
read -ra launcher <<<"${LAUNCHER:-}"
read -ra includes <<<"${MPI_INCLUDES:-}"
read -ra libraries <<<"${MPI_LIBRARIES:-}"
stand_ins=$(dirname "$0")

# A compiler or a launcher may call its own kind, which must be the real one.
really() { PATH=$PREFIX/bin:$REAL_PATH exec "$@"; }

case ${0##*/} in
cc) really "$CC" "$@" ;;
mpicc) really "$CC" "${includes[@]}" "$@" "${libraries[@]}" ;;
nvcc) really "$NVCC" -cudart shared "$@" ;; # so that the double can take its place
python3) really "$PYTHON" -B "$@" ;;
mpirun)
    [[ $1 == -n ]] || { echo "mpirun: the test knows no option $1" >&2 && exit 2; }
    really "${launcher[@]}" 2 "${@:3}"
    ;;
srun)
    while [[ $1 == --* ]]; do shift; done
    unset "${!SLURM_@}"
    exec "$stand_ins/mpirun" -n 2 "$@"
    ;;
sbatch) SLURM_JOB_ID=1 SLURM_CPUS_PER_TASK=1 exec bash -eu "${@: -1}" ;;
esac
