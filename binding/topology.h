/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Where a machine's facts come from: the GPU drivers, and hwloc on this node or an XML file. */
#ifndef GL_BINDING_TOPOLOGY_H
#define GL_BINDING_TOPOLOGY_H

#include <hwloc.h>

#include "binding/machine.h"
#include "binding/sysfs.h"

/* Adds the GPUs, as yet without places, and their devices. */
void gl_drivers_read(struct gl_sysfs *sysfs, struct gl_machine *machine);

/*
 * Gives a machine that has only its GPUs the CPUs, the GPUs' places and the network cards. sysfs is
 * NULL for XML. Returns false, with the cause, if the CPUs are none or past GL_MAX_CPUS.
 */
bool gl_topology_read(hwloc_topology_t topology, struct gl_sysfs *sysfs, struct gl_machine *machine,
                      struct gl_message *error);

/* NULL if hwloc does not have it. */
hwloc_obj_t gl_topology_find_gpu(hwloc_topology_t topology, const struct gl_gpu *gpu);

/* The CPUs nearest to any object. */
struct gl_cpus gl_topology_cpus(hwloc_topology_t topology, hwloc_obj_t object);

/* The last part of gl_topology_read, in nics.c. */
void gl_topology_read_nics(hwloc_topology_t topology, struct gl_sysfs *sysfs,
                           struct gl_machine *machine);

#endif
