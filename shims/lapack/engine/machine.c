#include "machine.h"

#include <dirent.h>
#include <dlfcn.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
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

static bool has_two_cpus_a_core(void)
{
    FILE *file = fopen("/sys/devices/system/cpu/smt/active", "re");
    const bool is_active = file && fgetc(file) == '1';
    if (file)
        fclose(file);
    return is_active;
}

static int cpus_of(pid_t process)
{
    struct affinity it;
    return sched_getaffinity(process, sizeof it, it.masks) == 0 ? CPU_COUNT_S(sizeof it, it.masks)
                                                                : 1;
}

/* The parent is the launcher's daemon, whose mask holds those of all the node's ranks. */
int machine_cores(bool *is_cut)
{
    const int cpus_a_core = has_two_cpus_a_core() ? 2 : 1;
    const int ranks = machine_node_ranks();
    const int own = cpus_of(0);
    const int of_parent = cpus_of(getppid());
    const int share = (of_parent > own ? of_parent : own) / ranks;
    *is_cut = share < own;
    const int cores = (*is_cut ? share : own) / cpus_a_core;
    return cores > 1 ? cores : 1;
}

void machine_unbind_thread(struct affinity *before)
{
    struct affinity all = {0};
    struct affinity one;
    *before = all;
    DIR *threads = sched_getaffinity(0, sizeof *before, before->masks) == 0
                       ? opendir("/proc/self/task")
                       : NULL;
    if (!threads)
        return;
    for (const struct dirent *entry = NULL; (entry = readdir(threads));)
        if (sched_getaffinity((pid_t)strtol(entry->d_name, NULL, 10), sizeof one, one.masks) == 0)
            CPU_OR_S(sizeof all, all.masks, all.masks, one.masks);
    closedir(threads);
    sched_setaffinity(0, sizeof all, all.masks);
}

/* The kernel refuses an empty mask, which stands for an unknown one. */
void machine_bind_thread(const struct affinity *affinity)
{
    sched_setaffinity(0, sizeof *affinity, affinity->masks);
}

int64_t machine_address_space_left(void)
{
    struct rlimit limit = {0};
    if (getrlimit(RLIMIT_AS, &limit) != 0 || limit.rlim_cur >= INT64_MAX)
        return INT64_MAX;
    char pages[32] = "";
    FILE *file = fopen("/proc/self/statm", "re");
    if (file) {
        pages[fread(pages, 1, sizeof pages - 1, file)] = '\0';
        fclose(file);
    }
    return (int64_t)limit.rlim_cur - strtoll(pages, NULL, 10) * sysconf(_SC_PAGESIZE);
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
