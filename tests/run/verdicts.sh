#!/usr/bin/env bash
# verdicts.sh SLUICE PROGRAM LAUNCHER...
# hpcc, or one of ScaLAPACK's testers, must pass without the shim, and say the same with it.
# INPUTS and RANKS choose other input files than the tiny ones for two ranks.
set -euo pipefail

sluice=$1 program=$2 launcher=("${@:3}" "${RANKS:-2}")
inputs=$(realpath "${INPUTS:-$(dirname "$0")/inputs}")
if [[ ! -x $program || ${3:-} != */mpirun.* ]]; then
    echo "This needs Debian's MPI, and its packages hpcc and scalapack-mpi-test."
    exit 77
fi
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$work"
cp "$inputs"/*.{dat,txt} .

fail() { cat output errors; echo "$1"; exit 1; }

# The lines that judge, without their times. All these programs exit with 0 after a failure.
# Each HPL run has its residual in a line of its own; hpcc's summary has the norms of the fastest.
# A CPU line repeats the WALL line before it, and is missing if the clock did not tick.
verdicts() {
    grep -E 'PASSED|FAILED|FAILURES|tests (completed|skipped)|^ +\| +P[A-Z0-9]+ +[0-9]' output |
        sed -E '/SUBROUTINE|^CPU/d; s/ 0 FAILED//; /^WALL/s/ +[0-9]+\.[0-9]{2,}//g'
    grep -E '^(Success|[A-Za-z_]*(Errors|[rR]esidual))=' output
}

# run NAME [PREFIX...]
run() {
    "${launcher[@]}" "${@:2}" "$program" >output 2>errors || fail "The run '$1' failed."
    [[ ! -e hpccoutf.txt ]] || mv hpccoutf.txt output
    verdicts >"$1" || true
    [[ -s $1 ]] || fail "The run '$1' gave no verdict."
}

run alone
! grep -E 'FAILED|[1-9][0-9]* tests completed and failed|^Success=0' alone ||
    fail 'It fails without the shim.'
for packing in auto always; do
    SLUICE_MPI_PACK=$packing run $packing "$sluice" run --report --
    diff alone $packing || fail "The verdicts differ with SLUICE_MPI_PACK=$packing."
    grep -q '^sluice: MPI_.* taken ' errors || fail 'There is no report.'
    taken=$(awk '$1 == "sluice:" && $3 == "taken" { sum += $4 } END { print sum }' errors)
    echo "$packing: $(wc -l <alone) verdicts are the same, and $taken calls were taken"
done
((taken > 0)) || fail 'No call was taken.'
