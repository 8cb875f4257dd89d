/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "binding/machine.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "binding/assembly.h"

struct gl_machine *gl_machine_create(const struct gl_cpus *cpus, struct gl_message *error)
{
    struct gl_machine *machine = calloc(1, sizeof(*machine));

    if (!machine) {
        gl_message_set(error, "out of memory");
        return NULL;
    }
    machine->cpus = *cpus;
    for (GL_EACH_CPU(cpu, cpus)) {
        machine->cpu[cpu] = (struct gl_cpu){.cache = GL_NOWHERE, .core = (int16_t)cpu};
        machine->order[machine->cpu_count++] = (int16_t)cpu;
    }
    return machine;
}

void gl_machine_destroy(struct gl_machine *machine)
{
    free(machine);
}

int gl_machine_part(const struct gl_machine *machine, enum gl_part kind, int cpu)
{
    const struct gl_cpu *place = &machine->cpu[cpu];
    const int parts[GL_PART_COUNT] = {place->socket, place->numa, place->cache, place->core};

    return parts[kind];
}

void gl_machine_add_part(struct gl_machine *machine, enum gl_part kind, const struct gl_cpus *cpus,
                         int numa)
{
    int name = kind == GL_PART_NUMA ? numa : gl_cpus_next(cpus, -1);

    for (GL_EACH_CPU(cpu, cpus)) {
        struct gl_cpu *place = &machine->cpu[cpu];
        int16_t *parts[GL_PART_COUNT] = {&place->socket, &place->numa, &place->cache, &place->core};

        *parts[kind] = (int16_t)name;
    }
}

static int by_place(const void *a, const void *b, void *machine)
{
    int left = *(const int16_t *)a;
    int right = *(const int16_t *)b;

    for (enum gl_part kind = 0; kind < GL_PART_COUNT; kind++) {
        int step = gl_machine_part(machine, kind, left) - gl_machine_part(machine, kind, right);

        if (step)
            return step;
    }
    return left - right;
}

void gl_machine_order_cpus(struct gl_machine *machine)
{
    int previous = GL_NOWHERE;

    qsort_r(machine->order, (size_t)machine->cpu_count, sizeof(*machine->order), by_place, machine);
    for (int i = 0; i < machine->cpu_count; i++) {
        struct gl_cpu *place = &machine->cpu[machine->order[i]];

        if (place->cache == GL_NOWHERE)
            place->cache = place->socket;
        if (place->socket != previous)
            machine->socket_count++;
        previous = place->socket;
        place->socket = (int16_t)(machine->socket_count - 1);
    }
}

uint64_t gl_pci_of(uint32_t domain, unsigned bus, unsigned device, unsigned function)
{
    return (uint64_t)domain << 16 | (bus & 0xff) << 8 | (device & 0x1f) << 3 | (function & 7);
}

const char *gl_pci_format(uint64_t pci, char text[GL_PCI_TEXT_MAX])
{
    snprintf(text, GL_PCI_TEXT_MAX, "%04" PRIx32 ":%02x:%02x.%x", (uint32_t)(pci >> 16),
             (unsigned)(pci >> 8 & 0xff), (unsigned)(pci >> 3 & 0x1f), (unsigned)(pci & 7));
    return text;
}

enum gl_vendor gl_vendor_of(unsigned vendor_id)
{
    switch (vendor_id) {
    case 0x10de:
        return GL_VENDOR_NVIDIA;
    case 0x1002:
        return GL_VENDOR_AMD;
    case 0x8086:
        return GL_VENDOR_INTEL;
    default:
        return GL_VENDOR_OTHER;
    }
}

/* Grows *cpus to whole parts of this kind. Returns the part, if it is just one. */
static int widen(const struct gl_machine *machine, enum gl_part kind, struct gl_cpus *cpus)
{
    struct gl_cpus parts = {0};

    for (GL_EACH_CPU(cpu, cpus))
        gl_cpus_add(&parts, gl_machine_part(machine, kind, cpu));
    for (GL_EACH_CPU(cpu, &machine->cpus))
        if (gl_cpus_has(&parts, gl_machine_part(machine, kind, cpu)))
            gl_cpus_add(cpus, cpu);
    return gl_cpus_count(&parts) == 1 ? gl_cpus_next(&parts, -1) : GL_NOWHERE;
}

static void locate(const struct gl_machine *machine, const struct gl_cpus *local_cpus,
                   struct gl_gpu *gpu)
{
    struct gl_cpus beside = *local_cpus;

    gl_cpus_restrict(&beside, &machine->cpus);
    if (gl_cpus_empty(&beside))
        beside = machine->cpus;

    /* Where the firmware is silent the kernel lists every CPU, which is no news on one socket. */
    gpu->located = machine->socket_count == 1 || !gl_cpus_equal(&beside, &machine->cpus);
    gpu->socket_cpus = beside;
    gpu->socket = widen(machine, GL_PART_SOCKET, &gpu->socket_cpus);
    gpu->numa_cpus = beside;
    gpu->numa = widen(machine, GL_PART_NUMA, &gpu->numa_cpus);
    gl_cpus_restrict(&gpu->numa_cpus, &gpu->socket_cpus);
}

int gl_machine_find_gpu(const struct gl_machine *machine, uint64_t pci)
{
    for (int i = 0; i < machine->gpu_count; i++)
        if (machine->gpus[i].pci == pci)
            return i;
    return GL_NOWHERE;
}

int gl_machine_add_gpu(struct gl_machine *machine, uint64_t pci, unsigned vendor_id,
                       const struct gl_cpus *local_cpus)
{
    int number = machine->gpu_count;

    if (machine->gpu_count == GL_MAX_GPUS)
        return GL_NOWHERE;
    for (; number > 0 && machine->gpus[number - 1].pci > pci; number--)
        machine->gpus[number] = machine->gpus[number - 1];
    machine->gpu_count++;
    for (int i = 0; i < machine->device_count; i++)
        if (machine->devices[i].gpu >= number)
            machine->devices[i].gpu++;

    struct gl_gpu *gpu = &machine->gpus[number];

    *gpu = (struct gl_gpu){.pci = pci, .vendor = gl_vendor_of(vendor_id)};
    gl_pci_format(pci, gpu->address);
    locate(machine, local_cpus, gpu);
    return number;
}

void gl_machine_add_device(struct gl_machine *machine, int gpu, const char *prefix, int minor,
                           bool is_mig)
{
    if (machine->device_count == GL_MAX_DEVICES)
        return;

    struct gl_device *device = &machine->devices[machine->device_count++];

    *device = (struct gl_device){.gpu = gpu, .is_mig = is_mig};
    snprintf(device->file, sizeof(device->file), "%s%d", prefix, minor);
}
