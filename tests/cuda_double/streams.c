/* Streams and events. Unless they are paced, nothing runs until a query or a wait forces it. */
#include "cuda_double/queue.h"

#include "base/random.h"

#include <stdlib.h>
#include <string.h>

enum { QUEUE_MOST = 1024 };

struct CUevent_st {
    struct object object;
    struct point point;
    int patience; /* the queries that it refuses before it forces its work */
    bool follows_pieces;
};

CUstream busy[BUSY_MOST];
int busy_count;

static void remove_first(CUstream stream)
{
    struct operation *first = stream->first;
    stream->first = first->next;
    stream->finished++;
    stream->later_pieces -= first->part == LATER_PIECE;
    free(first);
    for (int i = 0; !stream->first && i < busy_count; i++)
        if (busy[i] == stream)
            busy[i] = busy[--busy_count];
}

void streams_abandon(CUcontext context)
{
    for (int i = busy_count - 1; i >= 0; i--) {
        CUstream stream = busy[i];
        while (stream->first && (!context || stream->object.context == context))
            remove_first(stream);
    }
}

void stream_finish_first(CUstream stream)
{
    struct operation *operation = stream->first;
    if (operation->run && machine.counts.operations++ == machine.crash_at) {
        machine.crashed = true;
        streams_abandon(NULL);
        return;
    }
    if (operation->run)
        operation->run(operation->args);
    remove_first(stream);
}

/* Finish the next operation of the stream, or of the one that it waits for. */
static void step(CUstream stream)
{
    while (!reached(stream->first->awaited))
        stream = stream->first->awaited.stream;
    stream_finish_first(stream);
}

/* Other streams get ahead by chance. */
static CUresult force(struct point point)
{
    if (machine.pace.on)
        paced_wait(point);
    while (busy_count > 0 && !reached(point))
        step(random_below(&machine.random, 3) ? point.stream
                                              : busy[random_below(&machine.random, busy_count)]);
    return machine.crashed ? CUDA_ERROR_ILLEGAL_ADDRESS : CUDA_SUCCESS;
}

static void append(CUstream stream, struct operation *operation)
{
    if (stream->first) {
        stream->last->next = operation;
    } else {
        REQUIRE(busy_count < BUSY_MOST, "too many streams have work");
        busy[busy_count++] = stream;
        stream->first = operation;
    }
    stream->last = operation;
    stream->queued++;
    stream->later_pieces += operation->part == LATER_PIECE;
}

const char *streams_use(const struct allocation *allocation)
{
    for (int i = 0; i < busy_count; i++)
        for (const struct operation *op = busy[i]->first; op; op = op->next)
            for (int r = 0; r < op->region_count; r++)
                if (op->regions[r].allocation == allocation)
                    return op->name;
    return NULL;
}

static CUstream own_stream(const char *call, CUstream stream)
{
    CUcontext context = current_context();
    if (stream && stream != CU_STREAM_LEGACY) {
        check_mine(call, stream, STREAM);
        return stream;
    }
    if (!context->default_stream)
        context->default_stream = object_create(STREAM, sizeof *stream);
    return context->default_stream;
}

static bool is_starved(const struct work *work)
{
    if (work->cost.engine != ENGINE_COMPUTE || work->cost.part == LATER_PIECE)
        return false;
    const int64_t launch = machine.counts.launches++;
    return launch >= machine.starved_from && launch < machine.starved_until;
}

CUresult stream_queue(CUstream stream, const struct work *work)
{
    stream = own_stream(work->name, stream);
    if (is_starved(work))
        return CUDA_ERROR_OUT_OF_MEMORY;
    struct operation *operation = allocate(sizeof *operation + work->args_bytes);
    operation->name = work->name;
    operation->run = work->run;
    operation->part = work->cost.part;
    bool pageable = false;
    for (const struct access *a = work->accesses; a < work->accesses + MAX_ACCESSES; a++) {
        if (a->width > 0 && a->height > 0) {
            const struct region region = memory_resolve(work->name, a);
            operation->regions[operation->region_count++] = region;
            pageable |= !region.allocation;
        }
    }
    memcpy(operation->args, work->args, work->args_bytes);
    if (machine.pace.on)
        paced_adopt(operation, work);
    machine.counts.bytes[work->cost.engine] += work->cost.bytes;
    check_for_races(stream, operation);
    append(stream, operation);

    if (!pageable && stream->queued - stream->finished - stream->later_pieces <= QUEUE_MOST)
        return CUDA_SUCCESS;
    note_synchronisation(pageable ? "a copy of pageable memory" : "a full launch queue");
    return force(end_of(stream));
}

