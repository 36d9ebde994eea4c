#include "run_program.h"

#include "run_elf.h"

#include <elf.h>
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

/* `line` follows the "#!". */
static void interpreter_named(char *line, char interpreter[PATH_MAX])
{
    char *rest = NULL;
    const char *first = strtok_r(line, " \t\n", &rest);
    const char *second = first ? strtok_r(NULL, " \t\n", &rest) : NULL;
    if (!second || strcmp(basename(first), "env") != 0 || find(second, interpreter))
        snprintf(interpreter, PATH_MAX, "%s", first ? first : "");
}

static void find_interpreter(const char *path, char interpreter[PATH_MAX])
{
    char line[256] = "";
    FILE *file = fopen(path, "re");
    const bool is_read = file && fgets(line, sizeof line, file);
    if (file)
        fclose(file);
    if (is_read && strncmp(line, "#!", 2) == 0)
        interpreter_named(line + 2, interpreter);
    else if (is_read && strncmp(line, ELFMAG, SELFMAG) != 0)
        snprintf(interpreter, PATH_MAX, "/bin/sh"); /* as execvp() has it */
    else
        snprintf(interpreter, PATH_MAX, "%s", path);
}

static bool is_privileged(const char *image)
{
    struct stat status;
    return stat(image, &status) == 0 &&
           (((status.st_mode & S_ISUID) && status.st_uid != getuid()) ||
            ((status.st_mode & S_ISGID) && status.st_gid != getgid()) ||
            (getuid() != 0 && getxattr(image, "security.capability", NULL, 0) > 0));
}

/* What any library might load does not count, or every MPI program would be one. */
static bool is_open_ended(const struct program *program)
{
    static const char *const interpreters[] = {"libpython",    "libpypy", "libjulia", "libR.",
                                               "liboctinterp", "libperl", "libruby",  "liblua",
                                               "libjli.",      "libnode."};
    static const char *const calls[] = {"dlopen",       "execl",  "execlp",  "execv",
                                        "execve",       "execvp", "execvpe", "posix_spawn",
                                        "posix_spawnp", "popen",  "system"};
    for (size_t i = 0; i < sizeof interpreters / sizeof *interpreters; i++)
        if (libraries_named(&program->libraries, interpreters[i]))
            return true;
    struct elf elf;
    if (!elf_open(program->image, &elf))
        return false;
    bool imports = false;
    for (size_t i = 0; !imports && i < sizeof calls / sizeof *calls; i++)
        imports = elf_imports(&elf, calls[i]);
    elf_close(&elf);
    return imports;
}

sluice_status program_inspect(const char *name, struct program *out)
{
    out->name = name;
    sluice_status status = find(name, out->path);
    if (status)
        return status;
    find_interpreter(out->path, out->interpreter);
    /* Links are resolved, since a program's $ORIGIN is the folder of its real file. */
    if (obstacle(out->interpreter) || !realpath(out->interpreter, out->image))
        out->image[0] = '\0';
    out->is_privileged = is_privileged(out->image);
    status = libraries_list(out->image, &out->libraries);
    out->is_open_ended = !status && is_open_ended(out);
    return status;
}

bool program_holds(const struct program *program, const char *symbol, const char *message)
{
    struct elf elf;
    if (!elf_open(program->image, &elf))
        return false;
    const bool holds = elf_holds(&elf, symbol, message);
    elf_close(&elf);
    return holds;
}
