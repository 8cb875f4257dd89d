/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The request that a job in accounting was submitted with: from its command line where that is
 * whole, and otherwise from that and its totals.
 */
#ifndef GL_CLI_REPLAY_PAST_JOB_H
#define GL_CLI_REPLAY_PAST_JOB_H

#include "cli/replay/sacct.h"
#include "cli/replay/submit_line.h"
#include "cli/sbatch_job.h"

/* What accounting leaves open about a job. */
enum gl_doubt {
    GL_DOUBT_TOTALS,  /* its options were worked out from its totals */
    GL_DOUBT_NOT_RUN, /* and it has none of an allocation */
    GL_DOUBT_ROUNDED, /* and sacct has rounded its memory */
    GL_DOUBT_NO_TYPE, /* and those name GPUs of no type */
    GL_DOUBT_NO_GPUS, /* or name no GPU, in a partition that has some */
    GL_DOUBT_COUNT
};

struct gl_past_job {
    struct gl_sbatch_job sent;
    uint64_t gpus;   /* that it had, or else asked for */
    unsigned doubts; /* a bit for each */
    struct gl_message gres;
};

/*
 * The request borrows from the row and the line, and is left without a user. False, with the cause,
 * for a malformed TRES. Either way, call gl_sbatch_job_clear on job->sent.
 */
bool gl_past_job_read(const struct gl_sbatch *sbatch, const struct gl_cluster *cluster,
                      const struct gl_row *row, struct gl_submit_line *line,
                      struct gl_past_job *job, struct gl_message *error);

#endif
