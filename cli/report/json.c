/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The report as JSON. gpu-locality(1) lists the fields. */
#include <stdlib.h>

#include "cli/output.h"
#include "cli/queue/named_job.h"
#include "cli/queue/tag.h"
#include "cli/report/summary.h"
#include "controller/jobs.h"

static void add_text(struct json_object *object, const char *key, const char *text)
{
    json_object_object_add(object, key, gl_json_text(text));
}

static void add_count(struct json_object *object, const char *key, uint64_t count)
{
    json_object_object_add(object, key, json_object_new_int64((int64_t)count));
}

static void add_count_if(bool known, struct json_object *object, const char *key, uint64_t count)
{
    json_object_object_add(object, key, known ? json_object_new_int64((int64_t)count) : NULL);
}

static struct json_object *add_member(struct json_object *object, const char *key,
                                      struct json_object *member)
{
    json_object_object_add(object, key, gl_need(member));
    return member;
}

static struct json_object *add_entry(struct json_object *list)
{
    struct json_object *entry = gl_need(json_object_new_object());

    json_object_array_add(list, entry);
    return entry;
}

static void add_tally(struct json_object *object, const struct gl_tally *tally)
{
    for (enum gl_placement_kind kind = 0; kind < GL_PLACEMENT_KINDS; kind++)
        add_count(object, gl_placement_name(kind), tally->jobs[kind]);
}

static void add_rows(struct json_object *list, const struct gl_row *rows, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        if (!rows[i].has_gpus)
            continue;

        struct json_object *entry = add_entry(list);

        add_text(entry, "name", rows[i].name);
        if (rows[i].nodes)
            add_text(entry, "nodes", rows[i].nodes);
        add_tally(entry, &rows[i].tally);
    }
}

/* Users are given by number: a name for each job would be a look-up for each. */
static struct json_object *add_job(struct json_object *list, const slurm_job_info_t *job)
{
    struct json_object *entry = add_entry(list);

    add_count(entry, "job", gl_job_id(job));
    add_text(entry, "id", gl_job_name(job).text);
    add_text(entry, "name", job->name);
    add_count(entry, "uid", job->user_id);
    add_text(entry, "partition", job->partition);
    return entry;
}

static void add_jobs(struct json_object *report, const struct gl_summary *summary)
{
    struct json_object *list = add_member(report, "jobs", json_object_new_array());

    for (size_t i = 0; i < summary->running_count; i++) {
        const struct gl_running_job *running = &summary->running[i];
        struct json_object *entry = add_job(list, running->job);

        add_text(entry, "nodes", running->job->nodes);
        add_count(entry, "gpus", running->placement.gpus);
        add_text(entry, "placement", gl_placement_name(running->placement.kind));
        add_text(entry, "cause", running->placement.cause);
    }
    list = add_member(report, "stranding_jobs", json_object_new_array());
    for (size_t i = 0; i < summary->stranding_count; i++) {
        struct json_object *entry = add_job(list, summary->stranding[i].job);

        add_text(entry, "node", summary->stranding[i].share->node->name);
        add_count(entry, "stranded_gpus", summary->stranding[i].stranded);
    }
    list = add_member(report, "held_beside_room", json_object_new_array());
    for (size_t i = 0; i < summary->waiting_count; i++) {
        const struct gl_wait *wait = &summary->waiting[i].wait;
        struct json_object *entry = add_job(list, summary->waiting[i].job);

        add_text(entry, "room_on", wait->nodes);
        add_member(entry, "only_hold", json_object_new_boolean(wait->cause == GL_WAITS_FOR_HOLD));
        add_count_if(wait->until, entry, "wait_until", (uint64_t)wait->until);
    }
    list = add_member(report, "audited_jobs", json_object_new_array());
    for (size_t i = 0; i < summary->audited_count; i++)
        add_member(add_job(list, summary->audited[i].job), "would",
                   gl_additions_json(summary->audited[i].would));
}

void gl_summary_print_json(const struct gl_summary *summary)
{
    struct json_object *report = gl_need(json_object_new_object());
    bool has_nodes = summary->state->cluster;
    char *rules = gl_starting_rules(summary);

    add_member(report, "jobs_private", json_object_new_boolean(summary->jobs_private));
    add_tally(add_member(report, "placements", json_object_new_object()), &summary->all);
    add_rows(add_member(report, "partitions", json_object_new_array()), summary->partitions,
             summary->partition_count);
    add_rows(add_member(report, "node_kinds", json_object_new_array()), summary->kinds,
             summary->kind_count);
    add_count_if(has_nodes, report, "gpus", summary->gpus);
    add_count_if(has_nodes, report, "free_gpus", summary->free_gpus);
    add_count_if(has_nodes, report, "stranded_gpus", summary->stranded_gpus);
    add_count(report, "held_jobs", summary->held_jobs);

    struct json_object *audit = add_member(report, "audit", json_object_new_object());

    for (unsigned bit = 0; bit < GL_WOULD_BITS; bit++) {
        struct json_object *entry =
            add_member(audit, gl_addition_key(1U << bit), json_object_new_object());

        add_count(entry, "pending", summary->would[bit].pending);
        add_count(entry, "running", summary->would[bit].running);
        add_count(entry, "split_or_far", summary->would[bit].split_or_far);
    }
    add_jobs(report, summary);
    add_text(report, "starting_rules", rules);
    free(rules);
    gl_print_json(report);
}
