/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "binding/plan.h"

#include <stdlib.h>

#include "binding/moves.h"

static bool moves_cpus(const struct gl_step *step)
{
    return step->level >= GL_LEVEL_SOCKET && !step->keep_cpus;
}

static enum gl_locality locality_of(const struct gl_domains *domains, const struct gl_aim *aim,
                                    const struct gl_cpus *cpus)
{
    if (gl_cpus_empty(cpus) || !gl_cpus_within(cpus, &domains->domain[aim->socket].cpus))
        return GL_LOCALITY_FAR;
    return gl_cpus_within(cpus, &domains->domain[aim->near].cpus) ? GL_LOCALITY_LOCAL
                                                                  : GL_LOCALITY_SOCKET;
}

static enum gl_cause cause_of(const struct gl_step *step, const struct gl_aim *aim,
                              const struct gl_domain *missed, const struct gl_binding *binding,
                              bool shares)
{
    if (binding->cpus_beside == 0)
        return GL_CAUSE_NO_CPUS;
    if (aim->has_all_gpus)
        return GL_CAUSE_SEVERAL_GPUS;
    if (!shares && gl_cpus_count(&binding->cpus) > missed->size)
        return GL_CAUSE_TOO_WIDE;
    if (!moves_cpus(step))
        return GL_CAUSE_KEPT;
    return shares && binding->cpus_wanted <= binding->cpus_beside ? GL_CAUSE_SHARED_CPUS
                                                                  : GL_CAUSE_TOO_FEW_CPUS;
}

static bool reaches_a_gpu(const struct gl_machine *machine, const struct gl_visible *visible,
                          const struct gl_cpus *cpus)
{
    for (int i = 0; i < visible->count; i++) {
        int gpu = visible->gpus[i];

        if (gpu >= 0 && gpu < machine->gpu_count &&
            gl_cpus_meet(cpus, &machine->gpus[gpu].socket_cpus))
            return true;
    }
    return false;
}

static void judge(const struct gl_step *step, const struct gl_pool *pool,
                  const struct gl_chain *chains, struct gl_domains *domains,
                  struct gl_binding *bindings)
{
    for (int i = 0; i < step->task_count; i++) {
        gl_cpus_join(&domains->domain[domains->aims[i].near].wanted, &bindings[i].cpus);
        gl_cpus_join(&domains->domain[domains->aims[i].socket].wanted, &bindings[i].cpus);
    }
    for (int i = 0; i < step->task_count; i++) {
        const struct gl_aim *aim = &domains->aims[i];
        struct gl_binding *binding = &bindings[i];

        binding->moved = !gl_cpus_equal(&binding->cpus, &step->tasks[i].cpus);
        binding->reaches_a_gpu =
            reaches_a_gpu(pool->machine, &step->tasks[i].visible, &binding->cpus);
        if (binding->cause != GL_CAUSE_NONE)
            continue;
        binding->locality = locality_of(domains, aim, &binding->cpus);

        const struct gl_domain *domain =
            &domains->domain[binding->locality == GL_LOCALITY_FAR ? aim->socket : aim->near];
        struct gl_cpus beside = pool->all;

        gl_cpus_restrict(&beside, &domain->cpus);
        binding->cpus_beside = gl_cpus_count(&beside);
        binding->cpus_wanted = gl_cpus_count(&domain->wanted);
        if (binding->locality != GL_LOCALITY_LOCAL)
            binding->cause = cause_of(step, aim, domain, binding,
                                      !chains[i].first || chains[i].next != GL_NOWHERE);
    }
}

static bool bind_tasks(const struct gl_machine *machine, const struct gl_step *step,
                       struct gl_domains *domains, struct gl_chain *chains,
                       struct gl_binding *bindings)
{
    struct gl_cpus used = step->all_threads ? step->cpus : (struct gl_cpus){0};
    struct gl_pool pool;

    for (int i = 0; i < step->task_count; i++)
        gl_cpus_join(&used, &step->tasks[i].cpus);
    gl_pool_fill(&pool, machine, &step->cpus, &used);
    gl_chains_find(bindings, step->task_count, chains);
    if (moves_cpus(step)) {
        gl_chains_narrow(machine, &pool.all, chains, step->task_count, domains, bindings);
        gl_chains_find(bindings, step->task_count, chains);
        if (!gl_move_tasks(domains, chains, step->task_count, &pool, bindings))
            return false;
    }
    judge(step, &pool, chains, domains, bindings);
    return true;
}

bool gl_plan(const struct gl_machine *machine, const struct gl_step *step,
             struct gl_binding *bindings, struct gl_message *error)
{
    if (step->task_count > GL_MAX_TASKS)
        return gl_message_set(error, "%d tasks on one node are more than the %d that can be bound",
                              step->task_count, GL_MAX_TASKS);
    if (step->task_count <= 0)
        return true;

    struct gl_chain *chains = calloc((size_t)step->task_count, sizeof(*chains));
    struct gl_domains domains;
    bool planned = gl_domains_find(machine, step, bindings, &domains) && chains &&
                   bind_tasks(machine, step, &domains, chains, bindings);

    gl_domains_clear(&domains);
    free(chains);
    return planned || gl_message_set(error, "out of memory");
}

bool gl_plan_workers(const struct gl_machine *machine, enum gl_level level,
                     const struct gl_task *launcher, struct gl_binding *bindings,
                     struct gl_message *error)
{
    int count = launcher->visible.count;
    struct gl_task *workers = calloc((size_t)count + 1, sizeof(*workers));
    struct gl_step step = {.level = level, .task_count = count, .tasks = workers};

    if (!workers)
        return gl_message_set(error, "out of memory");
    for (int i = 0; i < count; i++)
        workers[i] = *launcher;

    bool planned = gl_plan(machine, &step, bindings, error);

    free(workers);
    return planned;
}

const char *gl_cause_text(enum gl_cause cause)
{
    static const char *const texts[] = {
        [GL_CAUSE_NONE] = "",
        [GL_CAUSE_NO_GPU] = "it sees no GPU",
        [GL_CAUSE_UNKNOWN_GPU] = "its GPU cannot be identified on this node",
        [GL_CAUSE_NO_LOCALITY] = "the machine does not say where its GPU is",
        [GL_CAUSE_NO_CPUS] = "the step has no CPU beside its GPU",
        [GL_CAUSE_TOO_WIDE] = "it has more CPUs than there are beside its GPU",
        [GL_CAUSE_TOO_FEW_CPUS] = "the step has too few CPUs beside its GPU",
        [GL_CAUSE_SHARED_CPUS] = "it shares its CPUs with tasks whose GPUs are elsewhere",
        [GL_CAUSE_SEVERAL_GPUS] = "with fewer tasks than GPUs it keeps its CPUs",
        [GL_CAUSE_KEPT] = "its binding was left as it was",
    };

    return texts[cause];
}
