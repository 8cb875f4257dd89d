/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * A node's hardware: where its CPUs and GPUs are. Read-only once made. A GPU's number, throughout
 * this library, is its place in PCI order; binding/visible.h translates the other numberings.
 */
#ifndef GL_BINDING_MACHINE_H
#define GL_BINDING_MACHINE_H

#include <stdint.h>

#include "binding/cpus.h"
#include "common/message.h"

enum {
    GL_MAX_GPUS = 128,
    GL_MAX_DEVICES = 256,
    GL_PCI_TEXT_MAX = 20,
    GL_NOWHERE = -1, /* for a socket, NUMA node or GPU: not known, or more than one */
};

enum gl_vendor {
    GL_VENDOR_NVIDIA,
    GL_VENDOR_AMD,
    GL_VENDOR_INTEL,
    GL_VENDOR_OTHER,
    GL_VENDOR_COUNT,
};

struct gl_cpu {
    int16_t socket; /* counted from 0, in the order of their first CPUs */
    int16_t numa;   /* the kernel's number */
    int16_t cache;  /* the first CPU that shares its level 3 cache, or else its socket */
    int16_t core;   /* the first CPU of its core */
};

/* One PCI function. MIG instances and partitions are devices of it. */
struct gl_gpu {
    uint64_t pci;                  /* domain, bus, device and function in 32, 8, 5 and 3 bits */
    char address[GL_PCI_TEXT_MAX]; /* the same as "0000:3b:00.0" */
    char uuid[48];                 /* as a GPU variable may name it; "" if unknown */
    int minor;                     /* the N of /dev/nvidiaN */
    enum gl_vendor vendor;
    bool located; /* if not, the machine does not say where it is, and both sets hold every CPU */
    int socket;
    int numa; /* always one that has CPUs */
    struct gl_cpus numa_cpus;
    struct gl_cpus socket_cpus;
};

/* What a program counts as one GPU. */
struct gl_device {
    char file[48]; /* "/dev/nvidia0", "/dev/nvidia-caps/nvidia-cap22", "/dev/dri/renderD128" */
    int gpu;
    bool is_mig;
};

struct gl_machine {
    struct gl_cpus cpus; /* those that are online */
    int cpu_count;
    int socket_count;
    int gpu_count;
    int device_count;                /* 0 for a machine from XML */
    struct gl_cpu cpu[GL_MAX_CPUS];  /* by the kernel's number */
    int16_t order[GL_MAX_CPUS];      /* cpu_count CPUs, by socket, NUMA node, cache and core */
    struct gl_gpu gpus[GL_MAX_GPUS]; /* in PCI order */
    struct gl_device devices[GL_MAX_DEVICES]; /* each vendor's in the order of its runtime */
    bool uncounted[GL_VENDOR_COUNT]; /* a device of this vendor is missing from that order */
};

/*
 * Reads sys/ and proc/ under root, which is "/" for this machine. It needs no rights, opens no
 * device, loads no library and looks at no environment variable. A GPU whose files are damaged is
 * left out or is not located. Returns NULL, with the cause in *error, if the CPUs cannot be read.
 */
struct gl_machine *gl_machine_discover(const char *root, struct gl_message *error);

/* Reads what `lstopo FILE.xml` wrote. It starts hwloc, and hwloc its plugins: not for daemons. */
struct gl_machine *gl_machine_load_xml(const char *path, struct gl_message *error);

void gl_machine_destroy(struct gl_machine *machine);

#endif
