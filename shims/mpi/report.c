/*
 * With SLUICE_REPORT=1 each rank writes, at MPI_Finalize, a line for each routine that it used:
 *
 *     sluice: MPI_Isend taken 12 forwarded 3 bytes 196608 rank 0
 *     sluice: fused requests 24 launches 2 rank 0
 *
 * "refused N" comes before "bytes" if N is not 0. A receive counts the bytes that it has room for.
 * The ranks do not add their figures up, since some may run without the shim.
 */
#include "staging.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static struct call *used; /* in the order of their names */

void report_use(struct call *call)
{
    if (call->uses++ > 0)
        return;
    shim_lock();
    struct call **link = &used;
    while (*link && strcmp((*link)->name, call->name) < 0)
        link = &(*link)->next;
    call->next = *link;
    *link = call;
    shim_unlock();
}

static void write_call(FILE *out, const struct call *call, int rank)
{
    const long long taken = call->taken;
    const long long refused = call->refused;
    const long long forwarded = call->uses - taken - refused; /* a call may fail once it is taken */
    fprintf(out, "sluice: %s taken %lld forwarded %lld", call->name, taken,
            forwarded > 0 ? forwarded : 0);
    if (refused)
        fprintf(out, " refused %lld", refused);
    fprintf(out, " bytes %lld rank %d\n", (long long)call->bytes, rank);
}

static void write_lines(FILE *out)
{
    const int rank = rank_in(MPI_COMM_WORLD);
    for (const struct call *call = used; call; call = call->next)
        write_call(out, call, rank);
    int64_t requests = 0;
    int64_t launches = 0;
    staging_count_fused(&requests, &launches);
    fprintf(out, "sluice: fused requests %lld launches %lld rank %d\n", (long long)requests,
            (long long)launches, rank);
}

/* In one write, so that the lines of two ranks do not mix. */
void report_write(void)
{
    char *text = NULL;
    size_t length = 0;
    FILE *memory = open_memstream(&text, &length);
    write_lines(memory ? memory : stderr);
    if (memory && fclose(memory) == 0)
        fwrite(text, 1, length, stderr);
    free(text);
}
