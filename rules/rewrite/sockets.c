/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The fewest sockets that can hold a node's part of a job. */
#include <inttypes.h>

#include "common/arithmetic.h"
#include "rules/cluster/shape.h"
#include "rules/rewrite/load.h"
#include "rules/rewrite/stages.h"
#include "rules/rewrite/venues.h"

/* The shapes that are left to the job, counted by kind. */
struct census {
    size_t located;
    size_t unlocated;
    size_t one_socket;
    size_t worth_holding;       /* of the located */
    uint32_t unlocated_sockets; /* the most that one of them has */
};

static bool is_located(const struct gl_shape *shape, struct gl_span name, struct gl_span type)
{
    for (size_t i = 0; i < shape->gres_count; i++) {
        if (gl_gres_matches(&shape->gres[i], name, type) && !shape->gres[i].located)
            return false;
    }
    return true;
}

static bool has_choice_of_socket(const struct gl_draft *draft, const struct gl_shape *shape)
{
    return shape->sockets > 1 && is_located(shape, gl_span_of("gpu"), draft->demand.gpu_type);
}

/* enforce-binding holds for every GRES that has Cores=, not for GPUs alone. */
static bool has_other_gres(const struct gl_draft *draft, const struct gl_shape *shape,
                           struct gl_part part, uint32_t socket)
{
    const struct gl_demand *demand = &draft->demand;

    for (const struct gl_other_gres *gres = demand->other;
         gres < demand->other + demand->other_count; gres++) {
        if (is_located(shape, gres->name, gres->type) &&
            gl_shape_on_socket(shape, gres->name, gres->type, socket) <
                gl_load_other(gres, part, demand->min_nodes))
            return false;
    }
    return true;
}

/* Slurm can only be asked for the same count of GPUs, and of their tasks, on each socket. */
static bool divides(const struct gl_draft *draft, struct gl_part part, uint32_t sockets)
{
    uint64_t per_task = gl_max(draft->demand.gpus_per_task, 1);
    uint64_t tasks_per_socket = draft->request->tasks_per_socket;

    return part.gpus % (sockets * per_task) == 0 &&
           (!tasks_per_socket || part.tasks <= tasks_per_socket * sockets);
}

static bool fits(const struct gl_draft *draft, const struct gl_venue *venue,
                 const struct gl_shape *shape, const void *socket_count)
{
    const struct gl_partition *partition = venue->partition;
    uint32_t sockets = *(const uint32_t *)socket_count;
    struct gl_part part = gl_part_even(draft, gl_nodes_least(draft, venue));

    if (!gl_load_fits(draft, partition, shape, part))
        return false;
    if (!has_choice_of_socket(draft, shape))
        return true;
    if (!divides(draft, part, sockets))
        return false;

    uint64_t cpus = gl_divide_up(gl_load_of(draft, partition, shape, part).cpus, sockets);
    uint32_t roomy = 0;
    for (uint32_t socket = 0; socket < shape->sockets; socket++)
        roomy += gl_shape_gpus_on(shape, draft->demand.gpu_type, socket) >= part.gpus / sockets &&
                 gl_stricter(partition->max_cpus_per_socket, shape->socket_cpus[socket]) >= cpus &&
                 has_other_gres(draft, shape, part, socket);
    return roomy >= sockets;
}

bool gl_fits_sockets(const struct gl_draft *draft, const struct gl_venue *venue,
                     const struct gl_shape *shape)
{
    return !draft->sockets || fits(draft, venue, shape, &draft->sockets);
}

/*
 * A job that needs every socket gains nothing from being held to them. Nor is it held to all those
 * with GPUs on the mere guess that they have equally many: Slurm would refuse it if they have not.
 */
static bool is_worth_holding(const struct gl_draft *draft, const struct gl_shape *shape,
                             uint32_t sockets)
{
    bool exact = true;

    for (size_t i = 0; i < shape->gres_count; i++) {
        if (gl_gres_matches(&shape->gres[i], gl_span_of("gpu"), draft->demand.gpu_type))
            exact &= shape->gres[i].exact;
    }
    return sockets < (exact ? shape->sockets : gl_shape_gpu_sockets(shape, draft->demand.gpu_type));
}

/* Counts the shapes on which the job fits so many sockets, or with 0, all. */
static struct census take_census(const struct gl_draft *draft, uint32_t sockets)
{
    struct census census = {0};

    for (const struct gl_venue *venue = draft->venues; venue < draft->venues + draft->open_count;
         venue++) {
        for (size_t i = 0; i < venue->set_count; i++) {
            const struct gl_shape *shape = venue->sets[i].shape;

            if (sockets && !fits(draft, venue, shape, &sockets))
                continue;
            if (has_choice_of_socket(draft, shape)) {
                census.located++;
                census.worth_holding += is_worth_holding(draft, shape, sockets);
            } else if (shape->sockets == 1) {
                census.one_socket++;
            } else {
                census.unlocated++;
                census.unlocated_sockets =
                    (uint32_t)gl_max(census.unlocated_sockets, shape->sockets);
            }
        }
    }
    return census;
}

/* A partition that needs more sockets, or NULL. strict makes do with those that suit. */
static const struct gl_venue *too_small(const struct gl_draft *draft, uint32_t sockets)
{
    const struct gl_venue *small = NULL;

    for (const struct gl_venue *venue = draft->venues; venue < draft->venues + draft->open_count;
         venue++) {
        if (!gl_venue_suffices(draft, venue, gl_nodes_least(draft, venue), fits, &sockets))
            small = venue;
        else if (draft->option.strict)
            return NULL;
    }
    return small;
}

