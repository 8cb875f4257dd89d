/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * What the two plugins tell each other.
 *
 * From a client to the controller: variables in the job's SPANK environment.
 * From the controller to steps, to its own watch over queued jobs and to "explain --job": a tag in
 * the job's AdminComment, beside whatever the site keeps there:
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

/* Names those of Slurm's variables in a batch script, such as SLURM_CPUS_PER_TASK, that we set. */
#define GL_SIZES_VARIABLE "SLURM_GPU_LOCALITY_SIZES"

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

/*
 * Among a tag's changes, the part of a hold that names the job's CPUs for each GPU. It changes no
 * count. sbatch takes no --cpus-per-gpu beside -c, so it is spelled as scontrol shows it.
 */
#define GL_NEAR_CPUS_OPTION "CpusPerTres="

/*
 * Likewise the tasks on a node that Slurm derives from our --gpus-per-node and --gpus-per-task, or
 * that the job was given after an update.
 */
#define GL_DERIVED_TASKS_OPTION "NtasksPerNode="

/* The one part of a hold that Slurm cannot take back. */
#define GL_BINDING_OPTION "--gres-flags=enforce-binding"

/* What we added to a job, in the parts that are taken back as one. */
enum gl_addition {
    GL_ADDED_HOLD = 1,   /* the options that count by the socket */
    GL_ADDED_CPUS = 2,   /* -c, --cpus-per-gpu */
    GL_ADDED_MEMORY = 4, /* --mem, --mem-per-gpu */
    GL_ADDED_NODES = 8,  /* -N, with the GPUs and tasks on a node */
};

/* What the site's rules would have done but for Mode=audit: gl_additions, and these. */
enum gl_would {
    GL_WOULD_CHANGE = 16, /* in another way, such as by a GPU type or nodes to keep off */
    GL_WOULD_TELL = 32,   /* of something that could not be had */
    GL_WOULD_REFUSE = 64,
};

enum {
    GL_WOULD_BITS = 7
};

/* Why something was last taken back. */
enum gl_why_back {
    GL_BACK_UNTOLD,
    GL_BACK_LIMIT,    /* the wait limit passed */
    GL_BACK_STRANDED, /* the job could never have run with it */
    GL_BACK_RELEASED, /* by "gpu-locality release", or Mode=off */
    GL_BACK_UPDATED,  /* it went in someone's update of the job */
};

/* Where a changed job's count of tasks comes from, if Slurm's record does not keep that safe. */
enum gl_task_count {
    GL_TASKS_UNTOLD,
    GL_TASKS_BY_NODE, /* it named none, and the CPUs that we added are not to count as any */
    GL_TASKS_BY_GPU,  /* --ntasks-per-gpu */
};

/* While a held job is offered other kinds of node, and after it has started there. */
struct gl_offer {
    uint16_t sockets;    /* that it is held to there, or 0 */
    uint16_t held_cores; /* our --cores-per-socket before, or 0 */
    uint32_t length;     /* of what the offer added to its excluded nodes */
    uint32_t hash;       /* of the same */
    bool divides_cpus;   /* it added what makes Slurm divide a -c by the sockets */
};

struct gl_tag {
    struct gl_option option; /* its level may be unset */
    enum gl_chooser chooser;
    enum gl_mode mode;
    enum gl_socket_state socket;
    enum gl_task_count tasks;
    unsigned taken_back; /* gl_additions; for the hold, socket tells */
    enum gl_why_back why;
    struct gl_offer offer;
    unsigned would;         /* gl_additions and gl_would */
    uint32_t audit;         /* by which the controller finds the job of a line for its log; or 0 */
    struct gl_span changes; /* as options; after gl_tag_find it points into the text */
};

static inline bool gl_tag_has_offer(const struct gl_tag *tag)
{
    return tag->offer.length;
}

/*
 * Reads the last tag in text, which may be NULL, and is untrusted. Unknown keys are passed over.
 * Where place is not NULL, it gets the tag's place in text.
 */
bool gl_tag_find(const char *text, struct gl_tag *tag, struct gl_span *place);

/* The text needs no escaping in a JSON string. An option of over 100 bytes is left out. */
void gl_tag_format(const struct gl_tag *tag, struct gl_message *text);

/*
 * The number that follows an option, such as "-c" or "--mem=", among the tag's changes; a size in
 * MiB. It is 1 for an option without a number, and 0 if we did not add that option.
 */
uint64_t gl_tag_added(const struct gl_tag *tag, const char *option);

/* The gl_additions that the tag lists, less those taken back. */
unsigned gl_tag_additions(const struct gl_tag *tag);

/* Whether the job has any of those, or the enforce-binding that outlasts them. */
bool gl_tag_still_acts(const struct gl_tag *tag);

/* Notes in the tag that these gl_additions are gone. */
void gl_tag_take_back(struct gl_tag *tag, unsigned additions, enum gl_why_back why);

/* Puts that count in place of any other among its changes, which then lie in storage. */
void gl_tag_set_derived_tasks(struct gl_tag *tag, uint32_t count, struct gl_message *storage);

/* The name in a tag, such as "cpus", of one gl_addition or gl_would. */
const char *gl_addition_key(unsigned addition);

/* "the socket constraint and the CPUs" */
struct gl_message gl_additions_describe(unsigned additions);

enum {
    GL_COMMENT_PIECES = 5
};

/*
 * The pieces that, in a row, are a comment with tag_text in place of any tag that it had. The tag
 * follows plain text. A JSON object gets it as the member "gpu-locality", an array as its last
 * element, and a string at its end.
 */
void gl_tag_place(const char *comment, const char *tag_text,
                  struct gl_span pieces[GL_COMMENT_PIECES]);

#endif
