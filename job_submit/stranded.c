/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Slurm names a reason only once a job's turn comes, and its reasons do not tell a limit that is
 * used up for now from one that is too small for good. So the job is held against the nodes and the
 * limits here. Where it fits them by our count, Slurm has the last word.
 */
#include "job_submit/stranded.h"

#include <string.h>
#include <time.h>

#include "controller/jobs.h"
#include "controller/probe.h"
#include "job_submit/site.h"
#include "job_submit/trial.h"

enum {
    QUESTION_SECONDS = 10, /* between two questions to the scheduler, and before a job's first */
    SLOW_QUESTION_SECONDS = 600
};

/* Asks about a new job like this one, with that taken back. */
static bool would_start_without(const struct gl_trial *trial, const struct gl_take_back *what)
{
    job_desc_msg_t update;

    slurm_init_job_desc_msg(&update);
    gl_take_back(trial->job, trial->tag, what, &update);
    gl_take_back_task_limits(trial->job, trial->tag, what->additions, &update);

    bool starts = gl_probe_would_start(gl_take_back_result(trial->job, &update));

    gl_take_back_free(&update);
    return starts;
}

/*
 * The first question costs the controller what planning one job costs backfill, so it is put only
 * for a job at the head of its queue for which backfill has no start. Slurm gives up on it after
 * two seconds.
 */
static bool scheduler_finds_no_start(const slurm_job_info_t *job)
{
    static time_t next_question;
    time_t now = time(NULL);

    if (job->state_reason != WAIT_RESOURCES || job->start_time || job->het_job_id ||
        now < job->eligible_time + QUESTION_SECONDS || now < next_question)
        return false;

    bool never = gl_probe_never_starts(gl_job_id(job));
    bool was_slow = time(NULL) > now + 1;

    next_question = now + (was_slow ? SLOW_QUESTION_SECONDS : QUESTION_SECONDS);
    return never && !was_slow;
}

static bool is_list(const char *names)
{
    return names && strchr(names, ',');
}

/* The size for which Slurm has found the job alone to be past a limit, wherever it may run. */
static unsigned size_past_limit(const slurm_job_info_t *job)
{
    if (is_list(job->partition) || is_list(job->qos))
        return 0;
    switch (job->state_reason) {
    case WAIT_QOS_MAX_CPU_PER_JOB:
    case WAIT_QOS_MAX_CPU_PER_NODE:
    case WAIT_ASSOC_MAX_CPU_PER_JOB:
    case WAIT_ASSOC_MAX_CPU_PER_NODE:
        return GL_ADDED_CPUS;
    case WAIT_QOS_MAX_MEM_PER_JOB:
    case WAIT_QOS_MAX_MEM_PER_NODE:
    case WAIT_ASSOC_MAX_MEM_PER_JOB:
    case WAIT_ASSOC_MAX_MEM_PER_NODE:
        return GL_ADDED_MEMORY;
    default:
        return 0;
    }
}

bool gl_stranded_find(const slurm_job_info_t *job, const struct gl_tag *tag,
                      struct gl_take_back *what)
{
    const job_desc_msg_t description = gl_job_describe(job);
    job_desc_msg_t none;
    const struct gl_trial trial = {gl_site_lock(), &description, tag, &none};
    unsigned left = gl_trial_may_go(&trial);
    uint32_t reason = job->state_reason;
    bool only_waits =
        reason == WAIT_NO_REASON || reason == WAIT_PRIORITY || reason == WAIT_RESOURCES;

    slurm_init_job_desc_msg(&none);
    *what = (struct gl_take_back){0};

    bool fits = gl_trial_without(&trial, what);
    /* Slurm may divide a job of several nodes unevenly, which is not tried here. */
    bool stranded = !fits && (description.min_nodes <= 1 || !only_waits) &&
                    (gl_trial_find_least(&trial, what) || gl_trial_find_nodes(&trial, what));

    gl_site_unlock();
    if (!fits || !left)
        return stranded;
    what->additions = left & size_past_limit(job);
    if (what->additions)
        return true;
    /* Where Slurm finds no node although we do, the hold goes first, and then all the rest. */
    what->additions = left & GL_ADDED_HOLD ? GL_ADDED_HOLD : left;
    if (reason == FAIL_BAD_CONSTRAINTS)
        return true;
    if (!scheduler_finds_no_start(job))
        return false;
    if (what->additions != left && would_start_without(&trial, what))
        return true;
    what->additions = left;
    return would_start_without(&trial, what);
}
