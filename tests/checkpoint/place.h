/* A folder for a test's checkpoints. */
#ifndef SLUICE_TESTS_CHECKPOINT_PLACE_H
#define SLUICE_TESTS_CHECKPOINT_PLACE_H

/* Move to an empty folder, which goes at exit. It is in memory if possible, as saves are many. */
void place_enter(void);

/* How many entries it has. */
int place_count(void);
void place_clear(void);

/* $SLUICE_TEST_ROUNDS, or 1. */
int test_rounds(void);

#endif
