#!/usr/bin/env bash
# Packs a finished build and the Python package as a wheel, with all that they load but glibc, zlib,
# MPI and CUDA. It compiles nothing.
#
#   wheel.sh BUILD_FOLDER OUTPUT_FOLDER
#
# The exit status is 77, which skips a test, if its tools cannot be had.
set -euo pipefail

source_folder=$(realpath "$(dirname "$0")/..")
build=$(realpath "$1")
output=$2
tools=$build/wheel-tools
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
export PIP_DISABLE_PIP_VERSION_CHECK=1 PATH=$tools/bin:$PATH

get_tools() {
    [[ ! -x $tools/bin/auditwheel ]] || return 0
    echo "Installing scikit-build-core, auditwheel and patchelf in $tools"
    { python3 -m venv --clear "$tools" || /usr/bin/python3 -m venv --clear "$tools"; } &&
        pip install --quiet --no-compile --retries 1 'pip>=22.3' scikit-build-core patchelf \
            'auditwheel>=6.2'
}

# Of the libraries that auditwheel will add, which are those that a manylinux system may lack.
collect_licences() {
    local system='lib(sluice.*|c|m|mvec|dl|rt|pthread|z|gcc_s|stdc\+\+)\.so' name path package
    mkdir "$work/licences"
    while read -r name _ path _; do
        [[ $path == /* && ! $name =~ $system ]] || continue
        path=$(realpath "$path")
        if package=$(dpkg --search "$path" 2>/dev/null || dpkg --search "${path#/usr}" 2>/dev/null); then
            package=${package%%[:,]*}
            cp "/usr/share/doc/$package/copyright" "$work/licences/$package" 2>/dev/null && continue
        fi
        echo "The wheel lacks the licence of $path: add it before you pass the wheel on." >&2
    done < <(ldd "$build/bin/sluice")
    # Debian's files refer to these for the full texts.
    while read -r path; do
        [[ ! -e $path ]] || cp "$path" "$work/licences"
    done < <(grep -rEoh '/usr/share/common-licenses/[A-Za-z0-9.-]*[A-Za-z0-9]' "$work/licences" | sort -u)
}

get_tools || { echo 'A wheel needs Python with venv, and tools from PyPI.' >&2; exit 77; }
collect_licences
pip wheel --quiet --no-deps --no-build-isolation --wheel-dir "$work" "$source_folder" \
    --config-settings cmake.source-dir=cmake/wheel \
    --config-settings cmake.define.BUILD_FOLDER="$build" \
    --config-settings cmake.define.LICENCE_FOLDER="$work/licences"
auditwheel repair --exclude 'libmpi*' --wheel-dir "$output" "$work"/*.whl 2>"$work/log" ||
    { cat "$work/log" >&2; exit 1; }
tail -n 1 "$work/log"
