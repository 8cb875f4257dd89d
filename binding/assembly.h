/* SPDX-License-Identifier: GPL-2.0-or-later */
/* How a machine is put together: GPUs and their devices, CPUs, and then the GPUs' places. */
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

/* An empty one. NULL without memory. */
struct gl_machine *gl_machine_create(struct gl_message *error);

/* Call it in the order of the topology. */
void gl_machine_add_cpu(struct gl_machine *machine, int cpu, struct gl_cpu place);

/* Grows *cpus to whole parts of this kind. Returns the part if it is just one, or GL_NOWHERE. */
int gl_machine_widen(const struct gl_machine *machine, enum gl_part kind, struct gl_cpus *cpus);

uint64_t gl_pci_of(uint32_t domain, unsigned bus, unsigned device, unsigned function);
const char *gl_pci_format(uint64_t pci, char text[GL_PCI_TEXT_MAX]);

/* Both return the GPU's number, which holds until another is added, or GL_NOWHERE. */
int gl_machine_find_gpu(const struct gl_machine *machine, uint64_t pci);
int gl_machine_add_gpu(struct gl_machine *machine, uint64_t pci, unsigned vendor_id);

enum gl_vendor gl_vendor_of(unsigned vendor_id);

/* Whether an Intel GPU is the processor's own, which is always on the first bus. */
bool gl_gpu_is_integrated(const struct gl_gpu *gpu);

/* The file is prefix and minor. Past GL_MAX_DEVICES it is left out. */
void gl_machine_add_device(struct gl_machine *machine, int gpu, const char *prefix, int minor,
                           bool is_mig);

#endif
