/* The settings of a shim's flow, which is a guest in another's program. */
#ifndef SLUICE_SHIM_SETTINGS_H
#define SLUICE_SHIM_SETTINGS_H

#include <stdbool.h>

struct settings {
    char threads[32], host_memory[48];
    const char *list[5];
};

#define SETTINGS_LACK_ROOM "'ulimit -v' leaves too little room; raise it"

/* `shares_node` is with ranks outside the flow. It returns false for the cause above. */
bool settings_choose(bool shares_node, bool forgoes_gpus, struct settings *out);

#endif
