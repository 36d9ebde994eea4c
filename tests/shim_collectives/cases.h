/* The groups of tests that one launch runs. Each returns its number of failures. */
#ifndef SLUICE_TESTS_SHIM_COLLECTIVES_CASES_H
#define SLUICE_TESTS_SHIM_COLLECTIVES_CASES_H

int test_collectives(void);
int test_other_calls(void);

#endif
