# What the tests of packages share. Each works in a folder of its own, outside the checkout.
# shellcheck shell=bash
set -euo pipefail

here=$(dirname "$(realpath "$0")")
source_folder=$(realpath "$here/../..")
work=$(realpath "$(mktemp -d)")
trap 'rm -rf "$work"' EXIT
cd "$work"

fail() { echo "$1" >&2; exit 1; }
skip() { echo "$1"; exit 77; }

# expect TEXT COMMAND...: the command succeeds and prints the text.
expect() {
    local output
    output=$("${@:2}" 2>&1) || fail "${*:2} failed: $output"
    [[ $output == *"$1"* ]] || fail "${*:2} printed '$output', without '$1'"
}

# hide SONAME...: the loader meets an empty file first, and gives up on that library.
hide() {
    mkdir -p "$work/hidden"
    (cd "$work/hidden" && touch "$@")
    export LD_LIBRARY_PATH=$work/hidden${LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH}
}

hide_mpi() { hide libmpi.so.{12,40} libmpich.so.12; }

# check_solve COMMAND...: the main job, on a system of several tiles whose solution is 1, 2, 3...
check_solve() {
    awk -v n=60 'BEGIN { for (i = 1; i <= n; i++) {
        sum = 0
        for (j = 1; j <= n; j++) {
            a = (i * j) % 7 + 400 * (i == j)
            sum += a * j
            printf "%d%s", a, (j < n ? "," : "\n") >"A.csv"
        }
        print sum >"b.csv" } }'
    rm -f x.csv
    "$@" solve A.csv b.csv -o x.csv --tile 16 --json >summary.json
    [[ $(awk '{ printf "%.9f\n", $1 }' x.csv) == "$(LC_ALL=C seq -f %.9f 60)" ]] ||
        fail "$* gave a wrong solution: $(<x.csv)"
}

# check_run SLUICE LAPACK_USER
check_run() {
    expect 'sluice: dposv taken 1 ' "$1" run --report --min-size 0 --tile 32 -- "$2"
}

# check_run_on_ranks SLUICE LAUNCHER...: where a ScaLAPACK program was built for that launcher.
check_run_on_ranks() {
    [[ ! ${SCALAPACK_USER:-} ]] || expect 'sluice: pdgetrf taken 1 ' "${@:2}" 2 \
        "$1" run --report --min-size 0 --threads 3 -- "$SCALAPACK_USER" 2500
}

# Makes the git repository $work/repository of the checkout's files as they are now.
make_repository() {
    git -C "$source_folder" rev-parse HEAD &>/dev/null || skip 'This is no git checkout.'
    mkdir repository
    git -C "$source_folder" ls-files -z --cached --others --exclude-standard |
        tar -C "$source_folder" --null --ignore-failed-read -T - -cf - | tar -C repository -xf -
    git -C repository init --quiet --initial-branch=main
    git -C repository add .
    git -C repository -c user.name=test -c user.email=test@localhost -c commit.gpgsign=false \
        commit --quiet --message 'The files under test'
}
