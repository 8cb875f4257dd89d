/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "binding/visible.h"

#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "binding/assembly.h"
#include "binding/sysfs.h"

/* Devices of one vendor that the process may open, in the order of their runtime. */
struct reach {
    int count;
    bool unordered; /* an index says nothing */
    int16_t devices[GL_MAX_DEVICES];
};

const char *gl_variable_in(char *const *environment, const char *name)
{
    size_t length = strlen(name);

    for (; environment && *environment; environment++)
        if (strncmp(*environment, name, length) == 0 && (*environment)[length] == '=')
            return *environment + length + 1;
    return NULL;
}

struct gl_gpu_variables gl_gpu_variables_of(char *const *environment)
{
    return (struct gl_gpu_variables){
        .cuda = gl_variable_in(environment, "CUDA_VISIBLE_DEVICES"),
        .rocr = gl_variable_in(environment, "ROCR_VISIBLE_DEVICES"),
        .ze = gl_variable_in(environment, "ZE_AFFINITY_MASK"),
        .hip = gl_variable_in(environment, "HIP_VISIBLE_DEVICES"),
        .cuda_order = gl_variable_in(environment, "CUDA_DEVICE_ORDER"),
        .ze_hierarchy = gl_variable_in(environment, "ZE_FLAT_DEVICE_HIERARCHY"),
        .ze_pci_order = gl_variable_in(environment, "ZE_ENABLE_PCI_ID_DEVICE_ORDER"),
    };
}

/* Both versions of the devices cgroup answer access() as they would open(). */
static void find_reach(const struct gl_machine *machine, const char *root, enum gl_vendor vendor,
                       bool mig, struct reach *reach)
{
    char path[PATH_MAX];

    reach->count = 0;
    for (int i = 0; i < machine->device_count; i++) {
        const struct gl_device *device = &machine->devices[i];

        if (machine->gpus[device->gpu].vendor != vendor || device->is_mig != mig)
            continue;
        snprintf(path, sizeof(path), "%s%s", root, device->file);
        if (faccessat(AT_FDCWD, path, R_OK, AT_EACCESS) == 0)
            reach->devices[reach->count++] = (int16_t)i;
    }
}

static const char *variable_for(enum gl_vendor vendor, const struct gl_gpu_variables *variables)
{
    const char *amd = variables->rocr  ? variables->rocr
                      : variables->hip ? variables->hip
                                       : variables->cuda;

    switch (vendor) {
    case GL_VENDOR_NVIDIA:
        return variables->cuda;
    case GL_VENDOR_AMD:
        return amd;
    case GL_VENDOR_INTEL:
        return variables->ze;
    default:
        return amd ? amd : variables->ze;
    }
}

static const struct gl_gpu *gpu_in_reach(const struct gl_machine *machine,
                                         const struct reach *reach, int index)
{
    return &machine->gpus[machine->devices[reach->devices[index]].gpu];
}

/* A UUID may be shortened, as long as it fits only one. */
static int device_with_uuid(const struct gl_machine *machine, const struct reach *reach,
                            struct gl_span item)
{
    int found = GL_NOWHERE;

    for (int i = 0; i < reach->count && item.length > strlen("GPU-"); i++) {
        const char *uuid = gpu_in_reach(machine, reach, i)->uuid;

        if (strlen(uuid) < item.length || strncasecmp(uuid, item.start, item.length) != 0)
            continue;
        if (found != GL_NOWHERE)
            return GL_NOWHERE;
        found = reach->devices[i];
    }
    return found;
}

/*
 * Only NVML knows the UUID of a MIG instance. But Slurm lists instances card by card, so where the
 * cgroup lets through as many as the variable names, they are those. 22.05 has the cards in PCI
 * order and later versions by minor: an instance counts only where both give the same card.
 */
static int instance_named(const struct gl_machine *machine, const struct reach *instances,
                          int position, int named)
{
    if (instances->count == 0)
        return GL_NOWHERE;

    int device = instances->devices[instances->count == named ? position : 0];
    int minor = machine->gpus[machine->devices[device].gpu].minor;
    int before = 0;
    int on_card = 0;

    for (int i = 0; i < instances->count; i++) {
        int other = machine->gpus[machine->devices[instances->devices[i]].gpu].minor;

        before += other < minor;
        on_card += other == minor;
    }
    if (on_card == instances->count)
        return device;
    return instances->count == named && position >= before && position < before + on_card
               ? device
               : GL_NOWHERE;
}

static void add(const struct gl_machine *machine, int device, int item, struct gl_visible *visible)
{
    if (visible->count == GL_MAX_DEVICES)
        return;
    visible->items[visible->count] = (int16_t)item;
    visible->devices[visible->count] = (int16_t)device;
    visible->gpus[visible->count++] =
        (int16_t)(device == GL_NOWHERE ? GL_NOWHERE : machine->devices[device].gpu);
}

