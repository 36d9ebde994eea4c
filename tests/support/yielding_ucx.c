/*
 * Preloaded into MPICH's ranks, which spin while they wait. With more ranks than cores, each
 * message would otherwise take a whole time slice. Open MPI has an option for this.
 */
#include <dlfcn.h>
#include <sched.h>
#include <stdatomic.h>

typedef unsigned progress_fn(void *worker);
__attribute__((visibility("default"))) progress_fn ucp_worker_progress;

unsigned ucp_worker_progress(void *worker)
{
    static progress_fn *_Atomic real;
    if (!real) /* MPI may have been loaded locally, where RTLD_NEXT does not look */
        real = (progress_fn *)dlsym(dlopen("libucp.so.0", RTLD_LAZY | RTLD_NOLOAD), __func__);
    const unsigned events = real(worker);
    if (!events)
        sched_yield();
    return events;
}
