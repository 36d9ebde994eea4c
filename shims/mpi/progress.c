#include "progress.h"

#include "deferred.h"

static struct request_queue gpu_receives = TAILQ_HEAD_INITIALIZER(gpu_receives);
static bool has_new_unpack;

static bool is_gpu_receive(const struct request *request)
{
    return request->kind == REQUEST_RECEIVE && message_is_staged_on_gpu(&request->message);
}

void request_posted(struct request *request, int code)
{
    shim_lock();
    request->code = code;
    request->stage = code ? STAGE_FINISHED : STAGE_POSTED;
    if (!code && is_gpu_receive(request))
        TAILQ_INSERT_TAIL(&gpu_receives, request, in_stage);
    shim_unlock();
}

static void note_failure(struct request *request, sluice_status status)
{
    const int code = shim_check(request->message.call, request->message.envelope.comm, status);
    if (!request->code)
        request->code = code;
}

/* One at a time, since MPICH reports an error of MPI_Testsome to MPI_COMM_WORLD's handler. */
static bool has_finished_in_mpi(struct request *request)
{
    int is_done = 0;
    request->code = request_shares_handle(request)
                        ? REAL(Request_get_status)(request->native, &is_done, &request->status)
                        : REAL(Test)(&request->native, &is_done, &request->status);
    return is_done || request->code;
}

static void finish_hooked(struct request *request)
{
    if (!request->code)
        note_failure(request, request->hooks->epilogue(request->hooks));
    request->stage = STAGE_UNPACKING;
}

static void finish_message(struct request *request)
{
    request->stage = STAGE_FINISHED;
    if (request->kind == REQUEST_RECEIVE)
        request->code = message_unpack(&request->message, request->code, &request->status);
    if (is_gpu_receive(request)) {
        TAILQ_REMOVE(&gpu_receives, request, in_stage);
        request->stage = STAGE_UNPACKING;
        has_new_unpack = true;
    }
}

void request_poll_mpi(struct request *request)
{
    if (request->partner)
        request_poll_mpi(request->partner);
    if (request->stage != STAGE_POSTED || !has_finished_in_mpi(request))
        return;
    if (request->hooks)
        finish_hooked(request);
    else
        finish_message(request);
}

/* A launch is due, so let it serve all that has arrived, whichever request the program asks for. */
static void gather_unpacks(void)
{
    for (struct request *request = TAILQ_FIRST(&gpu_receives), *next = NULL; request;
         request = next) {
        next = TAILQ_NEXT(request, in_stage);
        if (has_finished_in_mpi(request))
            finish_message(request);
    }
    has_new_unpack = false;
}

bool request_poll_gpu(struct request *request)
{
    if (request->stage == STAGE_UNPACKING) {
        if (has_new_unpack)
            gather_unpacks();
        bool is_finished = false;
        struct hooks *hooks = request->hooks;
        note_failure(request, staging_test(hooks ? hooks->unpacked : &request->message.staging,
                                           &is_finished));
        if (is_finished)
            request->stage = STAGE_FINISHED;
    }
    return request_is_finished(request);
}

bool request_advance(struct request *request)
{
    shim_lock();
    deferred_poll();
    request_poll_mpi(request);
    const bool is_finished = request_poll_gpu(request);
    shim_unlock();
    return is_finished;
}
