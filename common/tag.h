/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * What the two plugins tell each other.
 *
 * From a client to the controller: variables in the job's SPANK environment.
 * From the controller to steps, to its own wait limit and to "explain --job": a tag in the job's
 * AdminComment, after whatever the site keeps there:
 *
 *     gpu-locality(level=socket@30;from=rules;socket=held;set=-N1 --gpus-per-node=2)
 *
 * A batch job also has the tag, without "set", in its environment.
 */
#ifndef GL_COMMON_TAG_H
#define GL_COMMON_TAG_H

#include "common/message.h"
#include "common/option.h"
#include "common/span.h"

/* Names for spank_job_control_setenv. The submit hook sees them as they are. */
#define GL_CONTROL_CHOICE "GPU_LOCALITY"                /* the option, else SLURM_GPU_LOCALITY */
#define GL_CONTROL_DEFAULT "GPU_LOCALITY_DEFAULT"       /* plugstack.conf's default= */
#define GL_CONTROL_PARTITIONS "GPU_LOCALITY_PARTITIONS" /* plugstack.conf's partitions= */

/* Holds the tag in the environment of a batch script or a step. */
#define GL_TAG_VARIABLE "SLURM_GPU_LOCALITY_JOB"

enum gl_mode {
    GL_MODE_ENFORCE,
    GL_MODE_AUDIT,
    GL_MODE_OFF,
};

/* Who chose the level. */
enum gl_chooser {
    GL_BY_NOBODY,
    GL_BY_USER,
    GL_BY_RULES,
    GL_BY_PLUGSTACK,
};

enum gl_socket_state {
    GL_SOCKET_FREE,    /* no socket constraint was added */
    GL_SOCKET_HELD,    /* the job starts only where its sockets have room */
    GL_SOCKET_RELAXED, /* the constraint was dropped, as after the wait limit */
};

struct gl_tag {
    struct gl_option option; /* its level may be unset */
    enum gl_chooser chooser;
    enum gl_mode mode;
    enum gl_socket_state socket;
    bool task_per_node; /* it named no tasks, and the CPUs that we added are not to count as any */
    struct gl_span changes; /* as options; after gl_tag_find it points into the text */
};

/*
 * Reads the last tag in text, which may be NULL, and is untrusted. Unknown keys are passed over.
 * Where place is not NULL, it gets the tag's place in text.
 */
bool gl_tag_find(const char *text, struct gl_tag *tag, struct gl_span *place);

void gl_tag_format(const struct gl_tag *tag, struct gl_message *text);

#endif
