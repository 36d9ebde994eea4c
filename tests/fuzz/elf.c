/* Programs and libraries, as `sluice run` reads them. It accepts those that import dgemm_. */
#include "fuzz/targets.h"

#include "cli/run_elf.h"

bool fuzz_elf(char *bytes, size_t size)
{
    /* Without the NUL that follows, so that a string that runs off the end is found. */
    char *exact = malloc(size ? size : 1);
    promise(exact);
    const struct elf elf = {memcpy(exact, bytes, size), size};
    bool imports = false;
    if (elf_is_native(&elf)) {
        const char *loader = elf_loader(&elf);
        promise(!loader || (loader >= exact && loader + strlen(loader) < exact + size));
        promise(elf_holds(&elf, "main", "usage") || !elf_defines(&elf, "main"));
        imports = elf_imports(&elf, "dgemm_");
    }
    free(exact);
    return imports;
}
