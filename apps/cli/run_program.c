#include "run_program.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/xattr.h>
#include <unistd.h>

/* 0, or the errno that says why the file cannot be executed. */
static int obstacle(const char *path)
{
    struct stat status;
    if (stat(path, &status) || access(path, X_OK))
        return errno;
    if (S_ISDIR(status.st_mode))
        return EISDIR;
    return S_ISREG(status.st_mode) ? 0 : EACCES;
}

static sluice_status search_path(const char *name, char path[PATH_MAX])
{
    const char *folder = getenv("PATH");
    for (folder = folder ? folder : "/bin:/usr/bin";; folder++) {
        const int length = (int)strcspn(folder, ":");
        snprintf(path, PATH_MAX, "%.*s/%s", length ? length : 1, length ? folder : ".", name);
        if (!obstacle(path))
            return SLUICE_OK;
        folder += length;
        if (!*folder)
            break;
    }
    if (!obstacle(name)) /* where Open MPI's mpirun would have found it */
        return sluice_fail(SLUICE_EINPUT, "there is no program '%s' on the PATH: write './%s'",
                           name, name);
    return sluice_fail(SLUICE_EINPUT, "there is no program '%s' on the PATH: give its path", name);
}

static sluice_status find(const char *name, char path[PATH_MAX])
{
    if (!strchr(name, '/'))
        return search_path(name, path);
    const int error = obstacle(name);
    if (error == ENOENT)
        return sluice_fail(SLUICE_EINPUT, "there is no program '%s'", name);
    if (error)
        return sluice_fail(SLUICE_EINPUT, "cannot run '%s': %s", name, strerror(error));
    snprintf(path, PATH_MAX, "%s", name);
    return SLUICE_OK;
}

/* Links are resolved, since a program's $ORIGIN is the folder of its real file. */
static void find_image(const char *path, char image[PATH_MAX])
{
    char line[256] = "";
    FILE *file = fopen(path, "re");
    if (file) {
        if (fgets(line, sizeof line, file) && strncmp(line, "#!", 2) == 0) {
            char *interpreter = line + 2 + strspn(line + 2, " \t");
            interpreter[strcspn(interpreter, " \t\n")] = '\0';
            path = interpreter;
        }
        fclose(file);
    }
    if (obstacle(path) || !realpath(path, image))
        image[0] = '\0';
}

static bool is_privileged(const char *image)
{
    struct stat status;
    return stat(image, &status) == 0 &&
           (((status.st_mode & S_ISUID) && status.st_uid != getuid()) ||
            ((status.st_mode & S_ISGID) && status.st_gid != getgid()) ||
            (getuid() != 0 && getxattr(image, "security.capability", NULL, 0) > 0));
}

sluice_status program_inspect(const char *name, struct program *out)
{
    out->name = name;
    const sluice_status status = find(name, out->path);
    if (status)
        return status;
    find_image(out->path, out->image);
    out->is_privileged = is_privileged(out->image);
    return libraries_list(out->image, &out->libraries);
}
