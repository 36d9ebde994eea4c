#include "real.h"

#include "shim.h"

#include <dlfcn.h>
#include <link.h>
#include <pthread.h>
#include <stdio.h>
#include <string.h>

#ifdef OPEN_MPI
static const char our_abi[] = "Open MPI";
#else
static const char our_abi[] = "MPICH";
#endif

/* Every MPI has it, and the shim does not. */
static const char landmark[] = "PMPI_Get_library_version";

static void *library;

struct search {
    int skipped;
    char path[4096];
};

static int copy_path(struct dl_phdr_info *object, size_t size, void *data)
{
    (void)size;
    struct search *search = data;
    if (search->skipped-- > 0)
        return 0;
    snprintf(search->path, sizeof search->path, "%s", object->dlpi_name);
    return 1;
}

/* Each is opened outside the walk, which holds a lock of the loader. */
static void *search_loaded_objects(void)
{
    for (int index = 0;; index++) {
        struct search search = {index, ""};
        if (!dl_iterate_phdr(copy_path, &search))
            return NULL;
        void *object = dlopen(search.path, RTLD_LAZY | RTLD_NOLOAD);
        if (!object)
            continue;
        void *address = dlsym(object, landmark);
        dlclose(object);
        if (address)
            return address;
    }
}

static const char *abi_of(const char *path)
{
    if (strstr(path, "libmpi_abi"))
        return "the MPI 5 ABI";
    return dlsym(library, "ompi_mpi_comm_world") ? "Open MPI" : "MPICH";
}

static void open_library(void)
{
    void *address = dlsym(RTLD_NEXT, landmark);
    if (!address)
        address = search_loaded_objects();
    Dl_info place = {0};
    if (address && dladdr(address, &place))
        library = dlopen(place.dli_fname, RTLD_LAZY | RTLD_NOLOAD);
    if (!library || !place.dli_fname)
        shim_exit("the program calls MPI, but has loaded no shared library of Open MPI or MPICH: "
                  "run it without the shim");
    const char *abi = abi_of(place.dli_fname);
    if (strcmp(abi, our_abi) != 0)
        shim_exit("the program uses %s (%s), but this shim was built for %s: preload the "
                  "libsluice_shim_mpi that matches the program",
                  abi, place.dli_fname, our_abi);
}

static void *find(void *scope, const char *name)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, open_library);
    void *address = dlsym(scope, name);
    if (!address)
        address = dlsym(library, name);
    if (!address)
        shim_exit("the program's MPI has no %s: build the shim for that MPI", name);
    return address;
}

void *real_function(const char *name)
{
    return find(RTLD_NEXT, name);
}

/* A program may hold its own copy of a library's variable, which the library then uses too. */
void *real_variable(const char *name)
{
    return find(RTLD_DEFAULT, name);
}
