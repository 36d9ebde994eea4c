/* Free memory, cgroup limits and cores, read from made-up proc and sys folders. */
#include "base/number.h"
#include "machine/cpu_mask.h"
#include "machine/limits.h"
#include "machine/sysfs_cores.h"
#include "support/test.h"

#include <ftw.h>
#include <limits.h>
#include <stdio.h>
#include <sys/stat.h>
#include <sys/sysinfo.h>

static char root[32];

static int make_root(void **state)
{
    (void)state;
    snprintf(root, sizeof root, "limits.XXXXXX");
    return !mkdtemp(root);
}

static int remove_one(const char *path, const struct stat *info, int kind, struct FTW *place)
{
    (void)info, (void)kind, (void)place;
    return remove(path);
}

static int remove_root(void **state)
{
    (void)state;
    return nftw(root, remove_one, 8, FTW_DEPTH | FTW_PHYS);
}

static void put(const char *name, const char *text)
{
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%s/%s", root, name);
    for (char *slash = strchr(path, '/'); slash; slash = strchr(slash + 1, '/')) {
        *slash = '\0';
        mkdir(path, 0700);
        *slash = '/';
    }
    FILE *file = fopen(path, "w");
    require(file, "cannot write %s", path);
    fputs(text, file);
    fclose(file);
}

static int64_t node_memory(void)
{
    struct sysinfo info;
    assert_int_equal(sysinfo(&info), 0);
    return (int64_t)info.totalram * info.mem_unit;
}

static void assert_limits(double cores, int64_t memory)
{
    require(limits_cpu_quota_under(root) == cores, "the quota is %g, not %g",
            limits_cpu_quota_under(root), cores);
    assert_int_equal(limits_memory_under(root), memory);
}

static void version_2_takes_the_least_of_nested_groups(void **state)
{
    (void)state;
    put("proc/self/cgroup", "0::/job/step:0/task\n");
    put("proc/self/mountinfo", "20 1 8:1 / / rw - ext4 /dev/sda1 rw\n"
                               "30 20 0:26 / /sys/fs/cgroup rw shared:4 - cgroup2 cgroup2 rw\n");
    put("sys/fs/cgroup/job/step:0/task/cpu.max", "max 100000\n");
    put("sys/fs/cgroup/job/step:0/task/memory.max", "max\n");
    put("sys/fs/cgroup/other/cpu.max", "10000 100000\n");
    put("sys/fs/cpu.max", "10000 100000\n");
    assert_limits(0, node_memory());

    put("sys/fs/cgroup/job/step:0/cpu.max", "800000 100000\n");
    put("sys/fs/cgroup/job/cpu.max", "125000 50000\n");
    put("sys/fs/cgroup/job/step:0/memory.max", "33554432\n");
    put("sys/fs/cgroup/job/memory.max", "67108864\n");
    assert_limits(2.5, 32 * MIB);
}

static void a_container_sees_its_group_at_the_top(void **state)
{
    (void)state;
    put("proc/self/cgroup", "0::/\n");
    put("proc/self/mountinfo", "30 20 0:26 / /sys/fs/cgroup ro - cgroup2 cgroup rw,nsdelegate\n");
    put("sys/fs/cgroup/cpu.max", "50000 100000\n");
    put("sys/fs/cgroup/memory.max", "9000000000000000000\n");
    assert_limits(0.5, node_memory());
}

static void version_1_has_a_tree_for_each_controller(void **state)
{
    (void)state;
    put("proc/self/cgroup", "5:cpuset:/elsewhere\n4:memory:/docker/a/inner\n"
                            "3:cpuacct,cpu:/docker/a/inner\n0::/\n");
    put("proc/self/mountinfo",
        "31 30 0:27 / /cg/cpuset rw - cgroup cgroup rw,cpuset\n"
        "32 30 0:28 /docker/a /cg/cpu,cpuacct rw - cgroup cgroup rw,cpuacct,cpu\n"
        "33 30 0:29 /docker/a /cg/memory rw master:9 - cgroup cgroup rw,memory\n"
        "34 30 0:29 /docker/ab /cg/neighbour rw - cgroup cgroup rw,memory\n");
    put("cg/neighbour/memory.limit_in_bytes", "4096\n");
    put("cg/cpu,cpuacct/inner/cpu.cfs_quota_us", "-1\n");
    put("cg/cpu,cpuacct/inner/cpu.cfs_period_us", "100000\n");
    put("cg/memory/memory.limit_in_bytes", "9223372036854771712\n");
    assert_limits(0, node_memory());

    put("cg/cpu,cpuacct/cpu.cfs_quota_us", "300000\n");
    put("cg/cpu,cpuacct/cpu.cfs_period_us", "100000\n");
    put("cg/memory/inner/memory.limit_in_bytes", "67108864\n");
    assert_limits(3, 64 * MIB);
}

static void the_node_gives_what_is_available(void **state)
{
    (void)state;
    put("proc/meminfo", "MemTotal:  8388608 kB\nMemFree:  1024 kB\nMemAvailable:   3145728 kB\n");
    assert_limits(0, 3 * GIB);
    put("proc/meminfo", "MemTotal:  8388608 kB\nMemAvailable:  0 kB\n");
    assert_limits(0, LIMITS_LEAST_MEMORY);
}

