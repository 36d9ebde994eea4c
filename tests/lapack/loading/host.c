/* As Python does, it links no BLAS, and loads each module with RTLD_LOCAL. */
#include <dlfcn.h>
#include <locale.h>
#include <stdio.h>

int main(int argc, char *argv[])
{
    setlocale(LC_NUMERIC, "");
    for (int i = 1; i < argc; i++) {
        void *module = dlopen(argv[i], RTLD_NOW | RTLD_LOCAL);
        int (*multiply)(void) = module ? (int (*)(void))dlsym(module, "multiply") : NULL;
        if (!multiply || multiply() != 0) {
            printf("%s fails: %s\n", argv[i], multiply ? "the product is wrong" : dlerror());
            return 1;
        }
    }
    return 0;
}
