/* Runs the real command as a user would: from a shell, alone or under a launcher. */
#ifndef SLUICE_TESTS_CLI_RUN_H
#define SLUICE_TESTS_CLI_RUN_H

#include "support/test.h"

#include <jansson.h>
#include <stdbool.h>

/* Valid until the next run. */
struct outcome {
    int status;         /* of every rank; the run fails the test if they differ */
    char *out, *err;    /* of all ranks together */
    json_t *json;       /* NULL unless `out` is exactly one JSON value */
    double peak_bytes;  /* resident, of the largest process */
    double cpu_seconds; /* of all processes */
};

/* Move to a fresh folder, removed at exit. The program's arguments are the launcher, if any. */
void run_setup(int argc, char *argv[]);

/* `wanted` if there is a launcher, and else 1. */
int ranks_or_one(int wanted);

/* Whether the test is meant to run on the CUDA double. */
bool has_double(void);

/* In a shell command, the number of the rank that runs it. */
#define RANK_IN_SHELL "${OMPI_COMM_WORLD_RANK:-${PMI_RANK:-0}}"

/* Run a shell command on each of `ranks_or_one(ranks)` ranks. */
const struct outcome *run(int ranks, const char *format, ...) SLUICE_PRINTF(2, 3);

/* As run(), with the content of a small file in a pipe on standard input. */
const struct outcome *run_fed(int ranks, const char *input, const char *command);

/* The number at a key such as "bytes.network". */
double number_at(const struct outcome *outcome, const char *key);

/* The string at a key. */
const char *text_at(const struct outcome *outcome, const char *key);

int occurrences(const char *text, const char *part);

/* Ends in a zero byte, which `*size` does not count. Free it. */
char *file_read(const char *path, size_t *size);
void file_write(const char *path, const char *text);
bool files_are_equal(const char *first, const char *second);

void assert_succeeded(const struct outcome *outcome);

/* No results, and one line on standard error, which holds `part`. */
void assert_refused(const struct outcome *outcome, int status, const char *part);

#endif
