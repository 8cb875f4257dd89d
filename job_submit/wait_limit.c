/* SPDX-License-Identifier: GPL-2.0-or-later */
/* All that it needs is in the jobs' own tags, so a restart loses nothing. */
#include "job_submit/wait_limit.h"

#include <errno.h>
#include <slurm/slurm_errno.h>
#include <stdatomic.h>
#include <string.h>
#include <time.h>

#include "job_submit/compat.h"
#include "job_submit/description.h"
#include "job_submit/pace.h"
#include "job_submit/slurmctld.h"

#define NEVER INT64_MAX

enum {
    REST_SECONDS = 1,
    RETRY_SECONDS = 60,
    SCHEDULING_SECONDS = 4 /* in which Slurm will as a rule have tried an updated job */
};

static _Atomic int64_t due = NEVER;
static _Atomic int64_t updated_at;
static _Atomic bool any_held;
static struct gl_pace pace;

static void expect_at(int64_t when)
{
    int64_t known = due;

    while (when < known && !atomic_compare_exchange_weak(&due, &known, when))
        continue;
}

void gl_wait_limit_expect(uint32_t seconds)
{
    expect_at((int64_t)time(NULL) + seconds);
}

void gl_wait_limit_note_held(const struct gl_option *option)
{
    any_held = true;
    if (option->has_wait_limit)
        gl_wait_limit_expect(option->wait_seconds);
}

void gl_wait_limit_note_update(void)
{
    if (!any_held)
        return;
    updated_at = time(NULL);
    gl_wait_limit_expect(SCHEDULING_SECONDS);
}

static bool we_set(const struct gl_tag *tag, const char *option)
{
    return tag->changes.length &&
           memmem(tag->changes.start, tag->changes.length, option, strlen(option));
}

/* No size is sent: one that SlurmUser sets is exempt from the limits of the job's QOS. */
static void relax(const slurm_job_info_t *job, struct gl_tag tag, const char *why)
{
    bool per_task = job->tres_per_task && strstr(job->tres_per_task, "gpu");
    job_desc_msg_t update;

    slurm_init_job_desc_msg(&update);
    GL_JOB_ID(&update) = job->job_id;
    if (job->tres_per_socket)
        update.tres_per_socket = "";
    /* From --gpus-per-task, Slurm has derived the tasks on a socket, and would keep to that. */
    if (per_task || we_set(&tag, "--ntasks-per-socket"))
        update.ntasks_per_socket = INFINITE16;
    if (per_task && job->tres_per_socket)
        update.sockets_per_node = job->sockets_per_node + 1;
    /* Slurm works the tasks out anew, and would forget this one. */
    if (job->ntasks_per_tres && job->ntasks_per_tres < NO_VAL16)
        update.ntasks_per_tres = job->ntasks_per_tres;
    tag.socket = GL_SOCKET_RELAXED;
    update.admin_comment = gl_comment_with_tag(job->admin_comment, &tag);
    if (slurm_update_job(&update) == SLURM_SUCCESS) {
        slurm_info("gpu-locality: JobId=%u %s, and no longer waits for a socket", job->job_id, why);
    } else if (errno != ESLURM_JOB_NOT_PENDING) {
        slurm_error("gpu-locality: JobId=%u %s, but cannot be relaxed: %s", job->job_id, why,
                    slurm_strerror(errno));
        gl_wait_limit_expect(RETRY_SECONDS);
    }
    slurm_xfree((void **)&update.admin_comment);
}

static void keep_limit(const slurm_job_info_t *job, struct gl_tag tag, time_t now)
{
    int64_t limit = tag.option.wait_seconds;

    if ((job->job_state & JOB_STATE_BASE) != JOB_PENDING) /* it may yet be requeued */
        expect_at(now + limit + RETRY_SECONDS);
    else if (!job->eligible_time || !job->priority || job->eligible_time > now)
        expect_at(now + (limit > 10 ? limit : 10));
    else if (job->eligible_time + limit >= now)
        expect_at(job->eligible_time + limit + 1);
    else
        relax(job, tag, "has waited its limit");
}

static void look_at(const slurm_job_info_t *job, time_t now)
{
    uint32_t state = job->job_state & JOB_STATE_BASE;
    struct gl_tag tag;

    if (state >= JOB_COMPLETE || (job->bitflags & CRON_JOB) ||
        !gl_tag_find(job->admin_comment, &tag, NULL) || tag.socket != GL_SOCKET_HELD)
        return;
    any_held = true;
    if (state == JOB_PENDING && !tag.option.strict) {
        if (job->state_reason == FAIL_BAD_CONSTRAINTS) {
            relax(job, tag, "fits no socket of its nodes");
            return;
        }
        /* Slurm finds that out only when the job's turn comes. */
        expect_at(now +
                  (now < updated_at + SCHEDULING_SECONDS ? SCHEDULING_SECONDS : RETRY_SECONDS));
    }
    if (tag.option.has_wait_limit)
        keep_limit(job, tag, now);
}

/* xfree clears the pointer, so a release that has mended its leak frees nothing twice. */
static void free_jobs(job_info_msg_t *jobs)
{
#define FREE(field) slurm_xfree((void **)&jobs->job_array[i].field);
    for (uint32_t i = 0; i < jobs->record_count; i++) {
        GL_LEAKED_JOB_FIELDS(FREE)
    }
    slurm_free_job_info_msg(jobs);
}

void gl_wait_limit_poll(void)
{
    job_info_msg_t *jobs = NULL;

    if (time(NULL) < due || !gl_pace_begin(&pace))
        return;
    due = NEVER;
    if (slurm_load_jobs(0, &jobs, SHOW_ALL | SHOW_LOCAL) == SLURM_SUCCESS) {
        time_t now = time(NULL);

        gl_pace_done(&pace, REST_SECONDS);
        for (uint32_t i = 0; i < jobs->record_count; i++)
            look_at(&jobs->job_array[i], now);
        free_jobs(jobs);
    } else {
        gl_wait_limit_expect(REST_SECONDS);
    }
}
