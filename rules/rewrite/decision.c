/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "rules/rewrite/decision.h"

#include <string.h>

#include "common/arithmetic.h"
#include "rules/rewrite/load.h"
#include "rules/rewrite/stages.h"
#include "rules/rewrite/venues.h"

typedef void stage_fn(struct gl_draft *draft);

static stage_fn *const submission[] = {
    gl_place_nodes,    gl_plan_sockets,      gl_spread_tasks, gl_size, gl_hold_sockets,
    gl_keep_gpu_count, gl_avoid_lost_thread, gl_enforce_caps, NULL,
};
static stage_fn *const update[] = {gl_enforce_caps, NULL};
static const char out_of_memory[] = "left unchanged: out of memory";

/* Field by field, since the texts make a decision too large to clear for every job. */
static void leave_alone(const struct gl_request *request, struct gl_decision *decision)
{
    decision->refused = false;
    decision->refusal.text[0] = '\0';
    decision->refusal_cause = (struct gl_cause){0};
    decision->after = *request;
    decision->min_cpus = 0;
    decision->change_count = 0;
    decision->note_count = 0;
    decision->log.text[0] = '\0';
    decision->audit.text[0] = '\0';
    decision->tagged = false;
    decision->tag = (struct gl_tag){0};
    decision->storage.changes.text[0] = '\0';
}

/* The clients work this out from the options, and the controller relies on it. */
static uint32_t total_cpus(const struct gl_draft *draft)
{
    const struct gl_request *after = draft->request;

    if (after->overcommit || !draft->decision->change_count)
        return 0;

    uint64_t tasks = gl_part_whole(draft, draft->demand.min_nodes).tasks;
    return (uint32_t)gl_min(gl_times(tasks, gl_max(after->cpus_per_task, 1)), INT32_MAX);
}

static void list_changes(struct gl_decision *decision)
{
    char *end = decision->storage.changes.text;
    const char *limit = end + sizeof decision->storage.changes.text;

    for (size_t i = 0; i < decision->change_count; i++) {
        if (end + strlen(decision->changes[i].option) + 2 > limit)
            break;
        end = stpcpy(i ? stpcpy(end, " ") : end, decision->changes[i].option);
    }
}

static void write_tag(const struct gl_draft *draft)
{
    struct gl_decision *decision = draft->decision;
    bool concerned = gl_draft_uses_gpus(draft) &&
                     (draft->option.level != GL_LEVEL_UNSET || draft->mode != GL_MODE_ENFORCE);
    struct gl_tag earlier;

    decision->tagged = concerned || decision->change_count;
    decision->tag = (struct gl_tag){
        .option = concerned ? draft->option : (struct gl_option){0},
        .chooser = concerned ? draft->chooser : GL_BY_NOBODY,
        .mode = draft->mode,
        .socket = draft->holds_sockets ? GL_SOCKET_HELD : GL_SOCKET_FREE,
        .task_per_node = draft->task_per_node,
        .changes = gl_span_of(decision->storage.changes.text),
    };
    /* A job comes by again on each cluster of a federation. */
    if (!decision->change_count && gl_tag_find(draft->request->admin_comment, &earlier, NULL)) {
        decision->tag.socket = earlier.socket;
        decision->tag.task_per_node = earlier.task_per_node;
        decision->tag.changes = earlier.changes;
    }
}

/* Slurm may run what we cannot read, so that must be no way round the caps. */
static bool take_for_one_gpu(struct gl_draft *draft)
{
    struct gl_request plain = *draft->request;
    struct gl_message cause;

    plain.tres_per_job = plain.tres_per_socket = plain.tres_per_task = NULL;
    plain.tres_per_node = "gpu:1";
    if (!gl_demand_of(&plain, &draft->demand, &cause))
        return false;
    *draft->request = plain;
    return true;
}

/* Returns the mode of the job's partitions. */
static enum gl_mode run(stage_fn *const *stage, const struct gl_site *site,
                        const struct gl_request *request, bool rehearsal,
                        struct gl_decision *decision)
{
    struct gl_draft draft = {.site = site, .decision = decision, .request = &decision->after};
    struct gl_pool pool = {0};
    struct gl_message cause;

    leave_alone(request, decision);
    bool understood = gl_demand_of(request, &draft.demand, &cause);
    if (!understood) {
        gl_message_set(&decision->log, "left unchanged: %s", cause.text);
        if (!take_for_one_gpu(&draft))
            return GL_MODE_ENFORCE;
        stage = update;
    }
    if (gl_venues_find(&draft, &pool))
        gl_find_policy(&draft, &pool, rehearsal);
    if (pool.exhausted) {
        /* What was found until then rests on part of the facts. */
        leave_alone(request, decision);
        gl_message_set(&decision->log, "%s", out_of_memory);
        gl_pool_free(&pool);
        return GL_MODE_ENFORCE;
    }
    for (; *stage && !decision->refused; stage++)
        (*stage)(&draft);
    if (decision->refused || !understood) {
        decision->after = *request;
        decision->change_count = 0;
        decision->note_count = 0;
    } else {
        decision->min_cpus = total_cpus(&draft);
        list_changes(decision);
        write_tag(&draft);
    }
    gl_pool_free(&pool);
    return draft.mode;
}

static void rehearse(stage_fn *const *stages, const struct gl_site *site,
                     const struct gl_request *request, struct gl_decision *decision)
{
    struct gl_decision enforced;

    run(stages, site, request, true, &enforced);
    if (strcmp(enforced.log.text, out_of_memory) == 0)
        gl_message_set(&decision->audit, "not made: out of memory");
    else if (enforced.refused)
        gl_message_set(&decision->audit, "would refuse: %s", enforced.refusal.text);
    else if (strcmp(enforced.storage.changes.text, decision->storage.changes.text) != 0)
        gl_message_set(&decision->audit, "would set %s", enforced.storage.changes.text);
    /* So that each step can log what that level would do at launch. */
    if (enforced.tagged && decision->tag.chooser == GL_BY_NOBODY) {
        decision->tag.option = enforced.tag.option;
        decision->tag.chooser = enforced.tag.chooser;
    }
}

static void decide(stage_fn *const *stages, const struct gl_site *site,
                   const struct gl_request *request, struct gl_decision *decision)
{
    if ((!site->rules || gl_rules_empty(site->rules)) && !request->choice &&
        !request->default_choice)
        leave_alone(request, decision);
    else if (run(stages, site, request, false, decision) == GL_MODE_AUDIT && !decision->refused)
        rehearse(stages, site, request, decision);
}

void gl_decide(const struct gl_site *site, const struct gl_request *request,
               struct gl_decision *decision)
{
    decide(submission, site, request, decision);
}

void gl_decide_update(const struct gl_site *site, const struct gl_request *request,
                      struct gl_decision *decision)
{
    decide(update, site, request, decision);
    decision->tagged = false;
}
