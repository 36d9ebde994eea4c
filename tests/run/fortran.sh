#!/usr/bin/env bash
# fortran.sh SLUICE PROGRAM LAUNCHER...
# Runs a program that checks its own results, and prints lines that each rank's report must hold.
# A call that a binding led through the shim twice, or past it, would change their counts.
set -euo pipefail

report=$(mktemp)
trap 'cat "$report"; rm "$report"' EXIT
fail() { echo "$1"; exit 1; }

expected=$("${@:3}" 2 "$1" run --report -- "$2" 2>"$report") || fail "It failed: $expected"
grep -q '^MPI_' <<<"$expected" || fail "It did not finish: $expected"
grep '^MPI_' <<<"$expected" | while IFS= read -r line; do
    [[ $(grep -c "^sluice: $line bytes " "$report") == 2 ]] || fail "Not on both ranks: $line"
done
