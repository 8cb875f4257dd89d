/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "binding/visible.h"

#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "binding/assembly.h"
#include "binding/drivers.h"

/* Devices of one vendor that the process may open, in the order of their runtime. */
struct reach {
    int count;
    int16_t devices[GL_MAX_DEVICES];
};

static const char *value_of(char *const *environment, const char *name)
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
        .cuda = value_of(environment, "CUDA_VISIBLE_DEVICES"),
        .rocr = value_of(environment, "ROCR_VISIBLE_DEVICES"),
        .ze = value_of(environment, "ZE_AFFINITY_MASK"),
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
    switch (vendor) {
    case GL_VENDOR_NVIDIA:
        return variables->cuda;
    case GL_VENDOR_AMD: /* HIP obeys CUDA's too */
        return variables->rocr ? variables->rocr : variables->cuda;
    case GL_VENDOR_INTEL:
        return variables->ze;
    default:
        return variables->rocr   ? variables->rocr
               : variables->cuda ? variables->cuda
                                 : variables->ze;
    }
}

/* An index, which Level Zero may follow with a tile; or a UUID, which CUDA lets one shorten. */
static int device_named(const struct gl_machine *machine, const struct reach *reach,
                        struct gl_span item)
{
    struct gl_span rest = item;
    int found = GL_NOWHERE;
    uint64_t index;

    if (gl_span_number(gl_span_cut(&rest, '.'), GL_MAX_DEVICES, &index))
        return index < (uint64_t)reach->count ? reach->devices[index] : GL_NOWHERE;
    for (int i = 0; i < reach->count && item.length > 0; i++) {
        const char *uuid = machine->gpus[machine->devices[reach->devices[i]].gpu].uuid;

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

static void add(const struct gl_machine *machine, int device, struct gl_visible *visible)
{
    visible->devices[visible->count] = (int16_t)device;
    visible->gpus[visible->count++] =
        (int16_t)(device == GL_NOWHERE ? GL_NOWHERE : machine->devices[device].gpu);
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

static void read_variable(const struct gl_machine *machine, const char *root,
                          const struct reach *reach, struct gl_span list,
                          struct gl_visible *visible)
{
    struct reach instances = {0};
    int named = count_instances(list);
    int position = 0;

    if (named > 0)
        find_reach(machine, root, GL_VENDOR_NVIDIA, true, &instances);
    while (list.start && visible->count < GL_MAX_DEVICES) {
        struct gl_span item = gl_span_trim(gl_span_cut(&list, ','));
        int device;

        if (gl_span_skip(&item, "MIG-")) {
            /* Drivers before 470 write MIG-GPU-UUID/GI/CI, with the card's UUID. */
            struct gl_span card = gl_span_cut(&item, '/');

            device = item.start ? device_named(machine, reach, card)
                                : instance_named(machine, &instances, position, named);
            position++;
        } else {
            device = device_named(machine, reach, item);
        }
        add(machine, device, visible);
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

    struct gl_span list = gl_span_trim(gl_span_of(variable_for(vendor, variables)));

    if (list.length > 0)
        read_variable(machine, root, &reach, list, visible);
    for (int i = 0; !list.start && i < reach.count; i++)
        add(machine, reach.devices[i], visible);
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
