#!/usr/bin/env bash
# shimmed.sh SHIM INPUTS 'ROUTINE...' LAUNCHER... -- PROGRAM [ARGUMENT...]
# The program, a ScaLAPACK tester or our driver, must pass with SHIM preloaded, every call offered
# and the files of INPUTS at hand. The report must show that each ROUTINE was taken and never
# forwarded. With +ROUTINE it may be forwarded too, and with -ROUTINE it must only be forwarded.
# With ABORTS_WITH in the environment, the shim must instead end the job with that text.
set -euo pipefail

shim=$1 inputs=$2 routines=$3 launcher=()
shift 3
while [[ $1 != -- ]]; do launcher+=("$1") && shift; done
shift
if [[ ! -x $1 || ${launcher[0]} != */mpirun.* ]]; then
    echo "This needs Debian's MPI, gfortran and scalapack-mpi-test."
    exit 77
fi
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$work"
fail() { cat output errors; echo "$1"; exit 1; }

# One text serves all precisions. Complex scalars are pairs, and P?HEMM and so on are extra lines.
cp "$inputs"/*.dat .
for letter in S D; do
    sed -E "/^P.HE/d; s/^P\?/P$letter/; s/^\(([^,]*),[^)]*\)/\1/" PBLAS3.dat >"P${letter}BLAS3TST.dat"
done
for letter in C Z; do sed "s/^P?/P$letter/" PBLAS3.dat >"P${letter}BLAS3TST.dat"; done

status=0
"${launcher[@]}" env LD_PRELOAD="$shim" SLUICE_REPORT=1 SLUICE_MIN_SIZE="${SLUICE_MIN_SIZE-0}" \
    "$@" >output 2>errors || status=$?
if [[ ${ABORTS_WITH:-} ]]; then
    ((status == 3)) || fail "The run ended with status $status."
    grep "$ABORTS_WITH" errors || fail 'The cause is not named.'
    exit 0
fi
((status == 0)) || fail 'The run failed.'

# The testers exit with 0 after a failure, and skip what they have no memory for.
! grep -Eq 'FAILED|[1-9][0-9]* tests (completed and failed|skipped)|ERROR' \
    <(grep -v 'TOTAL TESTS' output) || fail 'A check failed.'
# Those of PBLAS skip only a letter that the routine lacks, such as T for P?HERK.
! awk '/^ +\| +P[A-Z0-9]+ / && $5 > 0 { found = 1 } END { exit !found }' output ||
    fail 'A PBLAS test failed.'
grep -Eq '^checks [1-9]|[1-9][0-9]* tests completed and passed|^ +\| +P.GEMM +[1-9]' output ||
    fail 'There is no verdict.'

for routine in $routines; do
    read -r taken forwarded < <(awk -v name="${routine#[+-]}" '$1 == "sluice:" && $2 == name {
        taken += $4; forwarded += $6 } END { print taken + 0, forwarded + 0 }' errors)
    echo "${routine#[+-]}: taken $taken, forwarded $forwarded"
    case $routine in
    -*) ((taken == 0 && forwarded > 0)) ;;
    +*) ((taken > 0)) ;;
    *) ((taken > 0 && forwarded == 0)) ;;
    esac || fail "The report does not show that for $routine."
done
