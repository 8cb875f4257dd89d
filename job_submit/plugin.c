/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * slurmctld's entry points. Both hooks run under its locks, and open no socket. job_submit opens no
 * file. job_modify has Slurm copy the job, which reads its script and environment from disk, for an
 * update that bears on a cap or on what we added, and for some of the plugin's own updates.
 */
#include <slurm/slurm_errno.h>

#include "controller/probe.h"
#include "job_submit/accounts.h"
#include "job_submit/amend.h"
#include "job_submit/answer.h"
#include "job_submit/audit.h"
#include "job_submit/comment.h"
#include "job_submit/compat.h"
#include "job_submit/description.h"
#include "job_submit/first_try.h"
#include "job_submit/jobs_watch.h"
#include "job_submit/offer_update.h"
#include "job_submit/site.h"
#include "job_submit/slurmctld.h"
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
    return gl_amend_update(update, job, GL_MODIFY_MESSAGE);
}
