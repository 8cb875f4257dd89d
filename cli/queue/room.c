/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "cli/queue/room.h"

#include <stdlib.h>

#include "cli/output.h"
#include "cli/queue/gres_use.h"
#include "cli/queue/request.h"
#include "common/arithmetic.h"
#include "controller/compat.h"
#include "controller/jobs.h"
#include "controller/shapes.h"
#include "rules/cluster/constraint.h"
#include "rules/rewrite/estimate.h"

enum {
    MOST_GRES = 64
};

/* What the job needs of each node of a group, so that few nodes have to be looked at closely. */
struct need {
    bool is_known;
    uint64_t cpus; /* UINT64_MAX if the job cannot use the group */
    uint64_t memory;
};

struct search {
    const struct gl_node_state *state;
    const struct gl_form *form;
    const struct gl_candidate *candidate;
    struct gl_part part; /* on each node */
    bool exclusive;
    void *required; /* host lists */
    void *excluded;
};

bool gl_job_is_held(const slurm_job_info_t *job, const struct gl_tag *tag)
{
    if (!gl_job_is_pending(job) || tag->socket != GL_SOCKET_HELD)
        return false;

    job_desc_msg_t description = gl_job_describe(job);

    return gl_additions_left(&description, tag) & GL_ADDED_HOLD;
}

/* The plugin's own test of a fit, on a node that has only what is free. */
static bool has_room(const struct search *search, const struct gl_node *node)
{
    const struct gl_free *free = gl_free_on(search->state, node);
    const struct gl_shape *shape = node->group->shape;
    struct gl_shape left = *shape;
    struct gl_gres gres[MOST_GRES];

    left.cpus = free->cpus;
    left.memory = free->memory;
    left.gres = gres;
    left.gres_count = gl_min(shape->gres_count, MOST_GRES);
    for (size_t i = 0; i < left.gres_count; i++) {
        gres[i] = shape->gres[i];
        gres[i].count -=
            gl_min(gres[i].count, gl_gres_use_count(free->gres_used, gres[i].name, gres[i].type));
    }
    return gl_fits(search->form, &(struct gl_nodes){search->candidate, &left}, search->part);
}

static struct need need_of(const struct search *search, const struct gl_group *group)
{
    const struct gl_nodes on = {search->candidate, group->shape};
    const char *constraint = search->form->request->constraint;
    const struct gl_shape *open =
        search->candidate->reservation ? group->shape : gl_group_open_shape(group);
    bool uncertain = false;

    if (!gl_span_in_list(gl_span_of(search->candidate->partition->name), group->partitions) ||
        !open || (constraint && !gl_constraint_admits(constraint, group->features, &uncertain)) ||
        !gl_fits(search->form, &on, search->part))
        return (struct need){true, UINT64_MAX, 0};

    struct gl_estimate estimate = gl_estimate(search->form, &on, search->part);

    if (search->exclusive || search->candidate->partition->whole_nodes)
        estimate.usable_cpus = group->shape->cpus;
    return (struct need){true, estimate.usable_cpus + group->shape->cpus - open->cpus,
                         estimate.all_memory ? group->shape->memory
                                             : gl_min(estimate.memory, group->shape->memory)};
}

static bool may_use(const struct search *search, const struct gl_node *node)
{
    const struct gl_reservation *reservation = search->candidate->reservation;

    return (!reservation || gl_node_table_find(&reservation->table, node->name)) &&
           slurm_hostlist_find(search->excluded, node->name) < 0;
}

