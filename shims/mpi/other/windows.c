/*
 * One-sided calls with a buffer. A window cannot be staged, since its peers reach it without a call
 * on this rank, so GPU memory goes to an MPI that takes it and is otherwise refused.
 */
#include "other/guard.h"
#include "versions.h"

/* A CUDA-aware Open MPI documents GPU memory only for windows, MPI_Put and MPI_Get. */
enum level { BASIC, ADVANCED };
#ifdef OPEN_MPI
static const enum level level_of_mpi = BASIC;
#else
static const enum level level_of_mpi = ADVANCED;
#endif

static bool mpi_takes_gpus(enum level level)
{
    return shim.is_cuda_aware && level <= level_of_mpi;
}

static const char *why_not(void)
{
    return shim.is_cuda_aware
               ? "this MPI takes no GPU buffer in this call; use MPI_Put, MPI_Get or host memory"
               : "one-sided calls take GPU memory only on a CUDA-aware MPI; use host memory";
}

/* NOLINTBEGIN(bugprone-macro-parentheses): their arguments are types and names */
/* clang-format off */

#define ACCESS(name, level, parameters, arguments, touches_gpu)                                    \
    GUARDED(name, parameters, arguments,                                                           \
            !mpi_takes_gpus(level) && target != MPI_PROC_NULL && (touches_gpu),                    \
            refuse_on_window(call, win, why_not()))

#define ORIGIN_PARAMETERS(Count) void *origin, Count count, MPI_Datatype type
#define ORIGIN_ARGUMENTS origin, count, type
#define TARGET_PARAMETERS(Count)                                                                   \
    int target, MPI_Aint offset, Count target_count, MPI_Datatype target_type
#define TARGET_ARGUMENTS target, offset, target_count, target_type
#define WINDOW_PARAMETERS MPI_Win win
#define WINDOW_ARGUMENTS win
#define REQUEST_PARAMETERS MPI_Win win, MPI_Request *request
#define REQUEST_ARGUMENTS win, request

#define COPY(name, Count, END, level, qualifier)                                                   \
    ACCESS(name, level,                                                                            \
           (qualifier ORIGIN_PARAMETERS(Count), TARGET_PARAMETERS(Count), END##_PARAMETERS),       \
           (ORIGIN_ARGUMENTS, TARGET_ARGUMENTS, END##_ARGUMENTS), is_on_gpu(ORIGIN_ARGUMENTS))
#define PUT(name, Count, END, level) COPY(name, Count, END, level, const)
#define GET(name, Count, END, level) COPY(name, Count, END, level, )

#define ACCUMULATE(name, Count, END, level)                                                        \
    ACCESS(name, level,                                                                            \
           (const ORIGIN_PARAMETERS(Count), TARGET_PARAMETERS(Count), MPI_Op op,                   \
            END##_PARAMETERS),                                                                     \
           (ORIGIN_ARGUMENTS, TARGET_ARGUMENTS, op, END##_ARGUMENTS), is_on_gpu(ORIGIN_ARGUMENTS))

#define GET_ACCUMULATE(name, Count, END, level)                                                    \
    ACCESS(name, level,                                                                            \
           (const ORIGIN_PARAMETERS(Count), void *result, Count result_count,                      \
            MPI_Datatype result_type, TARGET_PARAMETERS(Count), MPI_Op op, END##_PARAMETERS),      \
           (ORIGIN_ARGUMENTS, result, result_count, result_type, TARGET_ARGUMENTS, op,             \
            END##_ARGUMENTS),                                                                      \
           (op != MPI_NO_OP && is_on_gpu(ORIGIN_ARGUMENTS)) ||                                     \
               is_on_gpu(result, result_count, result_type))

#define BOTH_WIDTHS(DEFINE, name, ...)                                                             \
    DEFINE(name, int, __VA_ARGS__) SINCE_MPI_4(DEFINE(name##_c, MPI_Count, __VA_ARGS__))

#define CREATE(name, Unit)                                                                         \
    GUARDED(name,                                                                                  \
            (void *base, MPI_Aint size, Unit unit, MPI_Info info, MPI_Comm comm, MPI_Win *win),    \
            (base, size, unit, info, comm, win),                                                   \
            !mpi_takes_gpus(BASIC) && is_on_gpu(base, size, MPI_BYTE),                             \
            shim_refuse(call, comm, why_not()))

/* NOLINTEND(bugprone-macro-parentheses) */

CREATE(Win_create, int)
SINCE_MPI_4(CREATE(Win_create_c, MPI_Aint))
GUARDED(Win_attach, (MPI_Win win, void *base, MPI_Aint size), (win, base, size),
        !mpi_takes_gpus(BASIC) && is_on_gpu(base, size, MPI_BYTE),
        refuse_on_window(call, win, why_not()))

BOTH_WIDTHS(PUT, Put, WINDOW, BASIC)
BOTH_WIDTHS(GET, Get, WINDOW, BASIC)
BOTH_WIDTHS(PUT, Rput, REQUEST, ADVANCED)
BOTH_WIDTHS(GET, Rget, REQUEST, ADVANCED)
BOTH_WIDTHS(ACCUMULATE, Accumulate, WINDOW, ADVANCED)
BOTH_WIDTHS(ACCUMULATE, Raccumulate, REQUEST, ADVANCED)
BOTH_WIDTHS(GET_ACCUMULATE, Get_accumulate, WINDOW, ADVANCED)
BOTH_WIDTHS(GET_ACCUMULATE, Rget_accumulate, REQUEST, ADVANCED)

ACCESS(Fetch_and_op, ADVANCED,
       (const void *origin, void *result, MPI_Datatype type, int target, MPI_Aint offset, MPI_Op op,
        MPI_Win win),
       (origin, result, type, target, offset, op, win),
       (op != MPI_NO_OP && is_on_gpu(origin, 1, type)) || is_on_gpu(result, 1, type))
ACCESS(Compare_and_swap, ADVANCED,
       (const void *origin, const void *compare, void *result, MPI_Datatype type, int target,
        MPI_Aint offset, MPI_Win win),
       (origin, compare, result, type, target, offset, win),
       is_on_gpu(origin, 1, type) || is_on_gpu(compare, 1, type) || is_on_gpu(result, 1, type))
/* clang-format on */
