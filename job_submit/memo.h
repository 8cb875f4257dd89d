/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What a job's updates must know of its submission, and Slurm's copy of the job would lack. */
#ifndef GL_JOB_SUBMIT_MEMO_H
#define GL_JOB_SUBMIT_MEMO_H

#include "job_submit/slurmctld.h"

enum gl_memo {
    GL_MEMO_GPUS,          /* those that --ntasks-per-gpu makes of the tasks */
    GL_MEMO_TASKS_PER_GPU, /* that option */
    GL_MEMO_QOS_LIST,      /* of which the copy has one */
    GL_MEMO_FILLED_LIST,   /* it had a --nodelist and --contiguous */
    GL_MEMO_PART,          /* of a heterogeneous job */
    GL_MEMO_OWN_CPUS,      /* it gave a -c, though its flags do not say so */
    GL_MEMO_FIRST_CPUS,    /* see first_try.h */
    GL_MEMO_COUNT
};

/* They are kept in the job's SPANK environment, so a user can send them too. This comes first. */
void gl_memo_clear(job_desc_msg_t *job);

void gl_memo_set(job_desc_msg_t *job, enum gl_memo memo, const char *value);

/* NULL if the job has none. */
const char *gl_memo(const job_desc_msg_t *job, enum gl_memo memo);

#endif
