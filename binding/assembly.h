/* SPDX-License-Identifier: GPL-2.0-or-later */
/* How a reader, of sysfs or of XML, puts a machine together: CPUs, then GPUs, then devices. */
#ifndef GL_BINDING_ASSEMBLY_H
#define GL_BINDING_ASSEMBLY_H

#include "binding/machine.h"

/* The parts of a machine that hold CPUs, from the largest down. */
enum gl_part {
    GL_PART_SOCKET,
    GL_PART_NUMA,
    GL_PART_CACHE,
    GL_PART_CORE,
    GL_PART_COUNT,
};

/* Which part of this kind holds the CPU. */
int gl_machine_part(const struct gl_machine *machine, enum gl_part kind, int cpu);

/* At first the CPUs are one core each, on one socket and NUMA node. NULL without memory. */
struct gl_machine *gl_machine_create(const struct gl_cpus *cpus, struct gl_message *error);

/* Says that these CPUs are one part; a NUMA node also has the kernel's number. */
void gl_machine_add_part(struct gl_machine *machine, enum gl_part kind, const struct gl_cpus *cpus,
                         int numa);

/* Numbers the sockets and sorts the CPUs, after the last part and before the first GPU. */
void gl_machine_order_cpus(struct gl_machine *machine);

uint64_t gl_pci_of(uint32_t domain, unsigned bus, unsigned device, unsigned function);
const char *gl_pci_format(uint64_t pci, char text[GL_PCI_TEXT_MAX]);

/* Both return the GPU's number, which holds until another is added, or GL_NOWHERE. */
int gl_machine_find_gpu(const struct gl_machine *machine, uint64_t pci);
int gl_machine_add_gpu(struct gl_machine *machine, uint64_t pci, unsigned vendor_id,
                       const struct gl_cpus *local_cpus);

enum gl_vendor gl_vendor_of(unsigned vendor_id);

/* The file is prefix and minor. Past GL_MAX_DEVICES it is left out. */
void gl_machine_add_device(struct gl_machine *machine, int gpu, const char *prefix, int minor,
                           bool is_mig);

#endif
