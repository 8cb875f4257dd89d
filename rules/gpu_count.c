/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Says --gpus-per-node where, without it, a change would give a job other GPUs or none. */
#include "rules/shape.h"
#include "rules/stages.h"

/* Given more CPUs or a node count, Slurm spreads it, and gives it --gpus-per-socket on each. */
static bool would_gain_gpus(const struct gl_draft *draft)
{
    if (!draft->demand.asked[GL_PER_SOCKET] || gl_draft_has_gpu_total(draft) || draft->whole_nodes)
        return false;
    for (size_t v = 0; v < draft->open_count; v++) {
        const struct gl_venue *venue = &draft->venues[v];

        for (size_t i = 0; i < venue->stock_count; i++) {
            if (gl_shape_gpu_sockets(venue->stock[i].shape, draft->demand.gpu_type) >
                draft->request->sockets_per_node)
                return true;
        }
    }
    return false;
}

/*
 * After 24.11, Slurm counts the GPUs of a node that is too small towards the job's total. It then
 * takes only the rest from the node that suits, and the job never starts.
 */
static bool would_stall_at_small_node(const struct gl_draft *draft)
{
    if (!draft->open_count || draft->site->cluster->slurm_release <= 2411 ||
        draft->demand.max_nodes != 1 || !gl_draft_has_gpu_total(draft))
        return false;
    for (size_t v = 0; v < draft->open_count; v++) {
        const struct gl_partition *partition = draft->venues[v].partition;

        for (size_t i = 0; i < partition->stock_count; i++) {
            uint64_t gpus = gl_shape_gpus(partition->stock[i].shape, draft->demand.gpu_type);

            if (gpus && gpus < draft->demand.gpus_per_node)
                return true;
        }
    }
    return false;
}

void gl_keep_gpu_count(struct gl_draft *draft)
{
    struct gl_decision *decision = draft->decision;
    size_t earlier = decision->change_count;

    if (!earlier || !draft->demand.gpus_per_node || draft->demand.mixes_gpu_types ||
        gl_draft_names_gpus(draft->request->tres_per_node))
        return;
    if ((would_gain_gpus(draft) || would_stall_at_small_node(draft)) &&
        gl_draft_set_gpus_per_node(draft, draft->demand.gpus_per_node) &&
        decision->change_count > earlier)
        decision->changes[earlier].cause = decision->changes[earlier - 1].cause;
}
