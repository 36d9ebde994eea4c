#include "lapack/child.h"

#include <signal.h>
#include <stdio.h>
#include <sys/wait.h>
#include <unistd.h>

enum { SECONDS_FOR_A_CHILD = 150 };

static _Noreturn void be_child(void (*body)(void), const char *const variables[], int output)
{
    dup2(output, STDOUT_FILENO);
    dup2(output, STDERR_FILENO);
    signal(SIGSEGV, SIG_DFL); /* cmocka's handlers would go on with the next case */
    signal(SIGFPE, SIG_DFL);
    signal(SIGBUS, SIG_DFL);
    alarm(SECONDS_FOR_A_CHILD);
    setenv("CMOCKA_TEST_ABORT", "1", 1);
    setenv("SLUICE_REPORT", "1", 1);
    for (int i = 0; variables[i]; i++)
        putenv((char *)variables[i]);
    setvbuf(stdout, NULL, _IONBF, 0);
    body();
    exit(EXIT_SUCCESS);
}

const struct outcome *run_child(void (*body)(void), const char *const variables[])
{
    static struct outcome outcome;
    FILE *output = tmpfile();
    require(output, "there is no temporary file");
    fflush(NULL);
    const pid_t child = fork();
    if (child == 0)
        be_child(body, variables, fileno(output));

    int status = 0;
    assert_int_equal(waitpid(child, &status, 0), child);
    outcome.status = WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
    rewind(output);
    outcome.text[fread(outcome.text, 1, sizeof outcome.text - 1, output)] = '\0';
    fclose(output);
    return &outcome;
}

static int count_after(const char *line, const char *word)
{
    const char *at = line ? strstr(line, word) : NULL;
    return at ? (int)strtol(at + strlen(word), NULL, 10) : 0;
}

void expect_calls(const struct outcome *outcome, const char *routine, int taken, int forwarded)
{
    char start[64];
    snprintf(start, sizeof start, "sluice: %s taken ", routine);
    const char *line = strstr(outcome->text, start);
    const int were_taken = count_after(line, " taken ");
    const int were_forwarded = count_after(line, " forwarded ");
    if (outcome->status == 0 && (taken == SOME ? were_taken > 0 : were_taken == taken) &&
        (forwarded == SOME ? were_forwarded > 0 : were_forwarded == forwarded))
        return;
    fputs(outcome->text, stderr);
    fail_msg("%s should be taken %d times and forwarded %d; the status is %d", routine, taken,
             forwarded, outcome->status);
}
