/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "rules/rewrite/other_kinds.h"

#include "common/arithmetic.h"
#include "common/hash.h"
#include "rules/cluster/constraint.h"
#include "rules/cluster/shape.h"
#include "rules/rewrite/verify.h"

static struct gl_request without_hold(struct gl_request request, const struct gl_tag *tag)
{
    request.tres_per_socket = NULL;
    request.sockets_per_node = 0;
    if (gl_tag_added(tag, "--cores-per-socket="))
        request.cores_per_socket = 0;
    if (gl_tag_added(tag, "--ntasks-per-socket=") || request.tres_per_task)
        request.tasks_per_socket = 0;
    return request;
}

static bool is_ruled_out(const struct gl_kind *kind, const struct gl_form *form, uint32_t held)
{
    const struct gl_shape *shape = kind->on.shape;

    /* Under enforce-binding, --gpus-per-socket needs GPUs that are beside only some cores. */
    return !gl_kind_takes(kind, form, held) ||
           (form->request->enforce_binding && !gl_has_choice_of_socket(form, shape) &&
            !shape->restricted_cores_per_gpu);
}

/* Under enforce-binding, Slurm would add a core for each further socket that gives a GPU. */
static bool would_grow(const struct gl_other_kind *kind, const struct gl_form *form)
{
    const struct gl_shape *shape = kind->on.shape;

    return form->request->enforce_binding && !kind->sockets &&
           gl_has_choice_of_socket(form, shape) &&
           kind->share.cpus / shape->cpus_per_core <
               gl_min(kind->share.gpus, gl_shape_gpu_sockets(shape, form->gpu_type));
}

static struct gl_other_kind describe(const struct gl_kind *kind, const struct gl_form *form,
                                     uint64_t nodes)
{
    const struct gl_shape *shape = kind->on.shape;
    struct gl_part part = gl_part_even(form, nodes);
    struct gl_estimate estimate = gl_estimate(form, &kind->on, part);
    uint32_t needed = gl_sockets_needed(form, &kind->on, part);
    bool can_hold = gl_has_choice_of_socket(form, shape) &&
                    gl_divide_up(estimate.cpus, shape->cpus_per_core) >= needed &&
                    gl_fits_sockets(form, &kind->on, part, needed);

    return (struct gl_other_kind){
        .on = kind->on,
        .sockets = can_hold ? needed : 0,
        .needs_all = needed >= gl_shape_gpu_sockets(shape, form->gpu_type),
        .share = {.memory = kind->on.candidate->partition->counts_memory ? estimate.memory : 0,
                  .cpus = (uint32_t)estimate.cpus,
                  .gpus = (uint32_t)part.gpus}};
}

void gl_other_kinds_find(struct gl_other_kinds *others, const struct gl_cluster *cluster,
                         gl_hostlist_fn *hostlist, const struct gl_request *request,
                         const struct gl_tag *tag)
{
    uint32_t held = (uint32_t)gl_max(gl_tag_added(tag, "--sockets-per-node="), 1);
    const struct gl_form *form = &others->job.form;
    struct gl_decision unused;

    *others = (struct gl_other_kinds){.site = {.cluster = cluster, .hostlist = hostlist},
                                      .request = without_hold(*request, tag),
                                      .job = {.site = &others->site, .request = &others->request}};
    /* With other GRES by the socket, a change of the sockets would change their count. */
    if (!cluster || tag->socket != GL_SOCKET_HELD || !gl_tag_added(tag, "--gpus-per-socket=") ||
        (request->tres_per_socket && strchr(request->tres_per_socket, ',')) ||
        !gl_form_of(&others->request, &others->job.form, &unused.log) || !form->gpus_per_node)
        return;

    bool has_any = false;

    gl_job_look_up(&others->job, false, &others->pool, &unused);
    others->kinds = gl_pool_alloc(&others->pool, others->job.kind_count, sizeof *others->kinds);
    for (size_t i = 0; !others->pool.exhausted && i < others->job.kind_count; i++) {
        const struct gl_kind *kind = &others->job.kinds[i];
        uint64_t nodes = gl_nodes_least(form, kind->on.candidate);
        bool is_open = !is_ruled_out(kind, form, held);

        if ((is_open && (nodes == 1 || gl_has_choice_of_socket(form, kind->on.shape))) ||
            !gl_kind_takes(kind, form, 0) || (tag->option.strict && kind->on.shape->sockets > 1) ||
            !gl_kind_allows(kind, form, nodes))
            continue;

        struct gl_other_kind other = describe(kind, form, nodes);

        if (would_grow(&other, form))
            continue;
        other.only_joins = is_open;
        has_any |= !is_open;
        others->kinds[others->count++] = other;
    }
    if (!has_any)
        others->count = 0;
}

