/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Any machine, from hwloc's XML. */
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "binding/assembly.h"
#include "binding/topology.h"

enum {
    MAX_FILE_BYTES = 64 << 20,
    PCI_CLASS_VGA = 0x0300,
    PCI_CLASS_3D = 0x0302,
    PCI_CLASS_DISPLAY = 0x0380,
    PCI_CLASS_ACCELERATOR = 0x1200,
};

/* A server's management controller is a VGA device too, but of none of the GPU vendors. */
static bool is_gpu(const struct hwloc_pcidev_attr_s *pci)
{
    enum gl_vendor vendor = gl_vendor_of(pci->vendor_id);

    switch (pci->class_id) {
    case PCI_CLASS_3D:
    case PCI_CLASS_DISPLAY:
        return true;
    case PCI_CLASS_VGA:
        return vendor != GL_VENDOR_OTHER;
    case PCI_CLASS_ACCELERATOR:
        return vendor == GL_VENDOR_AMD;
    default:
        return false;
    }
}

static bool add_gpus(hwloc_topology_t topology, struct gl_machine *machine,
                     struct gl_message *error)
{
    for (hwloc_obj_t object = NULL; (object = hwloc_get_next_pcidev(topology, object));) {
        const struct hwloc_pcidev_attr_s *pci = &object->attr->pcidev;
        uint64_t address = gl_pci_of(pci->domain, pci->bus, pci->dev, pci->func);

        if (is_gpu(pci) && gl_machine_add_gpu(machine, address, pci->vendor_id) == GL_NOWHERE)
            return gl_message_set(error, "more than %d GPUs", GL_MAX_GPUS);
    }
    return true;
}

static struct gl_machine *convert(hwloc_topology_t topology, const char *path,
                                  struct gl_message *error)
{
    struct gl_machine *machine = gl_machine_create(error);
    struct gl_message cause;

    if (!machine ||
        (add_gpus(topology, machine, &cause) && gl_topology_read(topology, NULL, machine, &cause)))
        return machine;
    gl_message_set(error, "%s: %s", path, cause.text);
    gl_machine_destroy(machine);
    return NULL;
}

/* Without libxml2, hwloc reads neither a byte order mark nor CRLF. Returns how much is left. */
static size_t tidy(char *text, size_t length)
{
    struct gl_span rest = {text, length};
    size_t kept = 0;

    gl_span_skip(&rest, "\xef\xbb\xbf");
    for (size_t i = 0; i < rest.length; i++)
        if (rest.start[i] != '\r')
            text[kept++] = rest.start[i];
    text[kept] = '\0';
    return kept;
}

/* text has room for one byte past the limit. */
static bool read_file(const char *path, char *text, size_t *length, struct gl_message *error)
{
    FILE *file = fopen(path, "re");

    if (!file)
        return gl_message_set(error, "%s: %s", path, strerror(errno));
    *length = fread(text, 1, MAX_FILE_BYTES + 1, file);

    int cause = ferror(file) ? errno : 0;

    fclose(file);
    if (cause)
        return gl_message_set(error, "%s: %s", path, strerror(cause));
    if (*length > MAX_FILE_BYTES)
        return gl_message_set(error, "%s: larger than %d MiB", path, MAX_FILE_BYTES >> 20);
    *length = tidy(text, *length);
    return *length > 0 || gl_message_set(error, "%s: the file is empty", path);
}

static struct gl_machine *load(const char *path, const char *text, size_t length,
                               struct gl_message *error)
{
    struct gl_machine *machine = NULL;
    hwloc_topology_t topology;

    if (hwloc_topology_init(&topology) != 0) {
        gl_message_set(error, "cannot start hwloc: %s", strerror(errno));
        return NULL;
    }
    hwloc_topology_set_io_types_filter(topology, HWLOC_TYPE_FILTER_KEEP_ALL);
    if (hwloc_topology_set_xmlbuffer(topology, text, (int)length + 1) == 0 &&
        hwloc_topology_load(topology) == 0)
        machine = convert(topology, path, error);
    else
        gl_message_set(error,
                       "%s: not a topology that hwloc " HWLOC_VERSION
                       " reads; write one with \"lstopo FILE.xml\"",
                       path);
    hwloc_topology_destroy(topology);
    return machine;
}

struct gl_machine *gl_machine_load_xml(const char *path, struct gl_message *error)
{
    char *text = malloc(MAX_FILE_BYTES + 1);
    struct gl_machine *machine = NULL;
    size_t length = 0;

    if (!text)
        gl_message_set(error, "out of memory");
    else if (read_file(path, text, &length, error))
        machine = load(path, text, length, error);
    free(text);
    return machine;
}
