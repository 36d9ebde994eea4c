#include "machine/sysfs_cores.h"

#include "machine/cpu_mask.h"

#include <limits.h>
#include <stdio.h>
#include <stdlib.h>

/* Linux numbers a CPU's caches from the smallest on. */
enum { MOST_CACHES = 6 };

/* A file that reads as in "0-3,8". */
static bool read_list(const char *path, struct cpu_mask *out)
{
    FILE *file = fopen(path, "re");
    if (!file)
        return false;
    char *line = NULL;
    size_t capacity = 0;
    const bool has_line = getline(&line, &capacity, file) > 0;
    fclose(file);

    *out = (struct cpu_mask){0};
    for (char *next = line; has_line && *next >= '0' && *next <= '9'; next += *next == ',') {
        const long first = strtol(next, &next, 10);
        const long last = *next == '-' ? strtol(next + 1, &next, 10) : first;
        for (long index = first; index <= last && index < MAX_CPUS; index++)
            cpu_mask_add(out, (int)index);
    }
    free(line);
    return has_line;
}

static bool read_last_cache(const char *system, int cpu, struct cpu_mask *out)
{
    for (int index = MOST_CACHES - 1; index >= 0; index--) {
        char path[PATH_MAX];
        snprintf(path, sizeof path, "%s/cpu/cpu%d/cache/index%d/shared_cpu_list", system, cpu,
                 index);
        if (read_list(path, out))
            return cpu_mask_has(out, cpu);
    }
    return false;
}

struct reader {
    const char *system;
    struct cpu_mask left; /* online, and in no core yet */
    struct topology *topology;
    int domains;
};

static bool add_domain(struct reader *reader, const struct cpu_mask *cpus)
{
    for (int cpu = 0; cpu < MAX_CPUS; cpu++) {
        if (!cpu_mask_has(cpus, cpu) || !cpu_mask_has(&reader->left, cpu))
            continue;
        struct core *core = &reader->topology->cores[reader->topology->count++];
        char path[PATH_MAX];
        snprintf(path, sizeof path, "%s/cpu/cpu%d/topology/thread_siblings_list", reader->system,
                 cpu);
        if (!read_list(path, &core->cpus) || !cpu_mask_has(&core->cpus, cpu))
            return false;
        cpu_mask_restrict(&core->cpus, &reader->left);
        cpu_mask_remove(&reader->left, &core->cpus);
        core->domain = reader->domains;
    }
    reader->domains++;
    return true;
}

static bool add_numa_node(struct reader *reader, int node)
{
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%s/node/node%d/cpulist", reader->system, node);
    struct cpu_mask cpus;
    if (!read_list(path, &cpus))
        return false;
    for (int cpu = 0; cpu < MAX_CPUS; cpu++) {
        if (!cpu_mask_has(&cpus, cpu) || !cpu_mask_has(&reader->left, cpu))
            continue;
        struct cpu_mask domain;
        if (!read_last_cache(reader->system, cpu, &domain))
            return false;
        cpu_mask_restrict(&domain, &cpus);
        if (!add_domain(reader, &domain))
            return false;
    }
    return true;
}

bool sysfs_cores_read(const char *system, const struct cpu_mask *needed, struct topology *out)
{
    struct reader reader = {.system = system, .topology = out};
    struct cpu_mask nodes;
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%s/cpu/online", system);
    if (!read_list(path, &reader.left))
        return false;
    snprintf(path, sizeof path, "%s/node/online", system);
    struct cpu_mask unknown = *needed;
    cpu_mask_remove(&unknown, &reader.left);
    if (cpu_mask_count(&unknown) || !read_list(path, &nodes))
        return false;

    *out = (struct topology){
        .cores = calloc((size_t)cpu_mask_count(&reader.left) + 1, sizeof *out->cores)};
    bool is_whole = out->cores;
    for (int node = 0; is_whole && node < MAX_CPUS; node++)
        is_whole = !cpu_mask_has(&nodes, node) || add_numa_node(&reader, node);
    out->allowed = out->count;
    if (is_whole && !cpu_mask_count(&reader.left))
        return true;
    topology_free(out);
    return false;
}
