#!/usr/bin/env bash
# prints.sh REGEX... -- COMMAND...    the command must succeed, and print a line for each REGEX
set -uo pipefail

patterns=()
while [[ $1 != -- ]]; do
    patterns+=("$1")
    shift
done
shift

output=$("$@" 2>&1)
status=$?
echo "$output"
((status == 0)) || exit "$status"
for pattern in "${patterns[@]}"; do
    if ! grep -Eq -- "$pattern" <<<"$output"; then
        echo "No line matches '$pattern'"
        status=1
    fi
done
exit "$status"
