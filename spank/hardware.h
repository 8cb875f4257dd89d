/* SPDX-License-Identifier: GPL-2.0-or-later */
/* This node, for the plugin and for the command alike. */
#ifndef GL_SPANK_HARDWARE_H
#define GL_SPANK_HARDWARE_H

#include "binding/machine.h"

/*
 * As gl_machine_discover. Where the firmware does not say where a GPU is, Cores= of the gres.conf
 * beside slurm.conf does. Outside slurmstepd and its tasks, only lines for all nodes count.
 */
struct gl_machine *gl_hardware_read(struct gl_message *error);

/* Whether Slurm keeps a step from opening the GPUs that it was not given. */
bool gl_hardware_hides_gpus(void);

#endif
