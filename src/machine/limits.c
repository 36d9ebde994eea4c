/* A cgroup is held to its own limit and to that of every group above it. */
#include "machine/limits.h"

#include "base/number.h"

#include <limits.h>
#include <math.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <unistd.h>

/* The kernel is slow to add up a group's use, which without a limit does not matter. */
static const double NO_MEMORY_LIMIT = 0x1p62;

/* Reads what one group allows; INFINITY for no limit. */
typedef double limit_reader(const char *group);

struct hierarchy {
    const char *controller; /* of cgroups 1; "" for cgroups 2 */
    limit_reader *read;
};

static FILE *open_in(const char *folder, const char *name)
{
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%s/%s", folder, name);
    return fopen(path, "re");
}

/* Number `index` in a file; INFINITY if that is missing, "max" or -1. */
static double read_number(const char *group, const char *name, int index)
{
    char text[64] = "";
    FILE *file = open_in(group, name);
    if (!file)
        return INFINITY;
    char *next = fgets(text, sizeof text, file);
    fclose(file);
    long long number = 0;
    for (int i = 0; next && i <= index; i++)
        number = strtoll(next, &next, 10);
    return number > 0 ? (double)number : INFINITY;
}

/* The number on the line that starts with `key`, or else `missing`. */
static double read_field(const char *folder, const char *name, const char *key, double missing)
{
    FILE *file = open_in(folder, name);
    if (!file)
        return missing;
    double value = missing;
    for (char line[128]; fgets(line, sizeof line, file);) {
        if (strncmp(line, key, strlen(key)) != 0)
            continue;
        char *digits = line + strlen(key), *end = NULL;
        const long long number = strtoll(digits, &end, 10);
        if (end != digits)
            value = (double)number;
    }
    fclose(file);
    return value;
}

static double cores_for(double quota, double period)
{
    return isinf(period) ? INFINITY : quota / period;
}

static double read_cpu_1(const char *group)
{
    return cores_for(read_number(group, "cpu.cfs_quota_us", 0),
                     read_number(group, "cpu.cfs_period_us", 0));
}

static double read_cpu_2(const char *group)
{
    return cores_for(read_number(group, "cpu.max", 0), read_number(group, "cpu.max", 1));
}

/* The kernel gives cached files up on demand. These counts leave out tmpfs, which it cannot. */
static double memory_left(double limit, double usage, double cached_files)
{
    return limit - fmax(usage - cached_files, 0);
}

static double read_memory_1(const char *group)
{
    /* The second limit is also that of groups above, which a container cannot see. */
    const double limit =
        fmin(read_number(group, "memory.limit_in_bytes", 0),
             read_field(group, "memory.stat", "hierarchical_memory_limit ", INFINITY));
    if (limit >= NO_MEMORY_LIMIT)
        return INFINITY;
    return memory_left(limit, read_field(group, "memory.usage_in_bytes", "", 0),
                       read_field(group, "memory.stat", "total_active_file ", 0) +
                           read_field(group, "memory.stat", "total_inactive_file ", 0));
}

static double read_memory_2(const char *group)
{
    const double limit =
        fmin(read_number(group, "memory.max", 0), read_number(group, "memory.high", 0));
    if (limit >= NO_MEMORY_LIMIT)
        return INFINITY;
    return memory_left(limit, read_field(group, "memory.current", "", 0),
                       read_field(group, "memory.stat", "active_file ", 0) +
                           read_field(group, "memory.stat", "inactive_file ", 0));
}

/* Whether `item` is in the comma-separated `list`. The empty item is only in the empty list. */
static bool lists(const char *list, const char *item)
{
    const size_t length = strlen(item);
    for (;; list++) {
        const size_t span = strcspn(list, ",");
        if (span == length && strncmp(list, item, length) == 0)
            return true;
        list += span;
        if (!*list)
            return false;
    }
}

