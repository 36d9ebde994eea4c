/* Recognises mpirun and srun, and loads the MPI that matches. */
#ifndef SLUICE_NET_LAUNCHER_H
#define SLUICE_NET_LAUNCHER_H

#include "base/facts.h"
#include "net/net.h"

/* Start MPI and span the whole job. `*out` is NULL if no launcher started this process. */
sluice_status launcher_join(struct net **out);

/* How to stop this process's launcher binding it to one core; NULL if there is no launcher. */
const char *launcher_unbind_advice(void);

/* Adds facts on the topic "mpi": the launcher, and the MPIs that this build can load. */
void launcher_describe(struct facts *facts);

#endif
