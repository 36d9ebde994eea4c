#include "run_lapack.h"

#include "run_mpi.h"
#include "run_preload.h"

#include <stdlib.h>
#include <string.h>

#define COUNT_OF(array) (sizeof(array) / sizeof *(array))

/* A routine that stands for its library, and its name as it gives it to the error handler. */
struct mark {
    const char *symbol, *message;
};

static const struct mark lapack_marks[] = {
    {"dgemm_", "DGEMM "},  {"sgemm_", "SGEMM "},  {"zgemm_", "ZGEMM "},
    {"cgemm_", "CGEMM "},  {"dgetrf_", "DGETRF"}, {"dpotrf_", "DPOTRF"},
    {"zgetrf_", "ZGETRF"}, {"zpotrf_", "ZPOTRF"}, {0}};
/* Whichever routines a program calls, one of these comes with them: OpenBLAS's, Netlib's, MKL's. */
static const struct mark helper_marks[] = {{"blas_memory_alloc", "OPENBLAS_VERBOSE"},
                                           {"lsame_", " ** On entry to "},
                                           {"lsame_", "to routine %s was incorrect"},
                                           {"mkl_serv_xerbla", "MKL ERROR: Parameter"},
                                           {0}};
static const struct mark scalapack_marks[] = {{"pdgemm_", "PDGEMM"},
                                              {"psgemm_", "PSGEMM"},
                                              {"pzgemm_", "PZGEMM"},
                                              {"pcgemm_", "PCGEMM"},
                                              {0}};

/* The first that defines the first mark: a shared library has all precisions. */
static const char *shared_library(const struct program *program, const struct mark marks[])
{
    return libraries_defining(&program->libraries, marks[0].symbol);
}

/* A static link takes only what is called. Messages tell nothing where a library may serve. */
static const char *routine_inside(const struct program *program, const struct mark marks[])
{
    const bool has_library = shared_library(program, marks) != NULL;
    for (const struct mark *mark = marks; mark->symbol; mark++)
        if (has_library ? library_defines(program->image, mark->symbol)
                        : program_holds(program, mark->symbol, mark->message))
            return mark->symbol;
    return NULL;
}

static bool is_shim(const char *library)
{
    static const char prefix[] = "libsluice_shim_";
    return library && strncmp(basename(library), prefix, strlen(prefix)) == 0;
}

/* By the names in use. The shim itself probes a library whose name does not tell. */
static bool has_wide_integers(const char *library)
{
    static const char *const parts[] = {"ilp64", "blas64", "blis64", "lapack64"};
    const char *file = basename(library);
    for (size_t i = 0; i < COUNT_OF(parts); i++)
        if (strstr(file, parts[i]))
            return true;
    const char *layer = getenv("MKL_INTERFACE_LAYER");
    return strstr(file, "libmkl_rt.") && layer && strstr(layer, "ILP64");
}

static sluice_status check_integers(const char *library)
{
    if (library && has_wide_integers(library))
        return sluice_fail(SLUICE_EINVAL,
                           "%s has 64-bit integers, and the shim takes only 32-bit ones; build "
                           "the program for the LP64 version of that library",
                           library);
    return SLUICE_OK;
}

bool is_renamed_blas(const char *library)
{
    static const char *const names[] = {"dgemm_64_", "scipy_dgemm_", "scipy_dgemm_64_"};
    for (size_t i = 0; i < COUNT_OF(names); i++)
        if (library_defines(library, names[i]))
            return !library_defines(library, lapack_marks[0].symbol);
    return false;
}

static bool holds_helper(const struct program *program)
{
    for (const struct mark *mark = helper_marks; mark->symbol; mark++)
        if (program_holds(program, mark->symbol, mark->message))
            return true;
    return false;
}

/* For a program that links no ordinary BLAS. */
static sluice_status check_hidden_blas(const struct program *program)
{
    if (routine_inside(program, lapack_marks) ||
        (!shared_library(program, lapack_marks) && holds_helper(program)))
        return sluice_fail(SLUICE_EINVAL,
                           "its BLAS or LAPACK is linked statically, where no call can be "
                           "intercepted; link it to the shared library");
    for (size_t i = 0; i < program->libraries.count; i++)
        if (is_renamed_blas(program->libraries.paths[i]))
            return sluice_fail(SLUICE_EINVAL,
                               "%s has renamed its routines, so no call can be intercepted; build "
                               "the program for a BLAS with the usual names and 32-bit integers",
                               program->libraries.paths[i]);
    return SLUICE_OK;
}

sluice_status add_lapack_shim(const struct program *program, bool *has_shim)
{
    const char *library = shared_library(program, lapack_marks);
    *has_shim = is_shim(library);
    if (*has_shim)
        return SLUICE_OK;
    sluice_status status = library ? check_integers(library) : check_hidden_blas(program);
    if (status || (!library && !program->is_open_ended))
        return status;

    char path[PATH_MAX];
    if (!shim_find(LAPACK_SHIM, path))
        return sluice_fail(SLUICE_ESYSTEM, "there is no %s; install Sluice again", path);
    status = shim_preload(path, program);
    *has_shim = !status;
    return status;
}

static sluice_status abi_of_scalapack(const struct program *program, const struct mpi_abi **out)
{
    sluice_status status = check_integers(shared_library(program, scalapack_marks));
    if (!status) /* the ScaLAPACK shim would bring the LAPACK shim with it */
        status = check_integers(shared_library(program, lapack_marks));
    if (!status)
        status = abi_of_program(program, out);
    const struct mpi_abi *blacs = abi_of_mkl_blacs(program);
    if (!status && blacs && blacs != *out)
        return sluice_fail(SLUICE_EINVAL,
                           "it uses %s, but MKL's BLACS for %s; link it to %slp64 instead",
                           (*out)->name, blacs->name, (*out)->mkl_blacs);
    return status;
}

/* Nothing says that it will ever call ScaLAPACK, so nothing is worth a warning. */
static bool add_scalapack_shim_in_case(const struct program *program)
{
    const struct mpi_abi *abi = NULL;
    return !check_hidden_blas(program) && !abi_of_scalapack(program, &abi) && abi &&
           !preload_for_abi(abi->scalapack_shim, abi, program);
}

sluice_status add_scalapack_shim(const struct program *program, bool *has_shim)
{
    const char *library = shared_library(program, scalapack_marks);
    *has_shim = is_shim(library);
    if (*has_shim)
        return SLUICE_OK;
    if (routine_inside(program, scalapack_marks))
        return sluice_fail(SLUICE_EINVAL, "its ScaLAPACK is linked statically, where no call can "
                                          "be intercepted; link it to the shared library");
    if (!library) {
        *has_shim = program->is_open_ended && add_scalapack_shim_in_case(program);
        return SLUICE_OK;
    }
    const struct mpi_abi *abi = NULL;
    sluice_status status = abi_of_scalapack(program, &abi);
    if (status || !abi)
        return status;
    status = preload_for_abi(abi->scalapack_shim, abi, program);
    *has_shim = !status;
    return status;
}

sluice_status check_partly_static_lapack(const struct program *program)
{
    const char *routine =
        shared_library(program, lapack_marks) ? routine_inside(program, lapack_marks) : NULL;
    if (routine)
        return sluice_fail(SLUICE_EINVAL,
                           "%s is linked statically; link it to a shared BLAS and LAPACK alone",
                           routine);
    return SLUICE_OK;
}
