#include "cli/run.h"

#include <fcntl.h>
#include <ftw.h>
#include <limits.h>
#include <spawn.h>
#include <stdio.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

enum { MOST_WORDS = 64, COMMAND_CAPACITY = 2 * PATH_MAX };

static char **launcher;
static int launcher_words;
static char folder[PATH_MAX];
static struct outcome latest;

static int remove_entry(const char *path, const struct stat *status, int kind, struct FTW *walk)
{
    (void)status;
    (void)kind;
    (void)walk;
    return remove(path);
}

static void remove_folder(void)
{
    nftw(folder, remove_entry, 8, FTW_DEPTH | FTW_PHYS);
}

void run_setup(int argc, char *argv[])
{
    launcher = argv + 1;
    launcher_words = argc - 1;
    const char *temporary = getenv("TMPDIR");
    snprintf(folder, sizeof folder, "%s/sluice-test-XXXXXX",
             temporary && *temporary ? temporary : "/tmp");
    require(mkdtemp(folder) && chdir(folder) == 0, "cannot make %s", folder);
    atexit(remove_folder);

    char *path = NULL;
    require(asprintf(&path, "%s:%s", BIN, getenv("PATH")) > 0, "no memory");
    setenv("PATH", path, 1);
    free(path);
}

int ranks_or_one(int wanted)
{
    return launcher_words ? wanted : 1;
}

bool has_double(void)
{
    return getenv("CUDA_DOUBLE_GPUS") != NULL;
}

char *file_read(const char *path, size_t *size)
{
    struct stat status;
    FILE *file = fopen(path, "rb");
    require(file && fstat(fileno(file), &status) == 0, "cannot open %s", path);
    char *text = calloc((size_t)status.st_size + 1, 1);
    require(text, "no memory");
    const size_t length = fread(text, 1, (size_t)status.st_size, file);
    fclose(file);
    if (size)
        *size = length;
    return text;
}

void file_write(const char *path, const char *text)
{
    FILE *file = fopen(path, "w");
    require(file && fputs(text, file) >= 0 && fclose(file) == 0, "cannot write %s", path);
}

bool files_are_equal(const char *first, const char *second)
{
    size_t sizes[2];
    char *contents[] = {file_read(first, &sizes[0]), file_read(second, &sizes[1])};
    const bool equal = sizes[0] == sizes[1] && memcmp(contents[0], contents[1], sizes[0]) == 0;
    free(contents[0]);
    free(contents[1]);
    return equal;
}

/* The reading end of a pipe that holds all of the file, or nothing. */
static int filled_pipe(const char *path)
{
    int ends[2];
    size_t size = 0;
    char *content = path ? file_read(path, &size) : NULL;
    require(pipe2(ends, O_CLOEXEC) == 0 && fcntl(ends[1], F_SETFL, O_NONBLOCK) == 0, "no pipe");
    require(!content || write(ends[1], content, size) == (ssize_t)size, "the pipe is too small");
    close(ends[1]);
    free(content);
    return ends[0];
}

static void spawn_and_wait(char *words[], const char *input)
{
    const int flags = O_WRONLY | O_CREAT | O_TRUNC | O_APPEND;
    const int feed = filled_pipe(input);
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_adddup2(&actions, feed, STDIN_FILENO);
    posix_spawn_file_actions_addopen(&actions, STDOUT_FILENO, "stdout", flags, 0600);
    posix_spawn_file_actions_addopen(&actions, STDERR_FILENO, "stderr", flags, 0600);

    pid_t child = 0;
    int status = 0;
    struct rusage usage;
    require(posix_spawnp(&child, words[0], &actions, NULL, words, environ) == 0, "cannot start %s",
            words[0]);
    require(wait4(child, &status, 0, &usage) == child, "cannot wait for %s", words[0]);
    posix_spawn_file_actions_destroy(&actions);
    close(feed);

    free(latest.out);
    free(latest.err);
    json_decref(latest.json);
    latest.out = file_read("stdout", NULL);
    latest.err = file_read("stderr", NULL);
    latest.json = json_loads(latest.out, JSON_REJECT_DUPLICATES, NULL);
    latest.peak_bytes = 1024.0 * (double)usage.ru_maxrss;
    latest.cpu_seconds = (double)(usage.ru_utime.tv_sec + usage.ru_stime.tv_sec) +
                         1e-6 * (double)(usage.ru_utime.tv_usec + usage.ru_stime.tv_usec);
    require(status == 0, "%s failed: %s", words[0], latest.err);
}

static int common_status(int ranks)
{
    char *text = file_read("statuses", NULL);
    const long first = strtol(text, NULL, 10);
    require(occurrences(text, "\n") == ranks, "not %d statuses: %s%s", ranks, text, latest.err);
    for (char *next = text; *next; next++)
        require(strtol(next, &next, 10) == first, "statuses differ: %s%s", text, latest.err);
    free(text);
    return (int)first;
}

const struct outcome *run_fed(int ranks, const char *input, const char *command)
{
    char script[COMMAND_CAPACITY + 32];
    char count[16];
    snprintf(script, sizeof script, "%s; echo $? >> statuses", command);
    snprintf(count, sizeof count, "%d", ranks);

    char *words[MOST_WORDS] = {NULL};
    require(launcher_words + 5 <= MOST_WORDS, "the launcher has too many options");
    memcpy(words, launcher, (size_t)launcher_words * sizeof *words);
    char **next = words + launcher_words;
    if (launcher_words)
        *next++ = count;
    next[0] = "sh";
    next[1] = "-c";
    next[2] = script;

    print_message("%d x %s\n", ranks_or_one(ranks), command);
    file_write("statuses", "");
    spawn_and_wait(words, input);
    latest.status = common_status(ranks_or_one(ranks));
    return &latest;
}

const struct outcome *run(int ranks, const char *format, ...)
{
    char command[COMMAND_CAPACITY];
    va_list args;
    va_start(args, format);
    vsnprintf(command, sizeof command, format, args);
    va_end(args);
    return run_fed(ranks, NULL, command);
}

double number_at(const struct outcome *outcome, const char *key)
{
    char first[64];
    const int length = (int)strcspn(key, ".");
    snprintf(first, sizeof first, "%.*s", length, key);
    const json_t *value = json_object_get(outcome->json, first);
    if (key[length])
        value = json_object_get(value, key + length + 1);
    require(json_is_number(value), "no number %s in '%s' (%s)", key, outcome->out, outcome->err);
    return json_number_value(value);
}

const char *text_at(const struct outcome *outcome, const char *key)
{
    const char *text = json_string_value(json_object_get(outcome->json, key));
    require(text, "no text %s in '%s' (%s)", key, outcome->out, outcome->err);
    return text;
}

int occurrences(const char *text, const char *part)
{
    int count = 0;
    for (; (text = strstr(text, part)); text++)
        count++;
    return count;
}

void assert_succeeded(const struct outcome *outcome)
{
    require(outcome->status == 0, "exit status %d: %s", outcome->status, outcome->err);
}

void assert_refused(const struct outcome *outcome, int status, const char *part)
{
    require(outcome->status == status, "exit status %d, not %d: %s", outcome->status, status,
            outcome->err);
    require(occurrences(outcome->err, "\n") == 1, "not one line: '%s'", outcome->err);
    assert_contains(outcome->err, "sluice: error: ");
    assert_contains(outcome->err, part);
    assert_string_equal(outcome->out, "");
}
