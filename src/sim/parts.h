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
void sim_network_free(struct sim_network *network);

struct device *sim_gpu_open(const struct sim_machine *machine, struct virtual_time *time, int rank);
struct disk *sim_disk_open(const struct sim_machine *machine, struct virtual_time *time, int rank);

#endif
