/* The files of a solve, which all sides share. They lie in the build folder until the end. */
#ifndef BENCH_FILES_INPUTS_H
#define BENCH_FILES_INPUTS_H

#include "support/dense_problem.h"

#define B_PATH BENCH_FILES "/files_b.npy"
#define X_PATH BENCH_FILES "/files_x.npy"

enum format { NPY_BY_ROWS, NPY_BY_COLUMNS, CSV, MARKET };

/* Write A, and a B of ones, in place of any earlier inputs. Returns the path of A. */
const char *inputs_write(const struct dense_problem *problem, enum format format);

/* Remove X, and end the program unless it held the solution. */
void solution_check(const struct dense_problem *problem, const char *who);

#endif
