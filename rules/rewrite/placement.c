/* SPDX-License-Identifier: GPL-2.0-or-later */
/* How many nodes a job gets, and how its tasks lie on them. */
#include <inttypes.h>
#include <stdio.h>

#include "common/arithmetic.h"
#include "rules/cluster/shape.h"
#include "rules/rewrite/load.h"
#include "rules/rewrite/stages.h"
#include "rules/rewrite/venues.h"

/* plugstack.conf ranks below the rules, so its "none" does not undo them. */
static bool opted_out(const struct gl_draft *draft)
{
    return draft->option.level == GL_LEVEL_NONE && draft->chooser != GL_BY_PLUGSTACK;
}

static bool gave_nodes(const struct gl_draft *draft)
{
    return draft->request->max_nodes || draft->demand.min_nodes > 1 ||
           (draft->open_count && draft->venues[0].required > 1);
}

static void set_nodes(struct gl_draft *draft, struct gl_cause cause, uint32_t least, uint32_t most)
{
    struct gl_request *request = draft->request;
    char range[sizeof "-4294967295"] = "";

    request->min_nodes = least;
    request->max_nodes = most;
    if (least != most)
        (void)snprintf(range, sizeof range, "-%" PRIu32, most);
    gl_draft_changed_count(draft, cause, "-N", least, range);
    gl_draft_recount(draft);

    /* Given a node count, Slurm works the tasks out from it, and no longer from the GPUs. */
    if (!request->tasks && !request->tasks_per_node && draft->demand.tasks > least) {
        request->tasks = draft->demand.tasks;
        gl_draft_changed_count(draft, cause, "-n", request->tasks, "");
    }
}

/* A partition where the job needs several nodes, or NULL. strict makes do with those that suit. */
static const struct gl_venue *too_small(const struct gl_draft *draft, const struct gl_part *whole)
{
    const struct gl_venue *small = NULL;

    for (const struct gl_venue *venue = draft->venues; venue < draft->venues + draft->open_count;
         venue++) {
        if (venue->partition->min_nodes > 1 ||
            !gl_venue_suffices(draft, venue, 1, gl_shape_holds_part, whole))
            small = venue;
        else if (draft->option.strict)
            return NULL;
    }
    return small;
}

static void tell_too_large(struct gl_draft *draft, const struct gl_venue *venue)
{
    struct gl_message *message = gl_draft_shortfall(draft);

    draft->unplaced = true;
    gl_message_append(message, "the job does not fit on one node: ");
    gl_tell_node_misfit(draft, venue, message);
    if (!draft->option.strict && !draft->demand.tasks && !draft->request->tasks_per_node)
        gl_message_append(message, ". Slurm will make it several tasks, one on each node");
}

static void keep_to_one_node(struct gl_draft *draft, struct gl_cause cause)
{
    struct gl_part whole = gl_part_even(draft, 1);
    const struct gl_venue *small = too_small(draft, &whole);

    if (draft->request->spread) {
        gl_message_append(gl_draft_shortfall(draft),
                          "the job is not kept to one node, since it asks to be spread");
    } else if (small) {
        tell_too_large(draft, small);
    } else {
        set_nodes(draft, cause, 1, 1);
        gl_venues_narrow(draft, gl_shape_holds_part, &whole);
    }
}

/* With nodes of several sizes it sets a range, so that the small ones can still serve. */
static void pack(struct gl_draft *draft)
{
    struct gl_cause cause = gl_venue_cause(draft->venues, GL_SET_TASKS_PER_NODE);
    uint64_t least = 0;
    uint64_t most = 0;

    for (const struct gl_venue *venue = draft->venues; venue < draft->venues + draft->open_count;
         venue++) {
        for (size_t i = 0; i < venue->set_count; i++) {
            uint64_t nodes = gl_nodes_on(draft, venue, venue->sets[i].shape);

            if (!nodes)
                return;
            least = gl_stricter(least, nodes);
            most = gl_max(most, nodes);
        }
    }
    /* Slurm refuses --ntasks-per-gpu on a fixed count of nodes that does not divide the GPUs. */
    if (!most || (draft->request->tasks_per_gpu && least == most && draft->demand.gpus % most))
        return;
    set_nodes(draft, cause, (uint32_t)least, (uint32_t)most);
    if (least < most && !draft->request->use_min_nodes) {
        draft->request->use_min_nodes = true;
        gl_draft_changed(draft, cause, "--use-min-nodes");
    }
}

/* No node that we know of can hold the job. Slurm has the last word, unless strict is asked. */
static void tell_no_venue(struct gl_draft *draft)
{
    const struct gl_venue *venue = draft->venues;

    if (!draft->site->cluster) {
        gl_message_append(gl_draft_shortfall(draft),
                          "the job cannot be placed, since the nodes' shapes are not known yet; "
                          "try again in a few seconds");
    } else if (draft->option.strict && venue->partition->set_count) {
        gl_tell_node_misfit(draft, venue, gl_draft_shortfall(draft));
    } else {
        gl_message_append(gl_draft_shortfall(draft),
                          "the job is not placed, since no known node in partition %s suits it",
                          venue->partition->name);
    }
}

