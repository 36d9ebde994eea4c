/* What the environment says about how this process was started. */
#ifndef SLUICE_NET_LAUNCH_H
#define SLUICE_NET_LAUNCH_H

enum flavour { NO_FLAVOUR, OPENMPI, MPICH, FLAVOURS };

struct launcher {
    const char *name;
    const char *tasks_variable; /* NULL if it does not say how many tasks it started */
    enum flavour flavours[2];   /* the MPIs that it can connect, the likelier first */
    const char *unbind_advice;
    const char *remedy; /* for an MPI that it cannot connect */
};

/* NULL if no launcher started this process. */
const struct launcher *launch_recognise(void);

/* The number of tasks that it started, or 0 if that is unknown. */
long launch_tasks(const struct launcher *launcher);

#endif
