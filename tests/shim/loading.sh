#!/usr/bin/env bash
# loading.sh SHIM LOADER MODULE [MODULE_OF_THE_OTHER_MPI]    the shim where MPI does not start
set -euo pipefail
shim=$1 loader=$2 module=$3 foreign=${4-}

fail() {
    echo "$1" >&2
    exit 1
}

# refuses TEXT VARIABLE=VALUE... COMMAND...
refuses() {
    local wanted=$1 output status=0
    shift
    output=$(env LD_PRELOAD="$shim" "$@" 2>&1) || status=$?
    [[ $status == 2 && $output == *"$wanted"* ]] || fail "Status $status, and no '$wanted': $output"
}

output=$(env LD_PRELOAD="$shim" SLUICE_REPORT=1 SLUICE_MPI_PACK=bad cat /proc/self/maps 2>&1)
[[ $output == *libsluice_shim* ]] || fail 'The shim was not loaded'
if grep -E 'sluice:|lib(mpi|openblas|blas|lapack|hwloc|cuda)[^/]*$' <<<"$output"; then
    fail 'The shim disturbed a process that never calls MPI'
fi
if nm -D --defined-only "$shim" | grep -Ev ' P?MPIX?_'; then
    fail 'The shim exports more than the names of MPI'
fi

refuses 'must be auto, always or never' SLUICE_MPI_PACK=sometimes "$loader" "$module"
refuses "SLUICE_MPI_CUDA is 'yes'" SLUICE_MPI_CUDA=yes "$loader" "$module"
[[ -z $foreign ]] || refuses 'but this shim was built for' "$loader" "$foreign"
