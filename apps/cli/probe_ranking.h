/* How each transport did, and their order. */
#ifndef SLUICE_CLI_PROBE_RANKING_H
#define SLUICE_CLI_PROBE_RANKING_H

#include "child.h"
#include "probe_offers.h"

struct standing {
    const struct offer *offer;
    char failure[sizeof((struct child *)0)->failure]; /* empty if every run succeeded */
    /* The best of its runs: of a program, the seconds; and of the MPI tests, the rest. */
    double seconds, latency, bandwidth;
    char carrier[32]; /* the transport that the probe found in use */
};

/* Add a run of a program, or of the MPI tests, whose output is a profile. */
void standing_add(struct standing *standing, const struct child *run, bool is_program);

/* Sort them, the best first, and print them. It fails if none succeeded. */
sluice_status standings_print(struct standing standings[], int count, const char *mpi, bool json);

#endif
