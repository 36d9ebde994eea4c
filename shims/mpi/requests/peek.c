/* MPI 4.1's forms of MPI_Request_get_status for arrays. They complete nothing. */
#include "deferred.h"
#include "progress.h"
#include "requests/set.h"

#include <stdlib.h>
#include <string.h>

#if HAS_MPI_4_1

#ifdef MPI_PEEKS_AT_CONST /* as the standard has it, and MPICH 4.2 has not */
#define PEEKED const
#else
#define PEEKED
#endif

/* The program's array is constant, so the set gets a copy. */
static bool open_copy(struct set *set, struct call *call, int count, const MPI_Request requests[])
{
    deferred_poll();
    if (!shim.handles || !requests || count <= 0)
        return false;
    const size_t bytes = (size_t)count * sizeof(MPI_Request);
    MPI_Request *copy = malloc(bytes);
    if (copy && set_open(set, call, count, memcpy(copy, requests, bytes)))
        return true;
    free(copy);
    return false;
}

static int close_copy(struct set *set, int code)
{
    set_close(set, code);
    free(set->handles);
    return code;
}

static const struct request *next_finished(const struct request *request)
{
    shim_lock();
    while (request && !request_is_finished(request))
        request = request->next_in_set;
    shim_unlock();
    return request;
}

static void give_status(const struct request *request, MPI_Status statuses[], int place)
{
    if (statuses != MPI_STATUSES_IGNORE)
        status_copy(&request->status, &statuses[place]);
}

SHIM_CALL(Request_get_status_all,
          (int count, PEEKED MPI_Request requests[], int *flag, MPI_Status statuses[]),
          (count, requests, flag, statuses))
{
    struct set set;
    if (!flag || !open_copy(&set, call, count, requests))
        return REAL(Request_get_status_all)(count, requests, flag, statuses);
    const struct census census = set_advance(&set);
    const int code = REAL(Request_get_status_all)(count, set.handles, flag, statuses);
    *flag = *flag && census.finished == census.active;
    for (const struct request *ours = next_finished(set.first); ours && *flag;
         ours = next_finished(ours->next_in_set))
        give_status(ours, statuses, ours->index_in_set);
    return close_copy(&set, code);
}

SHIM_CALL(Request_get_status_any,
          (int count, PEEKED MPI_Request requests[], int *index, int *flag, MPI_Status *status),
          (count, requests, index, flag, status))
{
    struct set set;
    if (!open_copy(&set, call, count, requests))
        return REAL(Request_get_status_any)(count, requests, index, flag, status);
    const struct census census = set_advance(&set);
    const int code = REAL(Request_get_status_any)(count, set.handles, index, flag, status);
    if (code || !census.active || (*flag && *index != MPI_UNDEFINED))
        return close_copy(&set, code);
    const struct request *ours = next_finished(set.first);
    *flag = ours != NULL;
    *index = ours ? ours->index_in_set : MPI_UNDEFINED;
    if (ours)
        status_copy(&ours->status, status);
    return close_copy(&set, code);
}

SHIM_CALL(Request_get_status_some,
          (int count, PEEKED MPI_Request requests[], int *outcount, int indices[],
           MPI_Status statuses[]),
          (count, requests, outcount, indices, statuses))
{
    struct set set;
    if (!open_copy(&set, call, count, requests))
        return REAL(Request_get_status_some)(count, requests, outcount, indices, statuses);
    const struct census census = set_advance(&set);
    const int code = REAL(Request_get_status_some)(count, set.handles, outcount, indices, statuses);
    if (code || !census.active)
        return close_copy(&set, code);
    if (*outcount == MPI_UNDEFINED)
        *outcount = 0;
    for (const struct request *ours = next_finished(set.first); ours;
         ours = next_finished(ours->next_in_set)) {
        give_status(ours, statuses, *outcount);
        indices[(*outcount)++] = ours->index_in_set;
    }
    return close_copy(&set, code);
}

#endif
