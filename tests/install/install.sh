#!/usr/bin/env bash
# Uses an installed Sluice as its users would. The arguments are a function here and its arguments;
# CMakeLists.txt sets BUILD, PREFIX, LIB, CMAKE and CC.
set -euo pipefail

here=$(dirname "$(realpath "$0")")
source_folder=$here/../..
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
export PKG_CONFIG_PATH=$LIB/pkgconfig
shopt -s extglob nullglob
linked_libraries=("$LIB"/libsluice!(_shim*).so)

fail() { echo "$1" >&2; exit 1; }

# expect TEXT COMMAND...: the command succeeds and prints the text.
expect() {
    local output
    output=$("${@:2}") || fail "${*:2} failed: $output"
    [[ $output == *"$1"* ]] || fail "${*:2} printed '$output', without '$1'"
}

dynamic() { readelf --dynamic "$1"; }

# The files end up where neither the prefix nor DESTDIR said, so no path in them may be absolute.
# Naming the only component spares the manifest of a real installation, which root may own.
install_and_move() {
    rm -rf "$PREFIX"
    DESTDIR=$work "$CMAKE" --install "$BUILD" --prefix /opt/sluice --component Unspecified
    mv "$work/opt/sluice" "$PREFIX"
}

check_contents() {
    local library
    expect threads "$PREFIX/bin/sluice" info
    expect balance "$PREFIX/bin/sluice" transport "$PREFIX/share/sluice/examples/transport/reed.json"
    expect "libsluice.so.0 => $PREFIX/" ldd "$PREFIX/bin/sluice"
    for library in "${linked_libraries[@]}"; do
        [[ $(dynamic "$library") =~ soname:\ \[libsluice[a-z_]*\.so\.[0-9]+\] ]] ||
            fail "$library has no versioned soname"
    done
    ! grep -Ei 'NEEDED.*lib(mpi|cuda|cublas|cusolver)' <(dynamic "$LIB/libsluice.so") ||
        fail 'libsluice links MPI or CUDA'
    ! grep . <(find "$PREFIX" ! -type d ! -path "$PREFIX/bin/sluice" ! -name 'libsluice*.so*' \
        ! -path "$PREFIX/bin/sluice-bench-halo-*" \
        ! -path '*/include/sluice/*.h' ! -name 'sluice*.pc' ! -name 'sluice-*.cmake' \
        ! -path '*/examples/transport/*' ! -name LICENSE ! -name sluice.1 \
        ! -path '*/share/bash-completion/*' ! -path '*/share/zsh/*' ! -path '*/share/fish/*') ||
        fail 'these files, such as the CUDA double, must not be installed'
}

# Each header stands alone in strict C, and C++ can call the library and use its macros.
check_headers() {
    local header strict=(-Wall -Wextra -Wpedantic -Werror -I"$PREFIX/include")
    for header in "$PREFIX"/include/sluice/*.h; do
        [[ $header == */mpi.h ]] || "$CC" -std=c11 "${strict[@]}" -fsyntax-only -x c "$header"
    done
    if ! command -v "${CXX:-c++}" >/dev/null; then
        echo 'There is no C++ compiler.'
        exit 77
    fi
    "${CXX:-c++}" -std=c++11 "${strict[@]}" "$here/consumer/from_cxx.cpp" -o "$work/program" \
        -L"$LIB" -lsluice -Wl,-rpath,"$LIB"
    expect 'the kernel saw 42' "$work/program"
}

# by_pkg_config PACKAGE SOURCE FLAG...: builds $work/program.
by_pkg_config() {
    local flags
    # shellcheck disable=SC2162 # pkg-config escapes spaces with backslashes
    read -a flags <<<"$(pkg-config --cflags --libs "$1")"
    "$CC" "$2" -o "$work/program" "${flags[@]}" "${@:3}" -lm -Wl,-rpath,"$LIB"
}

# by_find_package TARGET SOURCE OPTION...: builds $work/cmake/program.
by_find_package() {
    "$CMAKE" -S "$here/consumer" -B "$work/cmake" -DCMAKE_PREFIX_PATH="$PREFIX" \
        -DLIBRARY="$1" -DSOURCE="$2" "${@:3}"
    "$CMAKE" --build "$work/cmake"
}

check_pkg_config() {
    expect "$(pkg-config --modversion sluice)" "$PREFIX/bin/sluice" --version
    by_pkg_config sluice "$source_folder/examples/solve_in_place.c"
    expect 'solved 1000 equations' "$work/program"
}

check_find_package() {
    by_find_package sluice "$source_folder/examples/custom_kernel.c"
    expect 'pi = 3.14159265' "$work/cmake/program"
}

# check_shim FLAVOUR: it brings no library but C's, and exports only MPI's names.
check_shim() {
    local shim=$LIB/libsluice_shim_mpi_$1.so
    expect "$(realpath "$shim")" "$PREFIX/bin/sluice" info
    ! grep -Ev 'lib(c|m|dl|rt|pthread)\.so|ld-linux' <(dynamic "$shim" | grep NEEDED) ||
        fail "$shim needs these libraries"
    ! grep -Ev '^P?MPIX?_' <(nm --dynamic --defined-only --format=posix "$shim") ||
        fail "$shim exports these names"
}

# check_mpi NAME INCLUDE:... LIBRARY:... LAUNCHER...
check_mpi() {
    local name=$1 includes libraries launcher=("${@:4}" 2) source=$here/consumer/own_communicator.c
    IFS=: read -ra includes <<<"$2"
    IFS=: read -ra libraries <<<"$3"
    by_pkg_config "sluice-$name" "$source" "${includes[@]/#/-I}" "${libraries[@]}" \
        -Wl,-rpath,"$(dirname "${libraries[0]}")"
    expect 'ranks = 2' "${launcher[@]}" "$work/program"
    by_find_package "${name/-/_}" "$source" -DMPI_INCLUDES="${2//:/;}" -DMPI_LIBRARIES="${3//:/;}"
    # The installed command must find the installed shim, and Sluice's own calls must pass it.
    "${launcher[@]}" "$PREFIX/bin/sluice" run --report -- "$work/cmake/program" &>"$work/output" ||
        fail "the program failed under sluice run: $(<"$work/output")"
    expect 'ranks = 2' cat "$work/output"
    expect 'sluice: MPI_' cat "$work/output"
    # The installed command must find the installed library for its launcher.
    expect '"ranks": 2' "${launcher[@]}" "$PREFIX/bin/sluice" bench cholesky -n 100 --json
    expect halo_us "${launcher[@]}" "$PREFIX/bin/sluice" bench halo oc/1 --repeat 1
}

"$@"