void gl_other_kinds_free(struct gl_other_kinds *others)
{
    gl_pool_free(&others->pool);
}

static uint64_t bit_of(const struct gl_shape *shape)
{
    return UINT64_C(1) << (gl_hash(shape->sockets + shape->cpus, shape->gres_text) >> 26);
}

struct gl_least_room gl_other_kinds_least(const struct gl_other_kinds *others)
{
    struct gl_least_room least = {.share = others->kinds->share,
                                  .nodes = others->job.form.min_nodes};

    for (const struct gl_other_kind *kind = others->kinds; kind < others->kinds + others->count;
         kind++) {
        least.share.memory = gl_min(least.share.memory, kind->share.memory);
        least.share.cpus = (uint32_t)gl_min(least.share.cpus, kind->share.cpus);
        least.shapes |= bit_of(kind->on.shape);
    }
    return least;
}

bool gl_room_may_have(const struct gl_room *room, const struct gl_least_room *least)
{
    uint32_t found = 0;

    for (size_t i = 0; i < room->count && found < least->nodes; i++) {
        const struct gl_free_node *node = &room->nodes[i];

        found += gl_free_node_takes(node, (struct gl_span){0}, &least->share) &&
                 (bit_of(node->group->shape) & least->shapes);
    }
    return found >= least->nodes;
}

/* Without a constraint, a job of several nodes can join all kinds that leave it nothing to choose.
 */
static bool goes_with(const struct gl_other_kinds *others, const struct gl_other_kind *kind,
                      uint32_t sockets)
{
    return kind->sockets == sockets ||
           (!sockets && kind->needs_all && others->job.form.min_nodes > 1);
}

static bool may_use(const struct gl_request *request, const struct gl_candidate *candidate,
                    const struct gl_free_node *node, uint32_t cpus)
{
    const struct gl_group *group = node->group;
    bool uncertain = false;

    if (node->excluded || group->down ||
        !gl_span_in_list(gl_span_of(candidate->partition->name), group->partitions))
        return false;
    if (candidate->reservation ? !gl_node_table_find(&candidate->reservation->table, node->name)
                               : !request->reservation && !gl_free_node_is_open(node, cpus))
        return false;
    return !request->constraint ||
           gl_constraint_admits(request->constraint, group->features, &uncertain) ||
           (request->prefer && gl_constraint_admits(request->prefer, group->features, &uncertain));
}

/* The kind of this node, or NULL if the job cannot go there now. */
static const struct gl_other_kind *kind_with_room(const struct gl_other_kinds *others,
                                                  const struct gl_candidate *candidate,
                                                  uint32_t sockets, const struct gl_free_node *node)
{
    for (const struct gl_other_kind *kind = others->kinds;
         node->group && kind < others->kinds + others->count; kind++) {
        if (kind->on.candidate == candidate && kind->on.shape == node->group->shape &&
            goes_with(others, kind, sockets) &&
            gl_free_node_takes(node, others->job.form.gpu_type, &kind->share) &&
            may_use(&others->request, candidate, node, kind->share.cpus))
            return kind;
    }
    return NULL;
}

