/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * slurmctld's entry points. Both hooks run under its locks, and open no socket. job_submit opens no
 * file. job_modify has Slurm copy the job, which reads its script and environment from disk, for an
 * update that bears on a cap or on what we added, and for some of the plugin's own updates.
 */
#include <errno.h>
#include <slurm/slurm_errno.h>

#include "controller/probe.h"
#include "job_submit/accounts.h"
#include "job_submit/answer.h"
#include "job_submit/audit.h"
#include "job_submit/comment.h"
#include "job_submit/compat.h"
#include "job_submit/completion.h"
#include "job_submit/description.h"
#include "job_submit/first_try.h"
#include "job_submit/give_way.h"
#include "job_submit/jobs_watch.h"
#include "job_submit/offer_update.h"
#include "job_submit/record.h"
#include "job_submit/site.h"
#include "job_submit/slurmctld.h"
#include "job_submit/threads.h"
#include "job_submit/update_caps.h"
#include "job_submit/version.h"

#pragma GCC visibility push(default)
const char plugin_name[] = "gpu-locality " GL_VERSION;
const char plugin_type[] = "job_submit/gpu_locality";

int init(void);
int fini(void);
int job_submit(job_desc_msg_t *job, uint32_t submit_uid, char **message);
int job_modify(job_desc_msg_t *update, struct job_record *job,
               uint32_t submit_uid GL_MODIFY_MESSAGE_PARAMETER);
#pragma GCC visibility pop

int init(void)
{
    gl_version_log();
    gl_comment_start();
    gl_threads_start();
    return SLURM_SUCCESS;
}

int fini(void)
{
    gl_threads_pause();
    return SLURM_SUCCESS;
}

int job_submit(job_desc_msg_t *job, uint32_t submit_uid, char **message)
{
    if (submit_uid == slurm_conf.slurm_user_id &&
        gl_span_is(gl_span_of(job->name), GL_PROBE_JOB_NAME))
        return SLURM_SUCCESS;

    const struct gl_site *site = gl_site_lock();
    struct gl_account_names names = {0};
    struct gl_request request;
    /* Guarded by that lock. On a new thread's stack, its 20 KB would cost five page faults. */
    static struct gl_decision decision;

    gl_description_read(job, &request);
    if (site->rules && gl_rules_may_refuse(site->rules))
        request.odd_list = gl_description_odd_list(job);
    if (site->rules && gl_rules_need_account(site->rules))
        gl_accounts_fill_in(&request, &names);
    gl_decide(site, &request, &decision);
    gl_audit_submission(&request, &decision);

    int result = gl_answer(&request, &decision, message);
    if (!decision.refused)
        gl_description_rewrite(job, &request, &decision);
    gl_update_remember(job);
    gl_first_try_remember(job, decision.default_cpus_per_gpu);
    gl_comment_keep_spare(job);
    if (!decision.refused && decision.tagged)
        gl_jobs_watch_note_job(job);
    gl_site_unlock();
    gl_accounts_free(&names);
    return result;
}

/* Under Mode=audit or off, unless the update moves the job. */
static bool stays_unruled(const struct gl_tag *tag, const job_desc_msg_t *update)
{
    return tag->mode != GL_MODE_ENFORCE && !gl_tag_still_acts(tag) &&
           !(gl_update_stages(update) >> GL_STAGE_PARTITION & 1);
}

static int refuse(const job_desc_msg_t *update, const char *obstacle, char **message)
{
    /* 22.05 passes no message on to the user. */
    slurm_info("gpu-locality: JobId=%u: update refused: %s", gl_update_job_id(update), obstacle);
    gl_answer_tell(message, obstacle, "; submit it again");
    return ESLURM_INVALID_GRES;
}

static int give_way(const struct gl_site *site, job_desc_msg_t *job, const struct gl_tag *tag,
                    job_desc_msg_t *update, char **message)
{
    struct gl_way way = gl_give_way(site, job, tag, update);

    if (way.obstacle)
        return refuse(update, way.obstacle, message);
    return way.send_again ? GL_SEND_AGAIN : SLURM_SUCCESS;
}

int job_modify(job_desc_msg_t *update, struct job_record *job,
               uint32_t submit_uid GL_MODIFY_MESSAGE_PARAMETER)
{
    enum gl_update_kind kind = gl_comment_keep_tag(update, job, submit_uid);

    if (kind == GL_UPDATE_OURS)
        gl_offer_update_complete(update, job);
    if (kind != GL_UPDATE_OTHER)
        return kind == GL_UPDATE_OURS ? SLURM_SUCCESS : SLURM_NO_CHANGE_IN_DATA;
    gl_jobs_watch_note_update(update, job);
    gl_offer_update_reset(update);
    gl_update_drop_ignored(update);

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
                      GL_MODIFY_MESSAGE);

    const struct gl_site *site = gl_site_lock();
    bool capped = gl_update_stages(update) && site->rules && gl_rules_may_refuse(site->rules);
    int result = SLURM_SUCCESS;

    /* The copy reads files, so it is made only where a cap or an addition of ours is at stake. */
    if (capped || changed || loses_tasks) {
        struct gl_job_copy copy = gl_update_copy_job(job);
        job_desc_msg_t *now = copy.job;
        char *excluded = changed ? gl_offer_update_begin(now, &tag) : NULL;
        unsigned going = update->max_nodes != NO_VAL || update->tres_per_node ? GL_ADDED_NODES : 0;

        if (changed)
            gl_update_count_listed_nodes(now, update);
        if (loses_tasks && !gl_update_is_ours(update))
            gl_update_recount_tasks(now, update);
        if (changed && !gl_update_is_ours(update))
            result = give_way(site, now, &tag, update, GL_MODIFY_MESSAGE);
        else if (changed && gl_task_limit_is_outdated(now, &tag, going))
            now->ntasks_per_node = NO_VAL16; /* as the thread's next update makes it */

        if (result == SLURM_SUCCESS && !(tagged && stays_unruled(&tag, update))) {
            gl_update_complete(site->cluster, now, update);
            result = gl_update_error_in_counts(now, update);
        }
        if (capped && result == SLURM_SUCCESS)
            result = gl_update_check_caps(site, &copy, update, GL_MODIFY_MESSAGE);
        if (loses_tasks)
            gl_update_keep_tasks(now, update);
        gl_offer_update_finish(now, &tag, excluded, update);
        slurm_free_job_desc_msg(now);
    }
    gl_site_unlock();
    /* Without accounting, Slurm takes whatever is in errno for the result of a change of partition.
     */
    errno = 0;
    return result;
}
