/*
 * Calls without data that may block, or that a program may poll. A peer may need one of our
 * deferred sends before it does its part, so MPI gets those first.
 */
#include "deferred.h"
#include "orphans.h"
#include "versions.h"

#define AFTER(action, name, parameters, arguments)                                                 \
    SHIM_CALL(name, parameters, arguments)                                                         \
    {                                                                                              \
        action();                                                                                  \
        return REAL(name)(SHIM_LIST arguments);                                                    \
    }
#define BLOCKS(...) AFTER(deferred_flush, __VA_ARGS__)
#define POLLS(...) AFTER(deferred_poll, __VA_ARGS__)

/* MPICH waits until every request on the communicator is freed, and we hold those of orphans. */
SHIM_CALL(Comm_disconnect, (MPI_Comm * comm), (comm))
{
    deferred_flush();
    if (comm)
        orphans_await(*comm);
    return REAL(Comm_disconnect)(comm);
}

#if HAS_MPI_4_1
SHIM_EXPORT(Buffer_flush, (void))
{
    deferred_flush();
    return REAL(Buffer_flush)();
}
#endif

/* clang-format off */
BLOCKS(Barrier, (MPI_Comm comm), (comm))

/* Probes */
BLOCKS(Probe, (int source, int tag, MPI_Comm comm, MPI_Status *status), (source, tag, comm, status))
BLOCKS(Mprobe, (int source, int tag, MPI_Comm comm, MPI_Message *message, MPI_Status *status),
       (source, tag, comm, message, status))
POLLS(Iprobe, (int source, int tag, MPI_Comm comm, int *flag, MPI_Status *status),
      (source, tag, comm, flag, status))
POLLS(Improbe,
      (int source, int tag, MPI_Comm comm, int *flag, MPI_Message *message, MPI_Status *status),
      (source, tag, comm, flag, message, status))

