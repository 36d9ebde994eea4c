#include "run_mpi.h"

#include "run_elf.h"
#include "run_preload.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { OPEN_MPI, MPICH, ABI_COUNT };

static const struct abi {
    const char *setting, *name, *shim;
    const char *version;           /* in the name of its library */
    const char *launcher_variable; /* which only its own mpirun sets */
    const char *inner_function;    /* whose name its messages hold, even in a stripped program */
} abis[ABI_COUNT] = {
    [OPEN_MPI] = {"openmpi", "Open MPI", "mpi_openmpi", ".so.40", "OMPI_COMM_WORLD_SIZE",
                  "ompi_mpi_init"},
    [MPICH] = {"mpich", "MPICH", "mpi_mpich", ".so.12", "MPI_LOCALNRANKS", "MPII_Init_thread"},
};

/* Every MPI defines it, and profilers do not. */
static const char mark_of_mpi[] = "PMPI_Init";

static bool is_set(const char *variable)
{
    const char *value = getenv(variable);
    return value && *value;
}

/* The name alone would not do: Open MPI 1.10 was libmpi.so.12 too. */
static sluice_status abi_of_library(const char *path, const struct abi **out)
{
    *out = &abis[library_defines(path, "ompi_mpi_comm_world") ? OPEN_MPI : MPICH];
    if (strstr(basename(path), (*out)->version))
        return SLUICE_OK;
    return sluice_fail(SLUICE_EINVAL,
                       "its MPI, %s, has an unknown ABI; link it to Open MPI (libmpi%s), or to "
                       "MPICH or a relative (*%s)",
                       path, abis[OPEN_MPI].version, abis[MPICH].version);
}

static bool holds_mpi(const char *image)
{
    struct elf elf;
    if (!elf_open(image, &elf))
        return false;
    bool holds = elf_defines(&elf, mark_of_mpi);
    for (int i = 0; !holds && i < ABI_COUNT && elf_is_stripped(&elf); i++)
        holds = memmem(elf.bytes, elf.size, abis[i].inner_function, strlen(abis[i].inner_function));
    elf_close(&elf);
    return holds;
}

static sluice_status abi_of_setting(const char *setting, const struct abi **out)
{
    for (int i = 0; i < ABI_COUNT; i++)
        if (strcmp(setting, abis[i].setting) == 0)
            *out = &abis[i];
    if (*out || strcmp(setting, "none") == 0)
        return SLUICE_OK;
    return sluice_fail(SLUICE_EINVAL, "SLUICE_MPI must be openmpi, mpich or none, not '%s'",
                       setting);
}

/* Other launchers serve both MPIs, and a wrong guess would crash the program. */
static sluice_status abi_of_launcher(const struct abi **out)
{
    for (int i = 0; !*out && i < ABI_COUNT; i++)
        if (is_set(abis[i].launcher_variable))
            *out = &abis[i];
    if (!*out && (is_set("PMIX_RANK") || is_set("PMI_RANK")))
        return sluice_fail(SLUICE_EINVAL,
                           "it links no MPI, and this launcher does not say which it will load; "
                           "set SLUICE_MPI to openmpi, mpich or none");
    return SLUICE_OK;
}

/* `*out` stays NULL if there is no sign of MPI. */
static sluice_status abi_of_program(const struct program *program, const struct abi **out)
{
    const char *library = libraries_defining(&program->libraries, mark_of_mpi);
    if (library)
        return abi_of_library(library, out);
    if (holds_mpi(program->image))
        return sluice_fail(SLUICE_EINVAL, "its MPI is linked statically, where no call can be "
                                          "intercepted; link it to the shared MPI library");
    const char *setting = getenv("SLUICE_MPI");
    return setting && *setting ? abi_of_setting(setting, out) : abi_of_launcher(out);
}

sluice_status add_mpi_shim(const struct program *program, bool *has_shim)
{
    *has_shim = libraries_named(&program->libraries, "libsluice_shim_mpi_") != NULL;
    const struct abi *abi = NULL;
    sluice_status status = *has_shim ? SLUICE_OK : abi_of_program(program, &abi);
    if (status || !abi)
        return status;

    char shim[PATH_MAX];
    if (!shim_find(abi->shim, shim))
        return sluice_fail(SLUICE_ESYSTEM,
                           "it uses %s, but there is no %s; build Sluice again with that MPI's "
                           "mpicc on the PATH",
                           abi->name, shim);
    status = shim_preload(shim, program);
    *has_shim = !status;
    return status;
}

bool describe_mpi_shim(size_t index, char *text, size_t capacity)
{
    if (index >= ABI_COUNT)
        return false;
    char shim[PATH_MAX];
    snprintf(text, capacity, "for %s: %s", abis[index].name,
             shim_find(abis[index].shim, shim) ? shim : "not built");
    return true;
}
