/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Gives each reservation its nodes, in groups of their own. */
#include <stdlib.h>
#include <string.h>

#include "common/arithmetic.h"
#include "rules/cluster/shape.h"

enum {
    MAX_RESERVED_NODES = 1 << 22
};

struct member {
    const char *name;
    size_t group;
};

/* What a group of the cluster has become in the line that last had one of its nodes. */
struct copy {
    const struct gl_reservation_facts *line;
    size_t group;
};

struct builder {
    struct gl_cluster *cluster;
    struct gl_pool scratch;
    struct gl_message *error;
    struct copy *copies;
    size_t reserved_nodes;

    /* Of the reservation that is being built. */
    const struct gl_reservation_facts *line;
    struct gl_group *groups;
    size_t group_count;
    struct member *members;
    size_t member_count;
};

static bool note_unreserved(struct gl_cluster *cluster, struct gl_shape *whole,
                            const struct gl_shape *reserved)
{
    struct gl_shape *left = whole->unreserved;

    if (!left && (left = gl_pool_alloc(&cluster->pool, 1, sizeof *left)))
        *left = *whole;
    if (!left)
        return false;
    left->cpus = 0;
    for (uint32_t i = 0; i < whole->sockets; i++) {
        left->socket_cpus[i] = (uint32_t)gl_min(left->socket_cpus[i],
                                                whole->socket_cpus[i] - reserved->socket_cpus[i]);
        left->cpus += left->socket_cpus[i];
    }
    whole->unreserved = left;
    return true;
}

static const struct gl_shape *reserved_shape(struct builder *builder, const struct gl_shape *whole)
{
    struct gl_cluster *cluster = builder->cluster;
    struct gl_shape part = *whole;

    if (!builder->line->cores)
        return whole;
    part.unreserved = NULL;
    if (!gl_shape_keep_cores(&part, builder->line->cores, builder->line->some_gres,
                             &cluster->pool) ||
        (builder->line->active && !note_unreserved(cluster, cluster->shapes[whole->index], &part)))
        return NULL;
    return gl_cluster_add_shape(cluster, &part, builder->error);
}

static bool add_member(const char *name, void *context)
{
    struct builder *builder = context;
    const struct gl_node *node = gl_cluster_node(builder->cluster, name);

    if (++builder->reserved_nodes > MAX_RESERVED_NODES)
        return gl_message_set(builder->error, "more than %d nodes in reservations",
                              MAX_RESERVED_NODES);
    if (!node)
        return true;

    struct copy *copy = &builder->copies[node->group - builder->cluster->groups];
    if (copy->line != builder->line) {
        struct gl_group group = *node->group;

        group.shape = reserved_shape(builder, group.shape);
        group.reserved = GL_NOT_RESERVED;
        group.nodes = 0;
        builder->groups = gl_pool_grow(&builder->cluster->pool, builder->groups,
                                       builder->group_count, sizeof group);
        if (!group.shape || !builder->groups)
            return false;
        *copy = (struct copy){builder->line, builder->group_count};
        builder->groups[builder->group_count++] = group;
    }
    builder->members = gl_pool_grow(&builder->scratch, builder->members, builder->member_count,
                                    sizeof *builder->members);
    if (!builder->members)
        return false;
    builder->members[builder->member_count++] = (struct member){node->name, copy->group};
    builder->groups[copy->group].nodes++;
    return true;
}

static bool finish(struct builder *builder, struct gl_reservation *reservation)
{
    const struct gl_reservation_facts *line = builder->line;
    struct gl_node *nodes =
        gl_pool_alloc(&builder->cluster->pool, builder->member_count, sizeof *nodes);

    if (!nodes)
        return false;
    *reservation = (struct gl_reservation){
        .name = line->name,
        .partition = line->partition,
        .any_nodes = line->any_nodes,
        .replaces_nodes = line->replaces_nodes,
        .table = {builder->group_count, builder->groups, builder->member_count, nodes}};
    for (size_t i = 0; i < builder->member_count; i++) {
        nodes[i] =
            (struct gl_node){builder->members[i].name, &builder->groups[builder->members[i].group]};
        reservation->cpus += nodes[i].group->shape->cpus;
    }
    reservation->cores_unknown = !line->cores && line->cpus && line->cpus < reservation->cpus;
    if (reservation->cores_unknown)
        reservation->cpus = line->cpus;
    qsort(nodes, builder->member_count, sizeof *nodes, gl_compare_names);
    builder->groups = NULL;
    builder->group_count = builder->member_count = 0;
    return true;
}

bool gl_cluster_add_reservations(struct gl_cluster *cluster,
                                 const struct gl_reservation_facts *lines, size_t line_count,
                                 gl_hostlist_fn *hostlist, struct gl_message *error)
{
    struct builder builder = {.cluster = cluster, .error = error};
    struct gl_reservation *reservations =
        gl_pool_alloc(&cluster->pool, line_count, sizeof *reservations);

    builder.copies = gl_pool_alloc(&builder.scratch, cluster->group_count, sizeof *builder.copies);
    cluster->reservations = reservations;

    bool built = reservations && builder.copies;
    for (size_t i = 0; built && i < line_count; i++) {
        builder.line = &lines[i];
        gl_message_set(error, "reservation %.40s: Nodes is not a host list", lines[i].name);
        built = !lines[i].nodes || hostlist(lines[i].nodes, add_member, &builder);
        if (built && (i + 1 == line_count || strcmp(lines[i].name, lines[i + 1].name) != 0))
            built = finish(&builder, &reservations[cluster->reservation_count++]);
    }
    cluster->pool.exhausted |= builder.scratch.exhausted;
    gl_pool_free(&builder.scratch);
    return built;
}