/* Slurm mostly adds the missing CPUs on one node, but refuses these. */
static bool has_too_many_tasks(const struct gl_draft *draft)
{
    const struct gl_demand *demand = &draft->demand;

    return demand->tasks && gl_load_has_spare_tasks(draft) &&
           (draft->request->tasks_per_core || demand->other_count ||
            (demand->asked[GL_PER_JOB] && draft->site->cluster->slurm_release < 2302));
}

static const char *obstacle(const struct gl_draft *draft)
{
    if (draft->demand.mixes_gpu_types)
        return "it asks for GPUs of several types";
    if (gl_draft_tasks_are_miscounted(draft))
        return "on one node, this Slurm refuses --ntasks-per-gpu beside another GRES; use -n";
    if ((draft->demand.tasks || draft->request->tasks_per_node) && gl_load_would_lose_cpus(draft))
        return GL_LOSES_CPUS;
    if (has_too_many_tasks(draft))
        return "it has more tasks than its --cpus-per-gpu gives CPUs on one node";
    if (draft->demand.tasks && gl_load_would_lose_cores(draft))
        return GL_LOSES_CORES;
    return NULL;
}

void gl_place_nodes(struct gl_draft *draft)
{
    const struct gl_request *request = draft->request;
    bool asks_gpus = draft->demand.wants_gpus || draft->demand.wants_gpu_share;
    bool by_level = asks_gpus && draft->option.level >= GL_LEVEL_NODE;

    if (by_level && !draft->open_count)
        tell_no_venue(draft);
    if (!draft->open_count || opted_out(draft) || gave_nodes(draft))
        return;
    if (obstacle(draft)) {
        draft->unplaced = true;
        if (by_level)
            gl_message_append(gl_draft_shortfall(draft), "the job is not placed, since %s",
                              obstacle(draft));
        return;
    }
    if (by_level)
        keep_to_one_node(draft, draft->option_cause);
    else if (asks_gpus && gl_draft_agreed(draft, GL_SET_SINGLE_NODE))
        keep_to_one_node(draft, gl_venue_cause(draft->venues, GL_SET_SINGLE_NODE));
    if (!request->max_nodes && !draft->decision->refused && request->tasks > 1 &&
        !request->tasks_per_node && !request->spread && !request->overcommit &&
        gl_draft_agreed(draft, GL_SET_TASKS_PER_NODE) == GL_PACK)
        pack(draft);
}

static bool has_even_gpus(const struct gl_draft *draft)
{
    const struct gl_demand *demand = &draft->demand;

    if (demand->gpus_per_node)
        return true;
    if (demand->gpus_per_task)
        return demand->tasks % demand->min_nodes == 0;
    /* A total is even only if no node has more than its share to give. */
    for (const struct gl_venue *venue = draft->venues; venue < draft->venues + draft->open_count;
         venue++) {
        for (size_t i = 0; i < venue->set_count; i++) {
            if (gl_shape_gpus(venue->sets[i].shape, demand->gpu_type) * demand->min_nodes >
                demand->gpus)
                return false;
        }
    }
    return true;
}

void gl_spread_tasks(struct gl_draft *draft)
{
    struct gl_request *request = draft->request;
    uint32_t nodes = request->max_nodes;

    if (gl_draft_agreed(draft, GL_SET_TASKS_PER_NODE) != GL_AUTO || opted_out(draft) ||
        !draft->demand.wants_gpus || nodes < 2 || request->min_nodes != nodes ||
        request->tasks <= nodes || request->tasks_per_node || request->tasks_per_gpu ||
        request->spread || request->overcommit || !has_even_gpus(draft) ||
        gl_load_would_lose_cpus(draft) || gl_load_would_lose_cores(draft))
        return;

    /* Older releases would round the count of tasks up, and newer ones that of CPUs. */
    if (request->tasks % nodes && draft->site->cluster->slurm_release != 2411)
        return;

    struct gl_part part = gl_part_even(draft, nodes);
    for (size_t i = 0; i < draft->open_count; i++) {
        for (size_t j = 0; j < draft->venues[i].set_count; j++) {
            if (!gl_shape_holds_part(draft, &draft->venues[i], draft->venues[i].sets[j].shape,
                                     &part))
                return;
        }
    }
    request->tasks_per_node = (uint32_t)part.tasks;
    gl_draft_changed_count(draft, gl_venue_cause(draft->venues, GL_SET_TASKS_PER_NODE),
                           "--ntasks-per-node=", request->tasks_per_node, "");
    gl_draft_recount(draft);
}
