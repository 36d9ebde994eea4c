/* What tuning and planning know of a node: the "machine" object of a profile. */
#ifndef SLUICE_MACHINE_PROFILE_H
#define SLUICE_MACHINE_PROFILE_H

#include <sluice/data.h>

enum { PROFILE_VERSION = 1, MOST_RATE_POINTS = 24 };

/* Operations a second on square tiles, at rising orders. With no points it is unknown. */
struct rate_curve {
    int count;
    struct rate_point {
        double order, flops;
    } points[MOST_RATE_POINTS];
};

/* Interpolated from 0 through the points, and level beyond the last. 0 if the curve is unknown. */
double rate_at(const struct rate_curve *curve, double order);
double rate_peak(const struct rate_curve *curve);
/* The least order at which the curve reaches this `share` of its peak. */
double order_reaching(const struct rate_curve *curve, double share);

/* The panels are 8 tiles high. */
enum timed_kernel {
    TIMED_GEMM,
    TIMED_HERK,
    TIMED_TRSM,
    TIMED_POTRF,
    TIMED_LU_PANEL,
    TIMED_QR_PANEL,
    TIMED_KERNELS
};

/* One core while all are busy, or one GPU. The reader fills in what a profile leaves out. */
struct processor_profile {
    int count;             /* in a node */
    int64_t bytes;         /* of the node's memory, or of one GPU's */
    double bytes_a_second; /* read and written by it in that memory */
    double task_seconds;   /* the cost of an empty task, or of a launch */
    struct rate_curve in_double[TIMED_KERNELS];
    struct rate_curve gemm_in_single;
};

static inline const struct rate_curve *gemm_curve(const struct processor_profile *processor,
                                                  sluice_type type)
{
    return type == SLUICE_F32 || type == SLUICE_C64 ? &processor->gemm_in_single
                                                    : &processor->in_double[TIMED_GEMM];
}

/* One way. A rate of 0 means that the machine lacks it, or that it was not measured. */
struct link_profile {
    double latency, bytes_a_second;
};

struct profile {
    char name[128];
    char fingerprint[256]; /* of the hardware that was measured; empty if it is hand-written */
    struct processor_profile core, gpu;
    struct link_profile to_gpu, from_gpu, between_gpus;
    struct link_profile within_node, between_nodes; /* MPI */
    struct link_profile from_file, to_file;
    char assumed[512]; /* the keys whose figures are assumed or filled in, with commas */
};

/*
 * From JSON text. A failure is SLUICE_EINPUT, and names the key. Of the links, it fills in only
 * those to and from the GPUs.
 */
sluice_status profile_parse(const char *text, struct profile *out);

enum { USUAL_FUSION_BYTES = 512 << 10 };

/* The pending bytes at which packs on a GPU are launched. `profile` may be NULL. */
int64_t profile_fusion_bytes(const struct profile *profile);

/* What a profile of this node's hardware has as its fingerprint. */
void profile_fingerprint(char out[256]);

#endif
