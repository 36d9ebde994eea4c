#include "hooks.h"

#include "progress.h"

static int finish_now(struct call *call, MPI_Comm comm, struct hooks *hooks)
{
    shim_lock();
    sluice_status status = hooks->epilogue ? hooks->epilogue(hooks) : SLUICE_OK;
    shim_unlock();
    if (!status && hooks->unpacked)
        status = staging_wait(hooks->unpacked);
    const int code = shim_check(call, comm, status);
    hooks->destroy(hooks);
    return code;
}

int hooks_attach(struct call *call, MPI_Comm comm, MPI_Request *native, bool is_persistent,
                 struct hooks *hooks)
{
    /* Collectives that finish at once may share a handle, which therefore cannot be a key. */
    int is_done = 0;
    if (!is_persistent)
        REAL(Request_get_status)(*native, &is_done, MPI_STATUS_IGNORE);
    if (is_done)
        return finish_now(call, comm, hooks);

    struct message none = {.call = call, .envelope.comm = comm, .route = ROUTE_NATIVE};
    struct request *request = NULL;
    const int code = request_create(REQUEST_COLLECTIVE, &none, &request);
    if (!request)
        return code; /* MPI goes on using the hooks' memory, so they stay */
    request->hooks = hooks;
    request->handle = request->native = *native;
    request->is_persistent = is_persistent;
    if (!is_persistent)
        request_posted(request, MPI_SUCCESS);
    request_publish(request);
    return MPI_SUCCESS;
}
