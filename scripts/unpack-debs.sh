#!/usr/bin/env bash
# Downloads Debian or Ubuntu packages with all that they lack, and makes them work from
# BUILD_FOLDER/packages/root. It needs no privilege, and runs none of the packages' scripts.
#
#   unpack-debs.sh BUILD_FOLDER PACKAGE...
set -euo pipefail
shopt -s nullglob

build=$(realpath "$1")
shift
home=$build/packages
root=$home/root
triplet=$(basename "$(dirname "$(dpkg -L "libc6:$(dpkg --print-architecture)" | grep '/libc\.so\.6$')")")
lib=$root/usr/lib/$triplet

# apt gets lists of its own, since the system's may be absent or stale, and loses the hooks that
# write to the system's folders. It still sees what is installed.
download() {
    mkdir -p "$home"/{lists,cache/archives}/partial
    cat >"$home/apt.conf" <<END
Dir::State::Lists "$home/lists";
Dir::Cache "$home/cache";
Debug::NoLocking "true";
APT::Sandbox::User "$(id -un 2>/dev/null)";
#clear APT::Update::Pre-Invoke;
#clear APT::Update::Post-Invoke;
#clear APT::Update::Post-Invoke-Success;
END
    local apt=(apt-get -qq -c "$home/apt.conf")
    "${apt[@]}" update || true
    "${apt[@]}" install -y --download-only --no-install-recommends "$@"
}

is_installed() {
    [[ $(dpkg-query -W -f '${db:Status-Status}' "$1" 2>/dev/null) == installed ]]
}

# apt also fetches upgrades. Those stay packed: a second C library would not match its loader.
unpack() {
    local archive name
    mkdir -p "$root"/usr/{bin,sbin,lib} "$home/unpacked"
    for name in bin sbin lib; do ln -sfn "usr/$name" "$root/$name"; done
    for archive in "$home"/cache/archives/*.deb; do
        name=$(dpkg-deb --field "$archive" Package):$(dpkg-deb --field "$archive" Architecture)
        if [[ ! -e $home/unpacked/$name ]] && ! is_installed "$name"; then
            dpkg-deb --fsys-tarfile "$archive" | tar -x --keep-directory-symlink -C "$root"
            touch "$home/unpacked/$name"
        fi
    done
}

# Prints where a path of the installed system now is.
locate() {
    if [[ -e $root$1 || -L $root$1 ]]; then echo "$root$1"; else echo "$1"; fi
}

# A link may cross from an unpacked package to an installed one, or name an absolute path.
mend_links() {
    local link target
    while IFS= read -r link; do
        ln -sfn "$(locate "$(readlink "$link")")" "$link"
    done < <(find "$root" -type l -lname '/*' ! -lname "$root/*")
    while IFS= read -r link; do
        target=$(realpath -m "$link")
        [[ ! -e ${target#"$root"} ]] || ln -sfn "${target#"$root"}" "$link"
    done < <(find "$root" -xtype l)
}

# The links that update-alternatives would have made.
choose_alternatives() {
    local file
    [[ ! -e $root/usr/bin/gcc ]] || ln -sfn gcc "$root/usr/bin/cc"
    [[ ! -e $root/usr/bin/g++ ]] || ln -sfn g++ "$root/usr/bin/c++"
    mkdir -p "$lib/pkgconfig"
    for file in {/usr/lib/"$triplet","$lib"}/openblas-pthread/{lib*.so*,pkgconfig/*.pc}; do
        ln -sfn "$file" "$lib/${file#*/openblas-pthread/}"
    done
    for file in "$root"/usr/lib/libpsm1/libpsm_infinipath.so.1.*; do
        ln -sfn "$file" "$lib/libpsm_infinipath.so.1"
    done
}

# pkg-config files, and linker scripts such as libc.so, name absolute paths.
mend_paths() {
    local file path
    find "$root" -name '*.pc' -type f -exec \
        sed -Ei "\\|$root|! s|^([a-z_]+ *= *)/usr|\\1$root/usr|" {} +
    for file in "$lib"/lib{c,m}.so; do
        [[ -f $file && ! -L $file ]] || continue
        while IFS= read -r path; do
            sed -i "s| $path | $(locate "$path") |" "$file"
        done < <(grep -o ' /[^ ]*' "$file" | cut -c2-)
    done
}

prepend() { echo "export $1='$2'\"\${$1:+:\$$1}\""; }

describe() {
    echo "export SLUICE_PACKAGE_METHOD=unpack SLUICE_PACKAGE_RPATH='$lib'"
    prepend PATH "$root/usr/bin"
    prepend LD_LIBRARY_PATH "$lib:$root/usr/lib"
    prepend LIBRARY_PATH "$lib"
    prepend C_INCLUDE_PATH "$root/usr/include:$root/usr/include/$triplet"
    # The C++ headers reach the C ones by #include_next, so they must come first.
    prepend CPLUS_INCLUDE_PATH "$(printf '%s:' "$root"/usr/include{,/"$triplet"}/c++/* \
        "$root/usr/include")$root/usr/include/$triplet"
    prepend CMAKE_PREFIX_PATH "$root/usr"
    prepend PKG_CONFIG_PATH "$lib/pkgconfig:$root/usr/lib/pkgconfig:$root/usr/share/pkgconfig"
    # Open MPI and its parts look for their plugins where they were meant to be installed.
    [[ ! -e $root/usr/bin/mpirun.openmpi ]] || echo "export OPAL_DESTDIR='$root'"
    [[ ! -e $root/usr/bin/prterun ]] || echo "export PRTE_DESTDIR='$root'"
    if [[ -d $lib/pmix2/lib/pmix ]]; then
        echo "export PMIX_DESTDIR='$root' PMIX_MCA_mca_base_component_path='$lib/pmix2/lib/pmix'"
    fi
}

download "$@"
unpack
mend_links
choose_alternatives
mend_paths
describe >"$build/packages.env"
