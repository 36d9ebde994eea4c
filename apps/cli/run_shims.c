#include "run_shims.h"

#include "run_lapack.h"
#include "run_mpi.h"
#include "run_preload.h"
#include "run_wheels.h"

#include <stdio.h>

static const struct {
    const char *name;
    sluice_status (*add)(const struct program *program, bool *has_shim);
} shims[] = {{"LAPACK", add_lapack_shim}, {"ScaLAPACK", add_scalapack_shim}, {"MPI", add_mpi_shim}};

void shims_add(struct session *session, const struct program *program, bool reports)
{
    bool has_any = false;
    bool has_warned = false;
    for (size_t i = 0; i < sizeof shims / sizeof *shims; i++) {
        bool has_shim = false;
        if (shims[i].add(program, &has_shim)) {
            session_advise(session, "warning: '%s' runs without the %s shim: %s", program->name,
                           shims[i].name, sluice_error_message());
            has_warned = true;
        }
        has_any |= has_shim;
        if (has_warned && program->is_privileged) /* the others would fail alike */
            return;
    }
    if (has_any && (check_partly_static_lapack(program) || check_wheels(program)))
        session_advise(session, "warning: some calls of '%s' cannot be intercepted: %s",
                       program->name, sluice_error_message());
    if (reports && !has_any && !has_warned)
        session_warn(session,
                     "there will be no report: '%s' links no BLAS, LAPACK or MPI; if one of its "
                     "libraries loads them later, write 'sluice run -- env %s'",
                     program->name, program->name);
}

bool shims_describe(size_t index, char *text, size_t capacity)
{
    if (index > 2 * ABI_COUNT)
        return false;
    const char *shim = LAPACK_SHIM;
    const char *prefix = "";
    const char *library = "LAPACK";
    if (index > 0) {
        const struct mpi_abi *abi = &mpi_abis[(index - 1) % ABI_COUNT];
        const bool is_scalapack = index <= ABI_COUNT;
        shim = is_scalapack ? abi->scalapack_shim : abi->mpi_shim;
        prefix = is_scalapack ? "ScaLAPACK on " : "";
        library = abi->name;
    }
    char path[PATH_MAX];
    snprintf(text, capacity, "for %s%s: %s", prefix, library,
             shim_find(shim, path) ? path : "not built");
    return true;
}
