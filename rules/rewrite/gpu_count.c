/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Says --gpus-per-node where, without it, a change would give a job other GPUs or none. */
#include "rules/cluster/shape.h"
#include "rules/rewrite/load.h"
#include "rules/rewrite/stages.h"

typedef bool shape_test_fn(const struct gl_draft *draft, const struct gl_partition *partition,
                           const struct gl_shape *shape);

/* Also the shapes that do not suit the job, since Slurm tries those too. */
static bool some_gpu_node(const struct gl_draft *draft, shape_test_fn *test)
{
    for (size_t v = 0; v < draft->open_count; v++) {
        const struct gl_partition *partition = draft->venues[v].partition;

        for (size_t i = 0; i < partition->set_count; i++) {
            const struct gl_shape *shape = partition->sets[i].shape;

            if (gl_shape_gpus(shape, draft->demand.gpu_type) && test(draft, partition, shape))
                return true;
        }
    }
    return false;
}

/* The GPUs go by the sockets that the CPUs reach: more, or where theirs are unknown, even fewer. */
static bool leaves_sockets_open(const struct gl_draft *draft, const struct gl_partition *partition,
                                const struct gl_shape *shape)
{
    uint32_t known = gl_shape_gpu_sockets(shape, draft->demand.gpu_type);
    uint32_t asked = draft->request->sockets_per_node;

    (void)partition;
    return known ? known >= asked && shape->sockets > asked
                 : shape->sockets > 1 && shape->sockets >= asked;
}

static bool is_too_small(const struct gl_draft *draft, const struct gl_partition *partition,
                         const struct gl_shape *shape)
{
    return !gl_load_fits(draft, partition, shape, gl_part_even(draft, 1));
}

/* Given more CPUs or a node count, Slurm spreads it, and gives it --gpus-per-socket on each. */
static bool would_change_gpus(const struct gl_draft *draft)
{
    return draft->demand.asked[GL_PER_SOCKET] && !gl_draft_has_gpu_total(draft) &&
           !draft->whole_nodes && some_gpu_node(draft, leaves_sockets_open);
}

/*
 * After 24.11, Slurm counts the GPUs of a node that is too small towards the job's total. It then
 * takes only the rest from the node that suits, and the job never starts.
 */
static bool would_stall_at_small_node(const struct gl_draft *draft)
{
    return draft->open_count && draft->site->cluster->slurm_release > 2411 &&
           draft->demand.max_nodes == 1 && gl_draft_has_gpu_total(draft) &&
           some_gpu_node(draft, is_too_small);
}

void gl_keep_gpu_count(struct gl_draft *draft)
{
    if (draft->decision->change_count && draft->demand.gpus_per_node &&
        !draft->demand.mixes_gpu_types && !draft->demand.asked[GL_PER_NODE] &&
        (would_change_gpus(draft) || would_stall_at_small_node(draft)))
        (void)gl_draft_name_gpus_per_node(draft, gl_draft_last_cause(draft),
                                          draft->demand.gpus_per_node);
}
