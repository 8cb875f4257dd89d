/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "cli/explain/explain.h"

#include <stdio.h>
#include <time.h>

#include "cli/output.h"
#include "cli/queue/named_job.h"
#include "cli/queue/placement.h"
#include "cli/queue/room.h"
#include "cli/site/connection.h"
#include "common/arithmetic.h"
#include "controller/jobs.h"

struct explanation {
    struct json_object *list; /* NULL for text */
    bool asked_for_nodes;
    struct gl_node_state nodes;
    struct gl_pool pool;
};

/* The tag tells what we did; the job's own fields tell what is so now. */
struct finding {
    struct gl_message name;
    bool pending;
    const char *state;
    bool accounted; /* only accounting has it */
    bool tagged;
    struct gl_tag tag;
    bool held;           /* a pending job may start only where its sockets have room */
    bool bound;          /* it has enforce-binding */
    bool waits;          /* it is held and eligible */
    struct gl_wait wait; /* of a pending job that is held */
    const char *nodes;   /* with tres, what it got; NULL before it starts */
    const char *tres;
    struct gl_placement placement; /* it has no GPUs unless Slurm still tells which */
    unsigned gpu_sockets;          /* the most on any node, or 0 */
};

static const struct gl_node_state *nodes_of(struct explanation *explanation)
{
    struct gl_message error;

    if (!explanation->asked_for_nodes &&
        !gl_node_state_load(&explanation->nodes, gl_connect(&error), &error))
        gl_warn("%s", error.text);
    explanation->asked_for_nodes = true;
    return &explanation->nodes;
}

static void examine_allocation(const slurm_job_info_t *job, struct explanation *explanation,
                               struct finding *found)
{
    found->nodes = job->nodes;
    found->tres = job->tres_alloc_str;
    if (!job->gres_detail_cnt)
        return;
    found->placement = gl_placement_of(job, nodes_of(explanation), &explanation->pool);
    for (size_t i = 0; i < found->placement.share_count; i++)
        found->gpu_sockets =
            (unsigned)gl_max(found->gpu_sockets, gl_share_gpu_sockets(&found->placement.shares[i]));
}

static struct finding examine(const slurm_job_info_t *job, struct explanation *explanation)
{
    uint32_t state = job->job_state & JOB_STATE_BASE;
    struct finding found = {.name = gl_job_name(job), .pending = state == JOB_PENDING};
    job_desc_msg_t description = gl_job_describe(job);

    found.state = found.pending            ? "pending"
                  : state == JOB_RUNNING   ? "running"
                  : state == JOB_SUSPENDED ? "suspended"
                                           : "ended";
    if (!found.pending && job->nodes && *job->nodes && job->tres_alloc_str)
        examine_allocation(job, explanation, &found);
    found.tagged = gl_tag_find(job->admin_comment, &found.tag, NULL);
    if (!found.tagged)
        return found;
    found.held = gl_additions_left(&description, &found.tag) & GL_ADDED_HOLD;
    if (found.tag.socket == GL_SOCKET_HELD && !found.held)
        gl_tag_take_back(&found.tag, GL_ADDED_HOLD, GL_BACK_UPDATED);
    found.bound = (job->bitflags & GRES_ENFORCE_BIND) != 0;
    if (found.held && found.pending) {
        found.wait = gl_wait_of(job, &found.tag, nodes_of(explanation), true, &explanation->pool);
        found.waits = found.wait.cause != GL_WAITS_TO_BE_ELIGIBLE;
    }
    return found;
}

static void print_wait(const struct finding *found)
{
    char when[sizeof "2000-01-01T00:00:00"] = "";
    struct tm local;

    if (!found->waits)
        printf("will wait for a socket with room%s, once the job is eligible\n",
               found->tag.option.has_wait_limit ? ", up to its limit" : "");
    else if (found->wait.until && localtime_r(&found->wait.until, &local) &&
             strftime(when, sizeof when, "%FT%T", &local))
        printf("waiting for a socket with room, until %s\n", when);
    else
        puts("waiting for a socket with room, without a limit");
}

static void print_socket(const struct finding *found)
{
    const char *binding = "--gres-flags=enforce-binding keeps its CPUs on its GPUs' sockets";

    printf("  Socket:  ");
    if (found->held && found->pending && gl_tag_has_offer(&found->tag))
        puts("offered nodes of another kind, which have room; if it does not start there, it "
             "waits for a socket again");
    else if (found->held && found->pending)
        print_wait(found);
    else if (found->held && gl_tag_has_offer(&found->tag))
        puts("the job was offered this kind of node, which its constraint ruled out");
    else if (found->held)
        puts(found->gpu_sockets > gl_max(gl_tag_added(&found->tag, "--sockets-per-node="), 1)
                 ? "Slurm split the job in spite of the constraint"
                 : "the job was queued with the constraint");
    else if (found->tag.socket == GL_SOCKET_RELAXED)
        printf("relaxed, so its GPUs and CPUs may be on several sockets%s%s\n",
               found->bound ? "; but " : "", found->bound ? binding : "");
    else
        puts(found->bound ? binding : "gpu-locality did not hold it to one");
}

