/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "rules/cluster/room.h"

#include <stdlib.h>

#include "rules/cluster/shape.h"

/* gl_tres_next would trip over "gpu:(null):2", which some releases write for GPUs of no type. */
uint32_t gl_node_gres_gpus(const char *list, struct gl_span type)
{
    uint64_t sum = 0;

    for (struct gl_span rest = gl_span_of(list); rest.start;) {
        struct gl_span entry = gl_span_cut(&rest, ',');
        struct gl_span its_type = {0};
        uint64_t count = 0;

        if (!gl_span_skip(&entry, "gpu:"))
            continue;
        while (entry.start) {
            struct gl_span word = gl_span_cut(&entry, ':');
            struct gl_span detail = word;

            /* A type may be a number too, but it is never last, nor before a bracket. */
            if (gl_span_number(gl_span_cut(&detail, '('), UINT16_MAX, &count) &&
                (detail.start || !entry.start))
                break;
            its_type = its_type.start ? its_type : word;
            count = 0;
        }
        sum += !type.length || gl_span_equal(type, its_type) ? count : 0;
    }
    return (uint32_t)sum;
}

void gl_room_attach(struct gl_room *room, const struct gl_cluster *cluster)
{
    if (room->count)
        qsort(room->nodes, room->count, sizeof *room->nodes, gl_compare_names);
    for (size_t i = 0; i < room->count; i++) {
        const struct gl_node *node = gl_cluster_node(cluster, room->nodes[i].name);

        room->nodes[i].group = node ? node->group : NULL;
    }
}

struct gl_free_node *gl_room_find(const struct gl_room *room, const char *name)
{
    return room->count
               ? bsearch(&name, room->nodes, room->count, sizeof *room->nodes, gl_compare_names)
               : NULL;
}

bool gl_free_node_takes(const struct gl_free_node *node, struct gl_span gpu_type,
                        const struct gl_node_share *share)
{
    const struct gl_shape *shape = node->group ? node->group->shape : NULL;

    return shape && node->used_gpus + share->gpus <= shape->gpus &&
           node->used_cpus + share->cpus <= shape->cpus &&
           (!share->memory || node->used_memory + share->memory <= shape->memory) &&
           (!gpu_type.length ||
            gl_node_gres_gpus(node->gres_used, gpu_type) + node->claimed_gpus + share->gpus <=
                gl_shape_gpus(shape, gpu_type));
}

bool gl_free_node_is_open(const struct gl_free_node *node, uint64_t cpus)
{
    const struct gl_shape *open = gl_group_open_shape(node->group);

    return open == node->group->shape || (open && node->used_cpus + cpus <= open->cpus);
}

void gl_free_node_claim(struct gl_free_node *node, const struct gl_node_share *share)
{
    node->used_memory += share->memory;
    node->used_cpus += share->cpus;
    node->used_gpus += share->gpus;
    node->claimed_gpus += share->gpus;
}
