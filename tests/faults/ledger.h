/* What a trial has taken and not given back: memory, mappings, threads and file descriptors. */
#ifndef SLUICE_TESTS_FAULTS_LEDGER_H
#define SLUICE_TESTS_FAULTS_LEDGER_H

#include <stdbool.h>
#include <stddef.h>

/* If `is_alone`, nothing but the trial opens files or may use its mappings afterwards. */
void ledger_open(bool is_alone);
/* The call that gave something which is still held, or NULL. */
const char *ledger_close(void);

/* Returns `thing`, which may be NULL. */
void *ledger_add(const char *call, void *thing, size_t bytes);
/* Returns whether it was held. */
bool ledger_remove(const void *thing);
/* A mapping that has given back all its pages is no leak. */
void ledger_empty(const void *mapping, size_t bytes);

#endif
