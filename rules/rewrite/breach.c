/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "rules/rewrite/breach.h"

#include <inttypes.h>

#include "common/arithmetic.h"
#include "rules/cluster/shape.h"
#include "rules/rewrite/allowance.h"

static void advise_on_cpus(const struct gl_form *form, const struct gl_breach *breach,
                           struct gl_message *message)
{
    const struct gl_shape *shape = breach->kind.on.shape;
    const struct gl_partition *partition = breach->kind.on.candidate->partition;
    const struct gl_part *part = &breach->part;
    uint64_t core = partition->whole_cores ? shape->cpus_per_core : 1;
    uint64_t usable = gl_cpus_used(
        form, shape, gl_max(breach->allowed / core / part->nodes, 1) * core * part->nodes);

    if (breach->whole_nodes)
        gl_message_append(message, "Ask for GPUs and CPUs, not for whole nodes with --exclusive");
    else if (part->nodes > 1 && !form->tasks_per_node && form->tasks > part->nodes &&
             breach->given.usable_cpus <= usable)
        gl_message_append(
            message,
            "Its tasks may lie unevenly, and each node gives whole cores: add --ntasks-per-node");
    else if (part->tasks > usable)
        gl_message_append(message, "Ask for at most %" PRIu64 " task%s, or for more GPUs", usable,
                          gl_plural(usable));
    else if (gl_max(part->tasks * form->cpus_per_task, part->gpus * form->cpus_per_gpu) <= usable &&
             partition->max_mem_per_cpu &&
             (form->request->mem_per_cpu || gl_cpus_for_node_memory(form, partition)))
        gl_message_append(message, "Slurm adds CPUs for %s, or for more GPUs",
                          form->request->mem_per_cpu || form->mem_per_node
                              ? "its memory: ask for less"
                              : "the default memory: ask for less with --mem");
    else if (form->cpus_per_gpu && !form->cpus_per_task)
        gl_message_append(message, "Ask for --cpus-per-gpu=%" PRIu64 ", or for more GPUs",
                          gl_max(usable / part->gpus, 1));
    else
        gl_message_append(message, "Ask for -c%" PRIu64 ", or for more GPUs",
                          usable / gl_max(part->tasks, 1));
}

void gl_breach_describe_cap(const struct gl_job *job, const struct gl_breach *breach,
                            struct gl_message *message)
{
    const char *partition = breach->kind.on.candidate->partition->name;
    const struct gl_kind *kind = &breach->kind;
    uint64_t cap = gl_allowance_per_gpu(&job->form, &kind->on, kind->caps, breach->cap);

    gl_message_append(message, "%s%s allows ", *partition ? "partition " : "the default partition",
                      partition);
    if (breach->cap == GL_SET_REQUIRE_GPU) {
        gl_message_append(message, "only jobs that use a GPU");
        return;
    }

    struct gl_span type = gl_job_cap_type(job, &breach->kind, breach->cap);
    gl_message_append(message, "at most %" PRIu64 "%s for each GPU%s%.*s", cap,
                      breach->cap == GL_SET_MAX_MEM_PER_GPU ? "M of memory"
                      : cap == 1                            ? " CPU"
                                                            : " CPUs",
                      type.length ? " of type " : "", GL_SPAN_ARGS(type));
    if (kind->caps->value[breach->cap] == GL_AUTO && kind->on.shape->nodes)
        gl_message_append(message, " on %.100s", kind->on.shape->nodes);
}

struct gl_cause gl_breach_cause(const struct gl_breach *breach)
{
    return gl_setting_cause(breach->cap == GL_SET_REQUIRE_GPU ? &breach->kind.policy->settings
                                                              : breach->kind.caps,
                            breach->cap);
}

void gl_breach_refuse(const struct gl_job *job, const struct gl_form *form,
                      const struct gl_breach *breach, struct gl_decision *decision)
{
    struct gl_message *message = gl_decision_refuse(decision, gl_breach_cause(breach));
    const struct gl_part *part = &breach->part;
    bool of_cpus = breach->cap == GL_SET_MAX_CPUS_PER_GPU;

    gl_breach_describe_cap(job, breach, message);
    if (breach->cap == GL_SET_REQUIRE_GPU) {
        gl_message_append(message, ". Ask for one, as with --gpus=1, or choose another partition");
        return;
    }
    gl_message_append(message, ", and this job %s get ",
                      breach->when_spread || breach->inflation || breach->has_surplus ? "could"
                                                                                      : "would");
    if (!of_cpus && breach->given.all_memory)
        gl_message_append(message, "all of a node's");
    else
        gl_message_append(message, "%" PRIu64 "%s",
                          of_cpus ? breach->given.cpus : breach->given.memory, of_cpus ? "" : "M");
    gl_message_append(message, " for %" PRIu64 " GPU%s", part->gpus, gl_plural(part->gpus));
    if (breach->inflation)
        gl_message_append(message, "%s", breach->inflation);
    else if (breach->has_surplus &&
             (uint64_t)form->gpus * gl_cpus_per_gpu(form, breach->kind.on.candidate->partition) <=
                 breach->allowed &&
             of_cpus)
        gl_message_append(message,
                          " where its nodes give unequal counts of GPUs. Use --gpus-per-node");
    else if (breach->when_spread)
        gl_message_append(message, " on %" PRIu64 " nodes. Give one count of nodes, as with -N1",
                          part->nodes);
    else if (of_cpus)
        gl_message_append(message, ". "), advise_on_cpus(form, breach, message);
    else
        gl_message_append(message, ". Ask for --mem=%" PRIu64 "M, or for more GPUs",
                          breach->allowed / part->nodes);
}