/* Adds nodes with room to the host list, and returns whether they are enough. */
static bool find_nodes(struct search *search, bool all, void *found)
{
    const struct gl_cluster *cluster = search->state->cluster;
    uint64_t wanted = gl_nodes_least(search->form, search->candidate);
    uint64_t named = (uint64_t)slurm_hostlist_count(search->required);
    uint64_t required = gl_min(named, wanted);
    uint64_t others = wanted - required;
    struct need *needs = gl_need(calloc(cluster->group_count + 1, sizeof *needs));

    search->part = gl_part_even(search->form, wanted);
    for (size_t i = 0; i < cluster->node_count && (all || required || others); i++) {
        const struct gl_node *node = &cluster->nodes[i];
        const struct gl_free *left = &search->state->free[i];

        if (left->gpus < search->part.gpus || !left->cpus || !left->memory || !left->in_service)
            continue;

        struct need *need = &needs[node->group - cluster->groups];

        if (!need->is_known)
            *need = need_of(search, node->group);
        if (left->cpus < need->cpus || left->memory < need->memory || !may_use(search, node) ||
            !has_room(search, node))
            continue;
        if (slurm_hostlist_find(search->required, node->name) >= 0)
            required -= required > 0;
        else if (named < wanted)
            others -= others > 0;
        else
            continue;
        slurm_hostlist_push_host(found, node->name);
    }
    free(needs);
    return !required && !others;
}

static const char *nodes_with_room(const slurm_job_info_t *job, const struct gl_form *form,
                                   const struct gl_node_state *state, bool all,
                                   struct gl_pool *pool)
{
    struct search search = {.state = state,
                            .form = form,
                            .exclusive = job->shared == JOB_SHARED_NONE,
                            .required = slurm_hostlist_create(job->req_nodes),
                            .excluded = slurm_hostlist_create(job->exc_nodes)};
    struct gl_pool scratch = {0};
    struct gl_candidate *candidates = NULL;
    size_t count = gl_candidates_find(state->cluster, gl_controller_hostlist, form->request,
                                      form->max_nodes, &scratch, &candidates);
    const char *nodes = NULL;

    for (size_t i = 0; search.required && search.excluded && !nodes && i < count; i++) {
        void *found = gl_need(slurm_hostlist_create(NULL));

        search.candidate = &candidates[i];
        if (find_nodes(&search, all, found)) {
            slurm_hostlist_uniq(found);

            char *text = slurm_hostlist_ranged_string_xmalloc(found);

            nodes = gl_need(gl_pool_string(pool, gl_span_of(text)));
            slurm_xfree((void **)&text);
        }
        slurm_hostlist_destroy(found);
    }
    slurm_hostlist_destroy(search.required);
    slurm_hostlist_destroy(search.excluded);
    gl_pool_free(&scratch);
    return nodes;
}

struct gl_wait gl_wait_of(const slurm_job_info_t *job, const struct gl_tag *tag,
                          const struct gl_node_state *state, bool all_nodes, struct gl_pool *pool)
{
    bool is_eligible = gl_job_is_eligible(job);
    bool is_first = job->state_reason == WAIT_RESOURCES || job->state_reason == WAIT_RESERVATION;
    struct gl_wait wait = {.cause = is_eligible ? GL_WAITS_FOR_OTHER : GL_WAITS_TO_BE_ELIGIBLE};

    if (is_eligible && tag->option.has_wait_limit && !(job->bitflags & CRON_JOB))
        wait.until = job->eligible_time + tag->option.wait_seconds;
    if (!gl_job_waits_for_nodes(job))
        return wait;

    job_desc_msg_t now = gl_job_describe(job);
    job_desc_msg_t update;
    struct gl_message ignored;
    struct gl_form form;

    slurm_init_job_desc_msg(&update);
    gl_take_back(&now, tag, &(struct gl_take_back){.additions = GL_ADDED_HOLD}, &update);

    job_desc_msg_t released = gl_take_back_result(&now, &update);
    struct gl_request request = gl_queued_request(&released);

    wait.cause = GL_WAITS_UNKNOWN;
    if (state->cluster && gl_form_of(&request, &form, &ignored)) {
        wait.nodes = nodes_with_room(job, &form, state, all_nodes, pool);
        wait.cause = !wait.nodes ? GL_WAITS_FOR_ROOM
                     : is_first  ? GL_WAITS_FOR_HOLD
                                 : GL_WAITS_IN_LINE;
    }
    gl_take_back_free(&update);
    return wait;
}
