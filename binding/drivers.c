/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What the GPU drivers tell in procfs and sysfs: which device file is which GPU. */
#include "binding/topology.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#include "binding/assembly.h"

#define NVIDIA_PREFIX "/dev/nvidia"
#define MIG_PREFIX "/dev/nvidia-caps/nvidia-cap"
#define RENDER_PREFIX "/dev/dri/renderD"

#define PCI "sys/bus/pci/devices"
#define NVIDIA "proc/driver/nvidia"
#define KFD_NODES "sys/class/kfd/kfd/topology/nodes"

enum {
    NVIDIA_VENDOR_ID = 0x10de,
    AMD_VENDOR_ID = 0x1002,
    PCI_FUNCTION_BITS = 7,
};

struct search {
    struct gl_sysfs *sysfs;
    struct gl_machine *machine;
};

static bool number_in(struct gl_span text, const char *key, int *number)
{
    uint64_t value;

    if (!gl_span_number(gl_sysfs_field(text, key), INT_MAX, &value))
        return false;
    *number = (int)value;
    return true;
}

/* vendor_id is 0 where the driver does not imply it. */
static int gpu_at(const struct search *search, uint64_t pci, uint32_t vendor_id)
{
    struct gl_sysfs *sysfs = search->sysfs;
    int known = gl_machine_find_gpu(search->machine, pci);
    char address[GL_PCI_TEXT_MAX];

    if (known != GL_NOWHERE)
        return known;
    if (vendor_id == 0)
        gl_sysfs_hex(gl_sysfs_read(sysfs, PCI "/%s/vendor", gl_pci_format(pci, address)),
                     &vendor_id);
    return gl_machine_add_gpu(search->machine, pci, vendor_id);
}

static void add_mig_instances(const struct search *search, int gpu, int minor)
{
    char path[128];
    struct gl_cpus gpu_instances;
    struct gl_cpus compute_instances;
    int capability;

    snprintf(path, sizeof(path), NVIDIA "/capabilities/gpu%d/mig", minor);
    gl_sysfs_numbers(search->sysfs, path, "gi", &gpu_instances);
    for (GL_EACH_CPU(gi, &gpu_instances)) {
        snprintf(path, sizeof(path), NVIDIA "/capabilities/gpu%d/mig/gi%d", minor, gi);
        gl_sysfs_numbers(search->sysfs, path, "ci", &compute_instances);
        for (GL_EACH_CPU(ci, &compute_instances))
            if (number_in(gl_sysfs_read(search->sysfs, "%s/ci%d/access", path, ci),
                          "DeviceFileMinor:", &capability))
                gl_machine_add_device(search->machine, gpu, MIG_PREFIX, capability, true);
    }
}

static void add_nvidia_gpu(const char *name, void *search)
{
    uint64_t pci;

    if (gl_sysfs_pci(gl_span_of(name), &pci))
        gpu_at(search, pci, NVIDIA_VENDOR_ID);
}

/* CUDA counts equal GPUs in PCI order. Minors follow the order of probing, which may differ. */
static void read_nvidia(struct search *search)
{
    struct gl_machine *machine = search->machine;

    gl_sysfs_list(search->sysfs, NVIDIA "/gpus", add_nvidia_gpu, search);
    for (int i = 0; i < machine->gpu_count; i++) {
        struct gl_gpu *gpu = &machine->gpus[i];
        struct gl_span text =
            gl_sysfs_read(search->sysfs, NVIDIA "/gpus/%s/information", gpu->address);
        int minor;

        if (gl_span_is(gl_sysfs_field(text, "GPU Excluded:"), "Yes"))
            continue;
        if (!number_in(text, "Device Minor:", &minor)) {
            machine->uncounted[GL_VENDOR_NVIDIA] = true;
            continue;
        }
        gpu->minor = minor;
        snprintf(gpu->uuid, sizeof(gpu->uuid), "%.*s",
                 GL_SPAN_ARGS(gl_sysfs_field(text, "GPU UUID:")));
        snprintf(gpu->model, sizeof(gpu->model), "%.*s",
                 GL_SPAN_ARGS(gl_sysfs_field(text, "Model:")));
        gl_machine_add_device(machine, i, NVIDIA_PREFIX, minor, false);
        add_mig_instances(search, i, minor);
    }
}

static bool find_render_node(struct gl_sysfs *sysfs, int minor, uint64_t *pci)
{
    char node[32];

    snprintf(node, sizeof(node), "renderD%d", minor);
    return gl_sysfs_drm_pci(sysfs, node, pci);
}

