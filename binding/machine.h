/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * A node's hardware: where its CPUs and GPUs are. A GPU's number, throughout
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
    GL_MAX_NICS = 64,
    GL_PCI_TEXT_MAX = 20,
    GL_NOWHERE = -1, /* for a socket, NUMA node, GPU or card: not known, or more than one */
};

enum gl_vendor {
    GL_VENDOR_NVIDIA,
    GL_VENDOR_AMD,
    GL_VENDOR_INTEL,
    GL_VENDOR_OTHER,
    GL_VENDOR_COUNT,
};

struct gl_cpu {
    int16_t socket; /* hwloc's logical index */
    int16_t numa;   /* the kernel's number */
    int16_t cache;  /* the first CPU that shares its level 3 cache, or else its socket */
    int16_t core;   /* the first CPU of its core */
};

/* One PCI function. MIG instances and partitions are devices of it. */
struct gl_gpu {
    uint64_t pci;                  /* domain, bus, device and function in 32, 8, 5 and 3 bits */
    char address[GL_PCI_TEXT_MAX]; /* the same as "0000:3b:00.0" */
    char uuid[48];                 /* as a GPU variable may name it; "" if unknown */
    char model[48];                /* NVIDIA's only */
    int minor;                     /* the N of /dev/nvidiaN */
    int tiles;                     /* Intel's only; 0 is as 1 */
    enum gl_vendor vendor;
    bool located; /* if not, nothing says where it is, and all three sets hold every CPU */
    int socket;
    int numa;                 /* always one that has CPUs */
    int nic;                  /* the nearest network card */
    struct gl_cpus near_cpus; /* the nearest: a cache group, if hwloc knows one */
    struct gl_cpus numa_cpus;
    struct gl_cpus socket_cpus;
};

struct gl_nic {
    char name[64]; /* "mlx5_0", "eth1" */
    int port;      /* an RDMA device's first active one; else 0 */
    int socket;
    int numa;
};

/* A device file. */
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
    int nic_count;
    int device_count;                /* 0 for a machine from XML */
    struct gl_cpu cpu[GL_MAX_CPUS];  /* by the kernel's number */
    int16_t order[GL_MAX_CPUS];      /* cpu_count CPUs, in hwloc's order, which is Slurm's too */
    struct gl_gpu gpus[GL_MAX_GPUS]; /* in PCI order */
    struct gl_nic nics[GL_MAX_NICS];
    struct gl_device devices[GL_MAX_DEVICES]; /* each vendor's in the order of its runtime */
    bool uncounted[GL_VENDOR_COUNT]; /* a device of this vendor is missing from that order */
};

/*
 * Reads sys/ and proc/ under root, which is "/" for this machine: the CPUs and each device's place
 * with hwloc, in a child process, and the GPUs' device files from their drivers. It needs no
 * rights, opens no device, loads no library and obeys no environment variable. A GPU whose files
 * are damaged is left out or is not located. Returns NULL, with the cause in *error, if the CPUs
 * cannot be read.
 */
struct gl_machine *gl_machine_discover(const char *root, struct gl_message *error);

/* Whether a driver there has a GPU. It does not start hwloc, and so takes next to no time. */
bool gl_machine_has_gpus(const char *root);

/* Reads what `lstopo FILE.xml` wrote. It starts hwloc, and hwloc its plugins: not for daemons. */
struct gl_machine *gl_machine_load_xml(const char *path, struct gl_message *error);

void gl_machine_destroy(struct gl_machine *machine);

/* The CPUs of these cores, which have Slurm's numbers, as in gres.conf's Cores=. */
struct gl_cpus gl_machine_cpus_of_cores(const struct gl_machine *machine,
                                        const struct gl_cpus *cores);

/* Says which CPUs are nearest to a GPU. With none of the machine's, its place is not known. */
void gl_machine_place_gpu(struct gl_machine *machine, int gpu, const struct gl_cpus *near_cpus);

#endif
