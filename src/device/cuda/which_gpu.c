/* sluice_gpu_of(), which must cost next to nothing in a program that has no use for CUDA. */
#include "device/cuda/binding.h"

#include "base/number.h"

#include <dlfcn.h>
#include <link.h>
#include <sluice/packer.h>
#include <stdatomic.h>

typedef PFN_cuPointerGetAttributes_v7000 pointer_query;

static _Atomic(pointer_query) known_query;
/* The loader's count of loads, as it was before the latest search that found no driver. */
static atomic_ullong searched_at;

static int read_loads(struct dl_phdr_info *object, size_t size, void *loads)
{
    (void)size;
    *(unsigned long long *)loads = object->dlpi_adds;
    return 1; /* every object gives the same count */
}

/* A driver that it finds stays loaded. */
static pointer_query search(void)
{
    void *library = dlopen(DRIVER_LIBRARY, RTLD_LAZY | RTLD_NOLOAD);
    PFN_cuGetProcAddress_v12000 lookup = library ? dlsym(library, DRIVER_LOOKUP) : NULL;
    void *query = NULL;
    CUdriverProcAddressQueryResult found;
    if (lookup && lookup("cuPointerGetAttributes", &query, DRIVER_ABI,
                         CU_GET_PROC_ADDRESS_LEGACY_STREAM, &found))
        query = NULL;
    if (library && !query)
        dlclose(library);
    dlerror(); /* the program must not find an error of ours */
    return query;
}

static pointer_query find_query(void)
{
    pointer_query query = atomic_load_explicit(&known_query, memory_order_acquire);
    if (query)
        return query;
    unsigned long long loads = 0;
    dl_iterate_phdr(read_loads, &loads);
    if (loads == atomic_load_explicit(&searched_at, memory_order_relaxed))
        return NULL;

    query = search();
    if (query)
        atomic_store(&known_query, query);
    else
        atomic_store(&searched_at, loads);
    return query;
}

int sluice_gpu_of(const void *address)
{
    const pointer_query query = find_query();
    if (!query || driver_is_forked())
        return -1;

    struct address_facts facts = {0};
    CUpointer_attribute asked[] = {CU_POINTER_ATTRIBUTE_MEMORY_TYPE,
                                   CU_POINTER_ATTRIBUTE_IS_MANAGED,
                                   CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL};
    void *answers[] = {&facts.memory_type, &facts.is_managed, &facts.gpu_index};
    if (query(COUNT_OF(asked), asked, answers, device_address(address)))
        return -1; /* CUDA has not started, or has ended */
    driver_watch_forks();
    return is_on_a_gpu(&facts) ? (int)max64(facts.gpu_index, 0) : -1;
}
