/* What `sluice run` reads in the file of a program or a library. */
#ifndef SLUICE_CLI_RUN_ELF_H
#define SLUICE_CLI_RUN_ELF_H

#include <stdbool.h>
#include <stddef.h>

struct elf {
    const char *bytes;
    size_t size;
};

/* It is ELF of this process's word size, which the functions below need. */
bool elf_is_native(const struct elf *elf);

/* False, with nothing to close, unless the file is readable and native. */
bool elf_open(const char *path, struct elf *out);
void elf_close(struct elf *elf);

/* The path of its dynamic loader, valid until it is closed; NULL if it is linked statically. */
const char *elf_loader(const struct elf *elf);

bool elf_defines(const struct elf *elf, const char *symbol);
bool elf_imports(const struct elf *elf, const char *symbol);

/* Whether the code of `symbol` is inside it. If it is stripped, a `message` of that code tells. */
bool elf_holds(const struct elf *elf, const char *symbol, const char *message);

#endif
