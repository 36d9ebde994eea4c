/* The shim's routines against the real library's, in all precisions, on cores or on GPUs. */
#ifndef SLUICE_TESTS_LAPACK_CONTRACT_H
#define SLUICE_TESTS_LAPACK_CONTRACT_H

void products_match(void **state);
void cholesky_matches_and_feeds_the_real_routines(void **state);
void cholesky_names_the_column_of_a_breakdown(void **state);
void lu_matches_and_feeds_the_real_routines(void **state);
void lu_finishes_when_singular(void **state);
void reflectors_feed_the_real_routines(void **state);
void least_squares_match(void **state);
void mixed_precision_refines_or_says_why_not(void **state);

#define CONTRACT_TESTS                                                                             \
    cmocka_unit_test(products_match),                                                              \
        cmocka_unit_test(cholesky_matches_and_feeds_the_real_routines),                            \
        cmocka_unit_test(cholesky_names_the_column_of_a_breakdown),                                \
        cmocka_unit_test(lu_matches_and_feeds_the_real_routines),                                  \
        cmocka_unit_test(lu_finishes_when_singular),                                               \
        cmocka_unit_test(reflectors_feed_the_real_routines),                                       \
        cmocka_unit_test(least_squares_match),                                                     \
        cmocka_unit_test(mixed_precision_refines_or_says_why_not)

#endif
