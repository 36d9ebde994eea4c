#!/usr/bin/env bash
# subproject.sh configure|build CMAKE: Sluice inside another CMake project, by FetchContent.
# shellcheck source=common.sh
. "$(dirname "$0")/common.sh"
cmake=$2
unset CMAKE_BUILD_TYPE CMAKE_EXPORT_COMPILE_COMMANDS CFLAGS

# It changes nothing of the parent's. Since this compiles nothing, it is quick.
check_configure() {
    "$cmake" -S "$here/parent" -B build -G 'Unix Makefiles' \
        -DFETCHCONTENT_SOURCE_DIR_SLUICE="$source_folder"
    grep -x 'CMAKE_BUILD_TYPE:STRING=' build/CMakeCache.txt || fail 'It chose a build type.'
    [[ ! -e build/compile_commands.json && ! -e build/CPackConfig.cmake ]] || fail 'It left files.'
    ! grep -E '^C_(FLAGS|DEFINES) = *[^ ]' build/CMakeFiles/program.dir/flags.make ||
        fail "These flags reach the parent's program."
    expect -O2 cat build/_deps/sluice-build/src/CMakeFiles/sluice_objects.dir/flags.make
    ! grep -r --include=CTestTestfile.cmake add_test build || fail 'It added these tests.'
    ! grep -r --include=cmake_install.cmake 'file(INSTALL' build/_deps || fail 'It installs these.'
}

check_build() {
    make_repository
    "$cmake" -S "$here/parent" -B build -DREPOSITORY="file://$work/repository" -DSLUICE_INSTALL=ON
    "$cmake" --build build --parallel "$(nproc)"
    expect 'solved 1000 equations' build/program
    "$cmake" --install build --prefix prefix
    rm -rf build repository
    LD_LIBRARY_PATH=$work/prefix/lib:$work/prefix/lib64:${LD_LIBRARY_PATH:-} \
        expect 'solved 1000 equations' prefix/bin/program
}

"check_$1"
