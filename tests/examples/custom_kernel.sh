#!/usr/bin/env bash
# custom_kernel.sh PROGRAM [LAUNCHER...]: the example prints pi once, with the same bits on one
# thread as on two threads or three ranks.
set -euo pipefail
program=$1
shift

serial=$(SLUICE_THREADS=1 "$program")
if (($#)); then
    expected=${serial/ranks = 1/ranks = 3}
    parallel=$("$@" 3 "$program")
else
    expected=$serial
    parallel=$(SLUICE_THREADS=2 "$program")
fi
printf '%s\n' "$serial" "$parallel"
[[ $serial == 'pi = 3.141592653589'* && $parallel == "$expected" ]]
