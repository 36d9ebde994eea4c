#!/usr/bin/env bash
# pip.sh wheel|git: installs the Python package in a fresh environment, and uses it.
# CMakeLists.txt sets BUILD, CC, LAPACK_USER, and DOUBLE if there is one; a launcher may follow.
# shellcheck source=common.sh
. "$(dirname "$0")/common.sh"
launcher=("${@:2}")
sluice=$work/environment/bin/sluice python=$work/environment/bin/python
unset PYTHONPATH SLUICE_HOME VIRTUAL_ENV
export PIP_DISABLE_PIP_VERSION_CHECK=1

check_python() {
    "$python" - <<'END'
import numpy as np
import sluice

a = np.random.default_rng(1).random((200, 200)) + 200 * np.eye(200)
x = np.arange(200.0)
assert np.abs(sluice.solve(a, a @ x) - x).max() < 1e-10
END
}

check_installed() {
    check_python
    check_solve "$sluice"
    ls environment/share/{man/man1/sluice.1,bash-completion/completions/sluice}
}

# The double's cuBLAS and cuSOLVER lie where pip puts them for CUDA 13, and only there.
check_gpu() (
    local folder
    folder=$(echo "$work"/environment/lib/python3*/site-packages)/nvidia/cu13/lib
    install -D -t "$folder" "$DOUBLE"/lib{cublas.so.13,cusolver.so.12}
    install -D -t driver "$DOUBLE/libcuda.so.1"
    hide libcublas.so.{12,13} libcusolver.so.{11,12}
    export LD_LIBRARY_PATH=$work/driver:$LD_LIBRARY_PATH CUDA_DOUBLE_GPUS=1 SLUICE_GPUS=1
    "$sluice" info &>facts
    expect "cuBLAS is $folder/" cat facts
    ! grep 'without cuSOLVER' facts || fail 'It did not find cuSOLVER.'
    check_solve "$sluice"
    expect '"gpus": 1' cat summary.json
)

check_wheel() {
    AUDITWHEEL_ZIP_COMPRESSION_LEVEL=0 "$source_folder/scripts/wheel.sh" "$BUILD" "$work"
    local tools=$BUILD/wheel-tools/bin
    local install=("$tools/pip" --python "$python" install --quiet --no-compile --retries 1)
    "$tools/python" -m venv --without-pip environment
    "${install[@]}" numpy || skip 'pip cannot get NumPy.'
    "${install[@]}" --no-index sluice-*manylinux*.whl

    check_run "$sluice" "$LAPACK_USER"
    [[ -z ${DOUBLE:-} ]] || check_gpu
    if ((${#launcher[@]})); then
        check_solve "${launcher[@]}" 2 "$sluice"
        expect '"ranks": 2' cat summary.json
        check_run_on_ranks "$sluice" "${launcher[@]}"
    fi

    # From here on, the only BLAS that a program can have is the wheel's.
    local blas=("$work"/environment/lib/python3*/site-packages/sluice.libs/lib*blas*)
    "$CC" "$here/lapack_user.c" "${blas[@]}" -Wl,-rpath,"${blas[0]%/*}" -o lapack_user
    hide_mpi
    hide lib{openblas.so.0,blas.so.3,lapack.so.3,gfortran.so.5,quadmath.so.0,hwloc.so.15,jansson.so.4}
    ! "$LAPACK_USER" 2>/dev/null || echo "The build's BLAS has a path of its own, and is not hidden."
    check_installed
    check_run "$sluice" ./lapack_user
    ! grep -E 'blas|lapack|hwloc|jansson|fortran' <(ldd environment/lib/*/site-packages/sluice/bin/sluice |
        grep -vF "=> $work/environment/") || fail 'These libraries come from outside the wheel.'
}

check_git() {
    make_repository
    python3 -m venv environment || skip 'There is no Python that can make an environment.'
    environment/bin/pip install --quiet "git+file://$work/repository"
    rm -rf repository
    check_installed
    check_run "$sluice" "$LAPACK_USER"
}

"check_$1"
