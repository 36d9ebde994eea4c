/* Waits and tests on arrays. The real MPI serves its own requests, and the shim adds the others. */
#include "deferred.h"
#include "requests/set.h"

/* Of a call that fills many statuses. Once one request has failed, each holds a code. */
struct outcome {
    MPI_Status *statuses;
    int filled;
    int code;
};

static void record(struct outcome *outcome, int place, const MPI_Status *status, int code)
{
    if (outcome->statuses != MPI_STATUSES_IGNORE) {
        status_copy(status, &outcome->statuses[place]);
        for (int i = 0; code && !outcome->code && i < outcome->filled; i++)
            outcome->statuses[i].MPI_ERROR = MPI_SUCCESS;
        if (code || outcome->code)
            outcome->statuses[place].MPI_ERROR = code;
    }
    if (code && !outcome->code)
        outcome->code = MPI_ERR_IN_STATUS;
}

/* Ours have all finished, and MPI has dealt with its own, with this code. */
static int retire_all(struct set *set, int native_code, MPI_Status statuses[])
{
    if (native_code && error_class(native_code) != MPI_ERR_IN_STATUS)
        return native_code;
    struct outcome outcome = {statuses, set->count, native_code};
    MPI_Status status = {0};
    for (int index = 0, code = 0; set_retire_next(set, &index, &status, &code);)
        record(&outcome, index, &status, code);
    return outcome.code;
}

static bool have_all_finished(struct set *set)
{
    const struct census census = set_advance(set);
    return census.finished == census.active;
}

/* Some of MPI's own, such as MPICH's for files, advance only when tested; a peer may need them. */
static int wait_all(struct set *set, MPI_Status statuses[])
{
    int code = MPI_SUCCESS;
    int has_mpi_finished = false;
    for (; !have_all_finished(set); shim_pause())
        if (!has_mpi_finished && !code)
            code = REAL(Testall)(set->count, set->handles, &has_mpi_finished, statuses);
    if (!has_mpi_finished && !code)
        code = REAL(Waitall)(set->count, set->handles, statuses);
    return retire_all(set, code, statuses);
}

SHIM_CALL(Waitall, (int count, MPI_Request requests[], MPI_Status statuses[]),
          (count, requests, statuses))
{
    struct set set;
    deferred_flush();
    if (!set_open(&set, call, count, requests))
        return REAL(Waitall)(count, requests, statuses);
    return set_close(&set, wait_all(&set, statuses));
}

/* All or nothing: MPI's own are tested only once ours are sure to complete with them. */
SHIM_CALL(Testall, (int count, MPI_Request requests[], int *flag, MPI_Status statuses[]),
          (count, requests, flag, statuses))
{
    struct set set;
    deferred_poll();
    if (!flag || !set_open(&set, call, count, requests))
        return REAL(Testall)(count, requests, flag, statuses);
    *flag = false;
    int code = MPI_SUCCESS;
    if (have_all_finished(&set))
        code = REAL(Testall)(count, requests, flag, statuses);
    return set_close(&set, *flag || code ? retire_all(&set, code, statuses) : code);
}

static int test_any(struct set *set, int *index, int *flag, MPI_Status *status)
{
    struct census census = set_count(set);
    if (!census.finished) {
        const int code = REAL(Testany)(set->count, set->handles, index, flag, status);
        if (code || !census.active || (*flag && *index != MPI_UNDEFINED))
            return code;
        set_advance(set);
    }
    int code = MPI_SUCCESS;
    *index = MPI_UNDEFINED;
    *flag = set_retire_next(set, index, status, &code);
    return code;
}

SHIM_CALL(Testany, (int count, MPI_Request requests[], int *index, int *flag, MPI_Status *status),
          (count, requests, index, flag, status))
{
    struct set set;
    deferred_poll();
    if (!index || !flag || !status_is_valid(status) || !set_open(&set, call, count, requests))
        return REAL(Testany)(count, requests, index, flag, status);
    return set_close(&set, test_any(&set, index, flag, status));
}

SHIM_CALL(Waitany, (int count, MPI_Request requests[], int *index, MPI_Status *status),
          (count, requests, index, status))
{
    struct set set;
    deferred_flush();
    if (!index || !status_is_valid(status) || !set_open(&set, call, count, requests))
        return REAL(Waitany)(count, requests, index, status);
    for (int flag = false;; shim_pause()) {
        const int code = test_any(&set, index, &flag, status);
        if (code || flag)
            return set_close(&set, code);
    }
}

static int test_some(struct set *set, int *outcount, int indices[], MPI_Status statuses[])
{
    const struct census census = set_advance(set);
    const int native_code = REAL(Testsome)(set->count, set->handles, outcount, indices, statuses);
    if (!census.active || (native_code && error_class(native_code) != MPI_ERR_IN_STATUS))
        return native_code;
    struct outcome outcome = {statuses, *outcount == MPI_UNDEFINED ? 0 : *outcount, native_code};
    MPI_Status status = {0};
    for (int index = 0, code = 0; set_retire_next(set, &index, &status, &code); outcome.filled++) {
        indices[outcome.filled] = index;
        record(&outcome, outcome.filled, &status, code);
    }
    *outcount = outcome.filled;
    return outcome.code;
}

SHIM_CALL(Testsome,
          (int count, MPI_Request requests[], int *outcount, int indices[], MPI_Status statuses[]),
          (count, requests, outcount, indices, statuses))
{
    struct set set;
    deferred_poll();
    if (!set_open(&set, call, count, requests))
        return REAL(Testsome)(count, requests, outcount, indices, statuses);
    return set_close(&set, test_some(&set, outcount, indices, statuses));
}

SHIM_CALL(Waitsome,
          (int count, MPI_Request requests[], int *outcount, int indices[], MPI_Status statuses[]),
          (count, requests, outcount, indices, statuses))
{
    struct set set;
    deferred_flush();
    if (!set_open(&set, call, count, requests))
        return REAL(Waitsome)(count, requests, outcount, indices, statuses);
    for (;; shim_pause()) {
        const int code = test_some(&set, outcount, indices, statuses);
        if (code || *outcount != 0)
            return set_close(&set, code);
    }
}
