/* How much the rows and the columns of a matrix differ in scale. */
#ifndef SLUICE_CLI_SCALES_H
#define SLUICE_CLI_SCALES_H

#include <sluice/matrix.h>

/* The largest modulus in each row, and in each column. */
struct scales {
    sluice_data *of_rows, *of_cols;
};

/* Start for a full matrix, with none of its tiles seen. */
sluice_status scales_create(sluice_flow *flow, const sluice_data *matrix, struct scales *out);

/* Submit a look at some of the matrix's tiles. */
void scales_see(sluice_flow *flow, const struct scales *scales, sluice_range tiles);

/*
 * The ratio of the largest row to the smallest that is not zero, times the same for columns. That
 * is about the most that scaling could take off the condition number. Call it once. It blocks.
 */
sluice_status scales_spread(sluice_flow *flow, const struct scales *scales, double *spread);

/* It accepts all zeros. */
void scales_destroy(struct scales *scales);

#endif
