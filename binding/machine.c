/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "binding/machine.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "binding/assembly.h"

struct gl_machine *gl_machine_create(struct gl_message *error)
{
    struct gl_machine *machine = calloc(1, sizeof(*machine));

    if (!machine)
        gl_message_set(error, "out of memory");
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

void gl_machine_add_cpu(struct gl_machine *machine, int cpu, struct gl_cpu place)
{
    gl_cpus_add(&machine->cpus, cpu);
    machine->cpu[cpu] = place;
    machine->order[machine->cpu_count++] = (int16_t)cpu;
    if (place.socket >= machine->socket_count)
        machine->socket_count = place.socket + 1;
}

struct gl_cpus gl_machine_cpus_of_cores(const struct gl_machine *machine,
                                        const struct gl_cpus *cores)
{
    struct gl_cpus cpus = {0};
    int core = -1;

    for (int i = 0; i < machine->cpu_count; i++) {
        int cpu = machine->order[i];

        if (i == 0 || machine->cpu[cpu].core != machine->cpu[machine->order[i - 1]].core)
            core++;
        if (gl_cpus_has(cores, core))
            gl_cpus_add(&cpus, cpu);
    }
    return cpus;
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

bool gl_gpu_is_integrated(const struct gl_gpu *gpu)
{
    return gpu->pci < gl_pci_of(0, 1, 0, 0);
}

int gl_machine_widen(const struct gl_machine *machine, enum gl_part kind, struct gl_cpus *cpus)
{
    struct gl_cpus parts = {0};

    for (GL_EACH_CPU(cpu, cpus))
        gl_cpus_add(&parts, gl_machine_part(machine, kind, cpu));
    for (GL_EACH_CPU(cpu, &machine->cpus))
        if (gl_cpus_has(&parts, gl_machine_part(machine, kind, cpu)))
            gl_cpus_add(cpus, cpu);
    return gl_cpus_count(&parts) == 1 ? gl_cpus_next(&parts, -1) : GL_NOWHERE;
}

void gl_machine_place_gpu(struct gl_machine *machine, int gpu, const struct gl_cpus *near_cpus)
{
    struct gl_gpu *placed = &machine->gpus[gpu];
    struct gl_cpus near = *near_cpus;

    gl_cpus_restrict(&near, &machine->cpus);
    if (gl_cpus_empty(&near))
        near = machine->cpus;

    /* Where the firmware is silent the kernel lists every CPU, which is no news on one socket. */
    placed->located = machine->socket_count == 1 || !gl_cpus_equal(&near, &machine->cpus);
    placed->near_cpus = placed->numa_cpus = placed->socket_cpus = near;
    placed->socket = gl_machine_widen(machine, GL_PART_SOCKET, &placed->socket_cpus);
    placed->numa = gl_machine_widen(machine, GL_PART_NUMA, &placed->numa_cpus);
    gl_cpus_restrict(&placed->numa_cpus, &placed->socket_cpus);
}

int gl_machine_find_gpu(const struct gl_machine *machine, uint64_t pci)
{
    for (int i = 0; i < machine->gpu_count; i++)
        if (machine->gpus[i].pci == pci)
            return i;
    return GL_NOWHERE;
}

int gl_machine_add_gpu(struct gl_machine *machine, uint64_t pci, unsigned vendor_id)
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

    *gpu = (struct gl_gpu){.pci = pci, .vendor = gl_vendor_of(vendor_id), .nic = GL_NOWHERE};
    gl_pci_format(pci, gpu->address);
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
