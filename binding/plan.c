/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "binding/plan.h"

#include <stdlib.h>
#include <string.h>

#include "binding/place.h"

static bool moves_cpus(const struct gl_step *step)
{
    return step->level >= GL_LEVEL_SOCKET && !step->keep_cpus;
}

static bool same_gpus(const struct gl_visible *a, const struct gl_visible *b)
{
    size_t bytes = (size_t)a->count * sizeof(*a->gpus);

    return a->count == b->count && memcmp(a->gpus, b->gpus, bytes) == 0 &&
           memcmp(a->devices, b->devices, bytes) == 0 && memcmp(a->items, b->items, bytes) == 0;
}

int gl_gpu_of_rank(enum gl_map map, int rank, int count, int gpus)
{
    if (gpus <= 0 || count <= 0 || count < gpus ||
        (count > gpus && gpus > 1 && map == GL_MAP_UNSET))
        return GL_ALL_VISIBLE;
    return map == GL_MAP_BLOCK ? (int)((int64_t)rank * gpus / count) : rank % gpus;
}

/* Sets binding->uses. Returns whether the task keeps its CPUs for want of one GPU of its own. */
static bool choose_gpu(const struct gl_step *step, int task, struct gl_binding *binding)
{
    const struct gl_visible *visible = &step->tasks[task].visible;
    int gpus = visible->count;
    int peers = 0; /* the tasks that see just these GPUs */
    int rank = 0;  /* among them */

    for (int other = 0; other < step->task_count && gpus > 1; other++) {
        rank = other == task ? peers : rank;
        peers += same_gpus(&step->tasks[other].visible, visible);
    }
    binding->uses = gpus == 1 ? 0 : GL_ALL_VISIBLE;
    if (gpus <= 1)
        return false;
    /* A task with several GPUs of its own, as under --gpus-per-task=2, may still go to them. */
    if (peers < gpus) {
        binding->cause = GL_CAUSE_SEVERAL_GPUS;
        return peers == step->task_count;
    }
    binding->mapped = !step->narrow && (peers > gpus || peers < step->task_count);
    if (binding->mapped && step->map == GL_MAP_UNSET) {
        binding->cause = GL_CAUSE_NO_MAP;
        return true;
    }
    if (step->map == GL_MAP_BLOCK)
        binding->uses = gl_gpu_of_rank(GL_MAP_BLOCK, rank, peers, gpus);
    else
        binding->uses = (step->narrow ? rank : task) % gpus;
    return false;
}

/* The part of its visible GPUs that a task may use. */
static int used_gpus(const struct gl_task *task, const struct gl_binding *binding,
                     const int16_t **gpus)
{
    bool all = binding->uses == GL_ALL_VISIBLE;

    *gpus = task->visible.gpus + (all ? 0 : binding->uses);
    return all ? task->visible.count : 1;
}

/* Returns why they cannot be placed, if so. */
static enum gl_cause describe_gpus(const struct gl_machine *machine, enum gl_level level,
                                   const struct gl_task *task, struct gl_binding *binding)
{
    const int16_t *gpus;
    int count = used_gpus(task, binding, &gpus);
    enum gl_cause cause = count > 0 ? GL_CAUSE_NONE : GL_CAUSE_NO_GPU;

    for (int i = 0; i < count; i++)
        if (gpus[i] < 0 || gpus[i] >= machine->gpu_count)
            return task->visible.unordered ? GL_CAUSE_UNKNOWN_ORDER : GL_CAUSE_UNKNOWN_GPU;
    for (int i = 0; i < count; i++) {
        const struct gl_gpu *gpu = &machine->gpus[gpus[i]];
        bool on_any_node =
            gpu->numa == GL_NOWHERE && gl_cpus_equal(&gpu->numa_cpus, &machine->cpus);

        binding->gpu = i == 0 || binding->gpu == gpus[i] ? gpus[i] : GL_NOWHERE;
        binding->socket = i == 0 || binding->socket == gpu->socket ? gpu->socket : GL_NOWHERE;
        binding->numa = i == 0 || binding->numa == gpu->numa ? gpu->numa : GL_NOWHERE;
        binding->nic = i == 0 || binding->nic == gpu->nic ? gpu->nic : GL_NOWHERE;
        if (!gpu->located || (level == GL_LEVEL_NUMA && on_any_node))
            cause = GL_CAUSE_NO_LOCALITY;
    }
    return cause;
}

static void find_target(const struct gl_machine *machine, const struct gl_step *step, int index,
                        struct gl_binding *binding, struct gl_target *target)
{
    const struct gl_task *task = &step->tasks[index];
    const int16_t *gpus;

    *binding = (struct gl_binding){
        .cpus = task->cpus,
        .gpu = GL_NOWHERE,
        .socket = GL_NOWHERE,
        .numa = GL_NOWHERE,
        .nic = GL_NOWHERE,
    };
    target->pinned = choose_gpu(step, index, binding) || gl_cpus_empty(&task->cpus) ||
                     !gl_cpus_within(&task->cpus, &machine->cpus);

