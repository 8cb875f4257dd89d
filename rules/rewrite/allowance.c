/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "rules/rewrite/allowance.h"

#include "common/arithmetic.h"
#include "rules/cluster/shape.h"

/* Counted as if the job got the smallest MIG slices that it could. */
static uint64_t share_on(const struct gl_form *form, const struct gl_shape *shape,
                         enum gl_setting cap, struct gl_part part)
{
    uint64_t all = cap == GL_SET_MAX_CPUS_PER_GPU ? shape->cpus : shape->memory;
    uint64_t slices = GL_MIG_SLICES;

    if (part.gpus >= gl_times(part.nodes, shape->gpus))
        return gl_times(all, part.nodes);
    for (size_t i = 0; i < shape->gres_count; i++) {
        if (gl_gres_matches(&shape->gres[i], gl_span_of("gpu"), form->gpu_type))
            slices = gl_min(slices, gl_gres_slices(&shape->gres[i]));
    }
    return gl_max(
        gl_times(all * slices, part.gpus) / (gl_max(gl_shape_cards(shape), 1) * GL_MIG_SLICES), 1);
}

uint64_t gl_allowance(const struct gl_form *form, const struct gl_nodes *on,
                      const struct gl_settings *caps, enum gl_setting cap, struct gl_part part)
{
    const struct gl_partition *partition = on->candidate->partition;
    uint64_t most = 0;

    if (caps->value[cap] != GL_AUTO)
        return gl_times(caps->value[cap], part.gpus);
    if (on->shape->gpus)
        return share_on(form, on->shape, cap, part);
    /* The job seems to fit no node, so only what none of them would allow is refused. */
    for (size_t i = 0; i < partition->set_count; i++) {
        if (partition->sets[i].shape->gpus)
            most = gl_max(most, share_on(form, partition->sets[i].shape, cap, part));
    }
    return most;
}

void gl_require_known_shares(const struct gl_job *job, struct gl_decision *decision)
{
    for (size_t i = 0; gl_job_uses_gpus(job) && i < job->policy_count; i++) {
        const struct gl_settings *settings = &job->policies[i].settings;
        const struct gl_partition *partition = job->policies[i].candidate->partition;
        enum gl_setting cap = settings->value[GL_SET_MAX_CPUS_PER_GPU] == GL_AUTO
                                  ? GL_SET_MAX_CPUS_PER_GPU
                                  : GL_SET_MAX_MEM_PER_GPU;

        if (settings->value[cap] == GL_AUTO && !partition->set_count)
            gl_message_set(gl_decision_refuse(decision, gl_setting_cause(settings, cap)),
                           "no node is known in partition \"%.100s\". Check the name; if the "
                           "partition is new, try again in a few seconds",
                           partition->name);
    }
}
