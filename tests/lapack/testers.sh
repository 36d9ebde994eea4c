#!/usr/bin/env bash
# Runs LAPACK's or the BLAS's own tester through the shim, with every valid call taken.
#
#   testers.sh SHIM FOLDER lin|mixed|blas|cblas PRECISIONS 'SIZES' [errors]
#
# FOLDER holds Debian's folders lapack and blas, and PRECISIONS is some of "sdcz". The testers exit
# with 0 whatever they find, so this reads what they write, and the shim's report: no call may be
# forwarded. With "errors" they also make invalid calls, and then some must be.
set -euo pipefail

shim=$1 folder=$2 kind=$3 precisions=$4 sizes=$5
errors=$([[ ${6:-} == errors ]] && echo T || echo F)
count=$(wc -w <<<"$sizes")
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cd "$scratch"

fail() { cat output report; echo "$*"; exit 1; }

# These paths call the shim's routines, each on both triangles and on all of its kinds of matrix.
lin_input() {
    cat <<END
Linear equations through the shim
$count
$sizes
$count
$sizes
1
${NRHS:-3}
1
4
2
1
50
30.0
T
T
$errors
${1}GE 11
${1}PO 9
${1}QR 8
${1}LS 6
END
}

mixed_input() {
    cat <<END
Mixed precision through the shim
$count
$sizes
2
1 ${NRHS:-3}
30.0
T
$errors
DGE 11
DPO 9
END
}

sizes_and_scalars() {
    local alphas='0.0 1.0 -0.6' betas='0.0 1.0 1.7'
    [[ $1 == [SD] ]] || alphas='(0.0,0.0) (1.0,0.0) (-0.6,0.8)' betas='(0.0,0.0) (1.0,0.0) (1.7,0.3)'
    printf '%s\n' 16.0 "$count" "$sizes" 3 "$alphas" 3 "$betas"
}

blas_input() {
    printf '%s\n' "'summary'" 7 "'snapshot'" -1 F F "$errors"
    sizes_and_scalars "$1"
    printf '%-6s T\n' "${routines[@]^^}"
}

# 2 asks for both layouts.
cblas_input() {
    printf '%s\n' "'snapshot'" -1 F F "$errors" 2
    sizes_and_scalars "$1"
    printf 'cblas_%-6s T\n' "${routines[@]}"
}

# run PROGRAM
run() {
    [[ -x $1 ]] || { echo "$1 is not installed."; exit 77; }
    "${kind}_input" "${precision^^}" >input
    LD_PRELOAD=$shim SLUICE_MIN_SIZE=0 SLUICE_REPORT=1 "$1" <input >output 2>report ||
        fail "$1 ended with status $?."
    [[ ! -e summary ]] || mv summary output
}

# expect COUNT REGEX
expect() {
    local found
    found=$(grep -Ec "$2" output) || true
    ((found == $1)) || fail "$found lines match '$2', and not $1."
}

check_report() {
    local name forwarded=0
    [[ $errors == F ]] || forwarded='[1-9][0-9]{0,2}'
    for name in "${routines[@]}"; do
        grep -Eq "^sluice: $name taken [1-9][0-9]* forwarded $forwarded " report ||
            fail "The report does not show that $name was taken."
    done
}

for ((i = 0; i < ${#precisions}; i++)); do
    precision=${precisions:i:1}
    case $kind in
    lin)
        routines=("$precision"{potrf,potrs,potri,posv,getrf,getrs,getri,gesv,geqrf,gels})
        run "$folder/lapack/xlintst$precision"
        expect 6 'All tests for .* passed the threshold'
        [[ $errors == F ]] || expect 6 'passed the tests of the error exits'
        ;;
    mixed)
        routines=(dsposv dsgesv)
        run "$folder/lapack/xlintstds"
        expect 2 'All tests for .* passed the threshold'
        [[ $errors == F ]] || expect 2 'passed the tests of the error exits'
        ;;
    blas | cblas)
        routines=("$precision"{gemm,trsm,syrk})
        [[ $precision == [sd] ]] || routines+=("${precision}herk")
        if [[ $kind == blas ]]; then
            run "$folder/blas/xblat3$precision"
            expect ${#routines[@]} 'PASSED THE COMPUTATIONAL TESTS'
        else
            run "$folder/blas/x${precision}cblat3"
            expect $((2 * ${#routines[@]})) 'PASSED THE (COLUMN|ROW)-MAJOR +COMPUTATIONAL TESTS'
        fi
        [[ $errors == F ]] || expect ${#routines[@]} 'PASSED THE TESTS OF ERROR-EXITS'
        ;;
    esac
    expect 0 '[Ff]ailed|FAIL|FATAL|SUSPECT|\*\*\* '
    check_report
    grep -Ei 'passed' output
    cat report
done
