/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What the checks of "doctor" look at, and how they report. */
#ifndef GL_CLI_DOCTOR_H
#define GL_CLI_DOCTOR_H

#include <json.h>
#include <slurm/slurm.h>

#include "cli/conf_file.h"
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

#endif
