/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "binding/sysfs.h"

#include <ctype.h>
#include <dirent.h>
#include <fcntl.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "binding/assembly.h"

enum {
    PATH_BYTES = 256
};

struct gl_span gl_sysfs_read(struct gl_sysfs *sysfs, const char *format, ...)
{
    char path[PATH_BYTES];
    va_list arguments;

    va_start(arguments, format);
    vsnprintf(path, sizeof(path), format, arguments);
    va_end(arguments);

    int file = openat(sysfs->root, path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);

    if (file < 0)
        return (struct gl_span){0};

    /* The kernel hands over each of these files in one piece. */
    ssize_t length = read(file, sysfs->text, sizeof(sysfs->text));

    close(file);
    if (length < 0 || (size_t)length == sizeof(sysfs->text))
        return (struct gl_span){0};
    /* Some kernels end their lists of CPUs with a NUL. */
    return (struct gl_span){sysfs->text, strnlen(sysfs->text, (size_t)length)};
}

/* opendir would allocate, and a failure there would silently hide GPUs. */
void gl_sysfs_list(struct gl_sysfs *sysfs, const char *directory,
                   void (*each)(const char *name, void *context), void *context)
{
    struct dirent64 entries[16];
    int file = openat(sysfs->root, directory, O_RDONLY | O_CLOEXEC | O_DIRECTORY);
    ssize_t length;

    if (file < 0)
        return;
    while ((length = syscall(SYS_getdents64, file, entries, sizeof(entries))) > 0) {
        for (ssize_t at = 0; at < length;) {
            const struct dirent64 *entry = (const struct dirent64 *)((const char *)entries + at);

            each(entry->d_name, context);
            at += entry->d_reclen;
        }
    }
    close(file);
}

struct numbering {
    const char *prefix;
    struct gl_cpus *numbers;
};

static void add_number(const char *name, void *context)
{
    const struct numbering *numbering = context;
    struct gl_span rest = gl_span_of(name);
    uint64_t number;

    if (gl_span_skip(&rest, numbering->prefix) && gl_span_number(rest, GL_MAX_CPUS - 1, &number))
        gl_cpus_add(numbering->numbers, (int)number);
}

void gl_sysfs_numbers(struct gl_sysfs *sysfs, const char *directory, const char *prefix,
                      struct gl_cpus *numbers)
{
    *numbers = (struct gl_cpus){0};
    gl_sysfs_list(sysfs, directory, add_number, &(struct numbering){prefix, numbers});
}

struct gl_span gl_sysfs_field(struct gl_span text, const char *key)
{
    while (text.start) {
        struct gl_span line = gl_span_cut(&text, '\n');

        if (gl_span_skip(&line, key))
            return gl_span_trim(line);
    }
    return text;
}

bool gl_sysfs_hex(struct gl_span digits, uint32_t *value)
{
    digits = gl_span_trim(digits);
    gl_span_skip(&digits, "0x");
    *value = 0;
    for (size_t i = 0; i < digits.length; i++) {
        int digit = tolower((unsigned char)digits.start[i]);

        if (!isxdigit(digit))
            return false;
        *value = *value << 4 | (uint32_t)(isdigit(digit) ? digit - '0' : digit - 'a' + 10);
    }
    return digits.length > 0 && digits.length <= 8;
}

bool gl_sysfs_pci(struct gl_span address, uint64_t *pci)
{
    uint32_t domain;
    uint32_t bus;
    uint32_t device;
    uint32_t function;

    if (!gl_sysfs_hex(gl_span_cut(&address, ':'), &domain) ||
        !gl_sysfs_hex(gl_span_cut(&address, ':'), &bus) ||
        !gl_sysfs_hex(gl_span_cut(&address, '.'), &device) || !gl_sysfs_hex(address, &function))
        return false;
    *pci = gl_pci_of(domain, bus, device, function);
    return true;
}

/* The link runs through every bridge, and for virtio through a further device after the GPU. */
bool gl_sysfs_drm_pci(struct gl_sysfs *sysfs, const char *node, uint64_t *pci)
{
    char link[PATH_BYTES];

    snprintf(link, sizeof(link), "sys/class/drm/%s", node);

    ssize_t length = readlinkat(sysfs->root, link, sysfs->text, sizeof(sysfs->text));
    struct gl_span path = {sysfs->text, length > 0 ? (size_t)length : 0};
    bool found = false;

    while (path.start)
        found |= gl_sysfs_pci(gl_span_cut(&path, '/'), pci);
    return found;
}
