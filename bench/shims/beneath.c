#include "shims/beneath.h"

#include "support/program.h"

#include <dlfcn.h>
#include <stdio.h>
#include <string.h>

/* The benchmarks do not link the shims, so they look up what shims/lapack/shared.h declares. */
static void *of_shim(const char *symbol)
{
    void *address = dlsym(RTLD_DEFAULT, symbol);
    Dl_info library;
    if (!address || !dladdr(address, &library) || !strstr(library.dli_fname, "libsluice_shim_"))
        die("no shim has %s: put 'sluice run --' before this program", symbol);
    return address;
}

void *shim_routine(const char *name)
{
    char symbol[32];
    snprintf(symbol, sizeof symbol, "%s_", name);
    return of_shim(symbol);
}

void *real_routine(const char *name)
{
    char symbol[32];
    snprintf(symbol, sizeof symbol, "%s_", name);
    void *(*find)(const char *, const void *, const void *) = of_shim("sluice_shim_find");
    void *real = find(symbol, of_shim(symbol), NULL);
    if (!real)
        die("no library has %s", symbol);
    return real;
}

static int64_t taken_before_real_calls;

void begin_real_calls(void)
{
    void (*begin)(void) = of_shim("sluice_shim_begin_passing");
    taken_before_real_calls = calls_taken();
    begin();
}

void end_real_calls(void)
{
    void (*end)(void) = of_shim("sluice_shim_end_passing");
    end();
    if (calls_taken() != taken_before_real_calls)
        die("a shim took a call of the peer's");
}

int64_t calls_taken(void)
{
    int64_t (*count)(void) = of_shim("sluice_shim_calls_taken");
    return count();
}

int64_t shim_min_size(void)
{
    int64_t (*size)(void) = of_shim("sluice_shim_min_size");
    return size();
}
