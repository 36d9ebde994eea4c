#!/usr/bin/env bash
# Provides, without a prompt, whatever some groups of packages lack on this machine.
#
#   packages.sh auto|apt|conda|unpack|list BUILD_FOLDER GROUP...
#
# Packages outside the system's folders are described by BUILD_FOLDER/packages.env.
set -euo pipefail

# Group, level, probe, Debian's packages and conda-forge's. The build goes on without what is only
# wanted, and so do the tests without an extra, which not every release has. A probe asks for the
# thing itself, so that one from a module or a private prefix counts.
table='
build  | need  | has_compiler             | gcc libc6-dev              | c-compiler
build  | need  | has_program ar           | binutils                   | binutils
build  | need  | has_program cmake        | cmake                      | cmake
build  | need  | has_program pkg-config   | pkg-config                 | pkg-config
build  | want  | has_fast_blas            | libopenblas-dev            | openblas
build  | need  | has_library hwloc        | libhwloc-dev               | libhwloc libxml2-devel
build  | need  | has_library jansson      | libjansson-dev             | jansson
build  | need  | has_library zlib         | zlib1g-dev                 | zlib
build  | want  | has_what_nvcc_needs      | g++                        | cxx-compiler
test   | need  | has_library cmocka       | libcmocka-dev              | cmocka
test   | want  | has_cxx                  | g++                        | cxx-compiler
test   | want  | has_mpi ompi-c           | libopenmpi-dev openmpi-bin |
test   | want  | has_mpi mpich            | libmpich-dev mpich         | mpich
test   | want  | has_program gfortran     | gfortran                   | fortran-compiler
test   | want  | has_program dpkg-shlibdeps | dpkg-dev                 |
test   | want  | has_venv                 | python3-venv               | python
test   | want  | has_program groff        | groff-base                 | groff
test   | extra | has_lapack_testers       | liblapack-test libblas-test liblapack3 libblas3 |
test   | extra | has_hpcc                 | hpcc                       |
test   | extra | has_scalapack_testers    | scalapack-mpi-test scalapack-test-common |
test   | extra | has_debian_scipy         | python3-scipy              |
test   | extra | has_python test          | python3-scipy python3-pytest | scipy pytest
test   | extra | has_mpi4py               | python3-mpi4py python3-numpy python3-pytest |
thorough | want | has_program octave      | octave                     |
thorough | need | has_program git         | git                        | git
thorough | want | has_program aarch64-linux-gnu-gcc | gcc-aarch64-linux-gnu libc6-dev-arm64-cross |
thorough | want | has_program qemu-aarch64 | qemu-user                 |
thorough | want | has_program zsh         | zsh                        | zsh
thorough | want | has_program fish        | fish                       | fish
thorough | extra | has_libfuzzer           | clang libclang-rt-dev      | clang compiler-rt
bench  | want  | has_mpi ompi-c           | libopenmpi-dev openmpi-bin |
bench  | want  | has_scalapack            | libscalapack-openmpi-dev   |
bench  | want  | has_program tc           | iproute2                   |
bench  | want  | has_program NPopenmpi    | netpipe-openmpi            |
bench  | want  | has_library starpu-1.3   | libstarpu-dev              |
bench  | want  | has_python test          | python3-scipy python3-pytest | scipy pytest
bundle | need  | has_program patchelf     | patchelf                   | patchelf
wheel  | need  | has_venv                 | python3-venv               | python
deb    | need  | has_program dpkg-shlibdeps | dpkg-dev                 |
lint   | need  | has_program clang-format | clang-format               | clang-format
lint   | need  | has_program clang-tidy   | clang-tidy                 | clang-tools
lint   | want  | has_venv                 | python3-venv               | python
lint   | need  | has_program shellcheck   | shellcheck                 | shellcheck'

say() { printf '%s\n' "$@" >&2; }
fail() { say "$@"; exit 1; }

