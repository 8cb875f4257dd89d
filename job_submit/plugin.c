/* SPDX-License-Identifier: GPL-2.0-or-later */
/* slurmctld's entry points. Both hooks run under its locks: no file, socket or RPC in them. */
#include <slurm/slurm_errno.h>

#include "controller/probe.h"
#include "job_submit/accounts.h"
#include "job_submit/comment.h"
#include "job_submit/compat.h"
#include "job_submit/description.h"
#include "job_submit/jobs_watch.h"
#include "job_submit/site.h"
#include "job_submit/slurmctld.h"
#include "job_submit/text.h"
#include "job_submit/threads.h"
#include "job_submit/update.h"

#pragma GCC visibility push(default)
const char plugin_name[] = "gpu-locality " GL_VERSION;
const char plugin_type[] = "job_submit/gpu_locality";
const uint32_t plugin_version = SLURM_VERSION_NUMBER;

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
    if (decision->audit.text[0])
        slurm_info("gpu-locality: audit: uid %u: %s", request->uid, decision->audit.text);
    if (decision->refused) {
        slurm_info("gpu-locality: uid %u: refused: %s", request->uid, decision->refusal.text);
        tell(message, "", decision->refusal.text);
        return ESLURM_REQUESTED_PART_CONFIG_UNAVAILABLE;
    }
    if (decision->change_count)
        tell(message, "set ", decision->storage.changes.text);
    for (size_t i = 0; i < decision->note_count; i++)
        tell(message, "", decision->notes[i].text);
    return SLURM_SUCCESS;
}

static void read_request(const struct gl_site *site, const job_desc_msg_t *job,
                         struct gl_request *request, struct gl_account_names *names)
{
    gl_description_read(job, request);
    if (site->rules && gl_rules_need_account(site->rules))
        gl_accounts_fill_in(request, names);
}

int init(void)
{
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
    struct gl_decision decision;

    read_request(site, job, &request, &names);
    gl_decide(site, &request, &decision);

    int result = report(&request, &decision, message);
    if (!decision.refused)
        gl_description_rewrite(job, &request, &decision);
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

    if (kind != GL_UPDATE_OTHER)
        return kind == GL_UPDATE_OURS ? SLURM_SUCCESS : SLURM_NO_CHANGE_IN_DATA;
    gl_jobs_watch_note_update(update, job);
    if (!gl_update_matters(update))
        return SLURM_SUCCESS;

    const struct gl_site *site = gl_site_lock();
    int result = SLURM_SUCCESS;

    /* The copy reads files, so it is made only where a cap is at stake. */
    if (site->rules && gl_rules_may_refuse(site->rules)) {
        job_desc_msg_t *now = gl_update_copy_job(job);
        job_desc_msg_t merged = gl_update_merge(now, update);
        struct gl_account_names names = {0};
        struct gl_request request;
        struct gl_decision decision;

        read_request(site, &merged, &request, &names);
        gl_decide_update(site, &request, &decision);
        result = report(&request, &decision, GL_MODIFY_MESSAGE);
        gl_accounts_free(&names);
        slurm_free_job_desc_msg(now);
    }
    gl_site_unlock();
    return result;
}
