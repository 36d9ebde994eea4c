#!/usr/bin/env bash
# layers.sh SOURCE_FOLDER 'OBJECT;...': a folder of src/ includes and calls only those before it,
# and the rest of the product uses only the public headers. It prints each breach.
set -euo pipefail
cd "$1"
IFS=';' read -ra objects <<<"$2"

layers='base machine layout device net disk memory flow matrix io checkpoint kernels linalg sim
        probe plan'
# The MPI shim has a private copy of the packer, so that it brings no BLAS into a program. This
# file takes the place of the part that would read a profile.
allowed='shims/mpi/no_profile.c: includes src/machine/profile_cache.h'

# shellcheck disable=SC2016 # for awk
readonly common='
    BEGIN { for (count = split(layers, names, " "); count; count--) rank[names[count]] = count }
    function layer_of(path, parts) { return split(path, parts, "/") > 2 ? parts[2] : "" }'

check_includes() {
    find include src apps shims examples tests bench -type f \
        \( -name '*.[ch]' -o -name '*.cu' -o -name '*.cuh' \) |
        awk -v layers="$layers" "$common"'
        function normal(path) {
            while (sub(/[^\/.][^\/]*\/\.\.\//, "", path) || sub(/\/\.\//, "/", path)) {}
            return path
        }
        function resolve(file, name, folder) {
            folder = file
            sub(/[^\/]*$/, "", folder)
            if (normal(folder name) in files) return normal(folder name)
            if (("src/" name) in files) return "src/" name
            if (("tests/" name) in files) return "tests/" name
            return ("bench/" name) in files ? "bench/" name : ""
        }
        function may_include(file, header) {
            if (header == "" || header ~ /^include\//) return 1
            if (header ~ /^(tests|bench)\//) return 0
            if (file ~ /^src\//)
                return header ~ /^src\// && rank[layer_of(header)] <= rank[layer_of(file)]
            return file !~ /^include\// && header !~ /^src\//
        }
        function check(file, line, parts, header) {
            while ((getline line <file) > 0) {
                if (line !~ /^ *# *include/) continue
                split(line, parts, /["<>]/)
                header = resolve(file, parts[2])
                if (!may_include(file, header)) print file ": includes " header
            }
            close(file)
        }
        { files[$0] }
        END {
            for (file in files) {
                if (file ~ /^src\// && !rank[layer_of(file)]) print file ": is in no layer"
                else if (file !~ /^(tests|bench)\//) check(file)
            }
        }'
}

# A public header, or an extern declaration, would let a call go upwards with no telltale include.
check_calls() {
    nm --print-file-name --extern-only --format=posix "${objects[@]}" |
        awk -F ': ' -v layers="$layers" "$common"'
        {
            file = $1
            sub(/.*\.dir\/(\.\/)?/, "src/", file)
            sub(/\.o$/, "", file)
            split($2, symbol, " ")
            if (symbol[2] == "U") uses[file, symbol[1]]
            else home[symbol[1]] = file
        }
        END {
            for (use in uses) {
                split(use, pair, SUBSEP)
                if (pair[2] in home && rank[layer_of(home[pair[2]])] > rank[layer_of(pair[1])])
                    print pair[1] ": uses " pair[2] " of " home[pair[2]]
            }
        }'
}

# These names are exported only for libsluice and libsluice_mpi to find each other.
check_private_names() {
    { grep -rlE --include='*.[ch]' --include='*.py' 'sluice_private_|"private_' \
        include apps shims python examples || (($? == 1)); } | sed 's/$/: uses a private name/'
}

breaches=$(check_includes && check_calls && check_private_names)
if grep -vxF -e '' -e "$allowed" <<<"$breaches"; then
    exit 1
fi
