/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Which GPUs a process has. Slurm's GRES indices play no part: a program gets what its runtime
 * makes of the device files that it may open and of the GPU variable, whatever gres.conf meant.
 */
#ifndef GL_BINDING_VISIBLE_H
#define GL_BINDING_VISIBLE_H

#include "binding/machine.h"

/* A plain value. The same GPU stands in it once for each of its instances, partitions or tiles. */
struct gl_visible {
    int count;
    bool unordered;                  /* CUDA orders these by speed, which only it knows */
    int16_t gpus[GL_MAX_DEVICES];    /* as the program numbers them; GL_NOWHERE if not identified */
    int16_t devices[GL_MAX_DEVICES]; /* the same as indices of the machine's devices */
    int16_t items[GL_MAX_DEVICES]; /* the item of the vendor's variable, or the index that it would
                                      be */
};

/* The process's own, and untrusted. NULL where one is not set. */
struct gl_gpu_variables {
    const char *cuda;         /* CUDA_VISIBLE_DEVICES */
    const char *rocr;         /* ROCR_VISIBLE_DEVICES */
    const char *ze;           /* ZE_AFFINITY_MASK */
    const char *hip;          /* HIP_VISIBLE_DEVICES */
    const char *cuda_order;   /* CUDA_DEVICE_ORDER */
    const char *ze_hierarchy; /* ZE_FLAT_DEVICE_HIERARCHY */
    const char *ze_pci_order; /* ZE_ENABLE_PCI_ID_DEVICE_ORDER */
};

/* A variable's value in a list of NAME=VALUE that ends with NULL; or NULL. */
const char *gl_variable_in(char *const *environment, const char *name);

/* Fills them all. They point into that list. */
struct gl_gpu_variables gl_gpu_variables_of(char *const *environment);

/*
 * Call it in the task, inside its cgroup and with its rights: it tries access() on the device files
 * under root. Entry i is the program's device i. Without a variable, every device within reach is
 * visible, so ask only for a step that has GPUs. Allocates nothing.
 */
void gl_visible_find(const struct gl_machine *machine, const char *root,
                     const struct gl_gpu_variables *variables, struct gl_visible *visible);

/*
 * The GPU behind a File= of gres.conf, or GL_NOWHERE: /dev/nvidiaN, a MIG capability,
 * /dev/dri/renderDN, /dev/dri/cardN, or a link to one of them.
 */
int gl_gpu_of_file(const struct gl_machine *machine, const char *root, const char *file);

#endif
