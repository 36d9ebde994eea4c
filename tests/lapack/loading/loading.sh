#!/usr/bin/env bash
# The ways in which a program reaches the shim, and the shim the real library.
#
#   loading.sh SHIM HOST MODULE WIDE_MODULE LINKED_PROGRAM
set -euo pipefail

shim=$1 host=$2 module=$3 wide_module=$4 linked=$5
export SLUICE_REPORT=1 SLUICE_MIN_SIZE=0
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT

fail() { echo "$*"; exit 1; }

# prints STATUS REGEX COMMAND...
prints() {
    local output status=0
    output=$("${@:3}" 2>&1) || status=$?
    [[ $status == "$1" && $output =~ $2 ]] || fail "'${*:3}' ends with $status and lacks '$2': $output"
}

[[ $(nm -D --defined-only "$shim") != *xerbla* ]] || fail 'The shim exports xerbla_.'
[[ $(readelf -d "$shim") != *NEEDED*@(blas|libsluice.|libm.)* ]] || fail 'The shim links more than libc.'
prints 0 '^$' env LD_PRELOAD="$shim" "$host"

prints 0 'dgemm taken 1 forwarded 0' env LD_PRELOAD="$shim" "$host" "$module"
prints 0 'dgemm taken 0 forwarded 1' env LD_PRELOAD="$shim" SLUICE_MIN_SIZE= "$host" "$module"
prints 0 '64-bit integers.*dgemm taken 0 forwarded 1' env LD_PRELOAD="$shim" "$host" "$wide_module"
prints 0 'dgemm taken 1 forwarded 1' env LD_PRELOAD="$shim" "$host" "$wide_module" "$module"
prints 0 'dgemm taken 1 forwarded 1' env LD_PRELOAD="$shim" "$host" "$module" "$wide_module"

prints 0 'dgemm taken 1 forwarded 0' env LD_PRELOAD="$shim" BY_C_NAME=1 "$host" "$module"
prints 0 'dgemm taken 0 forwarded 1' env LD_PRELOAD="$shim" BY_C_NAME=1 SLUICE_MIN_SIZE= "$host" "$module"
prints 0 '64-bit integers' env LD_PRELOAD="$shim" BY_C_NAME=1 SLUICE_MIN_SIZE= SLUICE_REPORT=0 \
    "$host" "$wide_module" "$module" "$wide_module" "$module"

[[ $(readelf -d "$linked") != *NEEDED*blas* ]] || fail 'The linker has kept the real library.'
prints 0 'dgemm taken 1 forwarded 0' "$linked"
prints 0 'dgemm taken 0 forwarded 1' env SLUICE_MIN_SIZE= "$linked"
prints 3 'SLUICE_LAPACK names a library that cannot be loaded' env SLUICE_LAPACK=/none.so "$linked"

# localedef fails for the categories that are left out, but writes the locale.
printf '%s\n' LC_NUMERIC 'decimal_point ","' 'thousands_sep ""' 'grouping -1' 'END LC_NUMERIC' |
    localedef --quiet --force "$scratch/commas" || true
prints 0 'seconds [0-9]+\.[0-9]' \
    env LD_PRELOAD="$shim" LOCPATH="$scratch" LC_ALL= LC_NUMERIC=commas "$host" "$module"

cp "$shim" "$scratch"
prints 0 'cannot be loaded.*dgemm taken 0 forwarded 1' \
    env LD_PRELOAD="$scratch/${shim##*/}" "$host" "$module"