static void add_by_index(const struct gl_machine *machine, const struct reach *reach, int index,
                         int item, struct gl_visible *visible)
{
    bool known = index < reach->count && !reach->unordered;

    visible->unordered |= reach->unordered;
    add(machine, known ? reach->devices[index] : GL_NOWHERE, item, visible);
}

static bool is_uuid(struct gl_span item)
{
    return gl_span_skip(&item, "GPU-");
}

static int count_instances(struct gl_span list)
{
    int count = 0;

    for (int i = 0; list.start && i < GL_MAX_DEVICES; i++) {
        struct gl_span item = gl_span_trim(gl_span_cut(&list, ','));

        count += gl_span_skip(&item, "MIG-");
    }
    return count;
}

/* -1 if it is none. CUDA ignores what follows the digits; ROCr does not, and reads 0x10 and 010. */
static long index_in(struct gl_span item, bool is_rocr)
{
    char text[32];
    char *end;

    snprintf(text, sizeof(text), "%.*s", GL_SPAN_ARGS(item));

    long index = strtol(text, &end, is_rocr ? 0 : 10);

    return end == text || (is_rocr && *end) ? -1 : index;
}

/* Devices that are not identified may all differ. */
static bool ends_with_repeat(const struct gl_visible *visible)
{
    int last = visible->count - 1;

    for (int i = 0; i < last; i++)
        if (visible->devices[i] == visible->devices[last])
            return visible->devices[last] != GL_NOWHERE;
    return false;
}

/*
 * CUDA and ROCr take the items in their order, up to the first that names no device. A device that
 * is named twice ends ROCr's list too, and leaves CUDA with none.
 */
static void read_list(const struct gl_machine *machine, const char *root, const struct reach *reach,
                      const char *variable, bool is_rocr, struct gl_visible *visible)
{
    struct gl_span list = gl_span_of(variable);
    struct reach instances = {0};
    int named = is_rocr ? 0 : count_instances(list);
    int position = 0;
    /* With none in reach the driver is one that we cannot read, and any index may be right. */
    long limit = reach->count > 0 ? reach->count : GL_MAX_DEVICES;

    for (int i = 0; !variable && i < reach->count; i++)
        add_by_index(machine, reach, i, i, visible);
    if (named > 0)
        find_reach(machine, root, GL_VENDOR_NVIDIA, true, &instances);
    for (int i = 0; list.start && i < GL_MAX_DEVICES; i++) {
        struct gl_span item = gl_span_trim(gl_span_cut(&list, ','));
        int device = device_with_uuid(machine, reach, item);
        long index = index_in(item, is_rocr);

        if (named > 0 && gl_span_skip(&item, "MIG-")) {
            /* Drivers before 470 write MIG-GPU-UUID/GI/CI, with the card's UUID. */
            struct gl_span card = gl_span_cut(&item, '/');

            add(machine,
                item.start ? device_with_uuid(machine, reach, card)
                           : instance_named(machine, &instances, position, named),
                i, visible);
            position++;
            continue;
        }
        /* NVIDIA's driver shows no UUID for a card that is not yet in use. KFD shows what ROCr has.
         */
        if (is_rocr ? device != GL_NOWHERE : is_uuid(item))
            add(machine, device, i, visible);
        else if (index >= 0 && index < limit)
            add_by_index(machine, reach, (int)index, i, visible);
        else
            break;
        if (ends_with_repeat(visible)) {
            visible->count = is_rocr ? visible->count - 1 : 0;
            break;
        }
    }
}

/* Unless it is told otherwise, CUDA counts unlike cards from the fastest down. */
static void count_as_cuda(const struct gl_machine *machine, const char *root, struct reach *reach,
                          const struct gl_gpu_variables *variables, struct gl_visible *visible)
{
    for (int i = 1; i < reach->count; i++)
        reach->unordered |= strcmp(gpu_in_reach(machine, reach, i)->model,
                                   gpu_in_reach(machine, reach, 0)->model) != 0;
    reach->unordered &= !gl_span_is(gl_span_of(variables->cuda_order), "PCI_BUS_ID");
    read_list(machine, root, reach, variables->cuda, false, visible);
}

/* HIP picks among those that ROCr has left: by its own variable, or else by CUDA's. */
static void count_as_hip(const struct gl_machine *machine, const char *root,
                         const struct reach *reach, const struct gl_gpu_variables *variables,
                         struct gl_visible *visible)
{
    const char *hip = variables->hip && *variables->hip ? variables->hip : variables->cuda;
    struct gl_visible left;
    struct gl_cpus taken = {0};