/*
 * ROCm counts the nodes of KFD that it may read. The render node of a partition hangs on a platform
 * device, so only KFD knows its die, and there the partition's number takes the place of the PCI
 * function. Returns whether there was any.
 */
static bool read_kfd(const struct search *search)
{
    struct gl_machine *machine = search->machine;
    int devices_before = machine->device_count;
    struct gl_cpus nodes;

    gl_sysfs_numbers(search->sysfs, KFD_NODES, "", &nodes);
    for (GL_EACH_CPU(node, &nodes)) {
        struct gl_span text = gl_sysfs_read(search->sysfs, KFD_NODES "/%d/properties", node);
        int minor;
        int location = 0;
        int domain = 0;
        uint64_t unique_id = 0;
        uint64_t pci;

        /* Nodes for CPUs have minor 0. */
        if (!number_in(text, "drm_render_minor ", &minor) || minor == 0)
            continue;
        number_in(text, "location_id ", &location);
        number_in(text, "domain ", &domain);
        gl_span_number(gl_sysfs_field(text, "unique_id "), UINT64_MAX, &unique_id);
        if (!find_render_node(search->sysfs, minor, &pci))
            pci = (uint64_t)domain << 16 | (uint16_t)(location & ~PCI_FUNCTION_BITS);

        int gpu = gpu_at(search, pci, AMD_VENDOR_ID);

        if (gpu == GL_NOWHERE)
            continue;
        gl_machine_add_device(machine, gpu, RENDER_PREFIX, minor, false);
        if (unique_id)
            snprintf(machine->gpus[gpu].uuid, sizeof(machine->gpus[gpu].uuid), "GPU-%016" PRIx64,
                     unique_id);
    }
    return machine->device_count > devices_before;
}

/* The driver xe lists a card's tiles. i915 lists its GTs, of which a card has one on each tile. */
static int count_tiles(struct gl_sysfs *sysfs, const struct gl_gpu *gpu)
{
    struct gl_cpus numbers;
    char path[128];

    snprintf(path, sizeof(path), PCI "/%s", gpu->address);
    gl_sysfs_numbers(sysfs, path, "tile", &numbers);
    if (!gl_cpus_empty(&numbers) || gl_gpu_is_integrated(gpu))
        return gl_cpus_count(&numbers);
    snprintf(path, sizeof(path), PCI "/%s/drm", gpu->address);
    gl_sysfs_numbers(sysfs, path, "card", &numbers);
    snprintf(path, sizeof(path), PCI "/%s/drm/card%d/gt", gpu->address, gl_cpus_next(&numbers, -1));
    gl_sysfs_numbers(sysfs, path, "gt", &numbers);
    return gl_cpus_count(&numbers);
}

/* Level Zero counts in PCI order. Of any other driver only the order of its minors is known. */
static void read_drm(const struct search *search, const bool counted[GL_VENDOR_COUNT])
{
    struct gl_machine *machine = search->machine;
    int first = machine->device_count;
    struct gl_cpus minors;
    uint64_t pci;

    gl_sysfs_numbers(search->sysfs, "sys/class/drm", "renderD", &minors);
    for (GL_EACH_CPU(minor, &minors)) {
        int gpu =
            find_render_node(search->sysfs, minor, &pci) ? gpu_at(search, pci, 0) : GL_NOWHERE;

        if (gpu == GL_NOWHERE || counted[machine->gpus[gpu].vendor])
            continue;
        gl_machine_add_device(machine, gpu, RENDER_PREFIX, minor, false);
        if (machine->gpus[gpu].vendor == GL_VENDOR_INTEL)
            machine->gpus[gpu].tiles = count_tiles(search->sysfs, &machine->gpus[gpu]);
    }
    for (int i = first; i < machine->device_count; i++) {
        for (int j = i + 1; j < machine->device_count; j++) {
            struct gl_device early = machine->devices[i];
            struct gl_device late = machine->devices[j];

            if (machine->gpus[early.gpu].vendor == GL_VENDOR_INTEL &&
                machine->gpus[late.gpu].vendor == GL_VENDOR_INTEL && late.gpu < early.gpu) {
                machine->devices[i] = late;
                machine->devices[j] = early;
            }
        }
    }
}

void gl_drivers_read(struct gl_sysfs *sysfs, struct gl_machine *machine)
{
    struct search search = {sysfs, machine};
    bool counted[GL_VENDOR_COUNT] = {0};

    read_nvidia(&search);
    counted[GL_VENDOR_NVIDIA] = machine->gpu_count > 0;
    counted[GL_VENDOR_AMD] = read_kfd(&search);
    read_drm(&search, counted);
}
