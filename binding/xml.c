/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Any machine, from hwloc's XML. */
#include <errno.h>
#include <hwloc.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "binding/assembly.h"

enum {
    MAX_FILE_BYTES = 64 << 20,
    PCI_CLASS_VGA = 0x0300,
    PCI_CLASS_3D = 0x0302,
    PCI_CLASS_DISPLAY = 0x0380,
    PCI_CLASS_ACCELERATOR = 0x1200,
};

static struct gl_cpus cpus_of(hwloc_const_cpuset_t cpuset)
{
    struct gl_cpus cpus;

    hwloc_bitmap_to_ulongs(cpuset, GL_CPUS_WORDS, cpus.words);
    return cpus;
}

static void add_parts(hwloc_topology_t topology, hwloc_obj_type_t type, enum gl_part kind,
                      struct gl_machine *machine)
{
    struct gl_cpus left = machine->cpus;

    /* Memory without CPUs, as a GPU's, has the cpuset of its neighbours, and comes after theirs. */
    for (hwloc_obj_t object = NULL;
         (object = hwloc_get_next_obj_by_type(topology, type, object));) {
        struct gl_cpus part = cpus_of(object->cpuset);

        if (kind == GL_PART_NUMA && object->os_index >= GL_MAX_CPUS)
            continue;
        gl_cpus_restrict(&part, &left);
        gl_cpus_subtract(&left, &part);
        gl_machine_add_part(machine, kind, &part, (int)object->os_index);
    }
}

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

static bool add_gpus(hwloc_topology_t topology, struct gl_machine *machine)
{
    for (hwloc_obj_t object = NULL; (object = hwloc_get_next_pcidev(topology, object));) {
        const struct hwloc_pcidev_attr_s *pci = &object->attr->pcidev;

        if (!is_gpu(pci))
            continue;

        struct gl_cpus local = cpus_of(hwloc_get_non_io_ancestor_obj(topology, object)->cpuset);

        if (gl_machine_add_gpu(machine, gl_pci_of(pci->domain, pci->bus, pci->dev, pci->func),
                               pci->vendor_id, &local) == GL_NOWHERE)
            return false;
    }
    return true;
}

static struct gl_machine *convert(hwloc_topology_t topology, const char *path,
                                  struct gl_message *error)
{
    hwloc_const_cpuset_t cpuset = hwloc_topology_get_topology_cpuset(topology);
    int last = hwloc_bitmap_last(cpuset);

    if (last < 0 || last >= GL_MAX_CPUS) {
        gl_message_set(error, "%s: a machine must have CPUs, all numbered below %d", path,
                       GL_MAX_CPUS);
        return NULL;
    }

    struct gl_cpus cpus = cpus_of(cpuset);
    struct gl_machine *machine = gl_machine_create(&cpus, error);

    if (!machine)
        return NULL;
    add_parts(topology, HWLOC_OBJ_PACKAGE, GL_PART_SOCKET, machine);
    add_parts(topology, HWLOC_OBJ_NUMANODE, GL_PART_NUMA, machine);
    add_parts(topology, HWLOC_OBJ_L3CACHE, GL_PART_CACHE, machine);
    add_parts(topology, HWLOC_OBJ_CORE, GL_PART_CORE, machine);
    gl_machine_order_cpus(machine);
    if (add_gpus(topology, machine))
        return machine;
    gl_message_set(error, "%s: more than %d GPUs", path, GL_MAX_GPUS);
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