static void hold_to(struct gl_draft *draft, uint32_t sockets)
{
    draft->sockets = sockets;
    gl_venues_narrow(draft, fits, &sockets);
}

static void plan_several(struct gl_draft *draft, const struct gl_venue *small)
{
    struct gl_message *message = gl_draft_shortfall(draft);

    gl_message_append(message, "the job does not fit on one socket: ");
    gl_tell_socket_misfit(draft, small, message);
    if (draft->option.strict)
        return;
    for (uint32_t sockets = 2; sockets < gl_min(draft->demand.gpus_per_node + 1, GL_MAX_SOCKETS);
         sockets++) {
        if (too_small(draft, sockets))
            continue;

        struct census census = take_census(draft, sockets);
        if (census.worth_holding && !census.unlocated && !census.one_socket &&
            !take_census(draft, sockets - 1).located) {
            hold_to(draft, sockets);
            gl_message_append(message, ". It gets %" PRIu32 " sockets", sockets);
        }
        return;
    }
}

static void plan(struct gl_draft *draft)
{
    const struct gl_venue *small = too_small(draft, 1);
    struct census census = take_census(draft, 1);

    if (small) {
        plan_several(draft, small);
    } else if (!census.located && census.unlocated) {
        plan_several(draft, draft->venues);
    } else if (take_census(draft, 0).located) {
        hold_to(draft, 1);
        draft->hold_by_task = census.unlocated || census.one_socket;
        draft->unlocated_sockets = census.unlocated_sockets;
    }
}

/* A total over several nodes is made even first: only a count for each node can be held. */
static bool know_gpus_per_node(struct gl_draft *draft)
{
    const struct gl_demand *demand = &draft->demand;
    uint32_t nodes = demand->max_nodes;

    if (demand->gpus_per_node)
        return true;
    if (!demand->gpus || demand->min_nodes != nodes ||
        demand->gpus % ((uint64_t)nodes * gl_max(demand->gpus_per_task, 1)) ||
        (draft->request->tasks_per_node && demand->gpus_per_task))
        return false;

    struct gl_part part = gl_part_even(draft, nodes);
    for (size_t i = 0; i < draft->open_count; i++) {
        if (!gl_venue_suffices(draft, &draft->venues[i], nodes, gl_shape_holds_part, &part))
            return false;
    }
    gl_venues_narrow(draft, gl_shape_holds_part, &part);
    return gl_draft_name_gpus_per_node(draft, draft->option_cause, demand->gpus / nodes);
}

static const char *obstacle(const struct gl_draft *draft)
{
    const struct gl_request *request = draft->request;

    if (!draft->demand.wants_gpus)
        return "Slurm cannot hold a share of a GPU to one";
    if (draft->demand.mixes_gpu_types)
        return "it asks for GPUs of several types";
    if (draft->venues->partition->no_tres)
        return "that needs SelectType=select/cons_tres";
    if (draft->demand.gpu_type.length && draft->demand.gpus_per_task && request->cpus_per_tres)
        return "Slurm misreads a typed --gpus-per-task beside --cpus-per-gpu; use -c";
    if (draft->site->cluster->slurm_release < 2302 && draft->demand.asked[GL_PER_JOB] &&
        gl_load_has_spare_tasks(draft))
        return "it has more tasks than its --cpus-per-gpu gives CPUs";
    if ((draft->demand.tasks || request->tasks_per_node) && gl_load_would_lose_cores(draft))
        return GL_LOSES_CORES;
    if (request->disable_binding)
        return "it has --gres-flags=disable-binding";
    if (request->cores_per_socket)
        return "it has its own --cores-per-socket";
    if (request->sockets_per_node > 1 && !gl_draft_names_gpus(request->tres_per_socket))
        return "it has its own --sockets-per-node";
    return NULL;
}

/* Tells the user where the cause is that Slurm knows no GPU's socket. */
static bool can_choose_sockets(struct gl_draft *draft)
{
    struct census census = take_census(draft, 0);

    if (!census.located && census.unlocated)
        gl_message_set(gl_draft_note(draft),
                       "%s acts as node: Slurm does not know on which sockets the GPUs of "
                       "partition %s are",
                       gl_level_name(draft->option.level), draft->venues->partition->name);
    return census.located;
}

void gl_plan_sockets(struct gl_draft *draft)
{
    if (draft->option.level < GL_LEVEL_SOCKET || !draft->open_count || draft->whole_nodes ||
        (!draft->demand.wants_gpus && !draft->demand.wants_gpu_share) || draft->unplaced ||
        !can_choose_sockets(draft))
        return;

    const char *cause = obstacle(draft);
    bool may_lose_nodes = !draft->demand.gpus_per_node;
    if (cause)
        gl_message_append(gl_draft_shortfall(draft), "the job is not kept to one socket: %s",
                          cause);
    else if (!know_gpus_per_node(draft))
        gl_message_append(gl_draft_shortfall(draft),
                          "the job is not kept to one socket a node: that needs the same count of "
                          "GPUs on each, as with --gpus-per-node");
    else if (!may_lose_nodes || can_choose_sockets(draft))
        plan(draft);
}
