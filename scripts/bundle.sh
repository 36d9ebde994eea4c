#!/usr/bin/env bash
# Packs programs and libraries, with all that they load but glibc, the NVIDIA driver, cuBLAS and
# cuSOLVER, for an offline host.
#
#   bundle.sh BUILD_FOLDER HYDRA_LAUNCHER FILE...
set -euo pipefail

readonly most_bytes=50000000
readonly glibc='ld-linux.*|lib(c|m|mvec|dl|rt|pthread|util|resolv|anl)\.so.*'
readonly cuda='lib(cuda|cublas|cublasLt|cusolver|cusparse|nvJitLink)\.so.*'

source_folder=$(realpath "$(dirname "$0")/..")
stage=$1/sluice-bundle
archive=$stage.tar.gz
hydra=$(realpath "$2")
shift 2

fail() { echo "$1" >&2; exit 1; }

# add FILE PATH_IN_BUNDLE. The rpath lets each program run as it is, wherever it is unpacked.
add() {
    local copy=$stage/$2 package
    [[ ! -e $copy ]] || return 0
    install -m 755 "$1" "$copy"
    strip --strip-debug "$copy"
    patchelf --set-rpath "\$ORIGIN/../lib" "$copy"
    if package=$(dpkg -S "*/$(basename "$(realpath "$1")")" 2>/dev/null); then
        cp "/usr/share/doc/${package%%[:,]*}/copyright" "$stage/licences/${package%%[:,]*}" || true
    elif [[ $2 == lib/libcudart.* ]]; then
        echo "$2 is NVIDIA's, under https://docs.nvidia.com/cuda/eula/" >"$stage/licences/cudart"
    fi
}

add_with_libraries() {
    local name arrow path soname
    if soname=$(patchelf --print-soname "$1" 2>/dev/null) && [[ $soname ]]; then
        add "$1" "lib/$soname"
    else
        add "$1" "bin/$(basename "$1")"
    fi
    while read -r name arrow path; do
        [[ $arrow == '=>' && ! ${name##*/} =~ ^($glibc|$cuda)$ ]] || continue
        [[ $path != 'not found' ]] || fail "$1 needs $name, which is not found."
        add "${path% (*}" "lib/$name"
    done < <(ldd "$1")
}

rm -rf "$stage" "$archive"
mkdir -p "$stage"/{bin,lib,licences}
for file in "$@" "$hydra" "$(dirname "$hydra")/hydra_pmi_proxy"; do
    add_with_libraries "$file"
done
ln -s "$(basename "$hydra")" "$stage/bin/mpirun"
install -m 755 "$source_folder/scripts/bundle-run.sh" "$stage/run.sh"
cp "$source_folder/LICENSE" "$stage/licences/sluice"

tar -C "$(dirname "$stage")" --owner=0 --group=0 -czf "$archive" sluice-bundle
bytes=$(stat -c %s "$archive")
if ((bytes >= most_bytes)); then
    rm "$archive"
    fail "The bundle takes $bytes bytes, and must stay under $most_bytes; see $stage."
fi
echo "$archive: $((bytes / 1000000)) MB. On the GPU host, run:"
echo "    tar -xzf sluice-bundle.tar.gz && sluice-bundle/run.sh"
