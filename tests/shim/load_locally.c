/* load_locally MODULE: run a module's module_main(), with its MPI out of the global scope. */
#include <dlfcn.h>
#include <stdio.h>

int main(int argc, char **argv)
{
    void *module = argc == 2 ? dlopen(argv[1], RTLD_NOW | RTLD_LOCAL) : NULL;
    int (*const run)(void) = module ? dlsym(module, "module_main") : NULL;
    if (run)
        return run();
    fprintf(stderr, "The module cannot be loaded: %s\n", dlerror());
    return 1;
}
