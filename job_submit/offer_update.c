/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "job_submit/offer_update.h"

#include "controller/compat.h"
#include "controller/offer.h"
#include "job_submit/environment.h"

/* In the update's SPANK environment: its excluded nodes as they were sent, or UNSENT. */
#define SENT "GPU_LOCALITY_SENT_EXCLUSION"
#define UNSENT "-"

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
