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

/* The program still holds MPI's request, so this must not free it. */
static void poll_collective(struct request *request)
{
    int is_done = 0;
    request->code = REAL(Request_get_status)(request->native, &is_done, &request->status);
    if (!is_done && !request->code)
        return;
    if (!request->code && request->hooks->epilogue)
        note_failure(request, request->hooks->epilogue(request->hooks));
    request->stage = request->hooks->unpacked ? STAGE_UNPACKING : STAGE_FINISHED;
}

/* One at a time, since MPICH reports an error of MPI_Testsome to MPI_COMM_WORLD's handler. */
static void poll_message(struct request *request)
{
    int is_done = 0;
    request->code = REAL(Test)(&request->native, &is_done, &request->status);
    if (!is_done && !request->code)
        return;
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
    if (request->stage != STAGE_POSTED)
        return;
    if (request->kind == REQUEST_COLLECTIVE)
        poll_collective(request);
    else
        poll_message(request);
}

/* A launch is due, so let it serve all that has arrived, whichever request the program asks for. */
static void gather_unpacks(void)
{
    for (struct request *request = TAILQ_FIRST(&gpu_receives), *next = NULL; request;
         request = next) {
        next = TAILQ_NEXT(request, in_stage);
        poll_message(request);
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
