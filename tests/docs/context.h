/* What the programs in contexts/ share. They give a page's fragments their variables. */
#ifndef SLUICE_TESTS_DOCS_CONTEXT_H
#define SLUICE_TESTS_DOCS_CONTEXT_H

#include <math.h>
#include <sluice/sluice.h>
#include <stdio.h>
#include <stdlib.h>

#define EXPECT(condition) ((condition) ? (void)0 : give_up(#condition, __LINE__))
#define EXPECT_NEAR(value, expected) EXPECT(fabs((value) - (expected)) < 1e-12)

static inline void give_up(const char *condition, int line)
{
    fprintf(stderr, "line %d: not %s (%s)\n", line, condition, sluice_error_message());
    exit(1);
}

static inline sluice_flow *new_flow(void)
{
    sluice_flow *flow = NULL;
    EXPECT(sluice_flow_create(NULL, &flow) == SLUICE_OK);
    return flow;
}

/* A matrix of doubles on `array`, in square tiles. */
static inline sluice_data *on_array(sluice_flow *flow, void *array, int rows, int cols, int tile)
{
    const sluice_matrix_spec spec = {.type = SLUICE_F64,
                                     .rows = rows,
                                     .cols = cols,
                                     .tile_rows = tile,
                                     .tile_cols = tile,
                                     .array = array};
    sluice_data *matrix = NULL;
    EXPECT(sluice_matrix_create(flow, &spec, &matrix) == SLUICE_OK);
    return matrix;
}

#endif
