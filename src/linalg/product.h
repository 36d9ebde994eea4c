/* C = alpha A B + beta C, in all of C or in one triangle. */
#ifndef SLUICE_LINALG_PRODUCT_H
#define SLUICE_LINALG_PRODUCT_H

#include "linalg/patches.h"

struct product {
    double _Complex alpha, beta;
    struct operand A, B, C;
    /* For a triangle, B is A mirrored, and `on_diagonal` is tile_herk or tile_syrk. */
    sluice_part part;
    const sluice_kernel *on_diagonal;
};

/* Submit it, with the largest operand in place. */
void product_submit(struct product product);

/* The rest is for the two ways to do that. */

/* Into how many partial sums a rank splits its share of k, so that all its cores have work. */
int64_t product_ways(const struct product *product);
void product_at_a(const struct product *product, int64_t ways);

/* Add piece k of the sum to rows i and columns j of the result, which lie in `into`. */
void product_add_term(const struct product *product, struct patch_call call, struct piece i,
                      struct piece j, struct piece k, struct patch into);

/*
 * Whether the tiles of an input are retired, and the next ones shared, where the loop over k
 * reaches `at`. If A and B are in one matrix, retiring a tile of one may take a tile of the other.
 */
static inline bool product_turns(const struct product *product, const struct span *k, int64_t at)
{
    return product->A.data == product->B.data || span_is_cut(k, at);
}

/* Those of `rows` that meet the `part` in some of `cols`. */
static inline struct piece rows_in_part(sluice_part part, struct piece rows, struct piece cols)
{
    if (part == SLUICE_LOWER)
        rows.start = max64(rows.start, cols.start);
    else if (part == SLUICE_UPPER)
        rows.end = min64(rows.end, cols.end);
    return rows;
}

#endif
