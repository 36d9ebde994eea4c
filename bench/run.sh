#!/usr/bin/env bash
# Runs the benchmarks and prints one table, with their notes below it.
set -uo pipefail

all=(cholesky lu qr gemm precisions least_squares mixed ranks ranks_lu ranks_qr ranks_gemm
    slow_link tasks start memory spill spill_lu spill_gemm traffic pack shim_halo shim_overhead
    shim_lapack shim_large shim_scalapack python files checkpoint
    probe_diagnosis probe_netpipe
    sweep sweep_ranks sweep_spill sweep_coupling
    plan_accuracy plan_scaling plan_hybrid
    paced_cholesky paced_lu paced_qr paced_gemm paced_stream paced_sweep paced_probe
    gpu_cholesky gpu_lu gpu_qr gpu_gemm gpu_beyond gpu_stream gpu_fusion gpu_halo gpu_pack
    gpu_sweep gpu_probe)
unmeasured=77

usage() {
    cat <<END
usage: $0 BUILD_DIR [--quick] [NAME...]
  NAME     ${all[*]}; all by default
  --quick  tiny sizes, to see that everything works
The exit status is 1 if a benchmark failed or got a wrong answer; a missed target is not a failure.
END
    exit "$1"
}

run_benchmark() {
    local name=$1 program=$programs/bench_$1 launcher=() needs two_ranks=$programs/bench_two_ranks
    [[ $name != *_mpich ]] || two_ranks+=_mpich
    case $name in
    pack_*) needs="that MPI" ;;
    shim_lapack) launcher=("$programs/sluice" run --gpus 0 --) needs="SLUICE_BENCH=ON" ;;
    shim_large) launcher=("$programs/sluice" run --gpus 0 --min-size 0 --) needs="SLUICE_BENCH=ON" ;;
    shim_scalapack)
        launcher=("$two_ranks" "$programs/sluice" run --gpus 0 --)
        needs="Open MPI and its ScaLAPACK"
        ;;
    shim_*)
        launcher=("$programs/sluice" run --)
        [[ $name != shim_halo_* ]] || launcher=("$two_ranks" "${launcher[@]}")
        needs="that MPI"
        ;;
    gpu_halo_*)
        launcher=("$two_ranks")
        [[ $name == *_mpich ]] || launcher+=(--quiet) # about the status that means unmeasured
        needs="that MPI and the CUDA toolkit"
        ;;
    ranks*)
        launcher=("$two_ranks")
        needs="Open MPI and its ScaLAPACK"
        ;;
    slow_link)
        launcher=("$programs/bench_two_hosts")
        needs="Open MPI and its ScaLAPACK"
        ;;
    sweep_ranks)
        launcher=("$two_ranks")
        needs="Open MPI"
        ;;
    probe_*) needs="Open MPI" ;;
    gpu_* | paced_*) needs="the CUDA toolkit" ;;
    *) needs="SLUICE_BENCH=ON" ;;
    esac
    if [[ ! -x $program ]]; then
        echo "# $name: unmeasured, as it is built only with $needs"
        return 0
    fi
    "${launcher[@]}" "$program" "${options[@]}" </dev/null
}

# Two MPIs cannot share a process, so some benchmarks are a program for each.
with_flavours() {
    local name
    for name; do
        case $name in
        pack | shim_halo | shim_overhead | gpu_halo) printf '%s\n' "${name}_openmpi" "${name}_mpich" ;;
        *) echo "$name" ;;
        esac
    done
}

run_all() {
    local name status failed=0
    for name in $(with_flavours "${names[@]}"); do
        run_benchmark "$name"
        status=$?
        if ((status != 0 && status != unmeasured)); then
            echo "# $name: FAILED with exit status $status"
            failed=1
        fi
    done
    return "$failed"
}

# Rows appear as they are measured. Each program prints the header, which is kept only once.
join_tables() {
    local line header="" notes=()
    while IFS= read -r line; do
        if [[ $line == '# '* ]]; then
            notes+=("${line#'# '}")
        elif [[ $line != "$header" ]]; then
            header=${header:-$line}
            echo "$line"
        fi
    done
    printf '%s\n' "" "${notes[@]}"
}

programs="" names=() options=()
for argument; do
    case $argument in
    --quick) options=(--quick) ;;
    -h | --help) usage 0 ;;
    -*) usage 2 >&2 ;;
    *)
        if [[ -z $programs ]]; then
            programs=$argument/bin
        elif [[ " ${all[*]} " == *" $argument "* ]]; then
            names+=("$argument")
        else
            echo "$0: no benchmark is called '$argument'" >&2
            usage 2 >&2
        fi
        ;;
    esac
done
[[ -n $programs ]] || usage 2 >&2
if [[ ! -x $programs/bench_cholesky ]]; then
    echo "$0: $programs holds no benchmarks: run 'make bench', or build with -DSLUICE_BENCH=ON" >&2
    exit 2
fi
((${#names[@]})) || names=("${all[@]}")

# No benchmark is tuned by the user's cached profile, or replaces it.
export SLUICE_PROFILE=${SLUICE_PROFILE:-none} SLUICE_CACHE=$programs/../bench/cache
run_all | join_tables | tee "$programs/../bench/table.txt"
