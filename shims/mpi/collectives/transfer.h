/*
 * A call that moves data, with a side to send and one to receive. The shim stages either or both,
 * on this rank alone, and makes the very same call of the real MPI.
 */
#ifndef SHIM_COLLECTIVES_TRANSFER_H
#define SHIM_COLLECTIVES_TRANSFER_H

#include "collectives/pattern.h"

enum form { BLOCKING, NONBLOCKING, PERSISTENT };

struct transfer {
    struct call *call;
    enum form form;
    enum pattern pattern;
    MPI_Comm comm;
    MPI_File file; /* for FILE_ACCESS */
    int root;
    struct side send, receive;

    bool is_entered;
    struct flight *flight;
};

/* Turn the sides into the arguments for the real call. After an error code, do not make it. */
int transfer_begin(struct transfer *transfer);

/* Takes the code of transfer_begin() or of the real call. A blocking call has no `request`. */
int transfer_end(struct transfer *transfer, int code, MPI_Request *request);

/* Whose error handler hears of a call that names no communicator. */
#if MPI_VERSION >= 4
#define COMM_FOR_ERRORS MPI_COMM_SELF
#else
#define COMM_FOR_ERRORS MPI_COMM_WORLD
#endif

/* What each form adds to a call. */
#define BLOCKING_PARAMETERS
#define BLOCKING_ARGUMENTS
#define BLOCKING_REQUEST NULL
#define NONBLOCKING_PARAMETERS , MPI_Request *request
#define NONBLOCKING_ARGUMENTS , request
#define NONBLOCKING_REQUEST request
#define PERSISTENT_PARAMETERS , MPI_Info info, MPI_Request *request
#define PERSISTENT_ARGUMENTS , info, request
#define PERSISTENT_REQUEST request

/*
 * Define `function` and its PMPI name. The fields that follow the lists describe the transfer, and
 * `arguments` reads the sides back from `it`.
 */
#define TRANSFER(function, FORM, parameters, arguments, ...)                                       \
    SLUICE_API __typeof__(P##function) P##function __attribute__((alias(#function)));              \
    SLUICE_API int function(SHIM_LIST parameters FORM##_PARAMETERS)                                \
    {                                                                                              \
        static struct call call = {.name = #function};                                             \
        __typeof__(&P##function) real = REAL_LOOKUP(real_function, "P" #function);                 \
        struct transfer it = {.call = &call, .form = (FORM), __VA_ARGS__};                         \
        int code = transfer_begin(&it);                                                            \
        if (!code)                                                                                 \
            code = real(SHIM_LIST arguments FORM##_ARGUMENTS);                                     \
        return transfer_end(&it, code, FORM##_REQUEST);                                            \
    }

#endif
