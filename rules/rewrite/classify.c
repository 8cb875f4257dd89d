/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The allow-list: which mixes of options we understand, and what each may be given. */
#include "common/arithmetic.h"
#include "rules/rewrite/plan.h"

/*
 * Counts of nodes, of tasks and of GPUs, -c, any one way to name memory, and all that only selects
 * nodes are ordinary, and go with everything. These are the other options.
 */
enum option {
    CPUS_PER_GPU,
    TASKS_PER_GPU,
    ENFORCE_BINDING,
    OTHER_GRES,
    THREADS_PER_CORE,
    TASKS_PER_CORE,
    GPUS_PER_SOCKET,
    NODE_RANGE,
    TASKS_PER_SOCKET,
    SOCKETS_PER_NODE,
    CORES_PER_SOCKET,
    DISABLE_BINDING,
    MINCPUS,
    OVERCOMMIT,
    GPU_SHARE,
    OVERCOMMIT_BY_TASK,
    SPREAD,
    COUNTED_FEATURES,
    SEVERAL_TYPES,
    SPARE_TASKS,
    LOOSE_TASKS,
    SPARE_NODES,
    TOO_FEW_NODES,
    CPUS_TWICE,
    GPUS_TWICE,
    SIZE_BY_OTHER_GRES,
    MANY_GRES,
    MISSING_SOCKETS,
    SMALL_PREFERRED_NODES,
    OPTION_COUNT,
};

/* Where a job has several, the last is named: the rarest. */
static const char *const reasons[OPTION_COUNT] = {
    [CPUS_PER_GPU] = "its other options do not go with --cpus-per-gpu; use -c",
    [TASKS_PER_GPU] = "its other options do not go with --ntasks-per-gpu; use -n",
    [ENFORCE_BINDING] = "it has its own --gres-flags=enforce-binding; leave that out",
    [OTHER_GRES] =
        "it has a --gres other than GPUs beside --cpus-per-gpu or --ntasks-per-gpu; use -c and -n",
    [THREADS_PER_CORE] =
        "it has --threads-per-core or --hint beside a count for each GPU; use -c and -n",
    [TASKS_PER_CORE] =
        "it has --ntasks-per-core beside --cpus-per-gpu or --ntasks-per-gpu; use -c and -n",
    [GPUS_PER_SOCKET] = "its other options do not go with --gpus-per-socket; use --gpus-per-node",
    [NODE_RANGE] = "its other options do not go with a range of nodes; give one count with -N",
    [TASKS_PER_SOCKET] = "it has its own --ntasks-per-socket; leave that out",
    [SOCKETS_PER_NODE] = "it has its own --sockets-per-node; leave that out",
    [CORES_PER_SOCKET] = "it has its own --cores-per-socket; leave that out",
    [DISABLE_BINDING] = "it has --gres-flags=disable-binding; leave that out",
    [MINCPUS] = "it has a --mincpus above what its tasks use; use -c",
    [OVERCOMMIT] = "it has --overcommit; leave that out",
    [GPU_SHARE] = "it asks for part of a GPU (shard or mps); ask for a whole one with --gpus=1",
    [OVERCOMMIT_BY_TASK] = "it has --overcommit beside --gpus-per-task; use --gpus-per-node",
    [SPREAD] = "it has --spread-job or --distribution=arbitrary; leave that out",
    [COUNTED_FEATURES] = "its --constraint counts nodes with *; use a heterogeneous job",
    [SEVERAL_TYPES] = "it asks for GPUs of several types; use a heterogeneous job",
    [SPARE_TASKS] = "it has more tasks than its --cpus-per-gpu gives CPUs; use -c",
    [LOOSE_TASKS] = "its -n is not its nodes times its --ntasks-per-node; leave one of them out",
    [SPARE_NODES] = "its GPUs do not divide among its nodes; use --gpus-per-node",
    [TOO_FEW_NODES] = "its other options need more nodes than the fewest of its -N; raise that",
    [CPUS_TWICE] = "it has both -c and --cpus-per-gpu; leave one of them out",
    [GPUS_TWICE] = "it has --gpus-per-socket beside another count of GPUs; leave one of them out",
    [SIZE_BY_OTHER_GRES] = "it counts CPUs or memory by a GRES other than GPUs; use -c and --mem",
    [MANY_GRES] = "it has more than 8 GRES other than GPUs; ask for fewer",
    [MISSING_SOCKETS] =
        "some nodes have too few sockets for its --gpus-per-socket; use --gpus-per-node",
    [SMALL_PREFERRED_NODES] = "the nodes of its --prefer are too small for it; leave that out",
};

