#!/usr/bin/env bash
# The bundle's run.sh: runs the GPU tests, alone and on two ranks, and then the GPU benchmarks, in
# under 10 minutes, and prints a table. With --quick the benchmarks take tiny sizes. Naming parts
# runs only those, which gives a slow host time for each.
set -uo pipefail
shopt -s nullglob

# Seconds. Tests stop early enough to leave the benchmarks time.
readonly test_limit=90 tests_end=260 all_end=570

here=$(dirname "$(realpath "$0")")
mpirun=("$here/bin/mpirun" -launcher fork -localhost 127.0.0.1 -hosts 127.0.0.1
    -genv UCX_TLS 'self,posix' -n 2)
rows=()
benchmarks=()
failures=0

can_load() {
    local folder folders found
    IFS=: read -ra folders <<<"${LD_LIBRARY_PATH:-}"
    for folder in "${folders[@]}"; do
        found=("$folder/$1".so.*)
        ((${#found[@]} == 0)) || return 0
    done
    [[ $(PATH=$PATH:/sbin ldconfig -p 2>/dev/null) == *"$1.so."* ]]
}

can_load_all() {
    local name
    for name in "$@"; do can_load "$name" || return; done
}

# find_libraries 'NAME...' PATH...: appends to LD_LIBRARY_PATH the first PATH that supplies them.
find_libraries() {
    local names path
    read -ra names <<<"$1"
    can_load_all "${names[@]}" && return
    for path in "${@:2}"; do
        path=${LD_LIBRARY_PATH:+$LD_LIBRARY_PATH:}$path
        if LD_LIBRARY_PATH=$path can_load_all "${names[@]}"; then
            export LD_LIBRARY_PATH=$path
            return
        fi
    done
    echo "Not found: $1. Add the folder to LD_LIBRARY_PATH." >&2
}

# pip puts each of NVIDIA's libraries in a folder of its own, or from CUDA 13 on all in one.
pip_folders() {
    local package folders=() IFS=:
    while IFS= read -r package; do
        folders+=("$package"/*/lib)
    done < <(python3 -c 'import nvidia; print("\n".join(nvidia.__path__))' 2>/dev/null)
    echo "${folders[*]:-/nonexistent}"
}

add_row() { rows+=("$(printf '%-44s %-12s %7s' "$@")"); }

# step NAME LIMIT END COMMAND...: runs for LIMIT seconds at most, and not past second END.
step() {
    local name=$1 limit=$(($3 - SECONDS < $2 ? $3 - SECONDS : $2)) start=$SECONDS
    local log=$logs/$name.log result='NO TIME LEFT'
    shift 3
    : >"$log"
    if ((limit > 0)); then
        echo "Running $name" >&2
        timeout --kill-after=5 "$limit" "$@" >"$log" 2>&1 </dev/null
        case $? in
        0) result=passed ;;
        77) result=SKIPPED ;;
        124) result='TIMED OUT' ;;
        *) result=FAILED ;;
        esac
    fi
    if [[ $result != passed ]]; then
        failures=$((failures + 1))
        tail -n 20 "$log" >&2
    fi
    add_row "$name" "$result" $((SECONDS - start))
}

print_report() {
    local name
    echo
    cat "$logs/info.log"
    echo
    printf '%s\n' "${rows[@]}"
    for name in "${benchmarks[@]}"; do
        echo
        cat "$logs/$name.log"
    done
    echo
    if grep -qi '^ *gpu.*double' "$logs/info.log"; then
        echo 'NO REAL GPU: this ran on the CUDA test double, so it shows nothing about hardware.'
    fi
    if [[ ${rows[*]} == *TIME* ]]; then
        echo "To give a part that ran out of time all 10 minutes, name it: $0 PART"
    fi
    echo "The logs are in $logs."
    echo "$((${#rows[@]} - 1 - failures)) passed, $failures failed"
}

# A program that ends in _mpich needs the launcher, and one with "shim" in its name the shim too.
run_tests() {
    local program launcher
    for program in "$here"/bin/test_gpu_*; do
        [[ $program == *_mpich ]] || step "${program##*/}" "$test_limit" "$tests_end" "$program"
    done
    for program in "$here"/bin/test_gpu_*; do
        launcher=("${mpirun[@]}")
        [[ ${program##*/} != *shim* ]] || launcher+=("$here/bin/sluice" run --)
        step "${program##*/} on 2 ranks" "$test_limit" "$tests_end" "${launcher[@]}" "$program"
    done
}

run_benchmark() {
    local name=bench_gpu_$1 command=("$here/bin/bench_gpu_$1")
    [[ -e ${command[0]} ]] || command=("${mpirun[@]}" -bind-to core "${command[0]}_mpich")
    benchmarks+=("$name")
    step "$name" "$all_end" "$all_end" "${command[@]}" "${options[@]}"
}

# The shortest benchmarks come first and the longest last. Finished rows are kept if time runs out.
known=(tests fusion halo pack sweep)
for program in "$here"/bin/bench_gpu_*; do
    part=${program##*/bench_gpu_}
    part=${part%_mpich}
    [[ " ${known[*]} beyond " == *" $part "* ]] || known+=("$part")
done
known+=(beyond)

parts=() options=()
for argument; do
    if [[ $argument == --quick ]]; then
        options=(--quick)
    elif [[ " ${known[*]} " == *" $argument "* ]]; then
        parts+=("$argument")
    else
        echo "usage: $0 [--quick] [PART...], where the parts are: ${known[*]}" >&2
        exit 2
    fi
done
((${#parts[@]})) || parts=("${known[@]}")
logs=$(mktemp -d -t sluice-bundle.XXXXXX) || exit
find_libraries libcuda /usr/local/nvidia/lib64 /usr/local/nvidia/lib /usr/lib/wsl/lib
find_libraries 'libcublas libcusolver' "${CUDA_HOME:-/usr/local/cuda}/lib64" \
    /usr/local/cuda*/lib64 "$(pip_folders)"
export SLUICE_TEST_REQUIRE_GPU=1

add_row step result seconds
step info "$test_limit" "$tests_end" "$here/bin/sluice" info
for part in "${parts[@]}"; do
    if [[ $part == tests ]]; then
        run_tests
    else
        run_benchmark "$part"
    fi
done
print_report
((failures == 0))
