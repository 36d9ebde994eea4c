/* Calls that move no data of their own, but may depend on a deferred send. */
#include "deferred.h"

#define DEFINE_AFTER(action, name, parameters, arguments)                                          \
    SHIM_CALL(name, parameters, arguments)                                                         \
    {                                                                                              \
        action();                                                                                  \
        return REAL(name)(SHIM_LIST arguments);                                                    \
    }

DEFINE_AFTER(deferred_flush, Probe, (int source, int tag, MPI_Comm comm, MPI_Status *status),
             (source, tag, comm, status))
DEFINE_AFTER(deferred_flush, Mprobe,
             (int source, int tag, MPI_Comm comm, MPI_Message *message, MPI_Status *status),
             (source, tag, comm, message, status))
DEFINE_AFTER(deferred_poll, Iprobe,
             (int source, int tag, MPI_Comm comm, int *flag, MPI_Status *status),
             (source, tag, comm, flag, status))
DEFINE_AFTER(deferred_poll, Improbe,
             (int source, int tag, MPI_Comm comm, int *flag, MPI_Message *message,
              MPI_Status *status),
             (source, tag, comm, flag, message, status))

DEFINE_AFTER(deferred_flush, Buffer_detach, (void *buffer, int *size), (buffer, size))
#if HAS_LARGE_COUNTS
DEFINE_AFTER(deferred_flush, Buffer_detach_c, (void *buffer, MPI_Count *size), (buffer, size))
#endif

#if HAS_MPI_4_1
SHIM_EXPORT(Buffer_flush, (void))
{
    deferred_flush();
    return REAL(Buffer_flush)();
}

DEFINE_AFTER(deferred_flush, Buffer_iflush, (MPI_Request * request), (request))
DEFINE_AFTER(deferred_flush, Comm_flush_buffer, (MPI_Comm comm), (comm))
DEFINE_AFTER(deferred_flush, Comm_iflush_buffer, (MPI_Comm comm, MPI_Request *request),
             (comm, request))
DEFINE_AFTER(deferred_flush, Comm_detach_buffer, (MPI_Comm comm, void *buffer, int *size),
             (comm, buffer, size))
DEFINE_AFTER(deferred_flush, Comm_detach_buffer_c, (MPI_Comm comm, void *buffer, MPI_Count *size),
             (comm, buffer, size))
#endif
