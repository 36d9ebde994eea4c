/* For calls whose GPU buffers the shim cannot stage: they go to MPI or are refused by name. */
#ifndef SHIM_OTHER_GUARD_H
#define SHIM_OTHER_GUARD_H

#include "deferred.h"

/* Whether MPI would touch GPU memory, other than managed, for these arguments. */
bool is_on_gpu(const void *base, MPI_Count count, MPI_Datatype type);

/* As shim_refuse(), for the error handler of a file or a window. */
int refuse_on_file(struct call *call, MPI_File file, const char *why);
int refuse_on_window(struct call *call, MPI_Win win, const char *why);

/* Define a call that may block, and that returns `refusal` if `is_refused`. */
#define GUARDED(name, parameters, arguments, is_refused, refusal)                                  \
    SHIM_CALL(name, parameters, arguments)                                                         \
    {                                                                                              \
        deferred_flush();                                                                          \
        return (is_refused) ? (refusal) : REAL(name)(SHIM_LIST arguments);                         \
    }

#endif