#define HAS(option) (1U << (option))

enum {
    SIZES = GL_ADDED_CPUS | GL_ADDED_MEMORY,
    THREADS = HAS(THREADS_PER_CORE) | HAS(TASKS_PER_CORE),
    BY_GPU = HAS(CPUS_PER_GPU) | HAS(TASKS_PER_GPU),
    OWN_PLACEMENT = HAS(SOCKETS_PER_NODE) | HAS(CORES_PER_SOCKET) | HAS(DISABLE_BINDING)
};

/* A job gets the additions of each row that has all its options. */
static const struct {
    unsigned options;
    unsigned additions;
} allowed[] = {
    {BY_GPU | HAS(ENFORCE_BINDING), GL_ALL_ADDITIONS},
    {THREADS | HAS(OTHER_GRES) | HAS(ENFORCE_BINDING), GL_ALL_ADDITIONS},
    {HAS(GPUS_PER_SOCKET) | HAS(CPUS_PER_GPU) | HAS(ENFORCE_BINDING), GL_ALL_ADDITIONS},
    {HAS(NODE_RANGE) | HAS(CPUS_PER_GPU), GL_ALL_ADDITIONS},
    {HAS(NODE_RANGE) | HAS(CPUS_PER_GPU) | HAS(GPUS_PER_SOCKET), SIZES},
    {HAS(NODE_RANGE) | THREADS | HAS(OTHER_GRES), GL_ALL_ADDITIONS},
    {OWN_PLACEMENT | HAS(THREADS_PER_CORE), GL_ADDED_NODES | SIZES},
    {HAS(DISABLE_BINDING) | BY_GPU, GL_ADDED_NODES | SIZES},
    {HAS(OVERCOMMIT), GL_ADDED_MEMORY},
    {HAS(TASKS_PER_SOCKET) | HAS(COUNTED_FEATURES) | HAS(MINCPUS) | OWN_PLACEMENT | THREADS,
     GL_ADDED_MEMORY},
    {HAS(GPU_SHARE) | HAS(OTHER_GRES) | THREADS, GL_ADDED_NODES},
};

static unsigned when(bool condition, enum option option)
{
    return condition ? HAS(option) : 0;
}