/* Lines read "number:controllers:group". */
static bool find_group(const char *root, const char *controller, char group[PATH_MAX])
{
    FILE *file = open_in(root, "proc/self/cgroup");
    if (!file)
        return false;
    char line[PATH_MAX];
    bool found = false;
    while (!found && fgets(line, sizeof line, file)) {
        char *rest = line;
        strsep(&rest, ":");
        const char *controllers = strsep(&rest, ":");
        found = rest && lists(controllers, controller);
        if (found)
            snprintf(group, PATH_MAX, "%s", strsep(&rest, "\n"));
    }
    fclose(file);
    return found;
}

struct mount {
    const char *top; /* the group that is mounted */
    const char *point;
};

/* Lines read "id parent device top point options... - type source controllers". */
static bool parse_mount(char *line, const char *controller, struct mount *out)
{
    char *tail = strstr(line, " - ");
    if (!tail)
        return false;
    tail += strlen(" - ");
    const char *type = strsep(&tail, " ");
    strsep(&tail, " ");
    const char *controllers = strsep(&tail, "\n");
    for (int field = 0; field < 3; field++)
        strsep(&line, " ");
    out->top = strsep(&line, " ");
    out->point = strsep(&line, " ");
    if (!controllers || !out->top || !out->point)
        return false;
    return *controller ? strcmp(type, "cgroup") == 0 && lists(controllers, controller)
                       : strcmp(type, "cgroup2") == 0;
}

/* The part of `group` that is below `top`, or NULL if it is elsewhere. */
static const char *below(const char *group, const char *top)
{
    const size_t length = strcmp(top, "/") == 0 ? 0 : strlen(top);
    const bool inside = strncmp(group, top, length) == 0 && strchr("/", group[length]);
    return inside ? group + length : NULL;
}

static double least_on_the_way_up(const char *root, const char *point, const char *group,
                                  limit_reader *read)
{
    char folder[PATH_MAX];
    const size_t top = strlen(root) + strlen(point);
    snprintf(folder, sizeof folder, "%s%s%s", root, point, group);
    double least = read(folder);
    for (char *slash; (slash = strrchr(folder, '/')) && slash >= folder + top;) {
        *slash = '\0';
        least = fmin(least, read(folder));
    }
    return least;
}

static double limit_in(const char *root, struct hierarchy hierarchy)
{
    char group[PATH_MAX];
    FILE *mounts =
        find_group(root, hierarchy.controller, group) ? open_in(root, "proc/self/mountinfo") : NULL;
    if (!mounts)
        return INFINITY;

    double least = INFINITY;
    char *line = NULL;
    size_t capacity = 0;
    while (getline(&line, &capacity, mounts) > 0) {
        struct mount mount;
        const char *path =
            parse_mount(line, hierarchy.controller, &mount) ? below(group, mount.top) : NULL;
        if (path)
            least = fmin(least, least_on_the_way_up(root, mount.point, path, hierarchy.read));
    }
    free(line);
    fclose(mounts);
    return least;
}

double limits_cpu_quota_under(const char *root)
{
    const double cores = fmin(limit_in(root, (struct hierarchy){"cpu", read_cpu_1}),
                              limit_in(root, (struct hierarchy){"", read_cpu_2}));
    return isinf(cores) ? 0 : cores;
}

int64_t limits_memory_under(const char *root)
{
    const double installed = (double)sysconf(_SC_PHYS_PAGES) * (double)sysconf(_SC_PAGESIZE);
    const double node = KIB * read_field(root, "proc/meminfo", "MemAvailable:", installed / KIB);
    const double container = fmin(limit_in(root, (struct hierarchy){"memory", read_memory_1}),
                                  limit_in(root, (struct hierarchy){"", read_memory_2}));
    return (int64_t)fmax(fmin(node, container), LIMITS_LEAST_MEMORY);
}

double limits_cpu_quota(void)
{
    return limits_cpu_quota_under("");
}

int64_t limits_memory(void)
{
    return limits_memory_under("");
}

int64_t limits_addresses(void)
{
    struct rlimit limit;
    if (getrlimit(RLIMIT_AS, &limit) != 0 || limit.rlim_cur >= INT64_MAX)
        return INT64_MAX;
    const int64_t pages = (int64_t)read_field("/proc/self", "statm", "", 0);
    return (int64_t)limit.rlim_cur - pages * sysconf(_SC_PAGESIZE);
}
