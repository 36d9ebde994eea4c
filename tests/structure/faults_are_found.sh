#!/usr/bin/env bash
# faults_are_found.sh COMPILER: the checks here pass a small sound tree, and name each fault in it.
set -euo pipefail
cc=$1
here=$(dirname "$(realpath "$0")")
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$work"

mkdir -p include/sluice src/{base,flow} apps/cli shims python examples bench lib \
    tests/structure/exports objects.dir/{base,flow}
cp "$here/exports.sh" tests/structure
printf 'SLUICE_API int\nsluice_up(void);\n' >include/sluice/flow.h
touch src/base/low.h src/flow/high.h tests/rig.h
echo 'int low(void) { return 0; }' >src/base/low.c
printf '#include "base/low.h"\nint low(void);\nint sluice_up(void) { return low(); }\n' >src/flow/high.c
echo '#include <sluice/flow.h>' >apps/cli/main.c

compile() { "$cc" -c -fPIC -Isrc "src/$1.c" -o "objects.dir/$1.c.o"; }
layers() { "$here/layers.sh" . 'objects.dir/base/low.c.o;objects.dir/flow/high.c.o'; }
exports() { tests/structure/exports.sh "${1:-check}" lib; }

# finds CHECK LINE...: it fails, and prints each line.
finds() {
    local output line
    if output=$("$1"); then echo "$1 found nothing" && exit 1; fi
    for line in "${@:2}"; do
        grep -qxF "$line" <<<"$output" || { echo "$1 did not say '$line', but: $output" && exit 1; }
    done
}

compile base/low
compile flow/high
echo '{ global: sluice_*; local: *; };' >map
"$cc" -shared objects.dir/*/*.o -Wl,--version-script=map -o lib/libsluice.so
layers
exports update
exports

echo 'SLUICE_API void sluice_absent(void);' >>include/sluice/flow.h
echo sluice_was_released >>tests/structure/exports/libsluice.txt
"$cc" -shared objects.dir/*/*.o -o lib/libsluice.so
cp lib/libsluice.so lib/libsluice_new.so
finds exports 'libsluice.so exports low, which is not in libsluice.txt' \
    'libsluice.so exports low, which is not in the headers' \
    'libsluice.so lacks sluice_was_released of libsluice.txt' \
    'libsluice.so lacks sluice_absent of the headers' 'libsluice_new.so has no list'

printf '#include "flow/high.h"\nint sluice_up(void);\nint low(void) { return sluice_up(); }\n' >src/base/low.c
compile base/low
echo '#include "../../src/base/low.h"' >apps/cli/main.c
echo '#include <base/low.h>' >>include/sluice/flow.h
echo '#include "rig.h"' >src/flow/high.h
echo 'lib.sluice_private_join' >python/module.py
mkdir src/new && touch src/new/part.c
finds layers 'src/base/low.c: includes src/flow/high.h' \
    'src/base/low.c: uses sluice_up of src/flow/high.c' 'apps/cli/main.c: includes src/base/low.h' \
    'include/sluice/flow.h: includes src/base/low.h' 'src/flow/high.h: includes tests/rig.h' \
    'python/module.py: uses a private name' 'src/new/part.c: is in no layer'
