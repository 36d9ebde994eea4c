#!/usr/bin/env bash
# Runs a Python that has what a purpose needs, on the package in python/ and the libraries of a build.
#
#   python.sh BUILD_FOLDER test|mpi|newest|lint ARGUMENT...
#   python.sh BUILD_FOLDER test|mpi --probe     whether one is there without asking PyPI
#
# It takes $PYTHON, the PATH's or the system's if that has the modules. Else it makes a virtual
# environment in the build folder. If it cannot, the exit status is 77, which skips a test.
set -euo pipefail

source=$(realpath "$(dirname "$0")/..")
build=$(realpath -m "$1") purpose=$2
shift 2

candidates=(${PYTHON:+"$PYTHON"} python3 /usr/bin/python3)
may_use_installed=true environment=$build/python/$purpose
case $purpose in
test) requirements=(numpy scipy pytest) ;;
mpi) requirements=(numpy pytest mpi4py) ;;
newest) requirements=(numpy scipy pytest mpi4py numba) may_use_installed=false ;;
# The versions are fixed, so that a new release of a tool or of its types fails no change.
lint) requirements=(ruff==0.17.8 mypy==2.5.0 numpy==2.2.6 pytest==9.2.0) may_use_installed=false ;;
*) echo "$0: no purpose is called '$purpose'" >&2 && exit 2 ;;
esac

has_modules() {
    "$@" -c 'import sys; from importlib.util import find_spec
sys.exit(sys.version_info < (3, 9) or not all(map(find_spec, sys.argv[1:])))' \
        "${requirements[@]}" 2>/dev/null
}

# Sets `python`, and `modules` if they are Debian's, unpacked without root.
find_installed() {
    local unpacked=$build/packages/root/usr
    modules=""
    for python in "${candidates[@]}"; do
        if has_modules "$python"; then return 0; fi
    done
    modules=$unpacked/lib/python3/dist-packages
    for python in /usr/bin/python3 "$unpacked/bin/python3"; do
        if has_modules env PYTHONPATH="$modules" "$python"; then return 0; fi
    done
    return 1
}

make_environment() {
    local base
    [[ $(cat "$environment/requirements" 2>/dev/null) != "${requirements[*]}" ]] || return 0
    echo "Installing into $environment: ${requirements[*]}" >&2
    for base in "${candidates[@]}"; do
        if "$base" -m venv --clear "$environment" &&
            "$environment/bin/python" -m pip install --quiet --no-compile --only-binary :all: \
                --retries 1 --timeout 20 "${requirements[@]}"; then
            echo "${requirements[*]}" >"$environment/requirements"
            return 0
        fi
    done >&2
    return 1
}

if [[ ${1:-} == --probe ]]; then
    find_installed
    exit
fi
if ! $may_use_installed || ! find_installed; then
    python=$environment/bin/python modules=""
    mkdir -p "$build/python"
    # Tests that run side by side share it.
    if ! { flock 9 && make_environment; } 9>"$environment.lock"; then
        echo "# unavailable: no Python has ${requirements[*]}, and pip could not install them"
        exit 77
    fi
fi

export SLUICE_HOME=$build PYTHONPATH=$source/python${modules:+:$modules}${PYTHONPATH:+:$PYTHONPATH}
exec "$python" "$@"