static void print_room(const struct finding *found)
{
    struct gl_message nodes;

    gl_message_set(&nodes, "%.200s", found->wait.nodes ? found->wait.nodes : "");
    printf("  Now:     ");
    switch (found->wait.cause) {
    case GL_WAITS_FOR_HOLD:
        printf("without the constraint it could start now, on %s\n", nodes.text);
        break;
    case GL_WAITS_IN_LINE:
        printf("without the constraint it has room on %s, but other jobs may come first\n",
               nodes.text);
        break;
    case GL_WAITS_FOR_ROOM:
        puts("it would have no room without the constraint either");
        break;
    case GL_WAITS_UNKNOWN:
        puts("it is not known whether it would have room without the constraint");
        break;
    default:
        puts("it waits for something else, which squeue gives as its reason");
    }
    if (found->wait.nodes)
        printf("           \"gpu-locality release %s\" lets it take any free GPUs and CPUs, which "
               "may run slower%s\n",
               found->name.text,
               found->bound ? ", but cannot take back --gres-flags=enforce-binding" : "");
}

static void print_tag(const struct finding *found)
{
    unsigned gone =
        found->tag.taken_back | (found->tag.socket == GL_SOCKET_RELAXED ? GL_ADDED_HOLD : 0);
    struct gl_message changes;

    gl_message_set(&changes, "%.*s", GL_SPAN_ARGS(found->tag.changes));
    if (found->tag.option.level != GL_LEVEL_UNSET)
        printf("  Level:   %s\n", gl_describe_level(&found->tag).text);
    printf("  Changes: %s\n", changes.text[0] ? changes.text : "none");
    for (unsigned would = 1; would <= found->tag.would; would <<= 1) {
        if (found->tag.would & would)
            printf("  Audit:   the rules would have %s\n", gl_would_words(would));
    }
    if (gone)
        printf("  Undone:  %s%s\n", gl_additions_describe(gone).text, gl_describe_why(&found->tag));
    print_socket(found);
    if (found->held && found->pending)
        print_room(found);
}

static void print_allocation(const struct finding *found)
{
    const struct gl_placement *placement = &found->placement;
    struct gl_message got;

    gl_message_set(&got, "%s on %s", found->tres, found->nodes);
    printf("  Got:     %s\n", got.text);
    if (found->accounted)
        puts("           accounting does not keep which GPUs and CPUs those were");
    if (!placement->gpus)
        return;
    printf("  Placed:  %s%s%s\n", gl_placement_name(placement->kind),
           placement->cause ? ", as " : "", placement->cause ? placement->cause : "");
    if (found->gpu_sockets)
        printf("           GPUs on %u of a node's sockets, marked #:\n", found->gpu_sockets);
    gl_placement_draw(placement, (int)strlen("  Placed:  "));
}

static void print_text(const struct finding *found)
{
    printf("Job %s: %s%s\n", found->name.text, found->state,
           found->accounted ? ", as accounting has it" : "");
    if (found->tagged)
        print_tag(found);
    else
        puts("  left as it came: gpu-locality has noted no change in its AdminComment");
    if (found->nodes)
        print_allocation(found);
}

static struct json_object *count_or_null(int64_t count)
{
    return count ? json_object_new_int64(count) : NULL;
}

static void tell(const struct finding *found, const struct explanation *explanation)
{
    if (!explanation->list) {
        print_text(found);
        return;
    }

    struct json_object *object = json_object_new_object();
    const char *placement = found->placement.gpus ? gl_placement_name(found->placement.kind) : NULL;

    json_object_object_add(object, "id", gl_json_text(found->name.text));
    json_object_object_add(object, "state", gl_json_text(found->state));
    json_object_object_add(object, "from_accounting", json_object_new_boolean(found->accounted));
    json_object_object_add(object, "tag", found->tagged ? gl_tag_json(&found->tag) : NULL);
    json_object_object_add(object, "waits_for_socket", json_object_new_boolean(found->waits));
    json_object_object_add(object, "offered_other_nodes",
                           json_object_new_boolean(gl_tag_has_offer(&found->tag)));
    json_object_object_add(object, "wait_until", count_or_null(found->wait.until));
    json_object_object_add(object, "room_on", gl_json_text(found->wait.nodes));
    json_object_object_add(object, "only_hold",
                           json_object_new_boolean(found->wait.cause == GL_WAITS_FOR_HOLD));
    json_object_object_add(object, "nodes", gl_json_text(found->nodes));
    json_object_object_add(object, "tres", gl_json_text(found->tres));
    json_object_object_add(object, "placement", gl_json_text(placement));
    json_object_object_add(object, "gpu_sockets", count_or_null(found->gpu_sockets));
    json_object_array_add(explanation->list, object);
}

static void tell_queued(const slurm_job_info_t *job, void *explanation)
{
    struct finding found = examine(job, explanation);

    tell(&found, explanation);
}

static void tell_accounted(const struct gl_accounted_job *job, void *explanation)
{
    struct finding found = {.state = "ended", .accounted = true};

    gl_message_set(&found.name, "%s", job->id);
    found.tagged = gl_tag_find(job->admin_comment, &found.tag, NULL);
    found.held = found.tagged && found.tag.socket == GL_SOCKET_HELD;
    found.bound = found.tagged && gl_tag_added(&found.tag, GL_BINDING_OPTION);
    if (*job->tres) {
        found.nodes = job->nodes;
        found.tres = job->tres;
    }
    tell(&found, explanation);
}

enum gl_exit gl_explain_job(const char *id, bool json)
{
    struct json_object *answer = json_object_new_object();
    struct json_object *list = json_object_new_array();
    struct explanation explanation = {.list = json ? list : NULL};
    bool absent = false;
    enum gl_exit status = gl_named_job_visit(id, tell_queued, &explanation, &absent);

    if (absent)
        status = gl_accounting_visit(id, tell_accounted, &explanation);
    gl_node_state_clear(&explanation.nodes);
    gl_pool_free(&explanation.pool);
    json_object_object_add(answer, "jobs", list);
    if (status == GL_EXIT_OK && json)
        gl_print_json(answer);
    else
        json_object_put(answer);
    return status;
}
