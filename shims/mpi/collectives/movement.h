/*
 * A call that moves data, with a side to send and one to receive. The shim stages either or both,
 * on this rank alone, and makes the very same call of the real MPI.
 */
#ifndef SHIM_COLLECTIVES_MOVEMENT_H
#define SHIM_COLLECTIVES_MOVEMENT_H

#include "collectives/pattern.h"
#include "deferred.h"

#include <sluice/packer.h>

enum form { BLOCKING, NONBLOCKING, PERSISTENT };

struct movement {
    struct call *call;
    enum form form;
    enum pattern pattern;
    MPI_Comm comm;
    MPI_File file; /* for FILE_ACCESS */
    int root;
    struct side send, receive;

    struct flight *flight;
};

static inline __attribute__((always_inline)) bool side_is_plain(const struct side *side)
{
    if (!side->type || side->base == MPI_IN_PLACE)
        return side->shape != TYPED;
    return side->shape == UNIFORM && plan_is_dense(side->type) &&
           sluice_gpu_of(side->base) == ON_HOST;
}

/* The common case, told without asking MPI anything: no gaps, and all on the host. */
static inline __attribute__((always_inline)) bool movement_is_plain(const struct movement *movement)
{
    /* The first block of a neighbour may be nobody's, and lie outside the array. */
    return movement->pattern != NEIGHBOUR_ALL_TO_ALL && movement->pattern != NEIGHBOUR_ALL_GATHER &&
           side_is_plain(&movement->send) && side_is_plain(&movement->receive);
}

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
 * `arguments` reads the sides back from `it`. On the first path `it` never reaches memory.
 */
#define MOVEMENT(function, FORM, parameters, arguments, ...)                                       \
    SLUICE_API __typeof__(P##function) P##function __attribute__((alias(#function)));              \
    SLUICE_API int function(SHIM_LIST parameters FORM##_PARAMETERS)                                \
    {                                                                                              \
        static struct call call = {.name = #function};                                             \
        __typeof__(&P##function) real = REAL_LOOKUP(real_function, "P" #function);                 \
        const bool is_entered = shim_enter(&call);                                                 \
        if (is_entered && (FORM) != NONBLOCKING)                                                   \
            deferred_flush();                                                                      \
        {                                                                                          \
            const struct movement it = {__VA_ARGS__};                                              \
            if (!is_entered || movement_is_plain(&it)) {                                           \
                const int code = real(SHIM_LIST arguments FORM##_ARGUMENTS);                       \
                return is_entered ? shim_leave(code) : code;                                       \
            }                                                                                      \
        }                                                                                          \
        struct movement it = {.call = &call, .form = (FORM), __VA_ARGS__};                         \
        int code = movement_begin(&it);                                                            \
        if (!code)                                                                                 \
            code = real(SHIM_LIST arguments FORM##_ARGUMENTS);                                     \
        return shim_leave(movement_end(&it, code, FORM##_REQUEST));                                \
    }

#endif
