#include "run_elf.h"

#include <fcntl.h>
#include <link.h>
#include <stdint.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

typedef ElfW(Ehdr) file_header;
typedef ElfW(Phdr) segment_header;
typedef ElfW(Shdr) section_header;
typedef ElfW(Sym) symbol_entry;

bool elf_is_native(const struct elf *elf)
{
    const int own_class = sizeof(void *) == 8 ? ELFCLASS64 : ELFCLASS32;
    return elf->size >= sizeof(file_header) && memcmp(elf->bytes, ELFMAG, SELFMAG) == 0 &&
           elf->bytes[EI_CLASS] == own_class;
}

bool elf_open(const char *path, struct elf *out)
{
    const int file = open(path, O_RDONLY | O_CLOEXEC);
    if (file < 0)
        return false;
    struct stat status;
    void *bytes = MAP_FAILED;
    if (fstat(file, &status) == 0 && status.st_size > 0)
        bytes = mmap(NULL, (size_t)status.st_size, PROT_READ, MAP_PRIVATE, file, 0);
    close(file);
    if (bytes == MAP_FAILED)
        return false;

    *out = (struct elf){bytes, (size_t)status.st_size};
    if (elf_is_native(out))
        return true;
    elf_close(out);
    return false;
}

void elf_close(struct elf *elf)
{
    munmap((void *)elf->bytes, elf->size);
}

static const file_header *header_of(const struct elf *elf)
{
    return (const file_header *)elf->bytes;
}

/* NULL if the file is too short. */
static const void *part_at(const struct elf *elf, uint64_t offset, uint64_t size)
{
    return offset <= elf->size && size <= elf->size - offset ? elf->bytes + offset : NULL;
}

/* NULL too unless it is aligned, as all tables of ELF are, to the size of an address. */
static const void *table_at(const struct elf *elf, uint64_t offset, uint64_t size)
{
    return offset % sizeof(void *) ? NULL : part_at(elf, offset, size);
}

/* NULL unless its last string ends within it. */
static const char *strings_at(const struct elf *elf, uint64_t offset, uint64_t size)
{
    const char *strings = part_at(elf, offset, size);
    return strings && size && !strings[size - 1] ? strings : NULL;
}

/* NULL after the last. */
static const section_header *section_at(const struct elf *elf, size_t index)
{
    const file_header *header = header_of(elf);
    const section_header *all = table_at(elf, header->e_shoff, header->e_shnum * sizeof *all);
    return all && index < header->e_shnum ? &all[index] : NULL;
}

const char *elf_loader(const struct elf *elf)
{
    const file_header *header = header_of(elf);
    const segment_header *all = table_at(elf, header->e_phoff, header->e_phnum * sizeof *all);
    for (size_t i = 0; all && i < header->e_phnum; i++)
        if (all[i].p_type == PT_INTERP)
            return strings_at(elf, all[i].p_offset, all[i].p_filesz);
    return NULL;
}

/* A file has at most one table of each kind of symbols. */
static const section_header *section_of(const struct elf *elf, uint32_t type)
{
    const section_header *section = NULL;
    for (size_t i = 0; (section = section_at(elf, i)); i++)
        if (section->sh_type == type)
            break;
    return section;
}

/* Whether it has only the symbols that dynamic linking needs. */
static bool is_stripped(const struct elf *elf)
{
    return !section_of(elf, SHT_SYMTAB);
}

static bool table_lists(const struct elf *elf, const section_header *table, const char *symbol,
                        bool is_defined)
{
    const symbol_entry *entries = table_at(elf, table->sh_offset, table->sh_size);
    const section_header *link = section_at(elf, table->sh_link);
    const char *names = link ? strings_at(elf, link->sh_offset, link->sh_size) : NULL;
    for (size_t i = 0; entries && names && i < table->sh_size / sizeof *entries; i++)
        if ((entries[i].st_shndx != SHN_UNDEF) == is_defined &&
            entries[i].st_name < link->sh_size && strcmp(names + entries[i].st_name, symbol) == 0)
            return true;
    return false;
}

static bool lists(const struct elf *elf, const char *symbol, bool is_defined)
{
    const section_header *dynamic = section_of(elf, SHT_DYNSYM), *all = section_of(elf, SHT_SYMTAB);
    return (dynamic && table_lists(elf, dynamic, symbol, is_defined)) ||
           (all && table_lists(elf, all, symbol, is_defined));
}

bool elf_defines(const struct elf *elf, const char *symbol)
{
    return lists(elf, symbol, true);
}

bool elf_imports(const struct elf *elf, const char *symbol)
{
    return lists(elf, symbol, false);
}

bool elf_holds(const struct elf *elf, const char *symbol, const char *message)
{
    return elf_defines(elf, symbol) || (is_stripped(elf) && !elf_imports(elf, symbol) &&
                                        memmem(elf->bytes, elf->size, message, strlen(message)));
}
