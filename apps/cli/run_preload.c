#include "run_preload.h"

#include <dlfcn.h>
#include <fcntl.h>
#include <sluice/version.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum { FIRST_SPARE_DESCRIPTOR = 200 }; /* above those that scripts and programs pick by number */
enum place { FIRST, LAST };

bool shim_find(const char *name, char path[PATH_MAX])
{
    Dl_info library;
    char folder[PATH_MAX] = "./";
    if (dladdr(sluice_version(), &library) && realpath(library.dli_fname, folder))
        strrchr(folder, '/')[1] = '\0';
    snprintf(path, PATH_MAX, "%slibsluice_shim_%s.so", folder, name);
    return access(path, R_OK) == 0;
}

sluice_status set_variable(const char *name, const char *value)
{
    if (value ? setenv(name, value, 1) : unsetenv(name))
        return sluice_fail(SLUICE_ENOMEM, "no memory to set %s", name);
    return SLUICE_OK;
}

static sluice_status add_to_list(const char *variable, const char *item, enum place place)
{
    const char *old = getenv(variable);
    if (!old || !*old)
        return set_variable(variable, item);
    char *list = NULL;
    if (asprintf(&list, "%s:%s", place == FIRST ? item : old, place == FIRST ? old : item) < 0)
        return sluice_fail(SLUICE_ENOMEM, "no memory to extend %s", variable);
    const sluice_status status = set_variable(variable, list);
    free(list);
    return status;
}

/* LD_PRELOAD has no quoting, so an awkward folder is named by a descriptor that stays open. */
static sluice_status preload(const char *path, enum place place)
{
    if (!strpbrk(path, " :$"))
        return add_to_list("LD_PRELOAD", path, place);

    char alias[PATH_MAX];
    const char *file = basename(path);
    snprintf(alias, sizeof alias, "%.*s", (int)(file - path), path);
    const int folder = open(alias, O_PATH | O_DIRECTORY | O_CLOEXEC);
    const int kept = folder < 0 ? -1 : fcntl(folder, F_DUPFD, FIRST_SPARE_DESCRIPTOR);
    if (folder >= 0)
        close(folder);
    snprintf(alias, sizeof alias, "/proc/%d/fd/%d/%s", (int)getpid(), kept, file);
    if (access(alias, R_OK))
        return sluice_fail(SLUICE_ESYSTEM,
                           "LD_PRELOAD cannot name '%s'; move it to a path with no space, colon "
                           "or dollar sign",
                           path);
    return add_to_list("LD_PRELOAD", alias, place);
}

static bool is_same_file(const char *first, const char *second)
{
    struct stat a;
    struct stat b;
    return stat(first, &a) == 0 && stat(second, &b) == 0 && a.st_dev == b.st_dev &&
           a.st_ino == b.st_ino;
}

/*
 * A preloaded shim's libraries are found before a program's indirect ones. So if the shim would
 * bring another build than `own`, which may be NULL, or finds none, `own` is preloaded too.
 */
static sluice_status provide_libraries(const char *shim, const char *symbol, const char *own)
{
    struct libraries libraries;
    sluice_status status = libraries_list("/proc/self/exe", shim, &libraries);
    const char *brought = libraries_defining(&libraries, symbol);
    if (own && (status || (brought && !is_same_file(brought, own)))) {
        libraries_free(&libraries);
        status = preload(own, LAST);
        if (status)
            return status;
        status = libraries_list("/proc/self/exe", shim, &libraries);
    }
    libraries_free(&libraries);
    if (status)
        return sluice_fail(status, "%s; build Sluice again, with the program's libraries",
                           sluice_error_message());
    return SLUICE_OK;
}

sluice_status shim_preload(const char *shim, const char *symbol, const struct program *program)
{
    if (program->is_privileged)
        return sluice_fail(SLUICE_EINVAL, "it is setuid, setgid or has capabilities, so it ignores "
                                          "LD_PRELOAD; run a plain copy of it");
    /* The address sanitizer would abort, because a library comes before its own. */
    sluice_status status = libraries_named(&program->libraries, "libasan.")
                               ? add_to_list("ASAN_OPTIONS", "verify_asan_link_order=0", FIRST)
                               : SLUICE_OK;
    const char *before = getenv("LD_PRELOAD"); /* glibc never frees the value of a variable */
    if (!status)
        status = provide_libraries(shim, symbol, libraries_defining(&program->libraries, symbol));
    if (!status)
        status = preload(shim, FIRST);
    if (status)
        set_variable("LD_PRELOAD", before);
    return status;
}
