/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "job_submit/amend.h"

#include <errno.h>
#include <slurm/slurm_errno.h>

#include "job_submit/answer.h"
#include "job_submit/compat.h"
#include "job_submit/completion.h"
#include "job_submit/give_way.h"
#include "job_submit/offer_update.h"
#include "job_submit/record.h"
#include "job_submit/site.h"
#include "job_submit/update_caps.h"

/* Under Mode=audit or off, unless the update moves the job. */
static bool stays_unruled(const struct gl_tag *tag, const job_desc_msg_t *update)
{
    return tag->mode != GL_MODE_ENFORCE && !gl_tag_still_acts(tag) &&
           !(gl_update_stages(update) >> GL_STAGE_PARTITION & 1);
}

static int refuse(const job_desc_msg_t *update, const char *obstacle, const char *advice,
                  char **message)
{
    /* 22.05 passes no message on to the user. */
    slurm_info("gpu-locality: JobId=%u: update refused: %s", gl_update_job_id(update), obstacle);
    gl_answer_tell(message, obstacle, advice);
    return ESLURM_INVALID_GRES;
}

static const char submit_again[] = "; submit it again";

/* An update, and what is at stake in it. */
struct occasion {
    const struct gl_site *site;
    const struct gl_tag *tag;
    bool is_ruled;
    bool capped;
    bool changed;
    bool loses_tasks;
    char **message;
};

/* Takes back what the update makes wrong, and adds what it lacks. */
static int amend(const struct occasion *at, job_desc_msg_t *job, job_desc_msg_t *update)
{
    unsigned going = update->max_nodes != NO_VAL || update->tres_per_node ? GL_ADDED_NODES : 0;
    struct gl_way way = {0};

    if (at->changed)
        gl_update_count_listed_nodes(job, update);
    if (at->loses_tasks && !gl_update_is_ours(update))
        gl_update_recount_tasks(job, update);
    if (at->changed && !gl_update_is_ours(update))
        way = gl_give_way(at->site, job, at->tag, update);
    else if (at->changed && gl_task_limit_is_outdated(job, at->tag, going))
        job->ntasks_per_node = NO_VAL16; /* as the thread's next update makes it */
    if (way.obstacle)
        return refuse(update, way.obstacle, submit_again, at->message);
    if (way.send_again)
        return GL_SEND_AGAIN;
    if (at->is_ruled)
        gl_update_complete(at->site->cluster, job, update);
    return SLURM_SUCCESS;
}

/* It cannot be amended, yet the caps count on that. */
static int check_shared(const struct occasion *at, const job_desc_msg_t *job,
                        const job_desc_msg_t *update)
{
    if (!at->capped || !at->is_ruled ||
        !(gl_names_gpus(job) || gl_names_gpus(update) || at->loses_tasks) ||
        gl_update_is_complete(at->site->cluster, job, at->loses_tasks, update))
        return SLURM_SUCCESS;
    return refuse(update, "the site's caps cannot count this for all parts of a job at once",
                  "; update each part, as with JobId=123+0", at->message);
}

static int amend_and_check(const struct occasion *at, struct job_record *record,
                           job_desc_msg_t *update)
{
    struct gl_job_copy copy = gl_update_copy_job(record);
    job_desc_msg_t *job = copy.job;
    char *excluded = at->changed ? gl_offer_update_begin(job, at->tag) : NULL;
    bool is_shared = gl_update_is_shared(job, update);
    int result = is_shared ? check_shared(at, job, update) : amend(at, job, update);

    if (at->is_ruled && result == SLURM_SUCCESS)
        result = gl_update_error_in_counts(job, update);
    if (at->capped && result == SLURM_SUCCESS)
        result = gl_update_check_caps(at->site, &copy, update, at->message);
    if (at->loses_tasks && !is_shared)
        gl_update_keep_tasks(job, update);
    gl_offer_update_finish(job, at->tag, excluded, update);
    slurm_free_job_desc_msg(job);
    return result;
}

int gl_amend_update(job_desc_msg_t *update, struct job_record *job, char **message)
{
    const char *comment = NULL;
    struct gl_tag tag;
    bool tagged = gl_record_comment(job, &comment) && gl_tag_find(comment, &tag, NULL);
    bool changed = tagged && gl_tag_still_acts(&tag);
    bool loses_tasks = tagged && gl_update_would_lose_tasks(&tag);

    /* Slurm lets a job that runs only give up nodes. */
    if (!(gl_update_stages(update) || gl_give_way_awaits_thread() || loses_tasks) ||
        test_job_nodes_ready(job))
        return SLURM_SUCCESS;
    /* No client sends the two together, and a later update would cost the job GPUs. */
    if (loses_tasks && gl_gpus_in(update->tres_per_task))
        return refuse(update, "a job with --ntasks-per-gpu cannot have GPUs for each task",
                      submit_again, message);

    const struct gl_site *site = gl_site_lock();
    const struct occasion at = {.site = site,
                                .tag = &tag,
                                .is_ruled = !(tagged && stays_unruled(&tag, update)),
                                .capped = gl_update_stages(update) && site->rules &&
                                          gl_rules_may_refuse(site->rules),
                                .changed = changed,
                                .loses_tasks = loses_tasks,
                                .message = message};
    /* The copy reads files, so it is made only where a cap or an addition of ours is at stake. */
    int result =
        at.capped || changed || loses_tasks ? amend_and_check(&at, job, update) : SLURM_SUCCESS;

    gl_site_unlock();
    /* Without accounting, Slurm takes whatever is in errno for the result of a change of partition.
     */
    errno = 0;
    return result;
}