    read_list(machine, root, reach, variables->rocr, true, visible);
    if (!hip || !*hip)
        return;
    left = *visible;
    *visible = (struct gl_visible){0};
    for (struct gl_span list = gl_span_of(hip); list.start;) {
        struct gl_span item = gl_span_trim(gl_span_cut(&list, ','));
        int device = is_uuid(item) ? device_with_uuid(machine, reach, item) : GL_NOWHERE;
        uint64_t index = 0;

        while (device != GL_NOWHERE && index < (uint64_t)left.count &&
               left.devices[index] != device)
            index++;
        if ((device == GL_NOWHERE && !gl_span_number(item, GL_MAX_DEVICES, &index)) ||
            index >= (uint64_t)left.count)
            break;
        if (!gl_cpus_has(&taken, (int)index))
            add(machine, left.devices[index], left.items[index], visible);
        gl_cpus_add(&taken, (int)index);
    }
    /* Slurm may give both variables one list. Where HIP cannot read it so, only ROCr can run. */
    if (visible->count < left.count && gl_span_is(gl_span_of(variables->rocr), hip))
        *visible = left;
}

/* The first item of the mask that names this device, or GL_NOWHERE. */
static int item_of_mask(struct gl_span mask, int device, bool may_name_tiles)
{
    for (int i = 0; mask.start && i < GL_MAX_DEVICES; i++) {
        struct gl_span item = gl_span_trim(gl_span_cut(&mask, ','));
        uint64_t index;

        if (gl_span_number(gl_span_cut(&item, '.'), GL_MAX_DEVICES, &index) &&
            index == (uint64_t)device && (!item.start || may_name_tiles))
            return i;
    }
    return GL_NOWHERE;
}

/*
 * Level Zero takes each tile for a device, unless the hierarchy is COMPOSITE, and puts the
 * processor's own GPU last. Its mask only filters: the order of the items does not matter.
 */
static void count_as_level_zero(const struct gl_machine *machine, const struct reach *reach,
                                const struct gl_gpu_variables *variables,
                                struct gl_visible *visible)
{
    struct gl_span mask = gl_span_of(variables->ze);
    bool composite = gl_span_is(gl_span_of(variables->ze_hierarchy), "COMPOSITE");
    bool all = mask.length == 0 || gl_span_is(mask, "default");
    int skipped = reach->count > 0 && gl_gpu_is_integrated(gpu_in_reach(machine, reach, 0)) &&
                  !gl_span_is(gl_span_of(variables->ze_pci_order), "1");
    int index = 0;

    for (int i = 0; i < reach->count; i++) {
        int card = (i + skipped) % reach->count;
        int tiles = gpu_in_reach(machine, reach, card)->tiles;

        for (int tile = 0; tile < (composite || tiles == 0 ? 1 : tiles); tile++, index++) {
            int item = all ? index : item_of_mask(mask, index, composite);

            if (item != GL_NOWHERE)
                add(machine, reach->devices[card], item, visible);
        }
    }
}

/*
 * Slurm sets every vendor's variable unless gres.conf says otherwise, and leaves an integrated GPU
 * within reach. So the first vendor counts that has a device in reach and, if any is, a variable.
 */
void gl_visible_find(const struct gl_machine *machine, const char *root,
                     const struct gl_gpu_variables *variables, struct gl_visible *visible)
{
    const char *any = variable_for(GL_VENDOR_OTHER, variables);
    struct reach reach = {0};
    enum gl_vendor vendor = 0;

    *visible = (struct gl_visible){0};
    for (; vendor < GL_VENDOR_COUNT; vendor++) {
        if (any && !variable_for(vendor, variables))
            continue;
        find_reach(machine, root, vendor, false, &reach);
        if (reach.count > 0 || machine->uncounted[vendor])
            break;
    }
    if (vendor < GL_VENDOR_COUNT && machine->uncounted[vendor])
        reach.count = 0;

    if (reach.count == 0)
        read_list(machine, root, &reach, variable_for(vendor, variables), false, visible);
    else if (vendor == GL_VENDOR_NVIDIA)
        count_as_cuda(machine, root, &reach, variables, visible);
    else if (vendor == GL_VENDOR_INTEL)
        count_as_level_zero(machine, &reach, variables, visible);
    else if (vendor == GL_VENDOR_AMD || variables->rocr)
        count_as_hip(machine, root, &reach, variables, visible);
    else
        read_list(machine, root, &reach, any, false, visible);
}

static int gpu_of_drm_node(const struct gl_machine *machine, const char *root, const char *node)
{
    struct gl_sysfs sysfs;
    uint64_t pci;

    sysfs.root = open(root, O_PATH | O_CLOEXEC | O_DIRECTORY);
    if (sysfs.root < 0)
        return GL_NOWHERE;

    bool found = gl_sysfs_drm_pci(&sysfs, node, &pci);

    close(sysfs.root);
    return found ? gl_machine_find_gpu(machine, pci) : GL_NOWHERE;
}

int gl_gpu_of_file(const struct gl_machine *machine, const char *root, const char *file)
{
    char path[PATH_MAX];
    char target[PATH_MAX];

    snprintf(path, sizeof(path), "%s/%s", root, file);

    /* NVIDIA's files are only made when a program first wants them. */
    const char *name = basename(realpath(path, target) ? target : path);

    for (int i = 0; i < machine->device_count; i++)
        if (strcmp(basename(machine->devices[i].file), name) == 0)
            return machine->devices[i].gpu;
    return gpu_of_drm_node(machine, root, name);
}
