/*
 * A call that moves data, with a side to send and one to receive. The shim stages either or both,
 * on this rank alone, and makes the very same call of the real MPI.
 */
#ifndef SHIM_COLLECTIVES_MOVEMENT_H
#define SHIM_COLLECTIVES_MOVEMENT_H

#include "collectives/pattern.h"

enum form { BLOCKING, NONBLOCKING, PERSISTENT };

struct movement {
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
int movement_begin(struct movement *movement);

/* Takes the code of movement_begin() or of the real call. A blocking call has no `request`. */
int movement_end(struct movement *movement, int code, MPI_Request *request);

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
 * Define `function` and its PMPI name. The fields that follow the lists describe the movement, and
 * `arguments` reads the sides back from `it`.
 */
#define MOVEMENT(function, FORM, parameters, arguments, ...)                                       \
    SLUICE_API __typeof__(P##function) P##function __attribute__((alias(#function)));              \
    SLUICE_API int function(SHIM_LIST parameters FORM##_PARAMETERS)                                \
    {                                                                                              \
        static struct call call = {.name = #function};                                             \
        __typeof__(&P##function) real = REAL_LOOKUP(real_function, "P" #function);                 \
        struct movement it = {.call = &call, .form = (FORM), __VA_ARGS__};                         \
        int code = movement_begin(&it);                                                            \
        if (!code)                                                                                 \
            code = real(SHIM_LIST arguments FORM##_ARGUMENTS);                                     \
        return movement_end(&it, code, FORM##_REQUEST);                                            \
    }

#endif
