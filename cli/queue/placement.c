/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "cli/queue/placement.h"

#include <stdlib.h>

#include "cli/output.h"
#include "cli/queue/compat.h"
#include "cli/queue/gres_use.h"
#include "cli/queue/request.h"
#include "common/arithmetic.h"
#include "controller/shapes.h"
#include "rules/cluster/shape.h"
#include "rules/cluster/tres.h"
#include "rules/rewrite/estimate.h"

struct reading {
    const slurm_job_info_t *job;
    const struct gl_job_resources *resources;
    const struct gl_node_state *state;
    struct gl_placement *placement;
    int64_t next_core; /* in the job's bitmap */
};

const char *gl_placement_name(enum gl_placement_kind kind)
{
    static const char *const names[] = {
        [GL_LOCAL] = "local", [GL_UNKNOWN] = "unknown", [GL_FAR] = "far", [GL_SPLIT] = "split"};

    return names[kind];
}

static const struct gl_gres *gpus_of_type(const struct gl_shape *shape, struct gl_span type)
{
    for (const struct gl_gres *gres = shape->gres; gres < shape->gres + shape->gres_count; gres++) {
        if (gl_gres_matches(gres, gl_span_of("gpu"), type))
            return gres;
    }
    return NULL;
}

/* Slurm numbers a node's GPUs type by type, and those of a type in the order of gres.conf. */
static bool socket_in_layout(const struct gl_shape *shape, struct gl_span type, uint64_t number,
                             uint64_t *socket)
{
    struct gl_span rest = gl_span_of(shape->layout);

    for (struct gl_tres run; gl_tres_next(&rest, &run) == GL_TRES_ENTRY; number -= run.count) {
        if (number < run.count)
            return (!run.type.length || !type.length || gl_span_equal(run.type, type)) &&
                   gl_span_number(run.sockets, shape->sockets - 1, socket);
    }
    return false;
}

static bool socket_if_even(const struct gl_shape *shape, uint64_t number, uint64_t *socket)
{
    for (*socket = 0; *socket < shape->sockets; ++*socket) {
        uint64_t here = gl_shape_gpus_on(shape, (struct gl_span){0}, (uint32_t)*socket);

        if (number < here)
            return true;
        number -= here;
    }
    return false;
}

static bool locate(const struct reading *reading, const struct gl_gres_use *used,
                   struct gl_share *share)
{
    const struct gl_shape *shape = share->node->group->shape;
    const struct gl_gres *gres = gpus_of_type(shape, used->type);
    struct gl_span numbers = used->numbers;
    uint64_t found = 0;

    if (shape->sockets == 1) {
        share->gpus_on[0] += (uint16_t)used->count;
        return true;
    }
    if (!shape->layout && (!gres || !gres->located))
        return false;
    /* The controller itself tells where they are if the job has them all, or all share a socket. */
    if (!shape->layout && (gres->exact || gres->count == used->count)) {
        for (uint32_t socket = 0; socket < shape->sockets; socket++)
            share->gpus_on[socket] += (uint16_t)gl_min(gres->on_socket[socket], used->count);
        return true;
    }
    if (!shape->layout && !reading->state->assumes_even) {
        reading->placement->lacks_layout = true;
        return false;
    }
    for (uint64_t first = 0, last = 0; gl_span_range(&numbers, UINT16_MAX, &first, &last);) {
        for (uint64_t socket = 0; first <= last; first++, found++) {
            if (shape->layout ? !socket_in_layout(shape, used->type, first, &socket)
                              : !socket_if_even(shape, first, &socket))
                return false;
            share->gpus_on[socket]++;
        }
    }
    return found == used->count;
}

static bool read_share(const char *name, void *context)
{
    struct reading *reading = context;
    const struct gl_job_resources *resources = reading->resources;
    const slurm_job_info_t *job = reading->job;
    size_t index = reading->placement->share_count;
    const struct gl_node *node = gl_cluster_node(reading->state->cluster, name);

    if (!node || index >= job->num_nodes)
        return false;

    const struct gl_shape *shape = node->group->shape;
    struct gl_share *share = &reading->placement->shares[reading->placement->share_count++];
    uint32_t cores = shape->sockets * shape->cores_per_socket;

    if (reading->next_core + cores > slurm_bit_size(resources->core_bitmap))
        return false;
    *share = (struct gl_share){.node = node, .located = true};
    share->memory = resources->memory_allocated ? resources->memory_allocated[index] : 0;
    for (uint32_t core = 0; core < cores; core++) {
        if (slurm_bit_test(resources->core_bitmap, reading->next_core++)) {
            share->cpus_on[core / shape->cores_per_socket] += (uint16_t)shape->cpus_per_core;
            share->cpus += shape->cpus_per_core;
        }
    }

    struct gl_span rest =
        gl_span_of(index < job->gres_detail_cnt ? job->gres_detail_str[index] : "");

    for (struct gl_gres_use used; gl_gres_use_next(&rest, &used);) {
        if (gl_span_is(used.name, "gpu") && used.count) {
            share->gpus += used.count;
            share->located &= locate(reading, &used, share);
        }
    }
    return true;
}