/* The buffers of buffered sends */
#define BUFFER_OF(Owner)                                                                           \
    BLOCKS(Owner##_flush_buffer, (MPI_##Owner owner), (owner))                                     \
    BLOCKS(Owner##_iflush_buffer, (MPI_##Owner owner, MPI_Request *request), (owner, request))     \
    BLOCKS(Owner##_detach_buffer, (MPI_##Owner owner, void *buffer, int *size),                    \
           (owner, buffer, size))                                                                  \
    BLOCKS(Owner##_detach_buffer_c, (MPI_##Owner owner, void *buffer, MPI_Count *size),            \
           (owner, buffer, size))
BLOCKS(Buffer_detach, (void *buffer, int *size), (buffer, size))
SINCE_MPI_4(BLOCKS(Buffer_detach_c, (void *buffer, MPI_Count *size), (buffer, size)))
SINCE_MPI_4_1(BLOCKS(Buffer_iflush, (MPI_Request *request), (request))
              BUFFER_OF(Comm) BUFFER_OF(Session))

/* Communicators */
BLOCKS(Comm_dup, (MPI_Comm comm, MPI_Comm *out), (comm, out))
BLOCKS(Comm_dup_with_info, (MPI_Comm comm, MPI_Info info, MPI_Comm *out), (comm, info, out))
BLOCKS(Comm_create, (MPI_Comm comm, MPI_Group group, MPI_Comm *out), (comm, group, out))
BLOCKS(Comm_create_group, (MPI_Comm comm, MPI_Group group, int tag, MPI_Comm *out),
       (comm, group, tag, out))
BLOCKS(Comm_split, (MPI_Comm comm, int colour, int key, MPI_Comm *out), (comm, colour, key, out))
BLOCKS(Comm_split_type, (MPI_Comm comm, int kind, int key, MPI_Info info, MPI_Comm *out),
       (comm, kind, key, info, out))
BLOCKS(Comm_set_info, (MPI_Comm comm, MPI_Info info), (comm, info))
BLOCKS(Comm_free, (MPI_Comm *comm), (comm))
BLOCKS(Intercomm_create,
       (MPI_Comm local, int leader, MPI_Comm bridge, int remote_leader, int tag, MPI_Comm *out),
       (local, leader, bridge, remote_leader, tag, out))
BLOCKS(Intercomm_merge, (MPI_Comm comm, int is_high, MPI_Comm *out), (comm, is_high, out))

/* Topologies */
BLOCKS(Cart_create,
       (MPI_Comm comm, int dimensions, const int sizes[], const int periods[], int reorder,
        MPI_Comm *out),
       (comm, dimensions, sizes, periods, reorder, out))
BLOCKS(Cart_sub, (MPI_Comm comm, const int kept[], MPI_Comm *out), (comm, kept, out))
BLOCKS(Graph_create,
       (MPI_Comm comm, int nodes, const int ends[], const int edges[], int reorder, MPI_Comm *out),
       (comm, nodes, ends, edges, reorder, out))
BLOCKS(Dist_graph_create,
       (MPI_Comm comm, int nodes, const int sources[], const int degrees[], const int targets[],
        const int weights[], MPI_Info info, int reorder, MPI_Comm *out),
       (comm, nodes, sources, degrees, targets, weights, info, reorder, out))
BLOCKS(Dist_graph_create_adjacent,
       (MPI_Comm comm, int in_degree, const int sources[], const int in_weights[], int out_degree,
        const int targets[], const int out_weights[], MPI_Info info, int reorder, MPI_Comm *out),
       (comm, in_degree, sources, in_weights, out_degree, targets, out_weights, info, reorder, out))

/* Dynamic processes */
BLOCKS(Comm_accept, (const char *port, MPI_Info info, int root, MPI_Comm comm, MPI_Comm *out),
       (port, info, root, comm, out))
BLOCKS(Comm_connect, (const char *port, MPI_Info info, int root, MPI_Comm comm, MPI_Comm *out),
       (port, info, root, comm, out))
BLOCKS(Comm_join, (int descriptor, MPI_Comm *out), (descriptor, out))
BLOCKS(Comm_spawn,
       (const char *command, char *words[], int most, MPI_Info info, int root, MPI_Comm comm,
        MPI_Comm *out, int codes[]),
       (command, words, most, info, root, comm, out, codes))
BLOCKS(Comm_spawn_multiple,
       (int count, char *commands[], char **words[], const int most[], const MPI_Info infos[],
        int root, MPI_Comm comm, MPI_Comm *out, int codes[]),
       (count, commands, words, most, infos, root, comm, out, codes))
BLOCKS(Lookup_name, (const char *service, MPI_Info info, char *port), (service, info, port))

/* Windows */
#define ALLOCATES(name, Unit)                                                                      \
    BLOCKS(name,                                                                                   \
           (MPI_Aint size, Unit unit, MPI_Info info, MPI_Comm comm, void *base, MPI_Win *out),     \
           (size, unit, info, comm, base, out))
ALLOCATES(Win_allocate, int)
ALLOCATES(Win_allocate_shared, int)
SINCE_MPI_4(ALLOCATES(Win_allocate_c, MPI_Aint) ALLOCATES(Win_allocate_shared_c, MPI_Aint))
BLOCKS(Win_create_dynamic, (MPI_Info info, MPI_Comm comm, MPI_Win *out), (info, comm, out))
BLOCKS(Win_set_info, (MPI_Win win, MPI_Info info), (win, info))
BLOCKS(Win_free, (MPI_Win *win), (win))
BLOCKS(Win_fence, (int mode, MPI_Win win), (mode, win))
BLOCKS(Win_post, (MPI_Group group, int mode, MPI_Win win), (group, mode, win))
BLOCKS(Win_start, (MPI_Group group, int mode, MPI_Win win), (group, mode, win))
BLOCKS(Win_complete, (MPI_Win win), (win))
BLOCKS(Win_wait, (MPI_Win win), (win))
BLOCKS(Win_lock, (int kind, int rank, int mode, MPI_Win win), (kind, rank, mode, win))
BLOCKS(Win_lock_all, (int mode, MPI_Win win), (mode, win))
BLOCKS(Win_unlock, (int rank, MPI_Win win), (rank, win))
BLOCKS(Win_unlock_all, (MPI_Win win), (win))
BLOCKS(Win_flush, (int rank, MPI_Win win), (rank, win))
BLOCKS(Win_flush_all, (MPI_Win win), (win))
BLOCKS(Win_flush_local, (int rank, MPI_Win win), (rank, win))
BLOCKS(Win_flush_local_all, (MPI_Win win), (win))
POLLS(Win_test, (MPI_Win win, int *is_over), (win, is_over))
POLLS(Win_sync, (MPI_Win win), (win))

/* Files */
BLOCKS(File_open, (MPI_Comm comm, const char *path, int mode, MPI_Info info, MPI_File *out),
       (comm, path, mode, info, out))
BLOCKS(File_close, (MPI_File *file), (file))
BLOCKS(File_sync, (MPI_File file), (file))
BLOCKS(File_preallocate, (MPI_File file, MPI_Offset size), (file, size))
BLOCKS(File_set_size, (MPI_File file, MPI_Offset size), (file, size))
BLOCKS(File_set_info, (MPI_File file, MPI_Info info), (file, info))
BLOCKS(File_set_atomicity, (MPI_File file, int is_atomic), (file, is_atomic))
BLOCKS(File_set_view,
       (MPI_File file, MPI_Offset offset, MPI_Datatype element, MPI_Datatype view,
        const char *datarep, MPI_Info info),
       (file, offset, element, view, datarep, info))
BLOCKS(File_seek_shared, (MPI_File file, MPI_Offset offset, int whence), (file, offset, whence))
BLOCKS(File_get_position_shared, (MPI_File file, MPI_Offset *offset), (file, offset))

/* These name a buffer, but the call that began the access has checked it. */
#define ENDS_ACCESS(read, write)                                                                   \
    BLOCKS(read, (MPI_File file, void *base, MPI_Status *status), (file, base, status))            \
    BLOCKS(write, (MPI_File file, const void *base, MPI_Status *status), (file, base, status))
ENDS_ACCESS(File_read_all_end, File_write_all_end)
ENDS_ACCESS(File_read_at_all_end, File_write_at_all_end)
ENDS_ACCESS(File_read_ordered_end, File_write_ordered_end)

SINCE_MPI_4_OR_OPEN_MPI_5(
    BLOCKS(Barrier_init, (MPI_Comm comm, MPI_Info info, MPI_Request *request), (comm, info, request))
    BLOCKS(Comm_create_from_group,
           (MPI_Group group, const char *tag, MPI_Info info, MPI_Errhandler handler, MPI_Comm *out),
           (group, tag, info, handler, out))
    BLOCKS(Intercomm_create_from_groups,
           (MPI_Group local, int leader, MPI_Group remote, int remote_leader, const char *tag,
            MPI_Info info, MPI_Errhandler handler, MPI_Comm *out),
           (local, leader, remote, remote_leader, tag, info, handler, out))
    BLOCKS(Session_finalize, (MPI_Session *session), (session))
    POLLS(Parrived, (MPI_Request request, int partition, int *is_here),
          (request, partition, is_here)))
/* clang-format on */
