/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "cli/queue/nodes.h"

#include <errno.h>
#include <slurm/slurm_errno.h>
#include <stdlib.h>

#include "cli/output.h"
#include "cli/queue/compat.h"
#include "cli/queue/gres_use.h"
#include "cli/site/files.h"
#include "common/arithmetic.h"
#include "controller/shapes.h"
#include "rules/cluster/shape.h"

/* A GPU that has given out shards or MPS is not free. At least so many have. */
static uint64_t gpus_shared_by(const char *name, const struct gl_shape *shape, const char *used)
{
    uint64_t shares = gl_shape_count(shape, gl_span_of(name), (struct gl_span){0});

    return shares ? gl_divide_up(gl_times(gl_gres_use_count(used, name, ""), shape->gpus), shares)
                  : 0;
}

static struct gl_free free_of(const node_info_t *info, const struct gl_group *group,
                              bool counts_memory)
{
    const struct gl_shape *shape = group->shape;
    uint64_t gpus = gl_gres_use_count(info->gres_used, "gpu", "") +
                    gpus_shared_by("shard", shape, info->gres_used) +
                    gpus_shared_by("mps", shape, info->gres_used);
    uint16_t cpus = 0;
    uint64_t memory = 0;

    gl_node_allocated(info, &cpus, &memory);
    return (struct gl_free){
        .cpus = shape->cpus - (uint32_t)gl_min(cpus, shape->cpus),
        .gpus = shape->gpus - (uint32_t)gl_min(gpus, shape->gpus),
        .memory = shape->memory - (counts_memory ? gl_min(memory, shape->memory) : 0),
        .gres_used = info->gres_used,
        .in_service = !group->down && !(info->node_state & NODE_STATE_NO_RESPOND),
    };
}

bool gl_node_state_load(struct gl_node_state *state, const slurm_conf_t *conf,
                        struct gl_message *error)
{
    char *shapes =
        gl_controller_shapes(&(struct gl_shapes_query){.slurm_conf = gl_slurm_conf_path()}, error);

    if (!shapes)
        return false;
    state->cluster = gl_cluster_parse(gl_span_of(shapes), NULL, gl_controller_hostlist, error);
    free(shapes);
    if (!state->cluster)
        return false;
    if (slurm_load_node(0, &state->answer, SHOW_ALL | SHOW_LOCAL | SHOW_DETAIL) != SLURM_SUCCESS) {
        gl_message_set(error, "cannot ask the controller for its nodes: %s", slurm_strerror(errno));
        gl_node_state_clear(state);
        return false;
    }
    state->free = gl_need(calloc(state->cluster->node_count + 1, sizeof *state->free));
    for (uint32_t i = 0; i < state->answer->record_count; i++) {
        const node_info_t *info = &state->answer->node_array[i];
        const struct gl_node *node =
            info->name ? gl_cluster_node(state->cluster, info->name) : NULL;

        if (node)
            state->free[node - state->cluster->nodes] =
                free_of(info, node->group, conf->select_type_param & CR_MEMORY);
    }
    return true;
}

void gl_node_state_clear(struct gl_node_state *state)
{
    gl_cluster_destroy(state->cluster);
    free(state->free);
    if (state->answer)
        slurm_free_node_info_msg(state->answer);
    *state = (struct gl_node_state){0};
}
