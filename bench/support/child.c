#include "support/child.h"

#include "support/program.h"

#include <fcntl.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

void child_report(const char *key, double figure)
{
    printf("%s %.17g\n", key, figure);
    fflush(stdout);
}

/* Returns the child's standard output. */
static FILE *start(const char *const command[], pid_t *child)
{
    int ends[2];
    if (pipe2(ends, O_CLOEXEC) != 0)
        die("cannot make a pipe");
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_adddup2(&actions, ends[1], STDOUT_FILENO);
    const int error =
        posix_spawnp(child, command[0], &actions, NULL, (char *const *)command, environ);
    if (error)
        die("cannot run %s: %s", command[0], strerror(error));
    posix_spawn_file_actions_destroy(&actions);
    close(ends[1]);

    FILE *output = fdopen(ends[0], "r");
    if (!output)
        die("cannot read from %s", command[0]);
    return output;
}

_Noreturn static void die_of(const char *const command[], const char *what)
{
    for (int i = 0; command[i]; i++)
        fprintf(stderr, "%s%c", command[i], command[i + 1] ? ' ' : '\n');
    die("the command above %s", what);
}

/* Returns the child's peak of resident memory, in bytes. */
static double finish(const char *const command[], pid_t child, FILE *output)
{
    fclose(output);
    int status = 0;
    struct rusage usage;
    if (wait4(child, &status, 0, &usage) < 0 || status != 0)
        die_of(command, "failed");
    return 1024 * (double)usage.ru_maxrss;
}

char *child_output(const char *const command[], double *peak_bytes)
{
    pid_t child = 0;
    FILE *output = start(command, &child);
    char *text = NULL;
    size_t capacity = 0;
    const ssize_t length = getdelim(&text, &capacity, '\0', output);
    *peak_bytes = finish(command, child, output);
    if (length <= 0)
        die_of(command, "printed nothing");
    return text;
}

void child_run(const char *const command[], const char *key, double figures[], int count)
{
    pid_t child = 0;
    FILE *output = start(command, &child);
    const size_t key_length = strlen(key);
    int found = 0;
    for (char line[4096]; fgets(line, sizeof line, output);) {
        if (strncmp(line, key, key_length) != 0 || line[key_length] != ' ')
            continue;
        if (found < count)
            figures[found] = strtod(line + key_length, NULL);
        found++;
    }
    finish(command, child, output);
    if (count && found != count) /* with no figure wanted, it may print anything */
        die_of(command, "did not report the figures expected");
}
