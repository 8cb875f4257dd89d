/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * This machine, from sysfs. hwloc would load its plugins, and through them the vendors' libraries,
 * and can only be kept from that, and from obeying HWLOC_*, by changing the process's environment.
 */
#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <unistd.h>

#include "binding/assembly.h"
#include "binding/drivers.h"

#define CPUS "sys/devices/system/cpu"
#define NODES "sys/devices/system/node"

static bool read_online_cpus(struct gl_sysfs *sysfs, struct gl_cpus *cpus, struct gl_message *error)
{
    struct gl_span text = gl_sysfs_read(sysfs, CPUS "/online");

    if (!text.start)
        return gl_message_set(error, "cannot read /" CPUS "/online: %s", strerror(errno));
    if (!gl_cpus_parse(text, cpus) || gl_cpus_empty(cpus))
        return gl_message_set(error, "/" CPUS "/online is not a list of CPUs below %d",
                              GL_MAX_CPUS);
    return true;
}

/* Reads one file a part, not one a CPU. Returns a CPU that is in no part, or GL_NOWHERE. */
static int read_parts(struct gl_sysfs *sysfs, struct gl_machine *machine, enum gl_part kind,
                      const char *file)
{
    struct gl_cpus left = machine->cpus;

    for (GL_EACH_CPU(cpu, &left)) {
        struct gl_cpus part;

        gl_cpus_parse(gl_sysfs_read(sysfs, CPUS "/cpu%d/%s", cpu, file), &part);
        if (!gl_cpus_has(&part, cpu))
            continue;
        gl_cpus_restrict(&part, &left);
        gl_cpus_subtract(&left, &part);
        gl_machine_add_part(machine, kind, &part, 0);
    }
    return gl_cpus_next(&left, -1);
}

static void read_numa_nodes(struct gl_sysfs *sysfs, struct gl_machine *machine)
{
    struct gl_cpus nodes;
    struct gl_cpus left = machine->cpus;

    gl_sysfs_numbers(sysfs, NODES, "node", &nodes);
    for (GL_EACH_CPU(node, &nodes)) {
        struct gl_cpus part;

        gl_cpus_parse(gl_sysfs_read(sysfs, NODES "/node%d/cpulist", node), &part);
        gl_cpus_restrict(&part, &left);
        gl_cpus_subtract(&left, &part);
        gl_machine_add_part(machine, GL_PART_NUMA, &part, node);
    }
}

static struct gl_machine *read_machine(struct gl_sysfs *sysfs, struct gl_message *error)
{
    static const char socket_file[] = "topology/core_siblings_list";
    struct gl_cpus cpus;
    struct gl_machine *machine =
        read_online_cpus(sysfs, &cpus, error) ? gl_machine_create(&cpus, error) : NULL;

    if (!machine)
        return NULL;

    int lost = read_parts(sysfs, machine, GL_PART_SOCKET, socket_file);

    if (lost != GL_NOWHERE) {
        gl_message_set(error, "/" CPUS "/cpu%d/%s does not tell the CPU's socket", lost,
                       socket_file);
        gl_machine_destroy(machine);
        return NULL;
    }
    read_parts(sysfs, machine, GL_PART_CACHE, "cache/index3/shared_cpu_list");
    read_parts(sysfs, machine, GL_PART_CORE, "topology/thread_siblings_list");
    read_numa_nodes(sysfs, machine);
    gl_machine_order_cpus(machine);
    gl_drivers_read(sysfs, machine);
    return machine;
}

struct gl_machine *gl_machine_discover(const char *root, struct gl_message *error)
{
    struct gl_sysfs sysfs;

    sysfs.root = open(root, O_PATH | O_CLOEXEC | O_DIRECTORY);
    if (sysfs.root < 0) {
        gl_message_set(error, "cannot open %s: %s", root, strerror(errno));
        return NULL;
    }

    struct gl_machine *machine = read_machine(&sysfs, error);

    close(sysfs.root);
    return machine;
}
