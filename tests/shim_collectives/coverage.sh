#!/bin/sh
# Every function of an MPI that has a `void *` parameter must pass through the shim, under both of
# its names, unless it is listed here as one that touches no data.
# usage: coverage.sh SHIM COMPILER [FLAG...]
set -eu
shim=$1
shift

harmless='MPI_T_.*|.*_(get|set)_attr|MPI_Attr_(get|put)|.*_create_keyval|MPI_Keyval_create'
harmless="$harmless|MPI_Grequest_start|MPI_Register_datarep(_c)?|MPI_(Get_address|Address)"
harmless="$harmless|MPI_(Alloc|Free)_mem|MPI_Win_detach|MPI_Win_shared_query(_c)?"
harmless="$harmless|MPI_Abi_.*"

with_buffers=$(printf '#include <mpi.h>\n#ifdef OPEN_MPI\n#include <mpi-ext.h>\n#endif\n' |
    "$@" -E -P -x c - | tr '\n;' ' \n' | grep -v typedef |
    sed -nE 's/.*\bint +(MPI_\w+|MPIX_\w+_init) *\([^)]*void *\*.*/\1/p' |
    grep -Evx "$harmless" | sort -u)
exported=$(nm -D --defined-only "$shim" | sed 's/.* //')

count=$(echo "$with_buffers" | wc -l)
if [ "$count" -lt 100 ]; then
    echo "found only $count functions with a buffer in mpi.h"
    exit 1
fi
if echo "$with_buffers" | sed 'p; s/^/P/' | grep -Fvx "$exported"; then
    echo "the shim does not see the buffers of these functions"
    exit 1
fi
echo "the shim sees all $count functions with a buffer"
