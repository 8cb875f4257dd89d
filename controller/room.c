/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What is free on each node, from a controller's answer. */
#include "controller/nodes.h"

static uint32_t gpus_in(const char *list)
{
    return gl_node_gres_gpus(list, (struct gl_span){0});
}

static bool has_free_gpu(const node_info_t *info)
{
    return info->name && info->gres_used &&
           !(info->node_state & (NODE_STATE_NO_RESPOND | NODE_STATE_COMPLETING)) &&
           gpus_in(info->gres_used) < gpus_in(info->gres);
}

static void read_use(const node_info_t *info, struct gl_free_node *node)
{
#if GL_SLURM_RELEASE >= 2505
    node->used_cpus = info->alloc_cpus;
    node->used_memory = info->alloc_memory;
#else
    uint16_t cpus = 0;

    slurm_get_select_nodeinfo(info->select_nodeinfo, SELECT_NODEDATA_SUBCNT, NODE_STATE_ALLOCATED,
                              &cpus);
    slurm_get_select_nodeinfo(info->select_nodeinfo, SELECT_NODEDATA_MEM_ALLOC,
                              NODE_STATE_ALLOCATED, &node->used_memory);
    node->used_cpus = cpus;
#endif
    node->used_gpus = gpus_in(info->gres_used);
}

void gl_room_read(struct gl_room *room, const node_info_msg_t *nodes)
{
    const node_info_t *end = nodes->node_array + nodes->record_count;
    const char *gres_used = "";
    size_t count = 0;

    gl_pool_free(&room->pool);
    *room = (struct gl_room){0};
    for (const node_info_t *info = nodes->node_array; info < end; info++)
        count += has_free_gpu(info);
    room->nodes = gl_pool_alloc(&room->pool, count, sizeof *room->nodes);
    for (const node_info_t *info = nodes->node_array; room->nodes && info < end; info++) {
        if (!has_free_gpu(info))
            continue;

        const char *name = gl_pool_string(&room->pool, gl_span_of(info->name));

        if (strcmp(gres_used, info->gres_used) != 0)
            gres_used = gl_pool_string(&room->pool, gl_span_of(info->gres_used));
        if (!name || !gres_used)
            return;
        room->nodes[room->count] = (struct gl_free_node){.name = name, .gres_used = gres_used};
        read_use(info, &room->nodes[room->count++]);
    }
}
