/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A job's CPUs and memory for a site's Lua function, counted as the caps count them. */
#include "common/arithmetic.h"
#include "rules/cluster/shape.h"
#include "rules/rewrite/job.h"

static void count_on(const struct gl_form *form, const struct gl_nodes *on, uint64_t nodes,
                     bool whole, struct gl_totals *totals)
{
    struct gl_estimate all = whole ? gl_estimate_whole_nodes(form, on, nodes)
                                   : gl_estimate(form, on, gl_part_whole(form, nodes));
    struct gl_estimate one = whole ? gl_estimate_whole_nodes(form, on, 1)
                                   : gl_estimate(form, on, gl_part_even(form, nodes));

    totals->cpus = gl_max(totals->cpus, all.cpus);
    totals->memory = gl_max(totals->memory, all.memory);
    totals->cpus_on_node = gl_max(totals->cpus_on_node, one.cpus);
    totals->memory_on_node = gl_max(totals->memory_on_node, one.memory);
}

struct gl_totals gl_job_totals(const struct gl_job *job, const struct gl_policy *policy)
{
    struct gl_totals totals = {0};

    for (size_t i = 0; i < policy->kind_count; i++) {
        uint64_t nodes = gl_nodes_needed(&job->form, &policy->kinds[i].on);

        if (nodes)
            count_on(&job->form, &policy->kinds[i].on, nodes, policy->whole_nodes, &totals);
    }
    if (!totals.cpus)
        count_on(&job->form, &(struct gl_nodes){policy->candidate, &gl_any_shape},
                 gl_nodes_least(&job->form, policy->candidate), false, &totals);
    return totals;
}
