#include "stalls/job.h"

#include <fcntl.h>
#include <limits.h>
#include <signal.h>
#include <spawn.h>
#include <stdio.h>
#include <sys/wait.h>
#include <unistd.h>

/* The naps come to half a minute, after which the job hangs. */
enum { MOST_WORDS = 64, NAP_MICROSECONDS = 2000, MOST_NAPS = 15000, NAPS_OF_WORK = 25 };

static char *words[MOST_WORDS];
static int launcher_words;
static pid_t job;

void job_setup(int argc, char *argv[])
{
    run_setup(argc, argv);
    require(argc + 4 <= MOST_WORDS, "the launcher has too many options");
    for (int i = 1; i < argc; i++)
        words[launcher_words++] = argv[i];
    if (launcher_words)
        words[launcher_words++] = "2";
}

void job_start(const char *format, ...)
{
    static char script[2 * PATH_MAX];
    va_list args;
    va_start(args, format);
    vsnprintf(script, sizeof script, format, args);
    va_end(args);
    print_message("%s\n", script);
    words[launcher_words] = "sh";
    words[launcher_words + 1] = "-c";
    words[launcher_words + 2] = script;
    remove("tripped");

    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
    posix_spawn_file_actions_addopen(&actions, STDOUT_FILENO, "said",
                                     O_WRONLY | O_CREAT | O_TRUNC | O_APPEND, 0600);
    posix_spawn_file_actions_adddup2(&actions, STDOUT_FILENO, STDERR_FILENO);
    sigset_t all; /* a shell may have started the tests with some ignored */
    sigfillset(&all);
    posix_spawnattr_t attributes;
    posix_spawnattr_init(&attributes);
    posix_spawnattr_setsigdefault(&attributes, &all);
    posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGDEF);
    require(!posix_spawnp(&job, words[0], &actions, &attributes, words, environ), "cannot start %s",
            words[0]);
    posix_spawnattr_destroy(&attributes);
    posix_spawn_file_actions_destroy(&actions);
}

static bool has_ended(void)
{
    siginfo_t info = {0};
    return waitid(P_PID, (id_t)job, &info, WEXITED | WNOHANG | WNOWAIT) != 0 || info.si_pid;
}

static void nap(int naps)
{
    require(naps < MOST_NAPS, "the job hangs: %s", file_read("said", NULL));
    usleep(NAP_MICROSECONDS);
}

/* The start of the file, in a buffer that the next call reuses; NULL if there is none. */
static const char *peek(const char *path)
{
    static char text[8192];
    FILE *file = fopen(path, "r");
    if (!file)
        return NULL;
    text[fread(text, 1, sizeof text - 1, file)] = '\0';
    fclose(file);
    return text;
}

void job_await(const char *path, const char *part)
{
    for (int naps = 0;; nap(naps++)) {
        const bool is_too_late = job && has_ended();
        const char *text = peek(path);
        if (text && strstr(text, part))
            return;
        require(!is_too_late, "the job ended before %s held '%s': %s", path, part,
                file_read("said", NULL));
    }
}

void job_await_work(void)
{
    char path[64];
    snprintf(path, sizeof path, "/proc/%d/status", (int)job);
    job_await(path, "Name:\tsluice");
    for (int naps = 0, at_work = 0; at_work < NAPS_OF_WORK; nap(naps++)) {
        const char *text = peek(path);
        const char *caught = text ? strstr(text, "SigCgt:") : NULL;
        require(caught && !has_ended(), "the job has ended: %s", file_read("said", NULL));
        at_work += (int)(strtoull(caught + strlen("SigCgt:"), NULL, 16) >> (SIGINT - 1) & 1);
    }
}

void job_signal(int signal)
{
    require(job && kill(job, signal) == 0, "there is no job");
}

int job_end(int signal)
{
    job_signal(signal);
    for (int naps = 0; !has_ended(); naps++)
        nap(naps);
    int status = 0;
    waitpid(job, &status, 0);
    job = 0;
    return status;
}

int job_clear(void **state)
{
    (void)state;
    if (job)
        job_end(launcher_words ? SIGTERM : SIGKILL);
    return 0;
}
