/* The simulated network, GPUs and disks. */
#ifndef SLUICE_SIM_PARTS_H
#define SLUICE_SIM_PARTS_H

#include "device/device.h"
#include "disk/disk.h"
#include "net/net.h"
#include "sim/fibers.h"
#include "sim/sim.h"

struct sim_network;

/* These return NULL if there is no memory. */
struct sim_network *sim_network_create(const struct sim_machine *machine,
                                       struct virtual_time *time);
struct net *sim_network_end(struct sim_network *network, int rank);
/* From now on, `bell` rings whenever one of this end's requests is done. */
void sim_network_connect(struct net *net, const struct bell *bell);
/* The seconds that this end has spent copying from others of its node, since the last call. */
double sim_network_take_copy_time(struct net *net);
/* From now on every call fails, on all ranks, with the first such message. */
void sim_network_cut(struct sim_network *network, const char *failure);
void sim_network_free(struct sim_network *network);

struct device *sim_gpu_open(const struct sim_machine *machine, struct virtual_time *time, int rank);
/* The ranks of a node share `busy_until`. */
struct disk *sim_disk_open(const struct sim_machine *machine, struct virtual_time *time, int rank,
                           double *busy_until);

#endif
