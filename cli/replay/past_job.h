/* SPDX-License-Identifier: GPL-2.0-or-later */
/* From a row of accounting back to the request that the job was submitted with. */
#ifndef GL_CLI_REPLAY_PAST_JOB_H
#define GL_CLI_REPLAY_PAST_JOB_H

#include <limits.h>

#include "cli/replay/sacct.h"
#include "cli/sbatch/job.h"
#include "cli/sbatch/options.h"
#include "rules/cluster/request.h"

/*
 * submit_line.c: the options in accounting's SubmitLine that bear on a request. Slurm joins the
 * words with blanks and keeps no quotes, and the line has nothing of a script's #SBATCH lines.
 */

enum {
    GL_SUBMIT_LINE_MAX = 4096,
    GL_SUBMIT_LINE_WORDS = 64
};

struct gl_submit_line {
    enum gl_client client;
    bool is_whole; /* no option can have stood elsewhere, or have been missed */
    size_t count;
    const struct gl_sbatch_option *options[GL_SUBMIT_LINE_WORDS];
    size_t length;
    char values[GL_SUBMIT_LINE_MAX]; /* of each, and a NUL */
};

/* A release's options, for a quick search. */
struct gl_option_index {
    size_t count;
    const struct gl_sbatch_option *by_name[GL_SBATCH_OPTIONS_MAX];
    const struct gl_sbatch_option *by_letter[UCHAR_MAX + 1];
};

void gl_option_index_build(struct gl_option_index *index, uint32_t release);

void gl_submit_line_read(const struct gl_option_index *index, struct gl_span text,
                         struct gl_submit_line *line);

/*
 * past_job.c: the request that a job in accounting was submitted with: from its command line
 * where that is whole, and otherwise from that and its totals.
 */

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
    uint64_t gpus;          /* that it had, or else asked for */
    unsigned doubts;        /* a bit for each */
    struct gl_message gres; /* texts that the request borrows */
    struct gl_message memory;
};

/*
 * The request borrows from the row and the line, and is left without a user. False, with the cause,
 * for a malformed TRES. Either way, call gl_sbatch_job_clear on job->sent.
 */
bool gl_past_job_read(const struct gl_sbatch *sbatch, const struct gl_cluster *cluster,
                      const struct gl_row *row, const struct gl_submit_line *line,
                      struct gl_past_job *job, struct gl_message *error);

#endif
