#include "machine.h"

#include <dlfcn.h>
#include <limits.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

bool machine_has_setting(const char *variable)
{
    const char *value = getenv(variable);
    return value && *value;
}

/* Slurm's variable is a list such as "4(x2),3", which starts with the most. */
int machine_node_ranks(void)
{
    static const char *const variables[] = {"OMPI_COMM_WORLD_LOCAL_SIZE",
                                            "MPI_LOCALNRANKS",
                                            "PALS_LOCAL_SIZE",
                                            "PMI_LOCAL_SIZE",
                                            "SLURM_STEP_TASKS_PER_NODE",
                                            NULL};
    for (int i = 0; variables[i]; i++) {
        const char *value = getenv(variables[i]);
        const long ranks = value ? strtol(value, NULL, 10) : 0;
        if (ranks > 0 && ranks <= INT_MAX)
            return (int)ranks;
    }
    return 1;
}

/* The number after `key` in the first line that starts with it, or -1. */
static int64_t number_in_file(const char *path, const char *key)
{
    char line[256];
    int64_t number = -1;
    FILE *file = fopen(path, "re");
    while (file && number < 0 && fgets(line, sizeof line, file))
        if (strncmp(line, key, strlen(key)) == 0)
            number = strtoll(line + strlen(key), NULL, 10);
    if (file)
        fclose(file);
    return number;
}

static int cpus_of(pid_t process)
{
    cpu_set_t masks[8];
    return sched_getaffinity(process, sizeof masks, masks) == 0 ? CPU_COUNT_S(sizeof masks, masks)
                                                                : 1;
}

/* The parent is the launcher's daemon, whose mask holds those of all the node's ranks. */
int machine_cores(bool *is_cut)
{
    const int cpus_a_core = number_in_file("/sys/devices/system/cpu/smt/active", "") > 0 ? 2 : 1;
    const int ranks = machine_node_ranks();
    const int own = cpus_of(0);
    const int of_parent = cpus_of(getppid());
    const int share = (of_parent > own ? of_parent : own) / ranks;
    *is_cut = share < own;
    const int cores = (*is_cut ? share : own) / cpus_a_core;
    return cores > 1 ? cores : 1;
}

int64_t machine_free_memory(void)
{
    const int64_t kibibytes = number_in_file("/proc/meminfo", "MemAvailable:");
    const int64_t bytes = kibibytes < 0 ? (int64_t)sysconf(_SC_AVPHYS_PAGES) * sysconf(_SC_PAGESIZE)
                                        : kibibytes * 1024;
    return bytes / machine_node_ranks();
}

/* Loading the driver's library does not start the driver. */
bool machine_may_have_gpus(void)
{
    const char *setting = getenv("SLUICE_GPUS");
    return !(setting && strcmp(setting, "0") == 0) && dlopen("libcuda.so.1", RTLD_LAZY);
}

typedef int count_fn(void);

static count_fn *find_thread_count(const void *routine)
{
    static const char *const names[] = {"openblas_get_num_threads",  "MKL_Get_Max_Threads",
                                        "flexiblas_get_num_threads", "bli_thread_get_num_threads",
                                        "omp_get_max_threads",       NULL};
    Dl_info info = {0};
    void *library = dladdr(routine, &info) ? dlopen(info.dli_fname, RTLD_LAZY | RTLD_NOLOAD) : NULL;
    count_fn *is_parallel = library ? (count_fn *)dlsym(library, "openblas_get_parallel") : NULL;
    if (!library || (is_parallel && !is_parallel()))
        return NULL;
    count_fn *count = NULL;
    for (int i = 0; !count && names[i]; i++)
        count = (count_fn *)dlsym(library, names[i]);
    return count;
}

int machine_library_threads(const void *routine)
{
    static const void *known_routine;
    static count_fn *count;
    if (routine != known_routine)
        count = find_thread_count(routine);
    known_routine = routine;
    if (!count)
        return NO_THREADS;
    const int threads = count();
    return threads > 1 ? threads : 1;
}
