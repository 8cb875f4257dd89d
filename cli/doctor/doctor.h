/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What the checks of "doctor" look at, and how they report. */
#ifndef GL_CLI_DOCTOR_DOCTOR_H
#define GL_CLI_DOCTOR_DOCTOR_H

#include <json.h>
#include <slurm/slurm.h>
#include <stdint.h>
#include <stdio.h>

#include "binding/machine.h"
#include "cli/site/files.h"
#include "common/message.h"
#include "rules/conf/rules.h"

struct gl_doctor {
    const char *node;               /* this host's NodeName, if the user gave it */
    struct gl_conf slurm_conf;      /* what a restart will read */
    const slurm_conf_t *controller; /* what runs now; NULL if it does not answer */
    struct gl_rules *rules;         /* NULL if they are broken, or not on this host */

    struct json_object *findings;
    struct json_object *unchecked;
};

/*
 * Starts a finding. check is its lasting name in JSON. The place is the line to replace or, with
 * line 0, the file that is at fault or needs a line; it may have no file.
 */
void gl_doctor_find(struct gl_doctor *doctor, const char *check, struct gl_origin place,
                    const char *format, ...) __attribute__((format(printf, 4, 5)));

/* Adds to the last finding: a line for its file, and what to do besides or instead. */
void gl_doctor_line(struct gl_doctor *doctor, const char *format, ...)
    __attribute__((format(printf, 2, 3)));
void gl_doctor_action(struct gl_doctor *doctor, const char *format, ...)
    __attribute__((format(printf, 2, 3)));

/* Tells what could not be checked from here, and why. */
void gl_doctor_skip(struct gl_doctor *doctor, const char *format, ...)
    __attribute__((format(printf, 2, 3)));

/* The line of slurm.conf that has the key, or else the file. */
struct gl_origin gl_doctor_place(const struct gl_doctor *doctor, const char *key);

void gl_doctor_print(const struct gl_doctor *doctor);

void gl_doctor_check_plugins(struct gl_doctor *doctor);
void gl_doctor_check_slurm(struct gl_doctor *doctor);
void gl_doctor_check_nodes(struct gl_doctor *doctor);

/* gres.c: compares gres.conf's Cores= with the hardware of one node. */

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

/*
 * plugin_version.c: the Slurm that a plugin was built for, read from its file. dlopen would run
 * the plugin's code, and fail for want of the daemon's symbols.
 */

struct gl_plugin_version {
    uint32_t number;  /* a SLURM_VERSION_NUMBER */
    bool is_writable; /* so it takes the daemon's micro version: see job_submit/version.c */
};

/* Reads its plugin_version. The error does not name the file. */
bool gl_plugin_version(FILE *file, struct gl_plugin_version *version, struct gl_message *error);

#endif
