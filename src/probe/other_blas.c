#include "probe/other_blas.h"

#include "base/number.h"

#include <dlfcn.h>
#include <strings.h>

/* Or its inner calls would land in Sluice's own BLAS. The sanitizers forbid the flag. */
#if defined(__SANITIZE_ADDRESS__) || defined(__SANITIZE_THREAD__)
enum { OWN_SYMBOLS_FIRST = 0 };
#else
enum { OWN_SYMBOLS_FIRST = RTLD_DEEPBIND };
#endif

static void *load(const char *name)
{
    static const char *const known[][2] = {
        {"mkl", "libmkl_rt.so"},  {"mkl", "libmkl_rt.so.2"},        {"blis", "libblis.so"},
        {"blis", "libblis.so.4"}, {"openblas", "libopenblas.so.0"},
    };
    const int flags = RTLD_NOW | RTLD_LOCAL | OWN_SYMBOLS_FIRST;
    void *handle = NULL;
    bool is_known = false;
    for (int i = 0; !handle && i < COUNT_OF(known); i++) {
        if (strcasecmp(name, known[i][0]) == 0) {
            is_known = true;
            handle = dlopen(known[i][1], flags);
        }
    }
    return is_known ? handle : dlopen(name, flags);
}

sluice_status other_blas_open(const char *name, struct other_blas *out)
{
    void *handle = *name ? load(name) : NULL;
    if (!handle)
        return sluice_fail(SLUICE_EINVAL,
                           "cannot load the BLAS '%s' (%s): give a shared library's path, or mkl, "
                           "blis or openblas",
                           name, *name ? dlerror() : "the name is empty");
    out->sgemm = (gemm_fn *)dlsym(handle, "sgemm_");
    out->dgemm = (gemm_fn *)dlsym(handle, "dgemm_");
    if (!out->sgemm || !out->dgemm)
        return sluice_fail(SLUICE_EINVAL, "the library '%s' is no BLAS: it lacks %s", name,
                           out->dgemm ? "sgemm_" : "dgemm_");
    out->library = blas_library_in(handle, name);
    return SLUICE_OK;
}

int other_blas_exchange_threads(const struct other_blas *blas, bool per_thread, int threads)
{
    const struct blas_library *library = &blas->library;
    return library->exchange_threads && library->per_thread == per_thread
               ? library->exchange_threads(library, threads)
               : 0;
}

/* Each size is followed by a zero, which suits a library with 64-bit integers as well. */
void other_blas_multiply(const struct other_blas *blas, const sluice_tile tiles[3])
{
    const _Alignas(int64_t) int sizes[][2] = {
        {(int)tiles[2].rows}, {(int)tiles[2].cols}, {(int)tiles[0].cols}};
    const union scalar one = scalar_for(tiles[2].type, 1);
    const union scalar zero = scalar_for(tiles[2].type, 0);
    gemm_fn *gemm = tiles[2].type == SLUICE_F32 ? blas->sgemm : blas->dgemm;
    gemm("N", "N", sizes[0], sizes[1], sizes[2], &one, tiles[0].data, sizes[0], tiles[1].data,
         sizes[2], &zero, tiles[2].data, sizes[0], 1, 1);
}
