#!/usr/bin/env bash
# peers.sh BUILD_FOLDER: where micromamba exists, puts conda-forge's current OpenBLAS and MKL in
# BUILD_FOLDER/bench/peers, for the benchmarks to load. Without them the benchmarks still run.
set -uo pipefail

prefix=$(realpath -m "$1/bench/peers")
[[ ! -e $prefix/lib/libmkl_rt.so && ! -e $prefix/lib/libopenblas.so.0 ]] || exit 0
if ! command -v micromamba >/dev/null; then
    echo 'Without micromamba, a current OpenBLAS and MKL are left out of the peers.' >&2
    exit 0
fi
packages=('libopenblas=*=*pthreads*')
[[ $(uname -m) != x86_64 ]] || packages+=(mkl)
echo "Installing into $prefix: ${packages[*]}" >&2
micromamba create --yes --quiet --prefix "$prefix" --override-channels --channel conda-forge \
    "${packages[@]}" >"$1/peers.log" || echo 'That failed, so they are left out of the peers.' >&2
