/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "rules/cluster/cluster.h"

#include <stdlib.h>
#include <string.h>

#include "common/arithmetic.h"
#include "rules/cluster/shape.h"

enum {
    MAX_SHAPES = 4096
};

const struct gl_shape *gl_cluster_add_shape(struct gl_cluster *cluster,
                                            const struct gl_shape *shape, struct gl_message *error)
{
    for (size_t i = 0; i < cluster->shape_count; i++) {
        if (cluster->shapes[i]->nodes == shape->nodes && gl_shape_equal(cluster->shapes[i], shape))
            return cluster->shapes[i];
    }
    if (cluster->shape_count == MAX_SHAPES)
        return gl_message_set(error, "more than %d node shapes", MAX_SHAPES), NULL;

    struct gl_shape *kept = gl_pool_alloc(&cluster->pool, 1, sizeof *kept);
    cluster->shapes =
        gl_pool_grow(&cluster->pool, cluster->shapes, cluster->shape_count, sizeof(void *));
    if (!kept || !cluster->shapes)
        return NULL;
    *kept = *shape;
    kept->index = cluster->shape_count;
    cluster->shapes[cluster->shape_count++] = kept;
    return kept;
}

void gl_cluster_destroy(struct gl_cluster *cluster)
{
    if (cluster)
        gl_pool_free(&cluster->pool);
    free(cluster);
}

const struct gl_partition *gl_cluster_partition(const struct gl_cluster *cluster,
                                                struct gl_span name)
{
    for (size_t i = 0; i < cluster->partition_count; i++) {
        const struct gl_partition *partition = &cluster->partitions[i];

        if (name.length ? gl_span_is(name, partition->name) : partition->is_default)
            return partition;
    }
    return NULL;
}

const struct gl_partition *gl_next_partition(const struct gl_cluster *cluster,
                                             struct gl_span *names)
{
    const struct gl_partition *partition = NULL;

    while (cluster && names->start && !partition)
        partition = gl_cluster_partition(cluster, gl_span_cut(names, ','));
    return partition;
}

const struct gl_reservation *gl_cluster_reservation(const struct gl_cluster *cluster,
                                                    struct gl_span name)
{
    for (size_t i = 0; i < cluster->reservation_count; i++) {
        if (gl_span_is(name, cluster->reservations[i].name))
            return &cluster->reservations[i];
    }
    return NULL;
}

uint64_t gl_partition_cpus(const struct gl_partition *partition)
{
    uint64_t nodes = 0;
    uint64_t cpus = 0;

    for (size_t i = 0; i < partition->set_count; i++) {
        nodes += partition->sets[i].nodes;
        cpus += (uint64_t)partition->sets[i].nodes * partition->sets[i].shape->cpus;
    }
    return gl_stricter(cpus, partition->max_cpus_per_node * nodes);
}

struct gl_node_table gl_cluster_table(const struct gl_cluster *cluster)
{
    return (struct gl_node_table){cluster->group_count, cluster->groups, cluster->node_count,
                                  cluster->nodes};
}

int gl_compare_names(const void *a, const void *b)
{
    return strcmp(*(const char *const *)a, *(const char *const *)b);
}

const struct gl_node *gl_node_table_find(const struct gl_node_table *table, const char *name)
{
    return bsearch(&name, table->nodes, table->node_count, sizeof *table->nodes, gl_compare_names);
}

const struct gl_node *gl_cluster_node(const struct gl_cluster *cluster, const char *name)
{
    struct gl_node_table table = gl_cluster_table(cluster);

    return gl_node_table_find(&table, name);
}

void gl_node_set_add(struct gl_node_set *by_shape, const struct gl_group *group, uint32_t nodes)
{
    struct gl_node_set *sets = &by_shape[group->shape->index];

    sets->shape = group->shape;
    sets->nodes += nodes;
    sets->down += group->down || group->reserved ? nodes : 0;
}

size_t gl_node_set_compact(struct gl_node_set *sets, size_t count)
{
    size_t kept = 0;

    for (size_t i = 0; i < count; i++) {
        if (sets[i].nodes)
            sets[kept++] = sets[i];
    }
    return kept;
}
