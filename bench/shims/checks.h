/*
 * Both sides of the equation that defines a routine's result, times one random vector. Each ends
 * the program if `who` got a wrong answer, or NaN.
 */
#ifndef BENCH_SHIMS_CHECKS_H
#define BENCH_SHIMS_CHECKS_H

#include "shims/operands.h"

typedef void check_function(const struct operands *o, const char *who);

check_function check_gemm, check_syrk, check_trsm, check_potrf, check_upper_potrf, check_potrs,
    check_potri, check_getrf, check_getrs, check_getri, check_geqrf;

/* A X = B, with X in place of B, or in C if there is one. */
check_function check_solution;

#endif
