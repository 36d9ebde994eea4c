/* The start and the end of the shim. */
#include "deferred.h"
#include "orphans.h"

#include <sluice/mpi.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* The index of the variable's value among `choices`, whose first is the default. */
static int choose(const char *variable, const char *const choices[], const char *advice)
{
    const char *value = getenv(variable);
    if (!value || !*value)
        return 0;
    for (int i = 0; choices[i]; i++)
        if (strcmp(value, choices[i]) == 0)
            return i;
    shim_exit("%s is '%s', but must be %s", variable, value, advice);
}

static void read_settings(void)
{
    static const char *const off_or_on[] = {"0", "1", NULL};
    static const char *const on_or_off[] = {"1", "0", NULL};
    static const char *const packings[] = {
        [PACK_AUTO] = "auto", [PACK_ALWAYS] = "always", [PACK_NEVER] = "never", NULL};
    shim.reports = choose("SLUICE_REPORT", off_or_on, "0 or 1");
    shim.defers = !choose("SLUICE_MPI_DEFER", on_or_off, "0 or 1");
    shim.host_packing = choose("SLUICE_MPI_PACK", packings, "auto, always or never");
    choose("SLUICE_MPI_CUDA", off_or_on, "0 or 1"); /* sluice_mpi_is_cuda_aware() reads it */
}

/*
 * MPI has no call that tells whether a job is heterogeneous, and the shim may not ask its peers. So
 * it goes by how Open MPI was built, and by whether MPI packs a number to its own bytes and no
 * more.
 */
static bool may_convert_data(void)
{
#ifdef MPI_IS_HETEROGENEOUS
    return true;
#else
    const int number = 0x01020304;
    char packed[256] = "";
    int size = 0;
    int position = 0;
    REAL(Pack_size)(1, MPI_INT, MPI_COMM_WORLD, &size);
    REAL(Pack)(&number, 1, MPI_INT, packed, sizeof packed, &position, MPI_COMM_WORLD);
    return size != sizeof number || position != size || memcmp(packed, &number, sizeof number) != 0;
#endif
}

static int never_copy(MPI_Comm comm, int key, void *state, void *value, void *copy, int *is_copied)
{
    (void)comm, (void)key, (void)state, (void)value, (void)copy;
    *is_copied = 0;
    return MPI_SUCCESS;
}

static int stop(MPI_Comm comm, int key, void *value, void *state)
{
    (void)comm, (void)key, (void)value, (void)state;
    deferred_flush();
    orphans_drain();
    shim.is_active = false;
    if (shim.reports)
        report_write();
    requests_close();
    plans_close();
    stagings_close();
    return REAL(Comm_free)(&shim.quiet_comm);
}

/*
 * MPI_Finalize begins by deleting the attributes of MPI_COMM_SELF, the oldest last. Libraries
 * finish their communication there, so the shim stops after them.
 */
static int stop_at_finalize(void)
{
    int key = MPI_KEYVAL_INVALID;
    int code = REAL(Comm_create_keyval)(never_copy, stop, &key, NULL);
    if (!code)
        code = REAL(Comm_set_attr)(MPI_COMM_SELF, key, NULL);
    return code ? code : REAL(Comm_free_keyval)(&key);
}

static int start(void)
{
    if (may_convert_data()) {
        if (shim.reports)
            fputs("sluice: this MPI may convert data between machines, so all calls pass through\n",
                  stderr);
        return MPI_SUCCESS;
    }
    int level = MPI_THREAD_SINGLE;
    REAL(Query_thread)(&level);
    shim.is_threaded = level == MPI_THREAD_MULTIPLE;
    shim.is_cuda_aware = sluice_mpi_is_cuda_aware();

    int code = REAL(Comm_dup)(MPI_COMM_SELF, &shim.quiet_comm);
    if (!code)
        code = REAL(Comm_set_errhandler)(shim.quiet_comm, MPI_ERRORS_RETURN);
    if (!code)
        code = plans_open();
    if (!code)
        code = stop_at_finalize();
    shim.is_active = !code;
    return code;
}

SHIM_EXPORT(Init, (int *argc, char ***argv))
{
    read_settings();
    const int code = REAL(Init)(argc, argv);
    return code || shim.is_active ? code : start();
}

SHIM_EXPORT(Init_thread, (int *argc, char ***argv, int required, int *provided))
{
    read_settings();
    const int code = REAL(Init_thread)(argc, argv, required, provided);
    return code || shim.is_active ? code : start();
}

SHIM_EXPORT(Finalize, (void))
{
    deferred_flush();
    return REAL(Finalize)();
}