CUresult cuStreamCreate(CUstream *phStream, unsigned int Flags)
{
    BEGIN(NEEDS_CONTEXT);
    REQUIRE(Flags == CU_STREAM_NON_BLOCKING, "a blocking stream would serialise with stream 0");
    *phStream = object_create(STREAM, sizeof **phStream);
    return CUDA_SUCCESS;
}

CUresult cuStreamCreateWithPriority(CUstream *phStream, unsigned int flags, int priority)
{
    const CUresult result = cuStreamCreate(phStream, flags);
    if (result == CUDA_SUCCESS)
        (*phStream)->priority = priority;
    return result;
}

CUresult cuStreamDestroy(CUstream hStream)
{
    BEGIN(NEEDS_HEALTH);
    check_alive(__func__, hStream, STREAM);
    REQUIRE(!hStream->first, "a stream was destroyed before its work had finished");
    hStream->object.alive = false;
    return CUDA_SUCCESS;
}

CUresult cuStreamSynchronize(CUstream hStream)
{
    BEGIN(NEEDS_NO_CAPTURE);
    note_synchronisation(__func__);
    return force(end_of(own_stream(__func__, hStream)));
}

CUresult cuStreamWaitEvent(CUstream hStream, CUevent hEvent, unsigned int Flags)
{
    BEGIN(NEEDS_CONTEXT);
    REQUIRE(Flags == CU_EVENT_WAIT_DEFAULT, "graphs are not modelled");
    check_alive(__func__, hEvent, EVENT);
    CUstream stream = own_stream(__func__, hStream);
    if (!reached(hEvent->point)) {
        struct operation *operation = allocate(sizeof *operation);
        operation->awaited = hEvent->point;
        append(stream, operation);
    }
    return CUDA_SUCCESS;
}

CUresult cuEventCreate(CUevent *phEvent, unsigned int Flags)
{
    BEGIN(NEEDS_CONTEXT);
    REQUIRE(Flags & CU_EVENT_DISABLE_TIMING, "timed events are not modelled");
    *phEvent = object_create(EVENT, sizeof **phEvent);
    return CUDA_SUCCESS;
}

CUresult cuEventDestroy(CUevent hEvent)
{
    BEGIN(NEEDS_HEALTH);
    check_alive(__func__, hEvent, EVENT);
    hEvent->object.alive = false;
    return CUDA_SUCCESS;
}

CUresult cuEventRecord(CUevent hEvent, CUstream hStream)
{
    BEGIN(NEEDS_CONTEXT);
    check_mine(__func__, hEvent, EVENT);
    CUstream stream = own_stream(__func__, hStream);
    hEvent->point = end_of(stream);
    hEvent->follows_pieces = stream->first && stream->last->part != WHOLE;
    const bool straggler = random_below(&machine.random, 16) == 0;
    hEvent->patience = random_below(&machine.random, straggler ? 16 : 3);
    return CUDA_SUCCESS;
}

/* A launch in pieces gets a little further with each query. */
static bool is_late(CUevent event)
{
    if (!event->follows_pieces)
        return event->patience-- > 0;
    for (int steps = 1 + random_below(&machine.random, 3); steps && !reached(event->point); steps--)
        step(event->point.stream);
    return !reached(event->point);
}

CUresult cuEventQuery(CUevent hEvent)
{
    BEGIN(NEEDS_NO_CAPTURE);
    check_alive(__func__, hEvent, EVENT);
    REQUIRE(hEvent->point.stream, "an event that was never recorded would count as complete");
    if (!reached(hEvent->point) && (machine.pace.on || is_late(hEvent)))
        return CUDA_ERROR_NOT_READY;
    return force(hEvent->point);
}