static bool read_shares(struct reading *reading, struct gl_pool *pool)
{
    const slurm_job_info_t *job = reading->job;
    struct gl_placement *placement = reading->placement;

    if (!reading->state->cluster || !job->nodes || !reading->resources ||
        !reading->resources->core_bitmap)
        return false;
    placement->shares = gl_need(gl_pool_alloc(pool, job->num_nodes + 1, sizeof *placement->shares));

    /* Most jobs have one node, and a host list is slow to expand. */
    bool whole = strpbrk(job->nodes, "[,") ? gl_controller_hostlist(job->nodes, read_share, reading)
                                           : read_share(job->nodes, reading);

    return whole && reading->next_core == slurm_bit_size(reading->resources->core_bitmap);
}

unsigned gl_share_gpu_sockets(const struct gl_share *share)
{
    unsigned sockets = 0;

    for (uint32_t socket = 0; share->located && socket < GL_MAX_SOCKETS; socket++)
        sockets += share->gpus_on[socket] > 0;
    return sockets;
}

static void worsen(struct gl_placement *placement, enum gl_placement_kind kind, const char *cause)
{
    if (kind > placement->kind) {
        placement->kind = kind;
        placement->cause = cause;
    }
}

/* By the CPUs that the job has there, however it asked for them. */
static void judge_share(const struct gl_share *share, const struct gl_form *asked,
                        struct gl_placement *placement)
{
    const struct gl_shape *shape = share->node->group->shape;
    const struct gl_request request = {.min_cpus_per_node = (uint32_t)share->cpus};
    const struct gl_form form = {.request = &request, .gpu_type = asked->gpu_type};
    const struct gl_partition no_limits = {0};
    const struct gl_candidate anywhere = {.partition = &no_limits};
    uint64_t room = 0;
    uint64_t near = 0;

    if (!share->gpus)
        return;
    if (!share->located) {
        worsen(placement, GL_UNKNOWN, "it is not known on which sockets its GPUs are");
        return;
    }
    for (uint32_t socket = 0; socket < shape->sockets; socket++) {
        room += share->gpus_on[socket] ? shape->socket_cpus[socket] : 0;
        near += share->gpus_on[socket] ? share->cpus_on[socket] : 0;
    }

    uint64_t needed =
        gl_sockets_needed(&form, &(struct gl_nodes){&anywhere, shape},
                          (struct gl_part){.gpus = share->gpus, .tasks = 1, .nodes = 1});

    if (asked->typed[GL_PER_SOCKET])
        needed = gl_max(needed, asked->request->sockets_per_node);
    if (gl_share_gpu_sockets(share) > needed)
        worsen(placement, GL_SPLIT, "its GPUs are on more sockets than it needs");
    else if (near < share->cpus && share->cpus <= room)
        worsen(placement, GL_FAR, "it has CPUs away from its GPUs");
}

/* Whether its partition has enough nodes of some kind to hold the request on fewer. */
static bool needs_fewer_nodes(const struct gl_form *form, const struct gl_cluster *cluster,
                              uint32_t nodes)
{
    struct gl_pool pool = {0};
    struct gl_candidate *candidates = NULL;
    size_t count = gl_candidates_find(cluster, gl_controller_hostlist, form->request, nodes, &pool,
                                      &candidates);
    bool fewer = false;

    for (size_t i = 0; i < count; i++) {
        for (size_t k = 0; candidates[i].required < nodes && k < candidates[i].set_count; k++) {
            const struct gl_node_set *set = &candidates[i].sets[k];
            uint64_t needed = gl_nodes_needed(form, &(struct gl_nodes){&candidates[i], set->shape});

            fewer |= needed && needed < nodes && needed <= set->nodes;
        }
    }
    gl_pool_free(&pool);
    return fewer;
}

struct gl_placement gl_placement_of(const slurm_job_info_t *job, const struct gl_node_state *state,
                                    struct gl_pool *pool)
{
    struct gl_placement placement = {0};
    struct reading reading = {job, (const void *)job->job_resrcs, state, &placement, 0};
    struct gl_request request = gl_started_request(job);
    struct gl_message ignored;
    struct gl_form form;

    for (uint32_t i = 0; i < job->gres_detail_cnt; i++)
        placement.gpus += gl_gres_use_count(job->gres_detail_str[i], "gpu", "");
    if (!read_shares(&reading, pool)) {
        placement.share_count = 0;
        worsen(&placement, GL_UNKNOWN, "the controller does not tell enough of its nodes");
    } else if (!gl_form_of(&request, &form, &ignored)) {
        worsen(&placement, GL_UNKNOWN, "its request cannot be read");
    } else {
        if (form.wants_gpus && form.min_nodes < job->num_nodes &&
            needs_fewer_nodes(&form, state->cluster, job->num_nodes))
            worsen(&placement, GL_SPLIT, "its GPUs are on more nodes than it needs");
        for (size_t i = 0; i < placement.share_count; i++)
            judge_share(&placement.shares[i], &form, &placement);
    }
    placement.lacks_layout &= placement.kind == GL_UNKNOWN;
    return placement;
}
