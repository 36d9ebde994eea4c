/* Seeded random programs, run on a flow and checked against running them serially. */
#ifndef SLUICE_TESTS_RANDOM_GRAPH_H
#define SLUICE_TESTS_RANDOM_GRAPH_H

#include "support/graph_mix.h"

struct graph_spec {
    uint64_t seed;
    int steps;         /* tasks, with shares, retires, discards, reads and waits among them */
    int tile;          /* the side of a tile, whose elements have 8 bytes */
    int failures;      /* in a thousand tasks */
    sluice_body *cuda; /* runs graph_mix() on its value and tiles; or NULL */
};

/* The CPU body. It also serves a simulated GPU, whose memory the host can touch. */
sluice_body graph_mix_cpu;

/* Collective. It fails on the ranks that saw anything but the serial result, and says what. */
sluice_status random_graph_check(sluice_flow *flow, const struct graph_spec *spec);

/*
 * The same on a machine that may fail with the status `loss`. The first wait or read that returns
 * it ends the program; unless anything was wrong before, so does this call, with the step's number.
 */
sluice_status random_graph_check_until(sluice_flow *flow, const struct graph_spec *spec,
                                       sluice_status loss);

#endif