has_program() { command -v "$1"; }
has_library() { pkg-config --exists "$1"; }
has_scalapack() { [[ $(cc -print-file-name=libscalapack-openmpi.so) == /* ]]; }
has_debian_scipy() { /usr/bin/python3 -I -c 'import scipy'; }
has_python() { "$(dirname "$0")/python.sh" "$build" "$1" --probe; }
has_venv() { python3 -c 'import ensurepip' || /usr/bin/python3 -c 'import ensurepip'; }
has_cxx() { has_program "${CXX:-c++}"; }
has_libfuzzer() { compgen -G "$(clang -print-resource-dir)/lib/*/libclang_rt.fuzzer*.a"; }
has_nvcc() { has_program nvcc || [[ -x /usr/local/cuda/bin/nvcc ]]; }
has_what_nvcc_needs() { ! has_nvcc || was_chosen SLUICE_CUDA 'OFF|0' || has_cxx; }

has_compiler() {
    # shellcheck disable=SC2086 # CC may hold arguments
    echo '#include <stdio.h>' | ${CC:-cc} -x c -fsyntax-only -
}

# Whether a CMake variable was given a value that matches a pattern, now or in an earlier run.
was_chosen() {
    if [[ ${CMAKE_FLAGS:-} == *"-D$1"[:=]* ]]; then
        [[ $CMAKE_FLAGS =~ -D$1(:[A-Z]+)?=($2) ]]
    else
        grep -Eq "^$1:[A-Z]+=($2)" "$build/CMakeCache.txt"
    fi
}

has_fast_blas() { [[ -n ${BLA_VENDOR:-} ]] || was_chosen BLA_VENDOR . || has_library openblas; }

# An MPI that the user or the site has put on the PATH is the one to use, and is enough.
needs_no_debian_mpi() {
    local wrapper
    wrapper=$(command -v mpicc) || wrapper=/usr/bin/mpicc
    [[ $wrapper != /usr/bin/* && $wrapper != /bin/* ]] || was_chosen SLUICE_MPI 'OFF|0'
}

has_mpi() { needs_no_debian_mpi || has_library "$1"; }

has_lapack_testers() {
    local tester='usr/lib/*/lapack/xlintstd'
    compgen -G "/$tester" || compgen -G "$build/packages/root/$tester"
}

# Debian's MPI programs run only on Debian's MPI.
has_hpcc() { needs_no_debian_mpi || has_program hpcc; }
has_mpi4py() { needs_no_debian_mpi || has_python mpi; }
has_scalapack_testers() {
    local testers='usr/lib/*/scalapack/openmpi-tests'
    needs_no_debian_mpi || compgen -G "/$testers" || compgen -G "$build/packages/root/$testers"
}

# add_once ARRAY 'NAME...'
add_once() {
    local -n list=$1
    local name
    for name in $2; do
        [[ " ${list[*]} " == *" $name "* ]] || list+=("$name")
    done
}

# find_missing [LEVEL]: fills `debian` and `conda` with the missing packages, except those of a
# level, and `needed` with the vital ones.
find_missing() {
    local group level probe debian_names conda_names
    debian=() conda=() needed=()
    while IFS='|' read -r group level probe debian_names conda_names; do
        [[ ${level// /} != "${1:-}" ]] || continue
        # shellcheck disable=SC2086 # a probe is a function and its argument
        if [[ $groups == *" ${group// /} "* ]] && ! $probe &>/dev/null </dev/null; then
            add_once debian "$debian_names"
            add_once conda "$conda_names"
            [[ $level != *need* ]] || add_once needed "$debian_names"
        fi
    done <<<"${table#$'\n'}"
}

has_apt() { command -v apt-get >/dev/null && [[ -f /var/lib/dpkg/status ]]; }
can_be_root() { ((EUID == 0)) || sudo -n true &>/dev/null; }

# The base environment is often active by default, and holds conda itself: leave it alone.
has_conda_environment() { [[ -d ${CONDA_PREFIX:-}/conda-meta && ${CONDA_DEFAULT_ENV:-} != base ]]; }

choose_method() {
    if [[ -n ${SLUICE_PACKAGE_METHOD:-} ]]; then
        echo "$SLUICE_PACKAGE_METHOD" # a build folder keeps to the way that it began
    elif has_apt && can_be_root; then
        echo apt
    elif has_conda_environment; then
        echo conda
    elif has_apt; then
        echo unpack
    else
        echo list
    fi
}

load_environment() {
    # shellcheck disable=SC1091 # written by this script or by unpack-debs.sh
    [[ ! -f $build/packages.env ]] || . "$build/packages.env"
}

use_conda_environment() {
    [[ -d ${CONDA_PREFIX:-}/conda-meta ]] || fail 'No conda environment is active.'
    cat >"$build/packages.env" <<END
export SLUICE_PACKAGE_METHOD=conda SLUICE_PACKAGE_PREFIX='$CONDA_PREFIX'
export SLUICE_PACKAGE_RPATH='$CONDA_PREFIX/lib'
export PATH='$CONDA_PREFIX/bin':"\$PATH"
export CMAKE_PREFIX_PATH='$CONDA_PREFIX'"\${CMAKE_PREFIX_PATH:+:\$CMAKE_PREFIX_PATH}"
export PKG_CONFIG_PATH='$CONDA_PREFIX/lib/pkgconfig'"\${PKG_CONFIG_PATH:+:\$PKG_CONFIG_PATH}"
END
    load_environment
}

get_by_apt() {
    local apt=(env DEBIAN_FRONTEND=noninteractive apt-get -qq -o DPkg::Lock::Timeout=300)
    ((EUID == 0)) || apt=(sudo -n "${apt[@]}")
    say "Installing with apt-get: ${debian[*]}"
    # One unreachable source fails the update, although the others may serve.
    "${apt[@]}" update || true
    "${apt[@]}" install -y --no-install-recommends "${debian[@]}" >"$build/packages.log"
}

get_by_unpack() {
    say "Unpacking under $build/packages: ${debian[*]}"
    "$(dirname "$0")/unpack-debs.sh" "$build" "${debian[@]}" && load_environment
}

get_by_conda() {
    local client
    ((${#conda[@]})) || return 0
    for client in "${MAMBA_EXE:-}" "${CONDA_EXE:-}" micromamba mamba conda; do
        command -v "$client" >/dev/null || continue
        say "Installing into $SLUICE_PACKAGE_PREFIX: ${conda[*]}"
        "$client" install --yes --quiet --freeze-installed --prefix "$SLUICE_PACKAGE_PREFIX" \
            --override-channels --channel conda-forge "${conda[@]}" >"$build/packages.log"
        return
    done
    return 1
}

get_by_list() { :; }

report_missing() {
    say "These packages are missing, by their Debian names: ${debian[*]}"
    ((${#conda[@]} == 0)) || say "In a conda environment, from conda-forge: ${conda[*]}"
    ((${#needed[@]} == 0)) ||
        fail 'Install them and run make again; docs/install.md says what each is for.'
    say 'Going on without them.'
}

[[ $# -ge 3 && $1 =~ ^(auto|apt|conda|unpack|list)$ ]] ||
    fail "PACKAGES must be auto, apt, conda, unpack or list, not '${1:-}'."
method=$1 build=$2 groups=" ${*:3} "
mkdir -p "$build"
load_environment
[[ $method != auto ]] || method=$(choose_method)
[[ $method != conda || ${SLUICE_PACKAGE_METHOD:-} == conda ]] || use_conda_environment

find_missing
((${#debian[@]})) || exit 0
if ! "get_by_$method" </dev/null; then
    say "Getting the packages by $method failed."
    all_missing=${#debian[@]}
    find_missing extra # one unknown name fails them all
    ((${#debian[@]} == 0 || ${#debian[@]} == all_missing)) || "get_by_$method" </dev/null ||
        say 'It failed without the extras too.'
fi
hash -r
find_missing
((${#debian[@]} == 0)) || report_missing
