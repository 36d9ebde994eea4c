#include "real.h"

#include "process.h"

#include <dlfcn.h>
#include <link.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static const char front_landmark[] = "sluice_shim_find";

struct search {
    const char *symbol;
    const void *own;
};

static const void *base_of(const void *address)
{
    Dl_info info = {0};
    return address && dladdr(address, &info) ? info.dli_fbase : NULL;
}

/* The library that holds `address`, which then stays loaded; NULL for the program itself. */
static void *library_at(const void *address)
{
    Dl_info info = {0};
    struct link_map *object = NULL;
    if (!address || !dladdr1(address, &info, (void **)&object, RTLD_DL_LINKMAP))
        return NULL;
    return object->l_name[0] ? dlopen(object->l_name, RTLD_LAZY | RTLD_NOLOAD) : NULL;
}

/* A second copy of the front would forward to the first, and so on for ever. */
static bool is_in_a_front(const void *address)
{
    void *library = library_at(address);
    return library && base_of(dlsym(library, front_landmark)) == base_of(address);
}

static void *find_in(void *scope, const struct search *search)
{
    void *address = scope ? dlsym(scope, search->symbol) : NULL;
    return address && base_of(address) != base_of(search->own) && !is_in_a_front(address) ? address
                                                                                          : NULL;
}

struct object {
    int skipped;
    char path[4096];
    uintptr_t first, last;
};

static int describe_object(struct dl_phdr_info *info, size_t size, void *data)
{
    (void)size;
    struct object *object = data;
    if (object->skipped-- > 0)
        return 0;
    snprintf(object->path, sizeof object->path, "%s", info->dlpi_name);
    object->first = UINTPTR_MAX;
    object->last = 0;
    for (int i = 0; i < info->dlpi_phnum; i++) {
        const uintptr_t start = info->dlpi_addr + info->dlpi_phdr[i].p_vaddr;
        const uintptr_t end = start + info->dlpi_phdr[i].p_memsz;
        if (info->dlpi_phdr[i].p_type == PT_LOAD) {
            object->first = start < object->first ? start : object->first;
            object->last = end > object->last ? end : object->last;
        }
    }
    return 1;
}

/* One at a time, since the walk holds a lock of the loader under which nothing may be opened. */
static bool loaded_object(int index, struct object *out)
{
    out->skipped = index;
    return dl_iterate_phdr(describe_object, out);
}

static void *find_in_any_object(const struct search *search)
{
    struct object object;
    void *address = NULL;
    for (int index = 1; !address && loaded_object(index, &object); index++) {
        void *library = dlopen(object.path, RTLD_LAZY | RTLD_NOLOAD);
        address = find_in(library, search);
        if (library)
            dlclose(library);
    }
    return address;
}

static void *find_in_named_library(const struct search *search)
{
    const char *name = getenv("SLUICE_LAPACK");
    if (!name || !*name)
        return NULL;
    void *library = dlopen(name, RTLD_LAZY);
    if (!library)
        process_fail("SLUICE_LAPACK names a library that cannot be loaded: %s", dlerror());
    return find_in(library, search);
}

/* With --as-needed, a linker drops the real library if the shim has all that the program calls. */
static void *find_in_usual_libraries(const struct search *search)
{
    static const char *const names[] = {BUILD_LAPACK_LIBRARIES "liblapack.so.3", "libblas.so.3",
                                        "libopenblas.so.0", NULL};
    void *address = NULL;
    for (int i = 0; !address && names[i]; i++)
        address = find_in(dlopen(names[i], RTLD_LAZY), search);
    return address;
}

static void *find_outside_global_scope(const struct search *search, const void *caller)
{
    void *address = find_in(library_at(caller), search);
    if (!address)
        address = find_in_named_library(search);
    if (!address)
        address = find_in_any_object(search);
    return address ? address : find_in_usual_libraries(search);
}

/* A lookup that failed must not show up in the program's own dlerror(). */
static void *finish_search(void *address)
{
    dlerror();
    return address;
}

void *sluice_shim_find(const char *symbol, const void *own, const void *caller)
{
    const struct search search = {symbol, own};
    void *address = find_in(RTLD_NEXT, &search);
    return finish_search(address ? address : find_outside_global_scope(&search, caller));
}

/* The count is 1 in its low half, and negative as a whole. */
bool sluice_shim_has_wide_integers(const void *routine)
{
    typedef void scale_fn(const int64_t *n, const double *alpha, double *x, const int64_t *step);
    void *library = library_at(routine);
    scale_fn *scale = (scale_fn *)finish_search(library ? dlsym(library, "dscal_") : NULL);
    if (!scale)
        return false;
    double x = 1;
    scale(&(int64_t){INT64_MIN + 1}, &(double){2}, &x, &(int64_t){1});
    return x == 1;
}

static void warn_of_wide_integers(const void *routine)
{
    static atomic_flag has_warned = ATOMIC_FLAG_INIT;
    Dl_info info = {0};
    if (!atomic_flag_test_and_set(&has_warned) && dladdr(routine, &info))
        sluice_shim_say("%s has 64-bit integers, so all calls are left to it; for Sluice to take "
                        "them, build the program for a BLAS with 32-bit integers",
                        info.dli_fname);
}

static void narrow_to_object_of(const void *caller, struct binding *binding)
{
    const uintptr_t address = (uintptr_t)caller;
    struct object object;
    for (int index = 0; loaded_object(index, &object); index++) {
        if (address >= object.first && address <= object.last) {
            binding->first_caller = object.first;
            binding->last_caller = object.last;
            return;
        }
    }
    /* Code that was generated at run time, as by Numba. */
    binding->first_caller = address & ~(uintptr_t)0xfff;
    binding->last_caller = address | 0xfff;
}

const struct binding *binding_add(binding_list *list, const char *symbol, const void *caller)
{
    const struct search search = {symbol, front_landmark};
    struct binding *binding = malloc(sizeof *binding);
    if (!binding)
        process_fail("there is no memory to note where %s is", symbol);
    *binding = (struct binding){.last_caller = UINTPTR_MAX, .real = find_in(RTLD_NEXT, &search)};
    if (!binding->real) {
        binding->real = find_outside_global_scope(&search, caller);
        narrow_to_object_of(caller, binding);
    }
    if (!binding->real)
        process_fail("the program calls %s, but no library has it: set SLUICE_LAPACK to the path "
                     "of the real LAPACK",
                     symbol);
    binding->has_wide_integers = sluice_shim_has_wide_integers(binding->real);
    if (binding->has_wide_integers)
        warn_of_wide_integers(binding->real);

    binding->next = atomic_load(list);
    while (!atomic_compare_exchange_weak(list, &binding->next, binding))
        continue;
    return binding;
}