static unsigned options_of(const struct gl_form *form)
{
    const struct gl_request *request = form->request;
    const uint64_t *typed = form->typed;
    struct gl_part part = gl_part_even(form, form->min_nodes);
    uint64_t per_node = gl_max(form->tasks_per_node, 1);
    bool is_range = form->max_nodes > form->min_nodes;

    return when(form->cpus_per_gpu, CPUS_PER_GPU) | when(request->tasks_per_gpu, TASKS_PER_GPU) |
           when(request->enforce_binding, ENFORCE_BINDING) | when(form->other_count, OTHER_GRES) |
           when(request->threads_per_core, THREADS_PER_CORE) |
           when(gl_form_tasks_per_core(form), TASKS_PER_CORE) |
           when(typed[GL_PER_SOCKET], GPUS_PER_SOCKET) |
           when(request->tasks_per_socket, TASKS_PER_SOCKET) |
           when(request->sockets_per_node && !typed[GL_PER_SOCKET], SOCKETS_PER_NODE) |
           when(request->cores_per_socket, CORES_PER_SOCKET) |
           when(request->disable_binding, DISABLE_BINDING) |
           when(request->min_cpus_per_node > per_node * gl_max(form->cpus_per_task, 1), MINCPUS) |
           when(request->overcommit, OVERCOMMIT) | when(form->wants_gpu_share, GPU_SHARE) |
           when(request->overcommit && typed[GL_PER_TASK], OVERCOMMIT_BY_TASK) |
           when(request->spread, SPREAD) |
           when(request->constraint && strchr(request->constraint, '*'), COUNTED_FEATURES) |
           when(form->mixes_gpu_types, SEVERAL_TYPES) |
           when(form->cpus_per_gpu && part.tasks > part.gpus * form->cpus_per_gpu, SPARE_TASKS) |
           when(form->tasks && form->tasks_per_node &&
                    (form->tasks != form->min_nodes * per_node || is_range),
                LOOSE_TASKS) |
           when(is_range, NODE_RANGE) | when(form->has_more_gres, MANY_GRES) |
           when(form->gpus % form->min_nodes &&
                    (form->gpus < form->min_nodes || request->tasks_per_gpu),
                SPARE_NODES) |
           when(form->has_size_by_other_gres || (request->cpus_per_tres && !form->cpus_per_gpu) ||
                    (request->mem_per_tres && !form->mem_per_gpu),
                SIZE_BY_OTHER_GRES) |
           when(request->max_nodes && form->min_nodes > gl_max(request->min_nodes, 1),
                TOO_FEW_NODES) |
           /* Clients derive -c from --gpus-per-task. */
           when(form->cpus_per_gpu && form->cpus_per_task && !typed[GL_PER_TASK], CPUS_TWICE) |
           when(typed[GL_PER_SOCKET] && !typed[GL_PER_NODE] &&
                    (typed[GL_PER_JOB] || typed[GL_PER_TASK]),
                GPUS_TWICE);
}

/* Slurm runs such a job with fewer GPUs than it asks for. */
static bool lacks_sockets(const struct gl_job *job)
{
    const struct gl_form *form = &job->form;

    for (size_t i = 0; form->typed[GL_PER_SOCKET] && i < job->kind_count; i++) {
        const struct gl_kind *kind = &job->kinds[i];
        uint32_t sockets = gl_sockets_with_own_gpus(form, kind->on.shape);

        if ((!kind->only_for_caps || kind->required) && sockets &&
            sockets < job->request->sockets_per_node)
            return true;
    }
    return false;
}

/* Slurm tests a new job on those alone, so if it takes this one, it has found it a way there. */
static bool prefers_small_nodes(const struct gl_job *job)
{
    bool prefers = false;

    for (const struct gl_policy *policy = job->policies; policy < job->policies + job->policy_count;
         policy++) {
        if (policy->prefers_gpus && policy->candidate->set_count)
            return false;
        prefers |= policy->prefers_gpus;
    }
    return prefers;
}

void gl_bar(struct gl_bars *bars, unsigned additions, const char *reason)
{
    for (int i = 0; i < GL_ADDITION_COUNT; i++) {
        if (additions & ~bars->additions & (1U << i))
            bars->reasons[i] = reason;
    }
    bars->additions |= additions;
}

void gl_classify(const struct gl_job *job, struct gl_bars *bars)
{
    unsigned options = options_of(&job->form) | when(lacks_sockets(job), MISSING_SOCKETS) |
                       when(prefers_small_nodes(job), SMALL_PREFERRED_NODES);
    unsigned additions = 0;
    int last = 0;

    for (size_t i = 0; i < sizeof allowed / sizeof *allowed; i++)
        additions |= options & ~allowed[i].options ? 0 : allowed[i].additions;
    while (options >>= 1)
        last++;
    *bars = (struct gl_bars){0};
    gl_bar(bars, GL_ALL_ADDITIONS & ~additions, reasons[last]);
    if (job->kind_count && job->kinds->on.candidate->partition->no_tres)
        gl_bar(bars, GL_ADDED_HOLD,
               "that needs SelectType=select/cons_tres in slurm.conf; ask an admin");
}
