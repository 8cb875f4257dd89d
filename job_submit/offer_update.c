/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "job_submit/offer_update.h"

#include "controller/compat.h"
#include "controller/offer.h"
#include "job_submit/environment.h"
#include "job_submit/record.h"
#include "job_submit/update.h"

/* In the update's SPANK environment: its excluded nodes as they were sent, or UNSENT. */
#define SENT "GPU_LOCALITY_SENT_EXCLUSION"
#define UNSENT "-"

void gl_offer_update_complete(job_desc_msg_t *update, struct job_record *job)
{
    const char *comment = NULL;
    struct gl_tag before;
    struct gl_tag after;

    if (update->exc_nodes || !gl_record_comment(job, &comment) ||
        !gl_tag_find(comment, &before, NULL) || !gl_tag_has_offer(&before) ||
        !gl_tag_find(update->admin_comment, &after, NULL) || gl_tag_has_offer(&after))
        return;

    job_desc_msg_t *now = gl_update_copy_job(job).job;

    gl_offer_withdraw(now, &before, update);
    gl_offer_forget(&before, update);
    slurm_free_job_desc_msg(now);
}

void gl_offer_update_reset(job_desc_msg_t *update)
{
    const char *sent = gl_environment_get(update->spank_job_env, update->spank_job_env_size, SENT);

    if (!sent)
        return;
    slurm_xfree((void **)&update->exc_nodes);
    update->exc_nodes = strcmp(sent, UNSENT) != 0 ? slurm_xstrdup(sent) : NULL;
}

char *gl_offer_update_begin(job_desc_msg_t *job, const struct gl_tag *tag)
{
    char *excluded = job->exc_nodes;

    if (!gl_offer_exclusion(excluded, tag))
        return NULL;
    job->exc_nodes = gl_offer_own_exclusion(excluded, tag);
    return excluded;
}

void gl_offer_update_finish(const job_desc_msg_t *job, const struct gl_tag *tag, char *excluded,
                            job_desc_msg_t *update)
{
    job_desc_msg_t offered = *job;

    if (!excluded)
        return;
    offered.exc_nodes = excluded;
    gl_environment_set(&update->spank_job_env, &update->spank_job_env_size, SENT,
                       update->exc_nodes ? update->exc_nodes : UNSENT);
    if (update->tres_per_socket)
        gl_offer_withdraw(&offered, tag, update);
    else if (update->exc_nodes)
        slurm_xstrfmtcat(&update->exc_nodes, "%s%s", *update->exc_nodes ? "," : "",
                         gl_offer_exclusion(excluded, tag));
    slurm_xfree((void **)&excluded);
}
