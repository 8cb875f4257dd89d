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
#include "job_submit/audit.h"
#include "job_submit/comment.h"
#include "job_submit/compat.h"
#include "job_submit/description.h"
#include "job_submit/give_way.h"
#include "job_submit/jobs_watch.h"
#include "job_submit/offer_update.h"
#include "job_submit/record.h"
#include "job_submit/site.h"
#include "job_submit/slurmctld.h"
#include "job_submit/text.h"
#include "job_submit/threads.h"
#include "job_submit/update.h"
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

/* After what earlier plugins had to say. */
static void tell(char **message, const char *lead, const char *text)
{
    if (!message)
        return;

    struct gl_span said = gl_span_of(*message);
    struct gl_span pieces[] = {said, gl_span_of(said.length ? "\n" : ""),
                               gl_span_of("gpu-locality: "), gl_span_of(lead), gl_span_of(text)};

    gl_text_replace(message, pieces, sizeof pieces / sizeof *pieces);
}

static int report(const struct gl_request *request, const struct gl_decision *decision,
                  char **message)
{
    if (decision->log.text[0])
        slurm_info("gpu-locality: uid %u: %s", request->uid, decision->log.text);
    if (decision->refused) {
        slurm_info("gpu-locality: uid %u: refused: %s", request->uid, decision->refusal.text);
        tell(message, "", decision->refusal.text);
        if (decision->help)
            tell(message, "", decision->help);
        /* Slurm's own answer to a job that can never run. The partition's ends in "now". */
        return ESLURM_REQUESTED_NODE_CONFIG_UNAVAILABLE;
    }
    if (decision->storage.typeable.text[0])
        tell(message, "set ", decision->storage.typeable.text);
    if (gl_wait_notice(decision))
        tell(message, "", gl_wait_notice(decision));
    for (size_t i = 0; i < decision->note_count; i++)
        tell(message, "", decision->notes[i].text);
    return SLURM_SUCCESS;
}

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

    int result = report(&request, &decision, message);
    if (!decision.refused)
        gl_description_rewrite(job, &request, &decision);
    gl_update_remember(job);
    gl_comment_keep_spare(job);
    if (!decision.refused && decision.tagged)
        gl_jobs_watch_note_job(job);
    gl_site_unlock();
    gl_accounts_free(&names);
    return result;
}

static int check_caps(const struct gl_site *site, const job_desc_msg_t *job,
                      const job_desc_msg_t *update, char **message)
{
    unsigned stops = gl_update_stops(job, update);
    const char *odd_list = gl_description_odd_list(update);
    int result = SLURM_SUCCESS;

    odd_list = odd_list ? odd_list : gl_description_odd_list(job);
    /* Slurm would show later updates only one QOS of the list. */
    if (update->qos && strchr(update->qos, ',') && gl_rules_need_account(site->rules)) {
        tell(message, "", "a list of QOS can be given only at submission; name one");
        return ESLURM_INVALID_QOS;
    }
    for (int stage = GL_STAGE_LAST; stage >= 0 && result == SLURM_SUCCESS; stage--) {
        if (!(stops >> stage & 1))
            continue;

        job_desc_msg_t merged = gl_update_merge(job, update, stage);
        struct gl_account_names names = {0};
        struct gl_request request;
        struct gl_decision decision;

        gl_description_read_queued(site, &merged, &request, &names);
        request.drops_gpus = gl_update_names_gpus(job) && !gl_update_names_gpus(&merged);
        request.keeps_default_cpus = gl_update_keeps_default_cpus(job, &merged);
        request.odd_list = odd_list;
        gl_decide_update(site, &request, &decision);
        if (decision.refused && stops >> stage > 1)
            gl_message_set(&decision.refusal,
                           "if this update failed halfway, the job would have more CPUs or memory "
                           "for each GPU than the site allows. Change one "
                           "field at a time, and GPUs first");
        if (stops >> stage == 1)
            gl_audit_update(gl_update_job_id(update), &request, &decision);
        result = report(&request, &decision, message);
        gl_accounts_free(&names);
    }
    return result;
}

static int give_way(const struct gl_site *site, job_desc_msg_t *job, const struct gl_tag *tag,
                    job_desc_msg_t *update, char **message)
{
    struct gl_way way = gl_give_way(site, job, tag, update);

    if (!way.obstacle)
        return way.send_again ? GL_SEND_AGAIN : SLURM_SUCCESS;
    /* 22.05 passes no message on to the user. */
    slurm_info("gpu-locality: JobId=%u: update refused: %s", gl_update_job_id(update),
               way.obstacle);
    tell(message, way.obstacle, "; submit it again");
    return ESLURM_INVALID_GRES;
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

    const char *comment = NULL;
    struct gl_tag tag;
    bool tagged = gl_record_comment(job, &comment) && gl_tag_find(comment, &tag, NULL);
    bool changed = tagged && gl_tag_additions(&tag);
    bool loses_tasks = tagged && gl_update_would_lose_tasks(&tag);

    /* Slurm lets a job that runs only give up nodes. */
    if (!(gl_update_stages(update) || gl_give_way_awaits_thread() || loses_tasks) ||
        test_job_nodes_ready(job))
        return SLURM_SUCCESS;

    const struct gl_site *site = gl_site_lock();
    bool capped = gl_update_stages(update) && site->rules && gl_rules_may_refuse(site->rules);
    int result = SLURM_SUCCESS;

    /* The copy reads files, so it is made only where a cap or an addition of ours is at stake. */
    if (capped || changed || loses_tasks) {
        job_desc_msg_t *now = gl_update_copy_job(job);
        char *excluded = changed ? gl_offer_update_begin(now, &tag) : NULL;
        unsigned going = update->max_nodes != NO_VAL || update->tres_per_node ? GL_ADDED_NODES : 0;

        if (loses_tasks && !gl_update_is_ours(update))
            gl_update_recount_tasks(now, update);
        if (changed && !gl_update_is_ours(update))
            result = give_way(site, now, &tag, update, GL_MODIFY_MESSAGE);
        else if (changed && gl_task_limit_is_outdated(now, &tag, going))
            now->ntasks_per_node = NO_VAL16; /* as the thread's next update makes it */

        gl_update_complete(now, update);
        if (capped && result == SLURM_SUCCESS)
            result = check_caps(site, now, update, GL_MODIFY_MESSAGE);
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
