#include "run_libraries.h"

#include "run_elf.h"

#include <errno.h>
#include <fcntl.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

/* A library's line is "\tNAME => PATH (0xADDRESS)", or lacks the name. */
static sluice_status take_line(char *line, struct libraries *out)
{
    char *address = strrchr(line, '(');
    if (line[0] != '\t' || !address || strncmp(address, "(0x", 3) != 0)
        return SLUICE_OK;
    address[-1] = '\0';
    const char *arrow = strstr(line, " => ");
    const char *path = arrow ? arrow + strlen(" => ") : line + 1;

    char **paths = realloc(out->paths, (out->count + 1) * sizeof *paths);
    if (paths) {
        out->paths = paths;
        paths[out->count] = strdup(path);
    }
    if (!paths || !paths[out->count])
        return sluice_fail(SLUICE_ENOMEM, "no memory for a list of libraries");
    out->count++;
    return SLUICE_OK;
}

/* Closes `source`. */
static sluice_status read_list(int source, struct libraries *out)
{
    FILE *stream = fdopen(source, "r");
    if (!stream) {
        close(source);
        return sluice_fail(SLUICE_ENOMEM, "no memory to read a list of libraries");
    }
    char *line = NULL;
    size_t capacity = 0;
    sluice_status status = SLUICE_OK;
    while (!status && getline(&line, &capacity, stream) > 0)
        status = take_line(line, out);
    free(line);
    fclose(stream);
    return status;
}

static sluice_status ask_loader(const char *loader, const char *program, struct libraries *out)
{
    int ends[2];
    if (pipe2(ends, O_CLOEXEC))
        return sluice_fail(SLUICE_ESYSTEM, "cannot make a pipe: %s", strerror(errno));
    char *const words[] = {(char *)loader, "--list", (char *)program, NULL};
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_adddup2(&actions, ends[1], STDOUT_FILENO);
    posix_spawn_file_actions_adddup2(&actions, ends[1], STDERR_FILENO);
    pid_t child = 0;
    const int error = posix_spawn(&child, loader, &actions, NULL, words, environ);
    posix_spawn_file_actions_destroy(&actions);
    close(ends[1]);

    const sluice_status status = read_list(ends[0], out);
    if (error)
        return sluice_fail(error == ENOENT ? SLUICE_EINPUT : SLUICE_ESYSTEM,
                           "cannot run %s, the loader of '%s': %s", loader, program,
                           strerror(error));
    waitpid(child, NULL, 0);
    return status;
}

sluice_status libraries_list(const char *program, struct libraries *out)
{
    *out = (struct libraries){0};
    struct elf elf;
    if (!elf_open(program, &elf))
        return SLUICE_OK;
    const char *loader = elf_loader(&elf);
    const sluice_status status = loader ? ask_loader(loader, program, out) : SLUICE_OK;
    elf_close(&elf);
    if (status)
        libraries_free(out);
    return status;
}

void libraries_free(struct libraries *libraries)
{
    for (size_t i = 0; i < libraries->count; i++)
        free(libraries->paths[i]);
    free(libraries->paths);
    *libraries = (struct libraries){0};
}

const char *libraries_named(const struct libraries *libraries, const char *prefix)
{
    for (size_t i = 0; i < libraries->count; i++)
        if (strncmp(basename(libraries->paths[i]), prefix, strlen(prefix)) == 0)
            return libraries->paths[i];
    return NULL;
}

bool library_defines(const char *path, const char *symbol)
{
    struct elf elf;
    if (!elf_open(path, &elf))
        return false;
    const bool defines = elf_defines(&elf, symbol);
    elf_close(&elf);
    return defines;
}

const char *libraries_defining(const struct libraries *libraries, const char *symbol)
{
    for (size_t i = 0; i < libraries->count; i++)
        if (library_defines(libraries->paths[i], symbol))
            return libraries->paths[i];
    return NULL;
}
