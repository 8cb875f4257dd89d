/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "cli/explain_job.h"

#include <stdio.h>
#include <stdlib.h>
#include <time.h>

#include "cli/config_path.h"
#include "cli/explain_allocation.h"
#include "cli/explain_tag.h"
#include "cli/named_job.h"
#include "cli/output.h"
#include "common/arithmetic.h"
#include "controller/jobs.h"
#include "controller/shapes.h"

struct explanation {
    struct json_object *list; /* NULL for text */
    bool asked_for_shapes;
    struct gl_cluster *cluster;
};

/* The tag tells what we did; the job's own fields tell what is so now. */
struct finding {
    struct gl_message name;
    bool pending;
    const char *state;
    bool tagged;
    struct gl_tag tag;
    bool held;            /* a pending job may start only where its sockets have room */
    bool bound;           /* it has enforce-binding */
    bool waits;           /* it is held and eligible */
    time_t until;         /* 0 without a wait limit, or before that counts */
    unsigned gpu_sockets; /* of a running job, or 0 */
};

static const struct gl_cluster *cluster_of(struct explanation *explanation)
{
    struct gl_message error;

    if (!explanation->asked_for_shapes) {
        char *shapes = gl_controller_shapes(
            &(struct gl_shapes_query){.slurm_conf = gl_slurm_conf_path()}, &error);

        explanation->asked_for_shapes = true;
        if (shapes)
            explanation->cluster =
                gl_cluster_parse(gl_span_of(shapes), NULL, gl_controller_hostlist, &error);
        free(shapes);
    }
    return explanation->cluster;
}

static struct finding examine(const slurm_job_info_t *job, struct explanation *explanation)
{
    uint32_t state = job->job_state & JOB_STATE_BASE;
    struct finding found = {.name = gl_job_name(job), .pending = state == JOB_PENDING};
    /* A job that is held has no priority, and one that waits for another no eligible time. */
    bool is_eligible = job->priority && job->eligible_time && job->eligible_time <= time(NULL);
    job_desc_msg_t description = gl_job_describe(job);

    found.state = found.pending            ? "pending"
                  : state == JOB_RUNNING   ? "running"
                  : state == JOB_SUSPENDED ? "suspended"
                                           : "ended";
    found.tagged = gl_tag_find(job->admin_comment, &found.tag, NULL);
    if (!found.tagged)
        return found;
    found.held = gl_additions_left(&description, &found.tag) & GL_ADDED_HOLD;
    if (found.tag.socket == GL_SOCKET_HELD && !found.held)
        gl_tag_take_back(&found.tag, GL_ADDED_HOLD, GL_BACK_UPDATED);
    found.bound = (job->bitflags & GRES_ENFORCE_BIND) != 0;
    found.waits = found.held && found.pending && is_eligible;
    if (found.waits && found.tag.option.has_wait_limit && !(job->bitflags & CRON_JOB))
        found.until = job->eligible_time + found.tag.option.wait_seconds;
    if (state == JOB_RUNNING || state == JOB_SUSPENDED)
        found.gpu_sockets = gl_gpu_sockets_of(job, cluster_of(explanation));
    return found;
}

static void print_wait(const struct finding *found)
{
    char when[sizeof "2000-01-01T00:00:00"] = "";
    struct tm local;

    if (!found->waits)
        printf("will wait for a socket with room%s, once the job is eligible\n",
               found->tag.option.has_wait_limit ? ", up to its limit" : "");
    else if (found->until && localtime_r(&found->until, &local) &&
             strftime(when, sizeof when, "%FT%T", &local))
        printf("waiting for a socket with room, until %s\n", when);
    else
        puts("waiting for a socket with room, without a limit");
}

static void print_socket(const struct finding *found)
{
    const char *binding = "--gres-flags=enforce-binding keeps its CPUs on its GPUs' sockets";

    printf("  Socket:  ");
    if (found->held && found->pending)
        print_wait(found);
    else if (found->held)
        puts(found->gpu_sockets > gl_max(gl_tag_added(&found->tag, "--sockets-per-node="), 1)
                 ? "Slurm split the job in spite of the constraint"
                 : "the job was queued with the constraint");
    else if (found->tag.socket == GL_SOCKET_RELAXED)
        printf("relaxed, so the job may be split%s%s\n", found->bound ? "; but " : "",
               found->bound ? binding : "");
    else
        puts(found->bound ? binding : "no constraint of ours");
}

static void print_text(const struct finding *found)
{
    unsigned gone =
        found->tag.taken_back | (found->tag.socket == GL_SOCKET_RELAXED ? GL_ADDED_HOLD : 0);
    struct gl_message changes;

    printf("Job %s: %s\n", found->name.text, found->state);
    if (!found->tagged) {
        puts("  left as it came: its AdminComment has no gpu-locality tag");
        return;
    }
    gl_message_set(&changes, "%.*s", GL_SPAN_ARGS(found->tag.changes));
    if (found->tag.option.level != GL_LEVEL_UNSET)
        printf("  Level:   %s\n", gl_describe_level(&found->tag).text);
    printf("  Changes: %s\n", changes.text[0] ? changes.text : "none");
    if (gone)
        printf("  Undone:  %s%s\n", gl_additions_describe(gone).text, gl_describe_why(&found->tag));
    print_socket(found);
    if (found->gpu_sockets)
        printf("  Got:     GPUs on %u of a node's sockets\n", found->gpu_sockets);
}

static struct json_object *count_or_null(int64_t count)
{
    return count ? json_object_new_int64(count) : NULL;
}

static void tell(const slurm_job_info_t *job, void *context)
{
    struct explanation *explanation = context;
    struct finding found = examine(job, explanation);

    if (!explanation->list) {
        print_text(&found);
        return;
    }

    struct json_object *object = json_object_new_object();

    json_object_object_add(object, "id", gl_json_text(found.name.text));
    json_object_object_add(object, "state", gl_json_text(found.state));
    json_object_object_add(object, "tag", found.tagged ? gl_tag_json(&found.tag) : NULL);
    json_object_object_add(object, "waits_for_socket", json_object_new_boolean(found.waits));
    json_object_object_add(object, "wait_until", count_or_null(found.until));
    json_object_object_add(object, "gpu_sockets", count_or_null(found.gpu_sockets));
    json_object_array_add(explanation->list, object);
}

enum gl_exit gl_explain_job(const char *id, bool json)
{
    struct json_object *answer = json_object_new_object();
    struct json_object *list = json_object_new_array();
    struct explanation explanation = {.list = json ? list : NULL};
    enum gl_exit status = gl_named_job_visit(id, tell, &explanation);

    if (explanation.cluster)
        gl_cluster_destroy(explanation.cluster);
    json_object_object_add(answer, "jobs", list);
    if (status == GL_EXIT_OK && json)
        gl_print_json(answer);
    else
        json_object_put(answer);
    return status;
}
