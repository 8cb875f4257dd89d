/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "job_submit/review.h"

#include <slurm/slurm_errno.h>
#include <time.h>

#include "common/arithmetic.h"
#include "common/hash.h"
#include "controller/jobs.h"
#include "job_submit/comment.h"
#include "job_submit/description.h"
#include "job_submit/give_way.h"
#include "job_submit/offers.h"
#include "job_submit/site.h"
#include "job_submit/stranded.h"

enum {
    SOON_SECONDS = 5, /* in which Slurm will as a rule have tried an updated job */
    REQUEUE_SECONDS = 30,
    RETRY_SECONDS = 60,
    ROUTINE_SECONDS = 300
};

struct review {
    const slurm_job_info_t *job;
    struct gl_tag tag;
    time_t now;
    struct gl_followed_job *after;
};

static void look_again_at(uint32_t *time, int64_t when)
{
    *time = (uint32_t)gl_stricter(*time, (uint64_t)when);
}

static bool take_back(const struct review *review, const struct gl_take_back *what,
                      enum gl_why_back why)
{
    static const char *const causes[] = {
        [GL_BACK_LIMIT] = "has waited its limit",
        [GL_BACK_STRANDED] = "could never have run with what we added",
        [GL_BACK_RELEASED] = "is under Mode=off",
        [GL_BACK_UPDATED] = "was updated",
    };
    const slurm_job_info_t *job = review->job;
    struct gl_message additions = what->additions
                                      ? gl_additions_describe(what->additions)
                                      : (struct gl_message){"its count of tasks on a node"};
    static const struct verb {
        const char *done;
        const char *to_do;
    } verbs[] = {{"corrected", "correct"}, {"took back", "take back"}};
    const struct verb *verb = &verbs[what->additions != 0];
    bool stays_bound =
        (what->additions & GL_ADDED_HOLD) && gl_tag_added(&review->tag, GL_BINDING_OPTION);
    int error = gl_job_take_back(job, review->tag, what, why);

    if (!error) {
        slurm_info("gpu-locality: JobId=%u %s: %s %s%s", gl_job_id(job), causes[why], verb->done,
                   additions.text,
                   stays_bound ? "; Slurm cannot take back --gres-flags=enforce-binding" : "");
        look_again_at(&review->after->routine, review->now + SOON_SECONDS);
    } else if (error != ESLURM_JOB_NOT_PENDING && error != ESLURM_JOB_FINISHED) {
        slurm_error("gpu-locality: JobId=%u %s, but cannot %s %s: %s", gl_job_id(job), causes[why],
                    verb->to_do, additions.text, slurm_strerror(error));
        review->after->kind = 0;
        review->after->failed = true;
        if (why == GL_BACK_LIMIT)
            look_again_at(&review->after->deadline, review->now + RETRY_SECONDS);
    }
    return !error;
}

static void take_hold(const struct review *review, enum gl_why_back why)
{
    take_back(review, &(struct gl_take_back){.additions = GL_ADDED_HOLD}, why);
}

static bool is_turned_off(const job_desc_msg_t *job)
{
    const struct gl_site *site = gl_site_lock();
    struct gl_request request;
    struct gl_decision decision;

    gl_description_read(job, &request);
    request.is_queued = true;
    gl_decide(site, &request, &decision);
    gl_site_unlock();
    return decision.tag.mode == GL_MODE_OFF;
}

static uint16_t kind_of(const slurm_job_info_t *job, const struct gl_tag *tag)
{
    const char *const texts[] = {job->partition, job->qos,       job->account,   job->features,
                                 job->resv_name, job->req_nodes, job->exc_nodes, job->tres_req_str};
    uint32_t hash =
        (job->user_id * 31 + job->time_limit) * 31 + tag->socket * 2 + tag->option.strict;

    for (size_t i = 0; i < sizeof texts / sizeof *texts; i++)
        hash = gl_hash(hash, texts[i]);
    return (uint16_t)(hash % UINT16_MAX + 1);
}

/* No hook hears of a dependency's end or of a requeue, yet the limit counts from then. */
static void look_again_within_limit(const struct review *review, uint32_t least)
{
    if (review->tag.socket == GL_SOCKET_HELD && review->tag.option.has_wait_limit)
        look_again_at(&review->after->routine,
                      review->now + (int64_t)gl_max(review->tag.option.wait_seconds, least));
}

static bool review_eligible(const struct review *review)
{
    const slurm_job_info_t *job = review->job;
    const struct gl_tag *tag = &review->tag;
    struct gl_take_back what;

    if (tag->socket == GL_SOCKET_HELD && tag->option.has_wait_limit && job->eligible_time) {
        int64_t end = job->eligible_time + tag->option.wait_seconds;

        if (end < review->now) {
            take_hold(review, GL_BACK_LIMIT);
            return false;
        }
        look_again_at(&review->after->deadline, end + 1);
    }
    if (gl_tag_has_offer(tag))
        return false;
    review->after->kind = kind_of(job, tag);
    return gl_stranded_find(job, tag, &what) && take_back(review, &what, GL_BACK_STRANDED);
}

