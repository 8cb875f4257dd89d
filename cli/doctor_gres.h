/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Compares gres.conf's Cores= with the hardware of one node. */
#ifndef GL_CLI_DOCTOR_GRES_H
#define GL_CLI_DOCTOR_GRES_H

#include "binding/machine.h"
#include "cli/doctor.h"

/* The node as Slurm has it, whose sockets may be NUMA nodes or caches. */
struct gl_doctor_node {
    const char *name;
    int sockets;
    int cores_per_socket;
};

/* Returns whether it found Cores= missing. */
bool gl_doctor_check_gres(struct gl_doctor *doctor, const struct gl_machine *machine,
                          const struct gl_doctor_node *node);

/* The machine's cores, as Slurm would count them. */
int gl_doctor_core_count(const struct gl_machine *machine);

#endif
