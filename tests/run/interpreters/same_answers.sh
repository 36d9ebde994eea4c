#!/usr/bin/env bash
# same_answers.sh SLUICE 'ROUTINE...' INTERPRETER ARG...
# A script must give the same answers alone and with every call taken, and the report must show
# that each routine was. It prints "NAME REAL IMAGINARY TOLERANCE" lines, and last "done".
set -euo pipefail

sluice=$1 routines=$2 command=("${@:3}")
if ! command -v "${command[0]}" >/dev/null; then
    echo "This needs ${command[0]}."
    exit 77
fi
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$work"

fail() { cat errors; echo "$1"; exit 1; }

status=0
"${command[@]}" >alone 2>errors || status=$?
((status != 77)) || { cat errors; exit 77; }
[[ $status == 0 && $(tail -n 1 alone) == 'done' ]] || fail 'It fails without the shim.'

"$sluice" run --report --min-size 0 --tile 16 -- "${command[@]}" >taken 2>errors ||
    fail 'It fails with the shim.'
[[ $(wc -l <alone) == "$(wc -l <taken)" ]] || fail 'It gives another number of answers.'
! grep -Ei ' [-+]?(nan|inf)' alone taken || fail 'Some answers are not finite.'
paste -d ' ' alone taken | awk '
    $0 == "done done" { next }
    NF != 8 || $1 != $5 || ($2 - $6) ^ 2 + ($3 - $7) ^ 2 > $4 ^ 2 { print; wrong = 1 }
    END { exit wrong }' || fail 'These answers differ.'
for routine in $routines; do
    grep -q "^sluice: $routine taken [1-9]" errors || fail "No call of $routine was taken."
done
cat errors
echo "$(($(wc -l <alone) - 1)) answers are the same."
