#include "layouts/beneath.h"

#include "support/program.h"

#include <dlfcn.h>

/* The shim takes the PMPI_ names too, so only the library's own handle leads past it. */
void *beneath_shim(const char *name)
{
    Dl_info library;
    void *handle = dladdr(dlsym(RTLD_DEFAULT, "PMPI_Wtick"), &library)
                       ? dlopen(library.dli_fname, RTLD_NOW | RTLD_NOLOAD)
                       : NULL;
    void *real = handle ? dlsym(handle, name) : NULL;
    if (!real)
        die("cannot find %s in the MPI library", name);
    if (real == dlsym(RTLD_DEFAULT, name))
        die("no shim takes %s: put 'sluice run --' before this program", name);
    return real;
}
