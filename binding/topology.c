/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "binding/topology.h"

#include "binding/assembly.h"

struct gl_cpus gl_topology_cpus(hwloc_topology_t topology, hwloc_obj_t object)
{
    hwloc_const_cpuset_t set = hwloc_get_non_io_ancestor_obj(topology, object)->cpuset;
    struct gl_cpus cpus;

    for (unsigned i = 0; i < GL_CPUS_WORDS; i++)
        cpus.words[i] = hwloc_bitmap_to_ith_ulong(set, i);
    return cpus;
}

hwloc_obj_t gl_topology_find_gpu(hwloc_topology_t topology, const struct gl_gpu *gpu)
{
    return hwloc_get_pcidev_by_busidstring(topology, gpu->address);
}

/* Memory without CPUs, as a GPU's, comes after the CPUs' own, or hangs higher up. */
static int numa_of(hwloc_obj_t object)
{
    while (object && !object->memory_first_child)
        object = object->parent;
    while (object && object->type != HWLOC_OBJ_NUMANODE)
        object = object->memory_first_child;
    return object && object->os_index < GL_MAX_CPUS ? (int)object->os_index : 0;
}

static int16_t first_cpu(hwloc_obj_t object)
{
    return (int16_t)hwloc_bitmap_first(object->cpuset);
}

static void add_cpu(hwloc_topology_t topology, hwloc_obj_t pu, struct gl_machine *machine)
{
    hwloc_obj_t socket = hwloc_get_ancestor_obj_by_type(topology, HWLOC_OBJ_PACKAGE, pu);
    hwloc_obj_t cache = hwloc_get_ancestor_obj_by_type(topology, HWLOC_OBJ_L3CACHE, pu);
    hwloc_obj_t core = hwloc_get_ancestor_obj_by_type(topology, HWLOC_OBJ_CORE, pu);

    if (!cache)
        cache = socket ? socket : hwloc_get_root_obj(topology);
    gl_machine_add_cpu(machine, (int)pu->os_index,
                       (struct gl_cpu){
                           .socket = (int16_t)(socket ? socket->logical_index : 0),
                           .numa = (int16_t)numa_of(pu),
                           .cache = first_cpu(cache),
                           .core = first_cpu(core ? core : pu),
                       });
}

/*
 * hwloc has no place for a GPU on a NUMA node without CPUs, and most builds of it pass over PCI
 * domains above 0xffff. It still knows which CPUs are nearest to the GPU's NUMA node.
 */
static hwloc_obj_t numa_node_of(hwloc_topology_t topology, struct gl_sysfs *sysfs,
                                const struct gl_gpu *gpu)
{
    struct gl_span text = gl_sysfs_read(sysfs, "sys/bus/pci/devices/%s/numa_node", gpu->address);
    uint64_t node;

    return gl_span_number(gl_span_trim(text), INT_MAX, &node)
               ? hwloc_get_numanode_obj_by_os_index(topology, (unsigned)node)
               : NULL;
}

static void place_gpu(hwloc_topology_t topology, struct gl_sysfs *sysfs, struct gl_machine *machine,
                      int gpu)
{
    hwloc_obj_t object = gl_topology_find_gpu(topology, &machine->gpus[gpu]);
    struct gl_cpus near = object ? gl_topology_cpus(topology, object) : machine->cpus;

    if (sysfs && gl_cpus_equal(&near, &machine->cpus) &&
        (object = numa_node_of(topology, sysfs, &machine->gpus[gpu])))
        near = gl_topology_cpus(topology, object);
    gl_machine_place_gpu(machine, gpu, &near);
}

bool gl_topology_read(hwloc_topology_t topology, struct gl_sysfs *sysfs, struct gl_machine *machine,
                      struct gl_message *error)
{
    hwloc_obj_t pu = NULL;

    while ((pu = hwloc_get_next_obj_by_type(topology, HWLOC_OBJ_PU, pu)) &&
           pu->os_index < GL_MAX_CPUS && !gl_cpus_has(&machine->cpus, (int)pu->os_index))
        add_cpu(topology, pu, machine);
    if (pu || machine->cpu_count == 0)
        return gl_message_set(error, "a machine must have CPUs, all numbered below %d",
                              GL_MAX_CPUS);
    for (int gpu = 0; gpu < machine->gpu_count; gpu++)
        place_gpu(topology, sysfs, machine, gpu);
    gl_topology_read_nics(topology, sysfs, machine);
    return true;
}
