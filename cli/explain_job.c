/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "cli/explain_job.h"

#include <errno.h>
#include <slurm/slurm_errno.h>
#include <stdio.h>
#include <string.h>
#include <time.h>

#include "cli/compat.h"
#include "cli/connection.h"
#include "cli/explain_tag.h"
#include "cli/output.h"

struct wanted {
    uint64_t job;
    char separator; /* '_', '+', or none */
    uint64_t index;
};

struct finding {
    struct gl_message name;
    bool pending;
    const char *state;
    bool tagged;
    struct gl_tag tag;
    bool waits;   /* it is eligible, and may start only where its sockets have room */
    time_t until; /* 0 without a wait limit, or before that counts */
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

static struct gl_message name_of(const slurm_job_info_t *job)
{
    struct gl_message name;

    if (job->array_task_str)
        gl_message_set(&name, "%u_[%s]", job->array_job_id, job->array_task_str);
    else if (job->array_task_id != NO_VAL)
        gl_message_set(&name, "%u_%u", job->array_job_id, job->array_task_id);
    else if (job->het_job_id)
        gl_message_set(&name, "%u+%u", job->het_job_id, job->het_job_offset);
    else
        gl_message_set(&name, "%u", gl_compat_job_id(job));
    return name;
}

static struct finding examine(const slurm_job_info_t *job)
{
    uint32_t state = job->job_state & JOB_STATE_BASE;
    struct finding found = {.name = name_of(job), .pending = state == JOB_PENDING};
    /* A job that is held has no priority, and one that waits for another no eligible time. */
    bool is_eligible = job->priority && job->eligible_time && job->eligible_time <= time(NULL);

    found.state = found.pending            ? "pending"
                  : state == JOB_RUNNING   ? "running"
                  : state == JOB_SUSPENDED ? "suspended"
                                           : "ended";
    found.tagged = gl_tag_find(job->admin_comment, &found.tag, NULL);
    found.waits =
        found.tagged && found.tag.socket == GL_SOCKET_HELD && found.pending && is_eligible;
    if (found.waits && found.tag.option.has_wait_limit)
        found.until = job->eligible_time + found.tag.option.wait_seconds;
    return found;
}

static void print_socket(const struct finding *found)
{
    char when[sizeof "2000-01-01T00:00:00"] = "";
    struct tm local;

    if (found->tag.socket == GL_SOCKET_FREE) {
        puts("not constrained");
    } else if (found->tag.socket == GL_SOCKET_RELAXED) {
        puts("relaxed: the wait limit passed, or no socket fits; the job may be split");
    } else if (!found->pending) {
        puts("the constraint held");
    } else if (!found->waits) {
        printf("will wait for a socket with room%s, once the job is eligible\n",
               found->tag.option.has_wait_limit ? ", up to its limit" : "");
    } else if (found->until && localtime_r(&found->until, &local) &&
               strftime(when, sizeof when, "%FT%T", &local)) {
        printf("waiting for a socket with room, until %s\n", when);
    } else {
        puts("waiting for a socket with room, without a limit");
    }
}

static void print_text(const struct finding *found)
{
    struct gl_message changes;

    printf("Job %s: %s\n", found->name.text, found->state);
    if (!found->tagged) {
        puts("  left as it came: its AdminComment has no gpu-locality tag");
        return;
    }
    gl_message_set(&changes, "%.*s", GL_SPAN_ARGS(found->tag.changes));
    if (found->tag.option.level != GL_LEVEL_UNSET)
        printf("  Level:   %s\n", gl_describe_level(&found->tag).text);
    printf("  Changes: %s\n  Socket:  ", changes.text[0] ? changes.text : "none");
    print_socket(found);
}

static void tell(const slurm_job_info_t *job, struct json_object *list)
{
    struct finding found = examine(job);

    if (!list) {
        print_text(&found);
        return;
    }

    struct json_object *object = json_object_new_object();

    json_object_object_add(object, "id", gl_json_text(found.name.text));
    json_object_object_add(object, "state", gl_json_text(found.state));
    json_object_object_add(object, "tag", found.tagged ? gl_tag_json(&found.tag) : NULL);
    json_object_object_add(object, "waits_for_socket", json_object_new_boolean(found.waits));
    json_object_object_add(object, "wait_until",
                           found.until ? json_object_new_int64(found.until) : NULL);
    json_object_array_add(list, object);
}

static bool tell_wanted(const struct wanted *wanted, const job_info_msg_t *jobs,
                        struct json_object *list)
{
    const slurm_job_info_t *unstarted_tasks = NULL;
    bool told = false;

    for (uint32_t i = 0; i < jobs->record_count; i++) {
        const slurm_job_info_t *job = &jobs->job_array[i];

        if (is_wanted(wanted, job)) {
            tell(job, list);
            told = true;
        } else if (wanted->separator == '_' && has_task(job, wanted->index)) {
            unstarted_tasks = job;
        }
    }
    /* The tasks of an array share one record until they start. */
    if (!told && unstarted_tasks)
        tell(unstarted_tasks, list);
    return told || unstarted_tasks;
}

enum gl_exit gl_explain_job(const char *id, bool json)
{
    struct wanted wanted = {0};
    struct gl_message error;
    job_info_msg_t *jobs = NULL;

    if (!parse_id(id, &wanted))
        return gl_fail(GL_EXIT_USAGE, "--job %s: give an id such as 12, 12_3 or 12+1", id);
    if (!gl_connect(&error))
        return gl_fail(GL_EXIT_TROUBLE, "%s", error.text);
    if (gl_compat_load_job(&jobs, (uint32_t)wanted.job) != SLURM_SUCCESS)
        return gl_fail(GL_EXIT_TROUBLE, "job %s: %s", id, slurm_strerror(errno));

    struct json_object *answer = json_object_new_object();
    struct json_object *list = json_object_new_array();
    bool found = tell_wanted(&wanted, jobs, json ? list : NULL);

    slurm_free_job_info_msg(jobs);
    json_object_object_add(answer, "jobs", list);
    if (found && json)
        gl_print_json(answer);
    else
        json_object_put(answer);
    return found ? GL_EXIT_OK
                 : gl_fail(GL_EXIT_TROUBLE, "job %s: the controller has no such job", id);
}
