/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * A machine's sys/, proc/ and dev/ in a scratch folder, as the kernel and the GPU drivers lay them
 * out. Any failure ends the program.
 */
#ifndef GL_TESTS_UNIT_SYSFS_TREE_H
#define GL_TESTS_UNIT_SYSFS_TREE_H

#include "tests/unit/layout.h"

#define GL_TREE_CPUS "sys/devices/system/cpu"
#define GL_TREE_NODES "sys/devices/system/node"
#define GL_TREE_PCI "sys/bus/pci/devices"
#define GL_TREE_NVIDIA "proc/driver/nvidia"
#define GL_TREE_KFD "sys/class/kfd/kfd/topology/nodes"

/* Makes the folder, with the CPUs in it, the current one. Returns its path. */
const char *gl_tree_enter(const struct gl_layout *layout);
void gl_tree_leave(void);

/* Both make the folders on the way, and replace what is there. */
void gl_tree_write(const char *path, struct gl_span bytes);
void gl_tree_link(const char *path, const char *target);

/* A GPU that no driver has yet. With numa -1 the firmware does not say where it is. */
void gl_tree_add_pci(const char *address, unsigned vendor_id, int numa);

/* A network card, of the class "net" or "infiniband". */
void gl_tree_add_nic(const char *address, int numa, const char *class, const char *name, bool up);

/* Its card and render nodes; or with address NULL, those of a partition of an AMD die. */
void gl_tree_add_drm(const char *address, int minor);

/* Its UUID is GPU-MMMMMMMM-..., with the minor in hex. */
void gl_tree_add_nvidia(const char *address, int numa, int minor);

/* Returns the N of /dev/nvidia-caps/nvidia-capN, for the compute instance. */
int gl_tree_add_mig(int minor, int gpu_instance, int compute_instance);

/* A node of KFD; one for CPUs has location and minor 0. Its unique id is its minor. */
void gl_tree_add_kfd(int node, int domain, int location, int minor);

#endif
