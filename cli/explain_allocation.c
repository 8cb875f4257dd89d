/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "cli/explain_allocation.h"

#include "common/arithmetic.h"
#include "controller/shapes.h"

struct walk {
    const slurm_job_info_t *job;
    const struct gl_cluster *cluster;
    uint32_t node;
    unsigned most;
};

/* Slurm does not tell how the numbers of several types lie among each other. */
static const struct gl_gres *only_gpus(const struct gl_shape *shape)
{
    for (const struct gl_gres *gres = shape->gres; gres < shape->gres + shape->gres_count; gres++) {
        if (strcmp(gres->name, "gpu") == 0)
            return gres->located && gres->count == shape->gpus ? gres : NULL;
    }
    return NULL;
}

/* A bit for each socket, from "gpu:a100:2(IDX:0,3),nic:1(IDX:0)". */
static uint32_t sockets_of_gpus(const char *detail, const struct gl_gres *gpus)
{
    const char *entry = detail && gpus ? strstr(detail, "gpu") : NULL;
    struct gl_span rest = gl_span_of(entry ? strstr(entry, "(IDX:") : NULL);
    struct gl_span list = gl_span_cut(&rest, ')');
    uint32_t sockets = 0;

    gl_span_skip(&list, "(IDX:");
    for (uint64_t first = 0, last = 0; entry && gl_span_range(&list, UINT16_MAX, &first, &last);) {
        for (uint64_t socket = 0, start = 0; socket < GL_MAX_SOCKETS; socket++) {
            uint64_t end = start + gpus->on_socket[socket];

            sockets |= (uint32_t)(start < end && first < end && last >= start) << socket;
            start = end;
        }
    }
    return sockets;
}

static bool add_node(const char *name, void *context)
{
    struct walk *walk = context;
    const struct gl_node *node = gl_cluster_node(walk->cluster, name);
    uint32_t index = walk->node++;

    if (!node || index >= walk->job->gres_detail_cnt)
        return true;

    uint32_t gpus =
        sockets_of_gpus(walk->job->gres_detail_str[index], only_gpus(node->group->shape));

    walk->most = (unsigned)gl_max(walk->most, (unsigned)__builtin_popcount(gpus));
    return true;
}

unsigned gl_gpu_sockets_of(const slurm_job_info_t *job, const struct gl_cluster *cluster)
{
    struct walk walk = {.job = job, .cluster = cluster};

    if (cluster && job->nodes)
        (void)gl_controller_hostlist(job->nodes, add_node, &walk);
    return walk.most;
}
