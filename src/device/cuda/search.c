#include "device/cuda/search.h"

#include "base/number.h"

#include <dlfcn.h>
#include <glob.h>
#include <limits.h>
#include <link.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

struct releases {
    int oldest, newest;
    int found;
};

/*
 * The libraries that we call are bound at once. If one needs a symbol that its neighbour from
 * another minor release lacks, it then fails to load, and does not end the process in some call.
 */
enum { CALLED = RTLD_NOW, ONLY_NEEDED = RTLD_LAZY };

/* `folder` ends in a slash, or is empty for the loader's own search. */
static void *open_in(const char *folder, const char *name, int soversion, int flags)
{
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%s%s.so.%d", folder, name, soversion);
    return dlopen(path, RTLD_LOCAL | flags);
}

/* For CUDA 12, pip gives each library a folder of its own, nvidia/PACKAGE/lib. */
static void *open_near(const char *folder, const char *package, const char *name, int soversion,
                       int flags)
{
    void *library = open_in("", name, soversion, flags | RTLD_NOLOAD);
    if (!library)
        library = open_in(folder, name, soversion, flags);
    if (library || !strstr(folder, "/nvidia/cublas/lib/"))
        return library;
    char sibling[PATH_MAX];
    snprintf(sibling, sizeof sibling, "%s../../%s/lib/", folder, package);
    return open_in(sibling, name, soversion, flags);
}

/* What a library needs is loaded first, or LD_LIBRARY_PATH could supply it from another release. */
static void *cublas_at(const char *root, const char *below, int release)
{
    char folder[PATH_MAX];
    char path[PATH_MAX];
    snprintf(folder, sizeof folder, "%s/%s/", root, below);
    snprintf(path, sizeof path, "%slibcublas.so.%d", folder, release);
    if (access(path, R_OK) != 0)
        return NULL;
    open_near(folder, "cublas", "libcublasLt", release, ONLY_NEEDED);
    return open_in(folder, "libcublas", release, CALLED);
}

static void *cublas_by_loader(int flags, struct releases *releases)
{
    for (releases->found = releases->newest; releases->found >= releases->oldest;
         releases->found--) {
        void *library = open_in("", "libcublas", releases->found, CALLED | flags);
        if (library)
            return library;
    }
    return NULL;
}

/* `root` is a toolkit, a conda environment or a folder of Python packages. */
static void *cublas_under(const char *root, struct releases *releases)
{
    for (releases->found = releases->newest; releases->found >= releases->oldest;
         releases->found--) {
        char shared_by_pip[32];
        snprintf(shared_by_pip, sizeof shared_by_pip, "nvidia/cu%d/lib", releases->found);
        const char *const folders[] = {shared_by_pip, "nvidia/cublas/lib", "lib64", "lib"};
        for (int i = 0; i < COUNT_OF(folders); i++) {
            void *library = cublas_at(root, folders[i], releases->found);
            if (library)
                return library;
        }
    }
    return NULL;
}

/* Under a prefix, and then among the packages of each Python there. */
static void *cublas_in_environment(const char *prefix, struct releases *releases)
{
    if (!prefix || prefix[0] != '/' || strlen(prefix) >= PATH_MAX / 4)
        return NULL;
    void *library = cublas_under(prefix, releases);

    char pattern[PATH_MAX];
    char *end = pattern;
    for (; *prefix; prefix++) {
        if (strchr("*?[\\", *prefix))
            *end++ = '\\';
        *end++ = *prefix;
    }
    snprintf(end, PATH_MAX / 2, "/lib/python3*/*-packages");
    glob_t sites = {0};
    if (!library && glob(pattern, 0, NULL, &sites) == 0)
        for (size_t i = 0; !library && i < sites.gl_pathc; i++)
            library = cublas_under(sites.gl_pathv[i], releases);
    globfree(&sites);
    return library;
}

/* If pip installed this code, find PREFIX/lib/pythonX.Y/site-packages. Else both are empty. */
static void find_own_environment(char site[PATH_MAX], char prefix[PATH_MAX])
{
    static const char *const names[] = {"/site-packages/", "/dist-packages/"};
    Dl_info self;
    *prefix = '\0';
    if (!dladdr(names, &self) || !realpath(self.dli_fname, site))
        *site = '\0';
    for (int i = 0; i < COUNT_OF(names); i++) {
        char *name = strstr(site, names[i]);
        if (!name)
            continue;
        name[strlen(names[i]) - 1] = '\0';
        const char *python = strstr(site, "/lib/python3");
        if (python)
            snprintf(prefix, PATH_MAX, "%.*s", (int)(python - site), site);
        return;
    }
    *site = '\0';
}

void *search_cublas(int oldest, int newest, int *release)
{
    struct releases releases = {.oldest = oldest, .newest = newest};
    char site[PATH_MAX];
    char own_prefix[PATH_MAX];
    find_own_environment(site, own_prefix);

    /* A process holds one cuBLAS, and packages beside us that load theirs later need it to be
     * pip's. */
    void *library = cublas_by_loader(RTLD_NOLOAD, &releases);
    if (!library && *site)
        library = cublas_under(site, &releases);
    if (!library)
        library = cublas_by_loader(0, &releases);

    const char *const prefixes[] = {own_prefix, secure_getenv("VIRTUAL_ENV"),
                                    secure_getenv("CONDA_PREFIX"), secure_getenv("CUDA_HOME"),
                                    "/usr/local/cuda"};
    for (int i = 0; !library && i < COUNT_OF(prefixes); i++)
        library = cublas_in_environment(prefixes[i], &releases);
    *release = releases.found;
    return library;
}

void *search_cusolver(void *cublas, int release)
{
    enum { CUSPARSE_SOVERSION = 12 }; /* in CUDA 12 and in 13 */
    const char *path = library_path(cublas);
    char folder[PATH_MAX];
    snprintf(folder, sizeof folder, "%.*s", (int)(basename(path) - path), path);

    open_near(folder, "nvjitlink", "libnvJitLink", release, ONLY_NEEDED);
    open_near(folder, "cusparse", "libcusparse", CUSPARSE_SOVERSION, ONLY_NEEDED);
    void *library = open_near(folder, "cusolver", "libcusolver", release - 1, CALLED);
    return library ? library : open_in("", "libcusolver", release - 1, CALLED);
}

const char *library_path(void *library)
{
    struct link_map *object = NULL;
    return dlinfo(library, RTLD_DI_LINKMAP, &object) == 0 ? object->l_name : "";
}