    enum gl_cause unplaced = describe_gpus(machine, step->level, task, binding);

    if (unplaced != GL_CAUSE_NONE) {
        binding->cause = unplaced;
        target->pinned |= unplaced != GL_CAUSE_NO_GPU;
        return;
    }
    for (int i = used_gpus(task, binding, &gpus) - 1; i >= 0; i--) {
        gl_cpus_join(&target->cpus[GL_NEAREST], &machine->gpus[gpus[i]].near_cpus);
        gl_cpus_join(&target->cpus[GL_SAME_NUMA], &machine->gpus[gpus[i]].numa_cpus);
        gl_cpus_join(&target->cpus[GL_SAME_SOCKET], &machine->gpus[gpus[i]].socket_cpus);
    }

    /* Where its GPUs are apart, a move among their CPUs could take it from the one that it uses. */
    int place = step->level == GL_LEVEL_NUMA ? binding->numa : binding->socket;

    target->pinned |= binding->gpu == GL_NOWHERE && place == GL_NOWHERE &&
                      gl_cpus_within(&task->cpus, &target->cpus[gl_local_distance(step->level)]);
}

static enum gl_locality locality_of(const struct gl_machine *machine, const struct gl_step *step,
                                    int task, const struct gl_target *target,
                                    const struct gl_binding *binding, const struct gl_cpus *cpus)
{
    const int16_t *gpus;
    int count = used_gpus(&step->tasks[task], binding, &gpus);
    bool local = !gl_cpus_empty(cpus);

    if (gl_cpus_empty(&target->cpus[GL_SAME_SOCKET]))
        return GL_LOCALITY_UNKNOWN;
    for (int i = 0; i < count && local; i++) {
        const struct gl_gpu *gpu = &machine->gpus[gpus[i]];

        local = gl_cpus_within(cpus,
                               step->level == GL_LEVEL_NUMA ? &gpu->numa_cpus : &gpu->socket_cpus);
    }
    if (local)
        return GL_LOCALITY_LOCAL;
    if (!gl_cpus_intersect(cpus, &target->cpus[GL_SAME_SOCKET]))
        return GL_LOCALITY_FAR;
    if (count > 1)
        return GL_LOCALITY_SPREAD;
    return gl_cpus_within(cpus, &target->cpus[GL_SAME_SOCKET]) ? GL_LOCALITY_SOCKET
                                                               : GL_LOCALITY_FAR;
}

/* 1 if all the CPUs are in the set, down to 0 if none is. */
static double part_within(const struct gl_cpus *cpus, const struct gl_cpus *set)
{
    struct gl_cpus part = *cpus;

    gl_cpus_restrict(&part, set);
    return gl_cpus_empty(&part) ? 0 : (double)gl_cpus_count(&part) / gl_cpus_count(cpus);
}

/* Than Slurm's binding: more tasks are local; or as many, and more on the socket; or nearer. */
static bool is_better(const struct gl_machine *machine, const struct gl_step *step,
                      const struct gl_target *targets, const struct gl_binding *bindings)
{
    int local = 0;
    int on_socket = 0;
    double nearer = 0;

    for (int i = 0; i < step->task_count; i++) {
        for (int sign = -1; sign <= 1; sign += 2) {
            const struct gl_cpus *cpus = sign < 0 ? &step->tasks[i].cpus : &bindings[i].cpus;

            if (locality_of(machine, step, i, &targets[i], &bindings[i], cpus) == GL_LOCALITY_LOCAL)
                local += sign;
            if (gl_cpus_within(cpus, &targets[i].cpus[GL_SAME_SOCKET]))
                on_socket += sign;
            for (enum gl_distance distance = 0; distance < GL_ANYWHERE; distance++)
                nearer += sign * part_within(cpus, &targets[i].cpus[distance]);
        }
    }
    if (local != 0 || on_socket != 0)
        return local != 0 ? local > 0 : on_socket > 0;
    return nearer > 0.5 / GL_MAX_CPUS;
}

/* Why a task is not local, and the numbers for the advice. */
static void explain(const struct gl_step *step, const struct gl_target *targets,
                    const struct gl_free_cpus *free_cpus, int task, struct gl_binding *bindings)
{
    struct gl_binding *binding = &bindings[task];
    enum gl_distance missed =
        binding->locality == GL_LOCALITY_FAR ? GL_SAME_SOCKET : gl_local_distance(step->level);
    const struct gl_cpus *beside = &targets[task].cpus[missed];
    struct gl_cpus own = free_cpus->all;
    struct gl_cpus wanted = {0};
    bool shares = false;

    for (int other = 0; other < step->task_count; other++) {
        shares |= other != task && gl_cpus_intersect(&bindings[other].cpus, &binding->cpus);
        if (gl_cpus_equal(&targets[other].cpus[missed], beside))
            gl_cpus_join(&wanted, &bindings[other].cpus);
    }
    gl_cpus_restrict(&own, beside);
    binding->cpus_beside = gl_cpus_count(&own);
    binding->cpus_wanted = gl_cpus_count(&wanted);
    if (binding->cpus_beside == 0)
        binding->cause = GL_CAUSE_NO_CPUS;
    else if (binding->cause != GL_CAUSE_NONE && (targets[task].pinned || !moves_cpus(step)))
        return;
    else if (!shares && gl_cpus_count(&binding->cpus) > gl_cpus_count(beside))
        binding->cause = GL_CAUSE_TOO_WIDE;
    else if (!moves_cpus(step))
        binding->cause = GL_CAUSE_KEPT;
    else if (binding->cpus_wanted > binding->cpus_beside)
        binding->cause = GL_CAUSE_TOO_FEW_CPUS;
    else if (binding->cause == GL_CAUSE_NONE)
        binding->cause = shares ? GL_CAUSE_SHARED_CPUS : GL_CAUSE_TOO_FEW_CPUS;
}

