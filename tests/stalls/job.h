/* The real command in the background, where a test can watch it and send it signals. */
#ifndef SLUICE_TESTS_STALLS_JOB_H
#define SLUICE_TESTS_STALLS_JOB_H

#include "cli/run.h"

/* As run_setup(). */
void job_setup(int argc, char *argv[]);

/* Start a shell command: alone, or on two ranks. What it prints goes to the file "said". */
void job_start(const char *format, ...) SLUICE_PRINTF(1, 2);

/* Wait until the file exists and holds `part`. The job must not end before. */
void job_await(const char *path, const char *part);

/* Wait until the lone command handles SIGINT, and has worked for a while. */
void job_await_work(void);

void job_signal(int signal);

/* Send it `signal`, unless that is 0. Returns the status that waitpid() gives. */
int job_end(int signal);

/* A cmocka teardown, which ends a job that a failed test has left. */
int job_clear(void **state);

#endif
