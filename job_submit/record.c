/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "job_submit/record.h"

#include "controller/compat.h"

#define JOB_MAGIC 0xf0b7392cU

/* How Slurm's struct job_record begins, in every release from 22.05 to 26.05. */
struct record_head {
#if GL_SLURM_RELEASE >= 2511
    slurm_step_id_t step_id;
#endif
    uint32_t magic;
    char *account;
    char *admin_comment;
};

bool gl_record_comment(const struct job_record *job, const char **comment)
{
    const struct record_head *head = (const struct record_head *)job;
    bool known = head->magic == JOB_MAGIC;

    *comment = known ? head->admin_comment : NULL;
    return known;
}
