#!/usr/bin/env bash
# exports.sh check LIBRARY_FOLDER     each library exports what its list in exports/ names, and
#                                     libsluice and libsluice_mpi what the public headers declare
# exports.sh update LIBRARY_FOLDER    rewrites the lists from the libraries
set -euo pipefail
shopt -s extglob
export LC_ALL=C

here=$(dirname "$(realpath "$0")")
mode=$1 folder=$2
headers=$here/../../include/sluice
status=0

exported() {
    nm --dynamic --defined-only --format=posix "$1" |
        awk '$1 !~ /^(_init|_fini|_end|_edata|__bss_start)$/ { print $1 }' | sort
}

# A declaration may go on over several lines, and its name comes before the first bracket.
declared() {
    awk '/^SLUICE_API/, /;/' "$@" | tr '\n;' ' \n' |
        sed -nE 's/^[^(]*\b(sluice_[a-z_0-9]+)\(.*/\1/p' | sort
}

# compare LIBRARY SOURCE EXPECTED FOUND: the last two are files of sorted names.
compare() {
    local differences
    differences=$(comm -3 "$3" "$4" |
        sed -E "s|^\t(.*)|$1 exports \1, which is not in $2|; t; s|.*|$1 lacks & of $2|")
    [[ -z $differences ]] || { echo "$differences" && status=1; }
}

# The MPI shim also takes the newer calls of the MPI that it is built for, so its list has those
# that all MPIs share.
without_newer_calls() {
    awk 'NR == FNR { listed[$0]; next } $0 in listed || !/^P?MPIX?_/' "$1" -
}

check() {
    local library=$1 name=$2 list=$here/exports/$2.txt names
    if [[ ! -f $list ]]; then
        echo "${library##*/} has no list" && status=1
        return
    fi
    names=$(exported "$library")
    [[ $name != libsluice_shim_mpi ]] || names=$(without_newer_calls "$list" <<<"$names")
    compare "${library##*/}" "$name.txt" "$list" <(echo "$names")

    names=$(sed '/^sluice_private_/d' <<<"$names")
    case $name in
    libsluice) compare "${library##*/}" 'the headers' <(declared "$headers"/!(mpi).h) <(echo "$names") ;;
    libsluice_mpi) compare "${library##*/}" mpi.h <(declared "$headers/mpi.h") <(echo "$names") ;;
    esac
}

declare -A is_updated
update() {
    local list=$here/exports/$2.txt names
    names=$(exported "$1")
    [[ -z ${is_updated[$2]:-} ]] || names=$(comm -12 "$list" - <<<"$names")
    echo "$names" >"$list"
    is_updated[$2]=true
}

[[ -e $folder/libsluice.so ]] || { echo "$folder has no libsluice.so" >&2 && exit 2; }
for library in "$folder"/libsluice*.so; do
    name=$(basename "$library" .so)
    name=${name%_@(openmpi|mpich)}
    if [[ $mode == update ]]; then update "$library" "$name"; else check "$library" "$name"; fi
done
((status == 0)) || echo "If that is meant, run: $0 update $folder"
exit "$status"