static bool review_pending(const struct review *review, const struct gl_followed_job *before)
{
    const slurm_job_info_t *job = review->job;
    job_desc_msg_t description = gl_job_describe(job);
    unsigned left = gl_additions_left(&description, &review->tag);
    /* Slurm itself changes a size at times, so only an update counts as having taken one. */
    unsigned gone =
        gl_tag_additions(&review->tag) & ~left & (before->updated ? ~0U : GL_ADDED_HOLD);
    /* Slurm holds a job for which it finds no nodes. */
    bool is_held = !job->priority && job->state_reason != FAIL_BAD_CONSTRAINTS;
    struct gl_take_back deferred = gl_give_way_deferred(job);

    /* An update of ours that failed has come by the hook too, and must not be tried again at once.
     */
    if (before->failed && before->updated) {
        look_again_at(&review->after->routine, review->now + RETRY_SECONDS);
        return false;
    }
    if (before->updated)
        look_again_at(&review->after->routine, review->now + SOON_SECONDS);
    if (deferred.additions & left)
        take_back(review, &deferred, GL_BACK_UPDATED);
    else if (gone)
        take_back(review, &(struct gl_take_back){.additions = gone}, GL_BACK_UPDATED);
    else if (gl_task_limit_is_outdated(&description, &review->tag, 0))
        take_back(review, &(struct gl_take_back){0}, GL_BACK_UPDATED);
    else if ((left & GL_ADDED_HOLD) && (before->under_new_rules || before->updated) &&
             is_turned_off(&description))
        take_hold(review, GL_BACK_RELEASED);
    else if (is_held)
        return false; /* its release will be an update */
    else if (job->eligible_time > review->now)
        look_again_at(&review->after->deadline, job->eligible_time + 1);
    else if (job->eligible_time || job->state_reason == FAIL_BAD_CONSTRAINTS)
        return review_eligible(review);
    else
        look_again_within_limit(review, SOON_SECONDS);
    return false;
}

/* The update that took something of ours has often let the job start before we look. */
static void correct_tag(struct review *review)
{
    job_desc_msg_t description = gl_job_describe(review->job);
    unsigned gone = gl_tag_additions(&review->tag) & ~gl_additions_left(&description, &review->tag);

    if (!gone)
        return;
    gl_tag_take_back(&review->tag, gone, GL_BACK_UPDATED);
    if (!gl_job_write_tag(review->job, &review->tag))
        slurm_info("gpu-locality: JobId=%u was updated: took back %s", gl_job_id(review->job),
                   gl_additions_describe(gone).text);
}

/* A later plugin may overwrite the tag in each update too; then the spare has to serve. */
static bool find_spare(struct review *review, bool write_it, struct gl_message *text)
{
    const slurm_job_info_t *job = review->job;
    job_desc_msg_t description = gl_job_describe(job);

    if ((job->job_state & JOB_STATE_BASE) >= JOB_COMPLETE ||
        !(write_it || gl_job_is_pending(job)) || !gl_comment_ask_for_spare(job, text, &review->tag))
        return false;

    unsigned gone = gl_tag_additions(&review->tag) & ~gl_additions_left(&description, &review->tag);

    if (gone && gl_job_is_pending(job))
        gl_tag_take_back(&review->tag, gone, GL_BACK_UNTOLD);
    if (write_it)
        (void)gl_job_write_tag(job, &review->tag);
    return true;
}

bool gl_review(const slurm_job_info_t *job, const struct gl_followed_job *before,
               struct gl_followed_job *after)
{
    struct review review = {.job = job, .now = time(NULL), .after = after};
    struct gl_message spare;

    /* Slurm refuses to update a scrontab job. */
    if ((job->bitflags & CRON_JOB) ||
        !(gl_tag_find(job->admin_comment, &review.tag, NULL) ||
          find_spare(&review, before->unseen || before->updated, &spare)))
        return false;
    if (before->updated && (job->job_state & JOB_STATE_BASE) == JOB_RUNNING)
        correct_tag(&review);
    gl_offers_note(job, &review.tag, kind_of(job, &review.tag));
    /* A batch job can be requeued for as long as Slurm keeps its record. */
    if (!gl_tag_still_acts(&review.tag) || !(gl_job_is_pending(job) || job->batch_flag))
        return false;
    after->dropped = false;
    look_again_at(&after->routine, review.now + ROUTINE_SECONDS);
    /* A deadline is saved, so after a restart a job with an offer is read among the first. */
    if (gl_tag_has_offer(&review.tag) && gl_job_is_pending(job))
        look_again_at(&after->deadline, review.now + SOON_SECONDS);
    else if (gl_tag_has_offer(&review.tag))
        look_again_at(&after->routine, review.now + REQUEUE_SECONDS);
    if (gl_job_is_pending(job))
        return review_pending(&review, before);
    look_again_within_limit(&review, REQUEUE_SECONDS);
    return false;
}
