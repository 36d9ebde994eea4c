#!/usr/bin/env bash
# search.sh TEST_PROGRAM DOUBLE_FOLDER: puts the double where pip, conda and NVIDIA's installer put
# the real libraries, and checks which files are loaded.
set -euo pipefail

program=$1 double=$2
work=$(realpath "$(mktemp -d)")
trap 'rm -rf "$work"' EXIT
unset VIRTUAL_ENV CONDA_PREFIX CUDA_HOME

# Empty files hide the libraries that this machine has on the loader's path.
mkdir "$work/hidden"
touch "$work"/hidden/lib{cublas.so.{12,13},cusolver.so.{11,12}}
export LD_LIBRARY_PATH=$work/hidden${LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH}

# place FILE...: any library serves for those that Sluice only loads, if it has no soname of theirs.
place() {
    local file original
    for file; do
        original=$double/${file##*/}
        [[ -e $original ]] || original=$double/libcuda.so.1
        install -D "$original" "$file"
    done
}

environment="$work/an [odd] folder"
site=$environment/lib/python3.12/site-packages
pip12=("$site"/nvidia/{cublas/lib/libcublas{,Lt}.so.12,cusolver/lib/libcusolver.so.11}
    "$site"/nvidia/{cusparse/lib/libcusparse,nvjitlink/lib/libnvJitLink}.so.12)
pip13=("$site"/nvidia/cu13/lib/lib{{cublas,cublasLt,nvJitLink}.so.13,{cusolver,cusparse}.so.12})
conda=("$work"/conda/lib/lib{cublas.so.12,cusolver.so.11})
toolkit=("$work"/toolkit/lib64/lib{cublas.so.13,cusolver.so.12})
place "${pip12[@]}" "${pip13[@]}" "${conda[@]}" "${toolkit[@]}"

set -x
VIRTUAL_ENV=$environment "$program" 13000 "${pip13[@]}"
VIRTUAL_ENV=$environment "$program" 12040 "${pip12[@]}"
CONDA_PREFIX=$environment "$program" 12040 "${pip12[@]}"
CONDA_PREFIX=$work/conda CUDA_HOME=$work/toolkit "$program" 13000 "${conda[@]}"
CUDA_HOME=$work/toolkit "$program" 13000 "${toolkit[@]}"
VIRTUAL_ENV=$environment LD_LIBRARY_PATH=$double:$LD_LIBRARY_PATH \
    "$program" 13000 "$(realpath "$double")"/lib{cublas.so.13,cusolver.so.12}

# Installed by pip, it needs no variable, and takes what lies beside it before the loader's.
install -D "$program" "$site/sluice/program"
LD_LIBRARY_PATH=$double:$LD_LIBRARY_PATH "$site/sluice/program" 13000 "${pip13[@]}"
install -D "$program" "$work/conda/lib/python3.12/site-packages/sluice/program"
"$work/conda/lib/python3.12/site-packages/sluice/program" 13000 "${conda[@]}"
