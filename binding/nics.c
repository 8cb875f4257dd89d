/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The network cards, and the one nearest to each GPU. On a node with a fabric only its cards
 * count, so that no GPU is given the management network.
 */
#include <stdio.h>

#include "binding/assembly.h"
#include "binding/topology.h"

enum {
    MAX_PORTS = 8
};

struct cards {
    int count;
    hwloc_obj_t device[GL_MAX_NICS]; /* the PCI function */
    int gpus[GL_MAX_NICS];           /* how many have it as their nearest so far */
};

/* 0 if none is. */
static int active_port(hwloc_obj_t object)
{
    for (int port = 1; port <= MAX_PORTS; port++) {
        char key[sizeof "Port-2147483648State"];

        snprintf(key, sizeof key, "Port%dState", port);
        if (gl_span_is(gl_span_of(hwloc_obj_get_info_by_name(object, key)), "4"))
            return port;
    }
    return 0;
}

static bool is_wanted(hwloc_obj_t object, struct gl_sysfs *sysfs, bool fabric)
{
    if (!object->name || object->parent->type != HWLOC_OBJ_PCI_DEVICE)
        return false;
    if (object->attr->osdev.type == HWLOC_OBJ_OSDEV_OPENFABRICS)
        return active_port(object) > 0;
    if (object->attr->osdev.type != HWLOC_OBJ_OSDEV_NETWORK ||
        (fabric && !gl_span_is(gl_span_of(object->subtype), "Slingshot")))
        return false;
    return !sysfs || !gl_span_is(gl_span_trim(gl_sysfs_read(sysfs, "sys/class/net/%s/operstate",
                                                            object->name)),
                                 "down");
}

static void add_nics(hwloc_topology_t topology, struct gl_sysfs *sysfs, bool fabric,
                     struct gl_machine *machine, struct cards *cards)
{
    hwloc_obj_t object = NULL;

    while (cards->count < GL_MAX_NICS && (object = hwloc_get_next_osdev(topology, object))) {
        if (!is_wanted(object, sysfs, fabric))
            continue;

        struct gl_nic *nic = &machine->nics[cards->count];
        struct gl_cpus on_socket = gl_topology_cpus(topology, object);
        struct gl_cpus on_node = on_socket;
        struct gl_message name;

        gl_message_set(&name, "%s", object->name);
        snprintf(nic->name, sizeof nic->name, "%.*s", (int)sizeof nic->name - 1, name.text);
        nic->port = active_port(object);
        nic->socket = gl_machine_widen(machine, GL_PART_SOCKET, &on_socket);
        nic->numa = gl_machine_widen(machine, GL_PART_NUMA, &on_node);
        cards->device[cards->count++] = object->parent;
    }
}

/* How many bridges, caches, NUMA groups and sockets are above both. */
static int shared_ancestors(hwloc_obj_t a, hwloc_obj_t b)
{
    int count = 0;

    for (; a; a = a->parent)
        for (hwloc_obj_t above = b; above; above = above->parent)
            count += above == a;
    return count;
}

/* The nearer; else the one with the faster link; else the one that fewer GPUs have. */
static bool is_better(const struct cards *cards, hwloc_obj_t gpu, int nic, int than)
{
    float speed = cards->device[nic]->attr->pcidev.linkspeed;
    float other_speed = cards->device[than]->attr->pcidev.linkspeed;
    int nearer =
        shared_ancestors(gpu, cards->device[nic]) - shared_ancestors(gpu, cards->device[than]);

    if (nearer != 0)
        return nearer > 0;
    if (speed != other_speed)
        return speed > other_speed;
    return cards->gpus[nic] < cards->gpus[than];
}

void gl_topology_read_nics(hwloc_topology_t topology, struct gl_sysfs *sysfs,
                           struct gl_machine *machine)
{
    struct cards cards = {0};

    add_nics(topology, sysfs, true, machine, &cards);
    if (cards.count == 0)
        add_nics(topology, sysfs, false, machine, &cards);
    machine->nic_count = cards.count;
    for (int i = 0; i < machine->gpu_count && cards.count > 0; i++) {
        hwloc_obj_t gpu = gl_topology_find_gpu(topology, &machine->gpus[i]);
        int best = 0;

        if (!gpu)
            continue;
        for (int nic = 1; nic < cards.count; nic++)
            best = is_better(&cards, gpu, nic, best) ? nic : best;
        machine->gpus[i].nic = best;
        cards.gpus[best]++;
    }
}
