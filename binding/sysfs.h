/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The kernel's small text files, in sysfs and procfs, read from under a root. */
#ifndef GL_BINDING_SYSFS_H
#define GL_BINDING_SYSFS_H

#include "binding/cpus.h"

struct gl_sysfs {
    int root; /* an open directory; paths are relative to it */
    char text[GL_CPUS_TEXT_MAX];
};

/* A file's text, until the next call. If it cannot be read whole, the start is NULL. */
struct gl_span gl_sysfs_read(struct gl_sysfs *sysfs, const char *format, ...)
    __attribute__((format(printf, 2, 3)));

/* Calls each() with the name of every entry of a directory, if there is one. */
void gl_sysfs_list(struct gl_sysfs *sysfs, const char *directory,
                   void (*each)(const char *name, void *context), void *context);

/* The N of every entry that is called prefix + N; a set of CPUs serves as a set of numbers. */
void gl_sysfs_numbers(struct gl_sysfs *sysfs, const char *directory, const char *prefix,
                      struct gl_cpus *numbers);

/* What follows the key on the first line that starts with it. */
struct gl_span gl_sysfs_field(struct gl_span text, const char *key);

/* "0000:3b:00.0" */
bool gl_sysfs_pci(struct gl_span address, uint64_t *pci);

/* The PCI function behind a node of /sys/class/drm, such as "renderD128". */
bool gl_sysfs_drm_pci(struct gl_sysfs *sysfs, const char *node, uint64_t *pci);

/* "10de" or "0x10de", up to 32 bits. */
bool gl_sysfs_hex(struct gl_span digits, uint32_t *value);

#endif
