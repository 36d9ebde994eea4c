#include "support/libraries.h"

#include "support/table.h"

#include <dlfcn.h>
#include <stdio.h>
#include <string.h>

const struct library *linked_library(void)
{
    static const struct library linked = {"",      dgemm_,  dpotrf_, dgetrf_,
                                          dgeqrf_, dsposv_, dsgesv_, .set_threads = NULL};
    return &linked;
}

static void identify(void *handle, struct library *library)
{
    const char *(*openblas)(void) = dlsym(handle, "openblas_get_config");
    void (*mkl)(char *, int) = dlsym(handle, "MKL_Get_Version_String");
    char text[256] = "", version[16] = "";
    if (openblas) {
        sscanf(openblas(), "OpenBLAS %15s", version);
    } else if (mkl) {
        mkl(text, sizeof text - 1);
        sscanf(strstr(text, "Version") ? strstr(text, "Version") : "", "Version %15[0-9.]",
               version);
    }
    /* A variable may have put OpenBLAS on a slower kernel than its best. */
    const char *(*kernel)(void) = dlsym(handle, "openblas_get_corename");
    snprintf(library->name, sizeof library->name, "%s %s%s%s", openblas ? "OpenBLAS" : "MKL",
             version, kernel ? "/" : "", kernel ? kernel() : "");
    library->handle = handle;
    library->set_threads =
        dlsym(handle, openblas ? "openblas_set_num_threads" : "MKL_Set_Num_Threads");
    library->get_threads =
        dlsym(handle, openblas ? "openblas_get_num_threads" : "MKL_Get_Max_Threads");
}

/* Bound deeply, so that its LAPACK calls its own BLAS, and not the one that is linked. */
static bool load(const char *path, struct library *library)
{
    void *handle = dlopen(path, RTLD_NOW | RTLD_LOCAL | RTLD_DEEPBIND);
    if (!handle)
        return false;
    *library = (struct library){.gemm = dlsym(handle, "dgemm_"),
                                .potrf = dlsym(handle, "dpotrf_"),
                                .getrf = dlsym(handle, "dgetrf_"),
                                .geqrf = dlsym(handle, "dgeqrf_"),
                                .sposv = dlsym(handle, "dsposv_"),
                                .sgesv = dlsym(handle, "dsgesv_")};
    identify(handle, library);
    return true;
}

static bool runs_threads(const struct library *library, int threads)
{
    if (!library->set_threads || !library->get_threads)
        return false;
    library->set_threads(threads);
    return library->get_threads() == threads;
}

int libraries_open(const char *benchmark, int threads, struct library out[MAX_LIBRARIES])
{
    static const char *const files[] = {BENCH_FILES "/peers/lib/libopenblas.so.0",
                                        BENCH_FILES "/peers/lib/libmkl_rt.so"};
    out[0] = *linked_library();
    identify(RTLD_DEFAULT, &out[0]);
    int count = runs_threads(&out[0], threads);
    for (int i = 0; i < COUNT_OF(files); i++)
        count += load(files[i], &out[count]) && runs_threads(&out[count], threads);

    char names[MAX_LIBRARIES * (sizeof out->name + 2)] = "";
    for (int i = 0; i < count; i++)
        snprintf(names + strlen(names), sizeof names - strlen(names), "%s%s", i ? ", " : "",
                 out[i].name);
    if (count)
        table_note("%s: the fastest is taken of %s", benchmark, names);
    else
        table_note("%s: unmeasured, as no OpenBLAS or MKL can run %d threads", benchmark, threads);
    return count;
}

void library_use_threads(const struct library *library, int threads)
{
    if (!runs_threads(library, threads))
        die("%s no longer takes %d threads", library->name, threads);
}
