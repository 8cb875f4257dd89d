/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What "check" warns of in rules that are valid. */
#ifndef GL_CLI_CHECK_CHECK_H
#define GL_CLI_CHECK_CHECK_H

#include <json.h>

#include "rules/conf/rule.h"

struct gl_check {
    const struct gl_rules *rules;
    const struct gl_cluster *cluster; /* without the corrections; NULL with no controller */
    struct json_object *warnings;
    struct json_object *notes;
};

void gl_check_warn(struct gl_check *check, const struct gl_origin *origin, const char *format, ...)
    __attribute__((format(printf, 3, 4)));

/* What is as it should be, but may surprise. */
void gl_check_note(struct gl_check *check, const struct gl_origin *origin, const char *text);

/* Each line by itself and beside the others. It needs no cluster. */
void gl_check_lines(struct gl_check *check);

/* Names that the cluster does not have, and lines that no node can match. */
void gl_check_names(struct gl_check *check);

/* Settings that go against the hardware or slurm.conf. */
void gl_check_partitions(struct gl_check *check);

/* Whether the line's PartitionName, GpuType, Feature and Gpus fit these nodes. */
bool gl_check_reaches(const struct gl_rule *rule, const struct gl_group *group);

#endif
