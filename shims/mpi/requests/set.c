#include "requests/set.h"

#include "deferred.h"
#include "progress.h"

bool set_gather(struct set *set, struct call *call, int count, MPI_Request handles[])
{
    *set = (struct set){count, handles, NULL};
    struct request **last = &set->first;
    shim_lock();
    for (int i = 0; i < count; i++) {
        struct request *request = request_look_up(handles[i]);
        if (!request || request->is_in_set) /* an array that lists one twice is in error */
            continue;
        handles[i] = MPI_REQUEST_NULL;
        request->is_in_set = true;
        request->index_in_set = i;
        *last = request;
        last = &request->next_in_set;
    }
    *last = NULL;
    shim_unlock();
    if (set->first)
        shim_took(call, 0);
    return set->first != NULL;
}

int set_close(struct set *set, int code)
{
    for (struct request *request = set->first; request; request = request->next_in_set) {
        set->handles[request->index_in_set] = request->handle;
        request->is_in_set = false;
    }
    return code;
}

struct census set_count(const struct set *set)
{
    struct census census = {0, 0};
    shim_lock();
    for (const struct request *request = set->first; request; request = request->next_in_set) {
        census.active += request->stage != STAGE_INACTIVE;
        census.finished += request_is_finished(request);
    }
    shim_unlock();
    return census;
}

struct census set_advance(struct set *set)
{
    shim_lock();
    deferred_poll();
    for (struct request *request = set->first; request; request = request->next_in_set)
        request_poll_mpi(request);
    for (struct request *request = set->first; request; request = request->next_in_set)
        request_poll_gpu(request);
    shim_unlock();
    return set_count(set);
}

bool set_retire_next(struct set *set, int *index, MPI_Status *status, int *code)
{
    struct request **link = &set->first;
    shim_lock();
    while (*link && !request_is_finished(*link))
        link = &(*link)->next_in_set;
    shim_unlock();
    struct request *request = *link;
    if (!request)
        return false;
    *link = request->next_in_set;
    request->is_in_set = false;
    *index = request->index_in_set;
    *code = request_retire(request, &set->handles[*index], status);
    return true;
}
