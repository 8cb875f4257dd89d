/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "cli/doctor/doctor.h"

#include <limits.h>
#include <link.h>
#include <string.h>

enum {
    MAX_SYMBOLS = 1 << 16
};

static const char wanted[] = "plugin_version";

static bool read_at(FILE *file, uint64_t offset, void *to, size_t size)
{
    return offset <= LONG_MAX && fseek(file, (long)offset, SEEK_SET) == 0 &&
           fread(to, size, 1, file) == 1;
}

static bool read_section(FILE *file, const ElfW(Ehdr) * header, size_t index, ElfW(Shdr) * section)
{
    return index < header->e_shnum &&
           read_at(file, header->e_shoff + index * sizeof *section, section, sizeof *section);
}

static bool find_symbol(FILE *file, const ElfW(Ehdr) * header, ElfW(Sym) * symbol)
{
    ElfW(Shdr) symbols = {0};
    ElfW(Shdr) names;
    char name[sizeof wanted];

    for (size_t i = 0; symbols.sh_type != SHT_DYNSYM; i++) {
        if (!read_section(file, header, i, &symbols))
            return false;
    }
    if (!read_section(file, header, symbols.sh_link, &names))
        return false;
    for (size_t i = 0; i < symbols.sh_size / sizeof *symbol && i < MAX_SYMBOLS; i++) {
        if (!read_at(file, symbols.sh_offset + i * sizeof *symbol, symbol, sizeof *symbol))
            return false;
        if (read_at(file, names.sh_offset + symbol->st_name, name, sizeof name) &&
            memcmp(name, wanted, sizeof name) == 0)
            return symbol->st_shndx != SHN_UNDEF;
    }
    return false;
}

bool gl_plugin_version(FILE *file, struct gl_plugin_version *version, struct gl_message *error)
{
    ElfW(Ehdr) header;
    ElfW(Sym) symbol;
    ElfW(Shdr) home;

    if (!read_at(file, 0, &header, sizeof header) || memcmp(header.e_ident, ELFMAG, SELFMAG) != 0 ||
        header.e_type != ET_DYN || header.e_shentsize != sizeof home)
        return gl_message_set(error, "not a shared library for this machine");
    if (!find_symbol(file, &header, &symbol) ||
        !read_section(file, &header, symbol.st_shndx, &home) ||
        !read_at(file, home.sh_offset + (symbol.st_value - home.sh_addr), &version->number,
                 sizeof version->number))
        return gl_message_set(error, "cut short, or not a Slurm plugin: it has no %s", wanted);
    version->is_writable = home.sh_flags & SHF_WRITE;
    return true;
}
