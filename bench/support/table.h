/* The table of results, on standard output. run.sh joins the tables of several programs. */
#ifndef BENCH_TABLE_H
#define BENCH_TABLE_H

#include "support/measure.h"

/* The target for "the same error": rounding alone moves the ratio of two errors this far. */
enum { SAME_ERROR = 4 };

/* What is asked of the ratio of our figure to the peer's. */
struct goal {
    const char *unit;
    enum better better;
    double target; /* 0 for a row that only informs */
    bool judged;   /* say whether the target was met */
};

/* Print the row for two sides that were measured together; `work` is a printf format. */
void table_row(struct goal goal, const struct side *ours, const struct side *peer, const char *work,
               ...) SLUICE_PRINTF(4, 5);

/* Print a line that starts with "# ". */
void table_note(const char *format, ...) SLUICE_PRINTF(1, 2);

#endif
