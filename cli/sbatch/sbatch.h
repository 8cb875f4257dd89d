/* SPDX-License-Identifier: GPL-2.0-or-later */
/* From a command line, a script and the environment to the requests that sbatch would send. */
#ifndef GL_CLI_SBATCH_SBATCH_H
#define GL_CLI_SBATCH_SBATCH_H

#include "common/message.h"
#include "common/span.h"
#include "rules/cluster/cluster.h"
#include "rules/cluster/request.h"

/* Slurm's own limit for a heterogeneous job. */
enum {
    GL_MAX_PARTS = 128
};

/* The sbatch to imitate, and its way to the world outside. */
struct gl_sbatch {
    uint32_t release;      /* 2205, 2411 */
    bool enforces_binding; /* SelectTypeParameters=ENFORCE_BINDING_GRES */
    uint32_t uid;
    const char *locality; /* SLURM_GPU_LOCALITY, or NULL */
    const char *hostfile; /* SLURM_HOSTFILE, or NULL */
    gl_hostlist_fn *hostlist;
    /* Lends a text without NUL bytes. */
    bool (*read_script)(const char *path, struct gl_span *text, struct gl_message *error);
    /* Returns a host list that the caller frees, or NULL with the cause. */
    char *(*read_hostfile)(const char *path, struct gl_message *error);
    bool (*user_id)(const char *name, uint32_t *uid, struct gl_message *error);
    void (*warn)(const char *text);
};

struct gl_submission;

/*
 * argv[0] is passed over. Returns NULL with the cause where sbatch would give up. It does not know
 * all of sbatch's refusals: only those that concern the fields of a request.
 */
struct gl_submission *gl_submission_read(const struct gl_sbatch *sbatch, int argc, char **argv,
                                         struct gl_message *error);
void gl_submission_destroy(struct gl_submission *submission);

/*
 * The job, or each part of a heterogeneous one; NULL after the last. It points into argv and the
 * environment. What plugstack.conf and the accounting database would add is left empty.
 */
const struct gl_request *gl_submission_part(const struct gl_submission *submission, size_t index);

#endif
