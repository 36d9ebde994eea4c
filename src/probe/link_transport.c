/*
 * What carries the messages of two ranks. Settings only say what was asked for, and each MPI has
 * its own, so it asks the kernel how much of a known message came through this process's sockets.
 */
#include "probe/link.h"

#include <dirent.h>
#include <inttypes.h>
#include <linux/tcp.h>
#include <netinet/in.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

enum { MESSAGE_BYTES = 1 << 20, TEXT = 512 };

struct openings {
    bool is_known;
    int64_t tcp_bytes; /* received so far */
    char adapter[64];  /* the device of a fast network, if one is open */
};

static void add_file(struct openings *found, DIR *files, const char *name)
{
    static const char *const adapters[] = {"/dev/infiniband/uverbs", "/dev/cxi", "/dev/hfi1",
                                           "/dev/ipath", "/dev/kgni"};
    char target[sizeof found->adapter] = "";
    if (readlinkat(dirfd(files), name, target, sizeof target - 1) < 0)
        return;
    for (int i = 0; i < COUNT_OF(adapters); i++)
        if (strncmp(target, adapters[i], strlen(adapters[i])) == 0)
            memcpy(found->adapter, target, sizeof target);

    struct tcp_info info = {0};
    socklen_t length = sizeof info;
    if (getsockopt((int)strtol(name, NULL, 10), IPPROTO_TCP, TCP_INFO, &info, &length) != 0)
        return;
    found->tcp_bytes += (int64_t)info.tcpi_bytes_received;
    found->is_known &= length > offsetof(struct tcp_info, tcpi_bytes_received); /* Linux 4.1 */
}

static struct openings look_at_open_files(void)
{
    DIR *files = opendir("/proc/self/fd");
    struct openings found = {.is_known = files != NULL};
    for (const struct dirent *file = NULL; files && (file = readdir(files));)
        add_file(&found, files, file->d_name);
    if (files)
        closedir(files);
    return found;
}

static const char *judge(struct openings before, struct openings after, bool is_within_node,
                         char evidence[TEXT])
{
    const int64_t bytes = after.tcp_bytes - before.tcp_bytes;
    if (!before.is_known || !after.is_known) {
        snprintf(evidence, TEXT, "the kernel does not count the bytes of sockets");
        return "unknown";
    }
    if (bytes >= MESSAGE_BYTES / 4) { /* a message may be striped over several networks */
        snprintf(evidence, TEXT, "%" PRId64 "%% of a message came through TCP sockets",
                 min64(100, 100 * bytes / MESSAGE_BYTES));
        return "tcp";
    }
    const bool has_adapter = !is_within_node && after.adapter[0];
    snprintf(evidence, TEXT, "a message passed by the TCP sockets%s%s",
             has_adapter ? ", and MPI has opened " : "", has_adapter ? after.adapter : "");
    if (is_within_node)
        return "shared memory";
    return has_adapter ? "rdma" : "unknown";
}

static void add_settings(char evidence[TEXT])
{
    static const char *const variables[] = {"OMPI_MCA_pml",  "OMPI_MCA_btl",     "OMPI_MCA_mtl",
                                            "UCX_TLS",       "FI_PROVIDER",      "I_MPI_FABRICS",
                                            "MPICH_NOLOCAL", "MPIR_CVAR_NOLOCAL"};
    const char *separator = "; with";
    for (int i = 0; i < COUNT_OF(variables); i++) {
        const char *value = getenv(variables[i]);
        const size_t used = strlen(evidence);
        if (value && *value) {
            snprintf(evidence + used, TEXT - used, "%s %s=%s", separator, variables[i], value);
            separator = "";
        }
    }
}

void link_find_transport(struct team *team, int peer)
{
    struct drill drill = {.kind = &ping_pong, .team = team, .peer = peer, .bytes = MESSAGE_BYTES};
    team->test = "mpi.transport";
    ping_pong.prepare(&drill);
    ping_pong.step(&drill); /* the first message may set up the connection by another way */
    const struct openings before = look_at_open_files();
    ping_pong.step(&drill);
    if (team->rank != 0 || team->status)
        return;
    if (!ping_pong.holds(&drill))
        probe_fault(team->probe, team_subject(team, peer, drill.bytes), "data arrived wrong");

    const bool is_within_node = is_on_this_node(team, peer);
    char evidence[TEXT];
    const char *transport = judge(before, look_at_open_files(), is_within_node, evidence);
    add_settings(evidence);
    team->probe->has_lost_some |=
        json_object_update_new(
            team->probe->mpi,
            json_pack("{s:s, s:o, s:s}", "transport", transport, "transport_evidence",
                      probe_text(evidence),
                      is_within_node ? "transport_within_node" : "transport_between_nodes",
                      transport)) != 0;
}