static void version_2_leaves_out_what_is_in_use(void **state)
{
    (void)state;
    put("proc/meminfo", "MemAvailable: 1000000 kB\n");
    put("proc/self/cgroup", "0::/job/task\n");
    put("proc/self/mountinfo", "30 20 0:26 / /cg rw - cgroup2 cgroup2 rw\n");
    put("cg/job/task/memory.max", "2000000000\n");
    put("cg/job/task/memory.high", "max\n");
    put("cg/job/task/memory.current", "0\n");
    assert_limits(0, 1000000 * KIB);

    put("cg/job/task/memory.current", "1900000000\n");
    put("cg/job/task/memory.stat", "anon 900000000\nfile 1000000000\nshmem 300000000\n"
                                   "inactive_file 500000000\nactive_file 200000000\n");
    assert_limits(0, 800000000);
    put("cg/job/task/memory.high", "1950000000\n");
    assert_limits(0, 750000000);

    /* The job's limit is wider, but other tasks have nearly filled it. */
    put("cg/job/memory.max", "8000000000\n");
    put("cg/job/memory.current", "7900000000\n");
    assert_limits(0, 100000000);
    put("cg/job/memory.high", "7000000000\n");
    assert_limits(0, LIMITS_LEAST_MEMORY);
}

static void version_1_leaves_out_what_is_in_use(void **state)
{
    (void)state;
    put("proc/meminfo", "MemAvailable: 1000000 kB\n");
    put("proc/self/cgroup", "4:memory:/job/task\n");
    put("proc/self/mountinfo", "33 30 0:29 /job /cg rw - cgroup cgroup rw,memory\n");
    put("cg/memory.limit_in_bytes", "900000000\n");
    put("cg/memory.usage_in_bytes", "800000000\n");
    put("cg/memory.stat", "inactive_file 1\nactive_file 2\ntotal_cache 700000000\n"
                          "total_inactive_file 300000000\ntotal_active_file 100000000\n");
    assert_limits(0, 500000000);

    /* The counts are not taken at one moment, so the cache can exceed the usage. */
    put("cg/task/memory.usage_in_bytes", "1000\n");
    put("cg/task/memory.stat", "hierarchical_memory_limit 400000000\ntotal_active_file 5000\n");
    assert_limits(0, 400000000);
}

static void missing_or_garbled_files_limit_nothing(void **state)
{
    (void)state;
    assert_limits(0, node_memory());
    put("proc/self/cgroup", "nonsense\n\n0::/a");
    put("proc/self/mountinfo", "\n - \nx - cgroup2 a b\n1 1 0:1 / /cg rw - cgroup2 cgroup2 rw");
    put("cg/a/cpu.max", "100000 0\n");
    put("cg/a/memory.max", "");
    put("proc/meminfo", "MemAvailable: much\n");
    assert_limits(0, node_memory());
}

/* Core c has the CPUs c and c + 4, and CPU 7 is offline. The second cache spans two NUMA nodes. */
static void cores_are_grouped_by_cache_and_numa_node(void **state)
{
    (void)state;
    static const char *const siblings[] = {"0,4\n", "1,5\n", "2,6\n", "3\n"};
    put("cpu/online", "0-6\n");
    put("node/online", "0-1,3\n");
    put("node/node0/cpulist", "0,2-4,6\n");
    put("node/node1/cpulist", "1,5\n");
    for (int cpu = 0; cpu < 7; cpu++) {
        char name[64];
        snprintf(name, sizeof name, "cpu/cpu%d/topology/thread_siblings_list", cpu);
        put(name, siblings[cpu % 4]);
        snprintf(name, sizeof name, "cpu/cpu%d/cache/index2/shared_cpu_list", cpu);
        put(name, siblings[cpu % 4]);
        snprintf(name, sizeof name, "cpu/cpu%d/cache/index3/shared_cpu_list", cpu);
        put(name, cpu % 2 ? "1,3,5\n" : "0,2,4,6\n");
    }
    struct cpu_mask needed = {{0x7f}};
    struct topology found;
    assert_false(sysfs_cores_read(root, &needed, &found));
    put("node/node3/cpulist", "\n");
    assert_true(sysfs_cores_read(root, &needed, &found));

    static const int cpus[] = {0x11, 0x44, 0x08, 0x22}, domains[] = {0, 0, 1, 2};
    assert_int_equal(found.count, 4);
    for (int i = 0; i < 4; i++) {
        assert_int_equal(found.cores[i].cpus.words[0], cpus[i]);
        assert_int_equal(found.cores[i].domain, domains[i]);
    }
    topology_free(&found);
    cpu_mask_add(&needed, 7);
    assert_false(sysfs_cores_read(root, &needed, &found));
}

#define tree_test(test) cmocka_unit_test_setup_teardown(test, make_root, remove_root)

int main(void)
{
    const struct CMUnitTest tests[] = {
        tree_test(version_2_takes_the_least_of_nested_groups),
        tree_test(cores_are_grouped_by_cache_and_numa_node),
        tree_test(a_container_sees_its_group_at_the_top),
        tree_test(version_1_has_a_tree_for_each_controller),
        tree_test(the_node_gives_what_is_available),
        tree_test(version_2_leaves_out_what_is_in_use),
        tree_test(version_1_leaves_out_what_is_in_use),
        tree_test(missing_or_garbled_files_limit_nothing),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
