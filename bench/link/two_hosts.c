/*
 * Runs a command on two ranks, each a host of one core, joined by a link of 1 Gbit/s each way.
 *
 * A host is a network namespace and a host name. The namespaces have no names: only the job's
 * processes hold them, so they and their link vanish with the job, however it ends.
 */
#include "support/table.h"

#include <errno.h>
#include <fcntl.h>
#include <hwloc.h>
#include <sched.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define NEAR_ADDRESS "192.0.2.1"
#define FAR_ADDRESS "192.0.2.2"
#define SUBNET "192.0.2.0/24"
/* A bucket of 1 ms, and a queue of 5 ms, as in a switch's port. */
#define THROTTLE "tbf rate 1gbit burst 128kb latency 5ms"

enum { NEAR, FAR, HOSTS };

/* Descriptors of namespaces, which stay open in mpirun. */
struct host {
    int network, name;
};

_Noreturn static void leave_unmeasured(const char *reason, const char *detail)
{
    table_note("slow_link: unmeasured, as %s (%s)", reason, detail);
    exit(EXIT_UNMEASURED);
}

/* One CPU of each of the first cores that this process may use. */
static void choose_cpus(int cpus[HOSTS])
{
    hwloc_topology_t topology = NULL;
    hwloc_bitmap_t allowed = hwloc_bitmap_alloc();
    if (!allowed || hwloc_topology_init(&topology) || hwloc_topology_load(topology) ||
        hwloc_get_cpubind(topology, allowed, 0) ||
        hwloc_topology_restrict(topology, allowed, HWLOC_RESTRICT_FLAG_REMOVE_CPULESS))
        die("cannot list the cores: %s", strerror(errno));
    for (unsigned host = 0; host < HOSTS; host++) {
        hwloc_obj_t core = hwloc_get_obj_by_type(topology, HWLOC_OBJ_CORE, host);
        if (!core)
            leave_unmeasured("each host needs a core", "this process may use only one");
        cpus[host] = hwloc_bitmap_first(core->cpuset);
    }
    hwloc_bitmap_free(allowed);
    hwloc_topology_destroy(topology);
}

static void bind_to_cpu(int cpu)
{
    cpu_set_t mask;
    CPU_ZERO(&mask);
    CPU_SET(cpu, &mask);
    if (sched_setaffinity(0, sizeof mask, &mask))
        die("cannot bind to CPU %d: %s", cpu, strerror(errno));
}

/* Its name is its address, so nothing needs to be looked up. This process is then inside it. */
static struct host create_host(const char *address)
{
    if (unshare(CLONE_NEWNET | CLONE_NEWUTS) || sethostname(address, strlen(address)))
        leave_unmeasured("it cannot make network namespaces; run it as root", strerror(errno));
    const struct host host = {open("/proc/self/ns/net", O_RDONLY),
                              open("/proc/self/ns/uts", O_RDONLY)};
    if (host.network < 0 || host.name < 0)
        leave_unmeasured("it cannot open its namespaces", strerror(errno));
    return host;
}

static void enter(struct host host)
{
    if (setns(host.network, CLONE_NEWNET) || setns(host.name, CLONE_NEWUTS))
        die("cannot enter a host's namespaces: %s", strerror(errno));
}

static void configure(const char *format, ...) SLUICE_PRINTF(1, 2);
static void configure(const char *format, ...)
{
    char command[256];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(command, sizeof command, format, arguments);
    va_end(arguments);
    if (system(command) != 0) // NOLINT(cert-env33-c): the text is this file's own
        leave_unmeasured("it needs iproute2 and a kernel with veth and tbf, and a command failed",
                         command);
}

static void plug_in(struct host host, const char *device, const char *address)
{
    enter(host);
    configure("ip link set lo up");
    configure("ip address add %s/24 dev %s", address, device);
    configure("tc qdisc add dev %s root " THROTTLE, device);
    configure("ip link set %s up", device);
}

static int open_of_launcher(long process, long descriptor)
{
    char path[64];
    snprintf(path, sizeof path, "/proc/%ld/fd/%ld", process, descriptor);
    return open(path, O_RDONLY | O_CLOEXEC);
}

/* In place of ssh. The words are PROCESS,NETWORK,NAME,CPU HOST COMMAND... */
_Noreturn static void log_in(char **words)
{
    char *rest = words[0];
    const long process = strtol(rest, &rest, 10);
    const long network = strtol(rest + (*rest == ','), &rest, 10);
    const long name = strtol(rest + (*rest == ','), &rest, 10);
    enter((struct host){open_of_launcher(process, network), open_of_launcher(process, name)});
    bind_to_cpu((int)strtol(rest + (*rest == ','), NULL, 10));

    char *line = NULL;
    size_t length = 0;
    FILE *text = open_memstream(&line, &length);
    for (char **word = words + 2; text && *word; word++)
        fprintf(text, "%s ", *word);
    if (text && fclose(text) == 0)
        execl("/bin/sh", "sh", "-c", line, (char *)NULL);
    die("cannot start a shell on the far host: %s", strerror(errno));
}

_Noreturn static void launch(struct host far, int far_cpu, int count, char **command)
{
    char agent[128];
    snprintf(agent, sizeof agent, "/proc/%d/fd/%d --log-in %d,%d,%d,%d", getpid(),
             open("/proc/self/exe", O_RDONLY), getpid(), far.network, far.name, far_cpu);
    // clang-format off
    const char *const mpirun[] = {
        BENCH_MPIRUN, "--allow-run-as-root", "-n", "2", "--bind-to", "none",
        "--host", (NEAR_ADDRESS "," FAR_ADDRESS),
        "--mca", "plm", "rsh", "--mca", "plm_rsh_agent", agent,
        "--mca", "pml", "ob1", "--mca", "btl", "self,tcp",
        "--mca", "btl_tcp_if_include", SUBNET, "--mca", "oob_tcp_if_include", SUBNET};
    // clang-format on
    char **words = allocate(COUNT_OF(mpirun) + count + 1, sizeof *words);
    memcpy(words, mpirun, sizeof mpirun);
    memcpy(words + COUNT_OF(mpirun), command, (size_t)count * sizeof *words);
    execv(words[0], words);
    die("cannot run %s: %s", words[0], strerror(errno));
}

int main(int argc, char **argv)
{
    if (argc > 4 && strcmp(argv[1], "--log-in") == 0)
        log_in(argv + 2);
    if (argc < 2 || argv[1][0] == '-')
        die("usage: %s COMMAND [ARGUMENT...]", argv[0]);

    int cpus[HOSTS];
    choose_cpus(cpus);
    const struct host far = create_host(FAR_ADDRESS), near = create_host(NEAR_ADDRESS);
    configure("ip link add near type veth peer name far netns /proc/self/fd/%d", far.network);
    plug_in(far, "far", FAR_ADDRESS);
    plug_in(near, "near", NEAR_ADDRESS);
    bind_to_cpu(cpus[NEAR]);
    launch(far, cpus[FAR], argc - 1, argv + 1);
}
