/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "cli/queue/named_job.h"

#include <errno.h>
#include <slurm/slurm_errno.h>
#include <string.h>

#include "cli/output.h"
#include "cli/site/connection.h"
#include "controller/jobs.h"

struct wanted {
    uint64_t job;
    char separator; /* '_', '+', or none */
    uint64_t index;
};

static bool parse_id(const char *id, struct wanted *wanted)
{
    size_t length = strcspn(id, "_+");

    wanted->separator = id[length];
    return gl_span_number((struct gl_span){id, length}, NO_VAL - 1, &wanted->job) && wanted->job &&
           (!id[length] || gl_span_number(gl_span_of(id + length + 1), NO_VAL - 1, &wanted->index));
}

static bool is_wanted(const struct wanted *wanted, const slurm_job_info_t *job)
{
    if (wanted->separator == '+')
        return job->het_job_id && job->het_job_offset == wanted->index;
    return !wanted->separator || job->array_task_id == wanted->index;
}

/* Slurm lists unstarted tasks as "1,4-20:2%5", and ends a long list in "...". */
static bool has_task(const slurm_job_info_t *job, uint64_t task)
{
    struct gl_span text = gl_span_of(job->array_task_str);

    if (text.start && strstr(text.start, "..."))
        return true;
    for (struct gl_span rest = gl_span_cut(&text, '%'); rest.start;) {
        struct gl_span stride = gl_span_cut(&rest, ',');
        struct gl_span end = gl_span_cut(&stride, ':');
        struct gl_span start = gl_span_cut(&end, '-');
        uint64_t first = 0;
        uint64_t last = 0;
        uint64_t step = 1;

        if (gl_span_number(start, NO_VAL, &first) &&
            gl_span_number(end.start ? end : start, NO_VAL, &last) &&
            (!stride.start || gl_span_number(stride, NO_VAL, &step)) && step && first <= task &&
            task <= last && (task - first) % step == 0)
            return true;
    }
    return false;
}

struct gl_message gl_job_name(const slurm_job_info_t *job)
{
    struct gl_message name;

    if (job->array_task_str)
        gl_message_set(&name, "%u_[%s]", job->array_job_id, job->array_task_str);
    else if (job->array_task_id != NO_VAL)
        gl_message_set(&name, "%u_%u", job->array_job_id, job->array_task_id);
    else if (job->het_job_id)
        gl_message_set(&name, "%u+%u", job->het_job_id, job->het_job_offset);
    else
        gl_message_set(&name, "%u", gl_job_id(job));
    return name;
}

static bool visit(const struct wanted *wanted, const job_info_msg_t *jobs, gl_job_fn *each,
                  void *context)
{
    const slurm_job_info_t *unstarted_tasks = NULL;
    bool found = false;

    for (uint32_t i = 0; i < jobs->record_count; i++) {
        const slurm_job_info_t *job = &jobs->job_array[i];

        if (is_wanted(wanted, job)) {
            each(job, context);
            found = true;
        } else if (wanted->separator == '_' && has_task(job, wanted->index)) {
            unstarted_tasks = job;
        }
    }
    /* The tasks of an array share one record until they start. */
    if (!found && unstarted_tasks)
        each(unstarted_tasks, context);
    return found || unstarted_tasks;
}

enum gl_exit gl_named_job_visit(const char *id, gl_job_fn *each, void *context, bool *absent)
{
    struct wanted wanted = {0};
    struct gl_message error;

    if (!parse_id(id, &wanted))
        return gl_fail(GL_EXIT_USAGE, "job %s: give an id such as 12, 12_3 or 12+1", id);
    if (!gl_connect(&error))
        return gl_fail(GL_EXIT_TROUBLE, "%s", error.text);

    job_info_msg_t *jobs = gl_jobs_load((uint32_t)wanted.job, SHOW_DETAIL);

    if (!jobs && errno != ESLURM_INVALID_JOB_ID)
        return gl_fail(GL_EXIT_TROUBLE, "job %s: %s", id, slurm_strerror(errno));

    bool found = jobs && visit(&wanted, jobs, each, context);

    if (jobs)
        gl_jobs_free(jobs);
    if (absent)
        *absent = !found;
    return found || absent ? GL_EXIT_OK
                           : gl_fail(GL_EXIT_TROUBLE, "job %s: the controller has no such job", id);
}
