#!/usr/bin/env bash
# deb.sh BUILD_FOLDER CPACK CC [MPI_LAUNCHER...]: packs the .deb, and uses its files.
# shellcheck source=common.sh
. "$(dirname "$0")/common.sh"
build=$1 cpack=$2 cc=$3 launcher=("${@:4}")

command -v dpkg-shlibdeps >/dev/null || skip 'There is no dpkg-shlibdeps.'
"$cpack" --config "$build/CPackConfig.cmake" -B "$work"
deb=$(echo "$work"/sluice_*.deb)
dpkg-deb --info "$deb"
dpkg-deb --extract "$deb" root
sluice=$work/root/usr/bin/sluice

depends=$(dpkg-deb --field "$deb" Depends)
for library in 'libc6 (>= ' libhwloc libjansson zlib blas; do
    [[ $depends == *"$library"* ]] || fail "It does not depend on $library."
done
[[ ! $depends =~ mpi|cuda|cublas|nvidia|sluice ]] || fail "It depends on ${BASH_REMATCH[0]}."
expect "$(dpkg-deb --field "$deb" Version)" "$sluice" --version
ls root/usr/share/{doc/sluice/copyright,man/man1/sluice.1.gz,bash-completion/completions/sluice} \
    root/usr/share/{zsh/vendor-completions/_sluice,fish/vendor_completions.d/sluice.fish}
! grep -F "$build" <(find root -type f \( -name '*.so*' -o -path '*/bin/*' \) -exec readelf -d {} +) ||
    fail 'These paths lead to the build folder.'

if ((${#launcher[@]})); then
    expect mpi dpkg-deb --field "$deb" Suggests
    check_solve "${launcher[@]}" 2 "$sluice"
    expect '"ranks": 2' cat summary.json
    check_run_on_ranks "$sluice" "${launcher[@]}"
fi

hide_mpi
expect "libsluice.so.0 => $work/root/" ldd "$sluice"
check_solve "$sluice"
check_run "$sluice" "$LAPACK_USER"
folder=$(dirname "$(find "$work/root" -name libsluice.so)")
read -ra flags <<<"$(PKG_CONFIG_PATH=$folder/pkgconfig pkg-config --cflags --libs sluice)"
"$cc" "$source_folder/examples/solve_in_place.c" "${flags[@]}" -lm -Wl,-rpath,"$folder"
expect 'solved 1000 equations' ./a.out