/* Whether the job's required nodes have room, and enough further ones, and it needs the offer. */
static bool place(const struct gl_other_kinds *others, const struct gl_candidate *candidate,
                  uint32_t sockets, struct gl_room *room, bool claim)
{
    uint64_t required = candidate->required;
    uint64_t further = gl_max(gl_nodes_least(&others->job.form, candidate), required) - required;
    uint64_t may_join = required + further - 1;

    for (size_t i = 0; i < room->count && (required || further); i++) {
        struct gl_free_node *node = &room->nodes[i];
        uint64_t *wanted = node->required && candidate->required ? &required : &further;
        const struct gl_other_kind *kind =
            *wanted ? kind_with_room(others, candidate, sockets, node) : NULL;

        if (!kind || (kind->only_joins && !may_join))
            continue;
        may_join -= kind->only_joins;
        --*wanted;
        if (claim)
            gl_free_node_claim(node, &kind->share);
    }
    return !required && !further;
}

static bool mark_required(const char *name, void *room)
{
    struct gl_free_node *node = gl_room_find(room, name);

    if (node)
        node->required = true;
    return true;
}

static bool mark_excluded(const char *name, void *room)
{
    struct gl_free_node *node = gl_room_find(room, name);

    if (node)
        node->excluded = true;
    return true;
}

bool gl_other_kinds_claim(const struct gl_other_kinds *others, uint32_t sockets,
                          struct gl_room *room)
{
    const struct gl_request *request = &others->request;
    const struct gl_candidate *tried = NULL;

    for (size_t i = 0; i < room->count; i++)
        room->nodes[i].required = room->nodes[i].excluded = false;
    if ((request->nodelist && !others->site.hostlist(request->nodelist, mark_required, room)) ||
        (request->exclude && !others->site.hostlist(request->exclude, mark_excluded, room)))
        return false;
    for (size_t i = 0; i < others->count; i++) {
        const struct gl_candidate *candidate = others->kinds[i].on.candidate;

        if (candidate != tried && place(others, candidate, sockets, room, false))
            return place(others, candidate, sockets, room, true);
        tried = candidate;
    }
    return false;
}

bool gl_other_kinds_choose(const struct gl_other_kinds *others, struct gl_room *room,
                           uint32_t *sockets)
{
    uint64_t counts = others->job.form.min_nodes > 1;

    for (size_t i = 0; i < others->count; i++)
        counts |= UINT64_C(1) << others->kinds[i].sockets;
    /* The fewest sockets first, and no constraint last. */
    for (uint32_t turn = 1; turn <= GL_MAX_SOCKETS + 1; turn++) {
        *sockets = turn % (GL_MAX_SOCKETS + 1);
        if ((counts >> *sockets & 1) && gl_other_kinds_claim(others, *sockets, room))
            return true;
    }
    return false;
}

const char *gl_other_kinds_exclusion(struct gl_other_kinds *others, uint32_t sockets)
{
    const struct gl_cluster *cluster = others->site.cluster;
    const char **lists = gl_pool_alloc(&others->pool, cluster->shape_count, sizeof *lists);
    size_t size = 1;

    if (!lists)
        return NULL;
    /* By the groups, since the cluster also has the shapes of reserved cores. */
    for (size_t i = 0; i < cluster->group_count; i++) {
        const struct gl_shape *shape = cluster->groups[i].shape;

        if (shape->gpus && !lists[shape->index])
            size += strlen(lists[shape->index] = shape->nodes) + 1;
    }
    for (size_t i = 0; i < others->count; i++) {
        if (goes_with(others, &others->kinds[i], sockets))
            lists[others->kinds[i].on.shape->index] = NULL;
    }

    char *text = gl_pool_alloc(&others->pool, size, 1);
    char *end = text;

    for (size_t i = 0; text && i < cluster->shape_count; i++) {
        if (lists[i])
            end = stpcpy(end > text ? stpcpy(end, ",") : end, lists[i]);
    }
    return end > text ? text : NULL;
}
