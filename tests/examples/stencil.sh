#!/usr/bin/env bash
# stencil.sh PROGRAM cores|GPU [LAUNCHER...]: the example is right, alone or on two ranks, and only
# faces travel between the ranks.
set -euo pipefail
readonly side=6 steps=10
program=$1 place=$2
shift 2

# Two ranks meet at two planes, each of 16 faces that go both ways.
sent=$(($# ? steps * 2 * 16 * 2 * side * side * 8 : 0))
output=$(if (($#)); then "$@" 2 "$program" $side; else "$program" $side; fi)
echo "$output"
[[ $output == "$steps correct steps on $((4 * side))^3 cells"* ]]
grep -qx "network *$sent bytes" <<<"$output"
[[ $place == cores ]] || grep -qx 'to GPUs *[1-9][0-9]* bytes' <<<"$output"
