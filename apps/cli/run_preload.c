#include "run_preload.h"

#include <dlfcn.h>
#include <fcntl.h>
#include <sluice/version.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { FIRST_SPARE_DESCRIPTOR = 200 }; /* above those that scripts and programs pick by number */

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
    if (setenv(name, value, 1))
        return sluice_fail(SLUICE_ENOMEM, "no memory to set %s", name);
    return SLUICE_OK;
}

static sluice_status prepend(const char *variable, const char *item)
{
    const char *old = getenv(variable);
    if (!old || !*old)
        return set_variable(variable, item);
    char *list = NULL;
    if (asprintf(&list, "%s:%s", item, old) < 0)
        return sluice_fail(SLUICE_ENOMEM, "no memory to extend %s", variable);
    const sluice_status status = set_variable(variable, list);
    free(list);
    return status;
}

/* LD_PRELOAD has no quoting, so an awkward folder is named by a descriptor that stays open. */
static sluice_status preload(const char *path)
{
    if (!strpbrk(path, " :$"))
        return prepend("LD_PRELOAD", path);

    char alias[PATH_MAX];
    const char *file = basename(path);
    snprintf(alias, sizeof alias, "%.*s", (int)(file - path), path);
    const int folder = open(alias, O_PATH | O_DIRECTORY | O_CLOEXEC);
    const int kept = folder < 0 ? -1 : fcntl(folder, F_DUPFD, FIRST_SPARE_DESCRIPTOR);
    if (folder >= 0)
        close(folder);
    snprintf(alias, sizeof alias, "/proc/%d/fd/%d/%s", (int)getpid(), kept, file);
    if (access(alias, R_OK))
        return sluice_fail(
            SLUICE_ESYSTEM,
            "LD_PRELOAD cannot name '%s'; move Sluice to a path with no space, colon "
            "or dollar sign",
            path);
    return prepend("LD_PRELOAD", alias);
}

/* It would abort, because a library comes before its own. */
static sluice_status placate_address_sanitizer(void)
{
    static const char option[] = "verify_asan_link_order=0";
    const char *old = getenv("ASAN_OPTIONS");
    return old && strstr(old, option) ? SLUICE_OK : prepend("ASAN_OPTIONS", option);
}

sluice_status shim_preload(const char *shim, const struct program *program)
{
    if (program->is_privileged)
        return sluice_fail(SLUICE_EINVAL, "it is setuid, setgid or has capabilities, so it ignores "
                                          "LD_PRELOAD; run a plain copy of it");
    const bool may_have_asan =
        program->is_open_ended || libraries_named(&program->libraries, "libasan.");
    const sluice_status status = may_have_asan ? placate_address_sanitizer() : SLUICE_OK;
    return status ? status : preload(shim);
}
