/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "job_submit/amend.h"

#include <errno.h>
#include <slurm/slurm_errno.h>

#include "job_submit/answer.h"
#include "job_submit/compat.h"
#include "job_submit/completion.h"
#include "job_submit/description.h"
#include "job_submit/give_way.h"
#include "job_submit/offer_update.h"
#include "job_submit/record.h"
#include "job_submit/site.h"
#include "job_submit/update_caps.h"

/* What is at stake in an update. */
struct stakes {
    const struct gl_site *site;
    struct gl_tag tag; /* empty if the job has none */
    bool capped;       /* some rule has a cap, on which the update may bear */
    bool changed;      /* the job has something of ours */
    bool loses_tasks;
    char **message;
};

static const char submit_again[] = "; submit it again";

static int refuse(const struct stakes *at, const job_desc_msg_t *update, const char *obstacle,
                  const char *advice)
{
    /* 22.05 passes no message on to the user. */
    slurm_info("gpu-locality: JobId=%u: update refused: %s", gl_update_job_id(update), obstacle);
    gl_answer_tell(at->message, obstacle, advice);
    return ESLURM_INVALID_GRES;
}

/* The tag has the mode at submission. A move or new rules may have ended Mode=audit or off. */
static bool is_ruled(const struct stakes *at, const job_desc_msg_t *job,
                     const job_desc_msg_t *update)
{
    if (at->changed || at->tag.mode == GL_MODE_ENFORCE)
        return true;

    job_desc_msg_t after = gl_update_merge(job, update, GL_STAGE_LAST);
    struct gl_account_names names = {0};
    struct gl_request request;

    gl_description_read_queued(at->site, &after, &request, &names);

    bool is_enforced = gl_is_enforced(at->site, &request);

    gl_accounts_free(&names);
    return is_enforced;
}

/* Takes back what the update makes wrong, and adds what it lacks. */
static int complete(const struct stakes *at, job_desc_msg_t *job, job_desc_msg_t *update)
{
    unsigned going = update->max_nodes != NO_VAL || update->tres_per_node ? GL_ADDED_NODES : 0;
    struct gl_way way = {0};

    if (at->changed)
        gl_update_count_listed_nodes(job, update);
    if (at->loses_tasks && !gl_update_is_ours(update))
        gl_update_recount_tasks(job, update);
    if (at->changed && !gl_update_is_ours(update))
        way = gl_give_way(at->site, job, &at->tag, update);
    else if (at->changed && gl_task_limit_is_outdated(job, &at->tag, going))
        job->ntasks_per_node = NO_VAL16; /* as the thread's next update makes it */
    if (way.obstacle)
        return refuse(at, update, way.obstacle, submit_again);
    if (way.send_again)
        return GL_SEND_AGAIN;
    gl_update_complete(at->site->cluster, job, update);
    return SLURM_SUCCESS;
}

/* It cannot be completed, yet the caps count on that. */
static int check_shared(const struct stakes *at, const job_desc_msg_t *job,
                        const job_desc_msg_t *update)
{
    if (!at->capped || !(gl_names_gpus(job) || gl_names_gpus(update) || at->loses_tasks) ||
        gl_update_is_complete(at->site->cluster, job, at->loses_tasks, update))
        return SLURM_SUCCESS;
    return refuse(at, update, "the site's caps cannot count this for all parts of a job at once",
                  "; update each part, as with JobId=123+0");
}

static int amend(const struct stakes *at, job_desc_msg_t *job, job_desc_msg_t *update)
{
    /* No client sends the two together, and a later update would cost the job GPUs. */
    if (at->loses_tasks && gl_gpus_in(update->tres_per_task))
        return refuse(at, update, "a job with --ntasks-per-gpu cannot have GPUs for each task",
                      submit_again);

    int result = gl_update_is_shared(job, update) ? check_shared(at, job, update)
                                                  : complete(at, job, update);

    return result == SLURM_SUCCESS ? gl_update_error_in_counts(job, update) : result;
}

static int amend_and_check(const struct stakes *at, struct job_record *record,
                           job_desc_msg_t *update)
{
    struct gl_job_copy copy = gl_update_copy_job(record);
    job_desc_msg_t *job = copy.job;
    char *excluded = at->changed ? gl_offer_update_begin(job, &at->tag) : NULL;
    bool ruled = is_ruled(at, job, update);
    int result = ruled ? amend(at, job, update) : SLURM_SUCCESS;

    if (at->capped && result == SLURM_SUCCESS)
        result = gl_update_check_caps(at->site, &copy, &at->tag, update, at->message);
    if (ruled && at->loses_tasks && !gl_update_is_shared(job, update))
        gl_update_keep_tasks(job, update);
    gl_offer_update_finish(job, &at->tag, excluded, update);
    slurm_free_job_desc_msg(job);
    return result;
}

int gl_amend_update(job_desc_msg_t *update, struct job_record *job, char **message)
{
    struct stakes at = {.message = message};
    const char *comment = NULL;
    int result = SLURM_SUCCESS;

    if (!gl_record_comment(job, &comment) || !gl_tag_find(comment, &at.tag, NULL))
        at.tag = (struct gl_tag){0};
    at.changed = gl_tag_still_acts(&at.tag);
    at.loses_tasks = gl_update_would_lose_tasks(&at.tag);
    /* Slurm lets a job that runs only give up nodes. */
    if (!(gl_update_stages(update) || gl_give_way_awaits_thread() || at.loses_tasks) ||
        test_job_nodes_ready(job))
        return SLURM_SUCCESS;
    at.site = gl_site_lock();
    at.capped = gl_update_stages(update) && at.site->rules && gl_rules_may_refuse(at.site->rules);
    /* The copy reads files, so it is made only where a cap or an addition of ours is at stake. */
    if (at.capped || at.changed || at.loses_tasks)
        result = amend_and_check(&at, job, update);
    gl_site_unlock();
    /* Without accounting, Slurm takes what is in errno for the result of a change of partition. */
    errno = 0;
    return result;
}