static bool plan(const struct gl_machine *machine, const struct gl_step *step,
                 struct gl_target *targets, struct gl_binding *bindings)
{
    struct gl_cpus used = step->all_threads ? step->cpus : (struct gl_cpus){0};
    struct gl_free_cpus free_cpus;

    for (int i = 0; i < step->task_count; i++) {
        find_target(machine, step, i, &bindings[i], &targets[i]);
        gl_cpus_join(&used, &step->tasks[i].cpus);
    }
    gl_free_cpus_of_step(&free_cpus, machine, &step->cpus, &used);
    if (moves_cpus(step) && !gl_place_tasks(step, targets, &free_cpus, bindings))
        return false;

    bool better = is_better(machine, step, targets, bindings);

    for (int i = 0; i < step->task_count; i++) {
        struct gl_binding *binding = &bindings[i];

        if (!better)
            binding->cpus = step->tasks[i].cpus;
        binding->moved = !gl_cpus_equal(&binding->cpus, &step->tasks[i].cpus);
        binding->reaches_a_gpu =
            gl_cpus_intersect(&binding->cpus, &targets[i].cpus[GL_SAME_SOCKET]);
        binding->locality = locality_of(machine, step, i, &targets[i], binding, &binding->cpus);
    }
    for (int i = 0; i < step->task_count; i++) {
        if (bindings[i].locality == GL_LOCALITY_LOCAL)
            bindings[i].cause = GL_CAUSE_NONE;
        else if (bindings[i].locality != GL_LOCALITY_UNKNOWN)
            explain(step, targets, &free_cpus, i, bindings);
    }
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

    struct gl_target *targets = calloc((size_t)step->task_count, sizeof(*targets));
    bool planned = targets && plan(machine, step, targets, bindings);

    free(targets);
    return planned || gl_message_set(error, "out of memory");
}

enum gl_map gl_map_for(const struct gl_option *option, bool is_users)
{
    return option->map == GL_MAP_UNSET && is_users ? GL_MAP_CYCLIC : option->map;
}

bool gl_plan_worker(const struct gl_machine *machine, const struct gl_worker_group *workers,
                    int rank, struct gl_binding *binding, struct gl_message *error)
{
    if (workers->count > GL_MAX_WORKERS)
        return gl_message_set(error, "%d workers are more than the %d that can be bound",
                              workers->count, GL_MAX_WORKERS);

    struct gl_task *tasks = calloc((size_t)workers->count, sizeof(*tasks));
    struct gl_binding *bindings = calloc((size_t)workers->count, sizeof(*bindings));
    struct gl_step step = {
        .level = workers->level, .map = workers->map, .task_count = workers->count, .tasks = tasks};

    for (int i = 0; tasks && i < workers->count; i++)
        tasks[i] = workers->launcher;
    gl_message_set(error, "out of memory");

    bool planned = tasks && bindings && gl_plan(machine, &step, bindings, error);

    if (planned)
        *binding = bindings[rank];
    free(bindings);
    free(tasks);
    return planned;
}

const char *gl_cause_text(enum gl_cause cause)
{
    static const char *const texts[] = {
        [GL_CAUSE_NONE] = "",
        [GL_CAUSE_NO_GPU] = "it sees no GPU",
        [GL_CAUSE_UNKNOWN_GPU] = "its GPU cannot be identified on this node",
        [GL_CAUSE_UNKNOWN_ORDER] = "its GPUs are of unlike models, which CUDA orders by speed",
        [GL_CAUSE_NO_LOCALITY] = "the machine does not say where its GPU is",
        [GL_CAUSE_NO_CPUS] = "the step has no CPU beside its GPU",
        [GL_CAUSE_TOO_WIDE] = "it has more CPUs than there are beside its GPU",
        [GL_CAUSE_TOO_FEW_CPUS] = "the step has too few CPUs beside its GPU",
        [GL_CAUSE_SHARED_CPUS] = "it shares its CPUs with tasks whose GPUs are elsewhere",
        [GL_CAUSE_SEVERAL_GPUS] = "with fewer tasks than GPUs it has no one GPU to go to",
        [GL_CAUSE_NO_MAP] = "it shares its GPUs with other tasks, and may take any of them",
        [GL_CAUSE_KEPT] = "its binding was left as it was",
    };

    return texts[cause];
}
