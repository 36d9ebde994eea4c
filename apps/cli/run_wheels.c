#include "run_wheels.h"

#include "run_lapack.h"

#include <dirent.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* The search for one package, in Python's order, without running Python. */
struct search {
    const char *package;
    char site[PATH_MAX]; /* the first folder that holds it */
    bool is_found;
};

static bool exists(const char *folder, const char *name)
{
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%s/%s", folder, name);
    return access(path, F_OK) == 0;
}

SLUICE_PRINTF(2, 3) static void look_in(struct search *search, const char *format, ...)
{
    if (search->is_found)
        return;
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(search->site, sizeof search->site, format, arguments);
    va_end(arguments);
    search->is_found = exists(search->site, search->package);
}

/* "/opt/venv" of "/opt/venv/bin/python". */
static void prefix_of(const char *program, char prefix[PATH_MAX])
{
    snprintf(prefix, PATH_MAX, "%.*s..", (int)(basename(program) - program), program);
}

static void look_everywhere(struct search *search, const struct program *python)
{
    for (const char *list = getenv("PYTHONPATH"); list && *list; list += *list == ':') {
        const int length = (int)strcspn(list, ":");
        look_in(search, "%.*s", length ? length : 1, length ? list : ".");
        list += length;
    }

    const char *version = basename(python->image); /* such as python3.11 */
    char prefix[PATH_MAX];
    prefix_of(python->interpreter, prefix);
    if (!exists(prefix, "pyvenv.cfg")) {
        prefix_of(python->image, prefix);
        if (getenv("HOME") && !getenv("PYTHONNOUSERSITE"))
            look_in(search, "%s/.local/lib/%s/site-packages", getenv("HOME"), version);
        look_in(search, "%s/local/lib/%s/dist-packages", prefix, version);
    }
    look_in(search, "%s/lib/%s/site-packages", prefix, version);
}

static bool has_renamed_blas(const char *site, const char *package)
{
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%s/%s.libs", site, package);
    DIR *folder = opendir(path);
    if (!folder)
        return false;
    bool has = false;
    for (const struct dirent *entry = NULL; !has && (entry = readdir(folder));) {
        snprintf(path, sizeof path, "%s/%s.libs/%s", site, package, entry->d_name);
        has = strstr(entry->d_name, "blas") && is_renamed_blas(path);
    }
    closedir(folder);
    return has;
}

sluice_status check_wheels(const struct program *program)
{
    static const char *const packages[] = {"numpy", "scipy"};
    if (strncmp(basename(program->image), "python", strlen("python")) != 0)
        return SLUICE_OK;
    for (size_t i = 0; i < sizeof packages / sizeof *packages; i++) {
        struct search search = {.package = packages[i]};
        look_everywhere(&search, program);
        char site[PATH_MAX];
        if (search.is_found && has_renamed_blas(search.site, packages[i]))
            return sluice_fail(SLUICE_EINVAL,
                               "the %s in %s is a wheel whose private OpenBLAS has renamed its "
                               "routines; use the system's or conda-forge's NumPy and SciPy, or "
                               "'import sluice'",
                               packages[i], realpath(search.site, site) ? site : search.site);
    }
    return SLUICE_OK;
}
