#!/usr/bin/env bash
# stream.sh PROGRAM GPU|file: the example is right, and its data streams to that place and back.
set -euo pipefail
readonly n=600 steps=3
readonly bytes=$((n * n * 8))

output=$("$1" "$n")
echo "$output"
[[ $output == "$steps correct steps over $bytes bytes"* ]]
for way in to from; do
    moved=$(sed -n "s/^$way the $2 *\([0-9]*\) bytes/\1/p" <<<"$output")
    # Each step moves all but the quarter that fits, and nothing twice.
    ((moved >= steps * bytes * 3 / 4 && moved <= steps * bytes))
done
