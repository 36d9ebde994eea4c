#!/usr/bin/env bash
# Builds the micro-kernels for NEON, checks them in an emulator, and checks that their inner loops
# keep the patch of C in registers.
#
#   neon.sh SOURCE_FOLDER BYTES_OF_A_VECTOR VECTORS COLS DEPTH BLOCK_KIB [FLAG...]
set -euo pipefail
source=$1 bytes=$2 vectors=$3 cols=$4 depth=$5 block_kib=$6
compiler=aarch64-linux-gnu-gcc

for program in $compiler qemu-aarch64; do
    if ! command -v "$program" >/dev/null; then
        echo "skipped, as $program is not installed"
        exit 77
    fi
done
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
flags=(-std=gnu11 -O2 -ffp-contract=fast -fPIC -Wall -Wextra -Werror -I "$source/src" "${@:7}")

# An inner loop runs from a label to a branch back to it, and updates the whole patch.
check_inner_loops() {
    awk -v patch=$((vectors * cols)) '
        /^\.L[0-9]+:/ { label = substr($1, 1, length($1) - 1); products = 0; waste = "" }
        $1 == "fmla" { products++ }
        $1 ~ /^st/ || /\[sp/ || ($1 == "mov" && $2 ~ /^v/) { waste = waste "\n" $0 }
        $1 ~ /^(b|cb|tb)/ && $NF == label && products >= patch {
            loops++
            if (waste != "") { print FILENAME ": the loop at " label " spills or copies:" waste; failed = 1 }
        }
        END { print FILENAME ": " loops + 0 " inner loops"; exit failed || !loops }' "$1"
}

for real_and_size in float:4 double:8; do
    real=${real_and_size%:*} size=${real_and_size#*:}
    $compiler "${flags[@]}" -DNAME="micro_neon_$real" -DREAL="$real" -DLANES=$((bytes / size)) \
        -DVECTORS="$vectors" -DCOLS="$cols" -DDEPTH="$depth" -DBLOCK_KIB="$block_kib" \
        -S "$source/src/kernels/cpu/micro/micro.c" -o "$work/$real.s"
done
$compiler "${flags[@]}" -static \
    "$source/tests/kernels/check_neon.c" "$work"/{float,double}.s -lm -o "$work/check"
qemu-aarch64 "$work/check"
echo "the results agree with plain loops"
check_inner_loops "$work/float.s"
check_inner_loops "$work/double.s"
