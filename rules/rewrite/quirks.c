/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "rules/rewrite/quirks.h"

#include "common/arithmetic.h"
#include "rules/cluster/shape.h"

enum {
    PLACEMENT = GL_ADDED_NODES | GL_ADDED_HOLD
};

/* clang-format off */
const struct gl_quirk gl_quirks[] = {
    {0, 2311, GL_HAS_ENFORCE_BINDING | GL_HAS_NO_TASK_COUNT | GL_HAS_CPUS_BY_TASK | GL_MAY_SPAN_NODES,
     GL_ADD_TASK_COUNT, 0,
     "under enforce-binding, a job with no task count gets every free CPU beside its GPUs",
     "gres_select_filter_sock_core",
     "enforce-binding adds no CPU to a job with no task count"},
    {2411, 0, GL_HAS_ENFORCE_BINDING | GL_HAS_NO_TASK_COUNT | GL_HAS_CPUS_BY_TASK,
     GL_ADD_TASK_COUNT, 0,
     "the same, also on one node",
     "gres_filter_sock_core",
     "enforce-binding adds no CPU to a job with no task count"},
    {0, 0, GL_SPANS_SOCKETS | GL_HAS_NO_TASK_COUNT | GL_HAS_CPUS_BY_TASK,
     GL_ADD_TASK_COUNT, 0,
     "a job with no task count gets its CPUs on one of its GPUs' sockets",
     "gres_filter_sock_core",
     "a job of two sockets has CPUs on both"},
    {2302, 2411, GL_MAY_BE_OFFERED_MORE | GL_HAS_NO_TASK_COUNT | GL_HAS_CPUS_BY_TASK,
     GL_ADD_TASK_COUNT, 0,
     "the same, and no later update can mend it",
     "gres_select_filter_sock_core",
     "a job that is offered two sockets has CPUs on both"},
    {0, 0, GL_IS_NODE_RANGE | GL_HAS_NO_TASK_COUNT,
     GL_AVOID_ENFORCE_BINDING, 0,
     "enforce-binding needs a task count, with which 22.05 gives a range its fewest nodes",
     "choose_nodes",
     "a range of nodes does not shrink to its fewest"},
    {2605, 0, GL_IS_ONE_NODE | GL_HAS_GPU_TOTAL | GL_MEETS_SMALL_NODES,
     GL_ADD_GPUS_PER_NODE, 0,
     "the GPUs of a node that is too small count towards the total, and the job never starts",
     "gres_sched_add",
     "a job starts on one node beside a node with too few GPUs"},
    {0, 2411, GL_HAS_IMPLIED_NODES | GL_HAS_GPU_TOTAL | GL_HAS_CPUS_BY_GPU,
     GL_ADD_NODE_COUNT, 0,
     "without -N, CPUs by the GPU are refused for a total of GPUs beside --ntasks-per-node",
     "_eval_nodes",
     "CPUs from a rule do not get a total of GPUs beside --ntasks-per-node refused"},
    {0, 0, GL_HAS_GPUS_BY_SOCKET,
     GL_ADD_GPUS_PER_NODE, 0,
     "--gpus-per-socket alone gives GPUs on every socket that the CPUs reach",
     "_set_sock_bits",
     "CPUs from a rule add no GPU to a job that counts them by the socket"},
    {0, 2505, GL_SPANS_SOCKETS | GL_HAS_CPUS_BY_GPU,
     GL_AVOID_ENFORCE_BINDING, 0,
     "enforce-binding refuses CPUs that are counted by the GPU on several sockets",
     "_allocate_sc",
     "--cpus-per-gpu starts on two sockets"},
    {0, 2411, GL_HAS_GPU_TOTAL,
     GL_AVOID_ROUNDED_CPUS_PER_GPU, 0,
     "beside a total of GPUs, a count of CPUs for each GPU cuts off the rest of -c",
     "gres_sched_add",
     "a -c that does not divide by the GPUs is kept under a wait limit"},
    {2302, 2311, GL_HAS_GPU_TOTAL | GL_HAS_CPUS_BY_TASK | GL_HAS_UNEVEN_CPUS,
     GL_BAR_ADDITIONS, GL_ADDED_HOLD,
     "on one socket, this Slurm wants a whole task's CPUs for each GPU of a total; use --gres, or CPUs that divide by the GPUs",
     "gres_select_filter_sock_core",
     "a -c that does not divide by the GPUs is kept under a wait limit"},
    {2302, 2311, GL_HAS_GPU_TOTAL | GL_HAS_CPUS_BY_TASK,
     GL_AVOID_ENFORCE_BINDING, 0,
     "enforce-binding wants a whole task's CPUs for each GPU of a total",
     "gres_select_filter_sock_core",
     "a job with one CPU for a total of GPUs keeps its size"},
    {2405, 2411, GL_HAS_RAISED_CPUS | GL_HAS_CPUS_BY_TASK,
     GL_BAR_ADDITIONS, PLACEMENT | GL_ADDED_CPUS,
     "this Slurm adds tasks for memory above MaxMemPerCPU, and would refuse them on one node; raise -c",
     "_valid_pn_min_mem",
     "a job whose memory is above MaxMemPerCPU still starts"},
    {2505, 0, GL_IS_HELD,
     GL_DISTRUST_CPUS_PER_GPU, 0,
     "a socket that lacks the CPUs for its GPUs is passed over only in a first try",
     "gres_filter_sock_core",
     "a job with a wait limit waits for a socket that has its CPUs"},
    {0, 0, GL_IS_HELD | GL_HAS_OTHER_GRES,
     GL_DISTRUST_CPUS_PER_GPU, 0,
     "beside another GRES, a count of CPUs for each GPU cuts off the rest",
     "gres_filter_sock_core",
     "a hold beside another GRES keeps the job's CPUs"},
    {0, 0, GL_IS_HELD | GL_HAS_TASKS_PER_CORE,
     GL_DISTRUST_CPUS_PER_GPU, 0,
     "beside --ntasks-per-core, a count of CPUs for each GPU can have the job refused",
     "gres_filter_sock_core",
     "a hold beside --ntasks-per-core starts"},
    {0, 0, GL_IS_HELD | GL_HAS_RAISED_CPUS,
     GL_DISTRUST_CPUS_PER_GPU, 0,
     "MaxMemPerCPU raises -c, and leaves a count of CPUs for each GPU too low for it",
     "_valid_pn_min_mem",
     "a hold keeps the CPUs that MaxMemPerCPU adds"},
    {2511, 0, GL_IS_HELD | GL_HAS_SPARE_THREAD,
     GL_BAR_ADDITIONS, GL_ADDED_HOLD,
     "this Slurm would never start an odd count of one-CPU tasks with --gpus-per-task on a socket; use -c2",
     "dist_tasks_compute_c_b",
     "an odd count of tasks with a GPU and a CPU each starts on nodes with SMT"},
    {0, 2302, GL_IS_ONE_NODE | GL_HAS_CPUS_BY_GPU | GL_HAS_FAR_CPUS,
     GL_BAR_ADDITIONS, GL_ADDED_NODES | GL_ADDED_CPUS,
     "this Slurm would refuse on one node more CPUs for each GPU than lie beside them; use -c",
     "gres_select_filter_sock_core",
     "CPUs by the GPU that do not fit beside the GPUs of one node are not kept to one"},
    {2302, 0, GL_IS_ONE_NODE | GL_HAS_CPUS_BY_GPU | GL_HAS_FAR_CPUS | GL_HAS_GPU_TOTAL,
     GL_ADD_GPUS_PER_NODE, 0,
     "Slurm picks a node that is short of CPUs, and the job waits beside an idle one",
     "gres_sched_add",
     "CPUs by the GPU that do not fit beside the GPUs start on an idle node beside a busy one"},
    {0, 2302, GL_SPANS_SOCKETS | GL_MAY_SPAN_NODES | GL_HAS_GPU_TOTAL | GL_HAS_NODE_LIST,
     GL_BAR_ADDITIONS, GL_ADDED_HOLD,
     "this Slurm counts all the GPUs of a --nodelist towards a total, and would refuse the rest; use --gpus-per-node",
     "gres_sched_add",
     "a total of GPUs starts on several nodes of which it names one"},
    {0, 2302, GL_HAS_EVENED_TOTAL | GL_HAS_NODE_LIST,
     GL_BAR_ADDITIONS, GL_ADDED_NODES,
     "this Slurm counts all the GPUs of a --nodelist towards a total, and would refuse the rest; use --gpus-per-node",
     "gres_sched_add",
     "a total of GPUs starts on several nodes of which it names one"},
    {0, 0, GL_HAS_ODD_TASKS,
     GL_AVOID_ENFORCE_BINDING, 0,
     "free CPUs are rounded down to a multiple of -c, and enforce-binding then wants whole cores",
     "_can_job_run_on_node",
     "an odd -c is held on nodes with SMT"},
    {0, 2302, GL_LOSES_THREAD,
     GL_ADD_TASKS_PER_SOCKET, 0,
     "with a fixed count of tasks, an odd count of free CPUs loses a thread, and the job is refused",
     "gres_select_filter_sock_core",
     "an odd -c with memory by the CPU starts on one node with SMT"},
    {0, 2302, GL_STILL_LOSES_THREAD,
     GL_BAR_ADDITIONS, GL_ADDED_HOLD | GL_ADDED_CPUS,
     "this Slurm would miscount its threads on a socket, and refuse it; use --mem",
     "gres_select_filter_sock_core",
     "tasks of an odd -c that have a socket each start on nodes with SMT"},
    {0, 2302, GL_STILL_LOSES_THREAD,
     GL_BAR_ADDITIONS, GL_ADDED_NODES,
     "this Slurm would miscount its threads on one node, and refuse it; use --mem",
     "gres_select_filter_sock_core",
     "an odd -c with memory by the CPU starts on one node with SMT"},
    {0, 0, GL_HAS_ODD_TASKS,
     GL_GIVE_MEMORY_BY_NODE, 0,
     "a job that must queue is tested with DefMemPerCPU in place of its --mem-per-gpu",
     "_can_job_run_on_node",
     "an odd -c with memory from a rule is taken into the queue"},
    {0, 2302, GL_IS_HELD | GL_HAS_LARGE_MEMORY_BY_GPU,
     GL_GIVE_MEMORY_BY_NODE, 0,
     "the GPUs of a socket that is short of cores are counted off twice",
     "gres_select_filter_sock_core",
     "memory from a rule does not keep a job from a socket that has room"},
    {0, 0, GL_HAS_GPUS_BY_SOCKET,
     GL_GIVE_MEMORY_BY_NODE, 0,
     "the GPUs that come with CPUs on further sockets bring their --mem-per-gpu too",
     "_set_sock_bits",
     "memory from a rule does not grow with the GPUs of further sockets"},
    {0, 0, GL_HAS_MEMORY_LIMIT_BY_CPU,
     GL_AVOID_MEMORY_BY_NODE, 0,
     "under MaxMemPerCPU, --mem makes Slurm work out a -c of its own",
     "_valid_pn_min_mem",
     "memory from a rule adds no CPU above MaxMemPerCPU"},
    {0, 0, GL_HAS_CPUS_BY_GPU | GL_HAS_OTHER_GRES,
     GL_BAR_ADDITIONS, PLACEMENT | GL_ADDED_CPUS,
     "Slurm would drop --cpus-per-gpu beside a --gres other than GPUs; use -c",
     "gres_filter_sock_core",
     "--cpus-per-gpu beside another GRES is kept"},
    {0, 2411, GL_HAS_CPUS_BY_GPU | GL_HAS_IDLE_THREADS,
     GL_BAR_ADDITIONS, PLACEMENT | GL_ADDED_CPUS,
     "this Slurm would never start --cpus-per-gpu beside --threads-per-core or --hint; use -c",
     "gres_select_filter_sock_core",
     "CPUs from a rule do not strand a job that uses one thread of each core"},
    {0, 0, GL_HAS_CPUS_BY_GPU | GL_HAS_TYPED_GPUS_BY_TASK,
     GL_BAR_ADDITIONS, GL_ADDED_HOLD,
     "Slurm misreads a typed --gpus-per-task beside --cpus-per-gpu; use -c",
     "_merge_generic_data",
     "a typed --gpus-per-task beside --cpus-per-gpu starts"},
    {0, 2411, GL_MAY_SPAN_NODES | GL_HAS_TYPED_GPUS_BY_TASK,
     GL_BAR_ADDITIONS, GL_ADDED_NODES,
     "this Slurm gives each node all its GPUs for a typed --gpus-per-task beside --cpus-per-gpu; use -c",
     "_merge_generic_data",
     "a job that would get nodes without GPUs is refused under a cap"},
    {2411, 0, GL_HAS_CPUS_BELOW_DEFAULT | GL_HAS_TYPED_GPUS_BY_TASK,
     GL_BAR_ADDITIONS, GL_ADDED_NODES,
     "Slurm counts DefCpuPerGPU for a typed --gpus-per-task, and would refuse its fewer CPUs on one node; use -c",
     "_merge_generic_data",
     "a typed --gpus-per-task with fewer CPUs than the default starts"},
    {0, 0, GL_HAS_UNEVEN_TASKS | GL_HAS_CPUS_BY_TASK,
     GL_BAR_ADDITIONS, GL_ADDED_HOLD,
     "its tasks do not divide evenly over its nodes; use --ntasks-per-node",
     "gres_filter_sock_core",
     "tasks that do not divide by the nodes get no more CPUs"},
    {0, 2605, GL_IS_SALLOC_SHELL | GL_HAS_NO_TASK_COUNT,
     GL_BAR_ADDITIONS, GL_ADDED_CPUS,
     "salloc would count each as a task, and mpirun would start that many ranks; add -n1, or -c",
     "env_array_for_job",
     "mpirun starts as many ranks in salloc as without the rules"},
    {2605, 0, GL_IS_SALLOC_SHELL | GL_HAS_NO_TASK_COUNT | GL_HAS_CPUS_BY_GPU,
     GL_BAR_ADDITIONS, GL_ADDED_CPUS,
     "salloc would count each as a task, and mpirun would start that many ranks; add -n, or -c",
     "env_array_for_job",
     "mpirun starts as many ranks in salloc as without the rules"},
    {2411, 0, GL_MAY_SPAN_NODES | GL_HAS_GPU_TOTAL | GL_HAS_CPUS_BY_GPU,
     GL_COUNT_CPUS_OF_FREE_GPUS, 0,
     "one node of a total gets CPUs for all the GPUs that it has free, and under --gpus-per-task each gets those of the fullest",
     "gres_filter_sock_core",
     "CPUs by the GPU pass no cap on nodes with unequal free GPUs"},
    {0, 0, GL_MAY_SPAN_NODES | GL_HAS_GPU_TOTAL | GL_HAS_ENFORCE_BINDING,
     GL_COUNT_CPUS_OF_FREE_GPUS, 0,
     "each node of a total may get the CPUs of the fullest",
     "gres_filter_sock_core",
     "--gpus-per-task passes no cap on nodes that give unequal counts of GPUs"},
    {0, 0, GL_HAS_TASKS_PER_CORE | GL_HAS_CPUS_BY_GPU,
     GL_COUNT_CORE_FOR_EACH_CPU, 0,
     "beside --ntasks-per-core, each CPU of --cpus-per-gpu takes a core",
     "_allocate_sc",
     "--ntasks-per-core passes no cap"},
    {2302, 2605, GL_HAS_TASKS_PER_CORE | GL_HAS_ENFORCE_BINDING,
     GL_COUNT_CPUS_BESIDE_GPUS, 0,
     "beside --ntasks-per-core, enforce-binding gives a job of several sockets all their CPUs",
     "gres_filter_sock_core",
     "--ntasks-per-core passes no cap"},
    {0, 0, GL_HAS_TASKS_PER_CORE,
     GL_AVOID_ENFORCE_BINDING, 0,
     "beside --ntasks-per-core, enforce-binding adds CPUs or has the job refused",
     "gres_filter_sock_core",
     "--ntasks-per-core passes no cap"},
    {2302, 2605, GL_HAS_CORE_PER_TASK,
     GL_AVOID_ENFORCE_BINDING, 0,
     "enforce-binding gives a job all the CPUs of its sockets",
     "gres_filter_sock_core",
     "with one task a core, a held job keeps its size"},
    {2302, 2605, GL_HAS_CORE_PER_TASK | GL_HAS_ENFORCE_BINDING,
     GL_COUNT_CPUS_BESIDE_GPUS, 0,
     "the same",
     "gres_filter_sock_core",
     "with one task a core, no job passes a cap"},
    {0, 0, GL_HAS_CORE_PER_TASK | GL_MAY_SPAN_NODES,
     GL_AVOID_ENFORCE_BINDING, 0,
     "enforce-binding gives each node the CPUs of all tasks",
     "gres_filter_sock_core",
     "with one task a core, a held job keeps its size"},
    {0, 0, GL_HAS_CORE_PER_TASK | GL_HAS_IDLE_THREADS,
     GL_AVOID_ENFORCE_BINDING, 0,
     "enforce-binding has tasks refused that leave a part of a core idle",
     "gres_filter_sock_core",
     "with one task a core, a held job keeps its size"},
    {0, 0, GL_HAS_CORE_PER_TASK | GL_HAS_THREADS | GL_HAS_IDLE_THREADS,
     GL_BAR_ADDITIONS, GL_ADDED_CPUS,
     "Slurm may never start tasks that are given less than a core each; use -c",
     "_allocate_sc",
     "with one task a core, a rule gives no task a part of one"},
    {2302, 0, GL_HAS_CORE_PER_TASK | GL_HAS_THREADS | GL_HAS_CPUS_BY_GPU | GL_HAS_NO_TASK_COUNT,
     GL_ADD_TASK_COUNT, 0,
     "a job with no task count gets a whole core for each CPU of --cpus-per-gpu",
     "gres_filter_sock_core",
     "with one task a core, a held job keeps its size"},
    {2302, 0, GL_HAS_CORE_PER_TASK | GL_HAS_THREADS | GL_HAS_CPUS_BY_GPU | GL_HAS_NO_TASK_COUNT,
     GL_COUNT_CORE_FOR_EACH_CPU, 0,
     "the same",
     "gres_filter_sock_core",
     "with one task a core, no job passes a cap"},
    {2302, 2605, GL_HAS_CORE_PER_TASK | GL_HAS_THREADS | GL_HAS_CPUS_BY_GPU | GL_HAS_ONLY_TASK_TOTAL,
     GL_BAR_ADDITIONS, PLACEMENT | GL_ADDED_CPUS,
     "beside -n, this Slurm gives a whole core for each CPU of --cpus-per-gpu; use -c, or --ntasks-per-node",
     "gres_filter_sock_core",
     "with one task a core, a held job keeps its size"},
    {2302, 2605, GL_HAS_CORE_PER_TASK | GL_HAS_THREADS | GL_HAS_CPUS_BY_GPU | GL_HAS_ONLY_TASK_TOTAL,
     GL_COUNT_CORE_FOR_EACH_CPU, 0,
     "the same",
     "gres_filter_sock_core",
     "with one task a core, no job passes a cap"},
    {2302, 0, GL_HAS_CORE_PER_TASK | GL_HAS_THREADS | GL_HAS_CPUS_BY_TASK,
     GL_DISTRUST_CPUS_PER_GPU, 0,
     "a count of CPUs for each GPU may be taken for cores",
     "gres_filter_sock_core",
     "with one task a core, a held job keeps its size"},
    {0, 0, GL_HAS_CORE_PER_TASK,
     GL_AVOID_ROUNDED_CPUS_PER_GPU, 0,
     "a count of CPUs for each GPU that leaves out some of -c has the job refused",
     "_allocate_sc",
     "with one task a core, a held job keeps its size"},
    {0, 0, GL_HAS_CORE_PER_TASK | GL_HAS_SPARE_TASKS,
     GL_BAR_ADDITIONS, PLACEMENT | GL_ADDED_CPUS,
     "Slurm would refuse on one node more tasks than its CPUs for each GPU have cores; use -c",
     "_allocate_sc",
     "with one task a core, a held job keeps its size"},
    {0, 0, GL_HAS_ODD_TASKS | GL_HAS_IDLE_THREADS | GL_HAS_TASKS_BY_SOCKET,
     GL_BAR_ADDITIONS, GL_ADDED_HOLD,
     "on a socket, Slurm would not give each task of --gpus-per-task its own cores; use an even -c",
     "_allocate_sc",
     "with one task a core, a held job keeps its size"},
    {0, 2411, GL_IS_ON_LEAST_LOADED | GL_MAY_SPAN_NODES,
     GL_BAR_ADDITIONS, GL_ADDED_HOLD,
     "where this Slurm picks the least loaded nodes, it can refuse a constraint on several; use one node",
     "_eval_nodes_lln",
     "a job of several nodes starts on the least loaded ones"},
    {0, 2411, GL_IS_ON_LEAST_LOADED | GL_HAS_EVENED_TOTAL,
     GL_BAR_ADDITIONS, GL_ADDED_NODES,
     "where this Slurm picks the least loaded nodes, it can refuse a constraint on several; use one node",
     "_eval_nodes_lln",
     "a job of several nodes starts on the least loaded ones"},
    {0, 2302, GL_MAY_SPAN_NODES | GL_HAS_CPUS_BY_GPU | GL_HAS_MIXED_THREADS,
     GL_COUNT_SHIFTED_CPUS, 0,
     "CPUs move from a node without SMT to one with, which rounds them up to a core",
     "dist_tasks",
     "CPUs by the GPU pass no cap on nodes of which only some have SMT"},
    {2411, 2511, GL_HAS_CPU_LIMIT_BY_NODE,
     GL_COUNT_SYSTEM_CORES, 0,
     "the cores of CoreSpecCount count towards the limit, and a job that needs all of it is refused",
     "_allocate_sc",
     "no addition takes a job past what MaxCPUsPerNode leaves beside the system's cores"},
    {2505, 0, GL_HAS_OVERCOMMIT,
     GL_COUNT_CPUS_OF_ALL_TASKS, 0,
     "a job with GPUs gets CPUs for each of its tasks, in spite of --overcommit",
     "gres_filter_sock_core",
     "--overcommit passes no cap"},
    {0, 2302, GL_COUNTS_EXTRA_NODES,
     GL_REFUSE_UNDER_CAP, 0,
     "this Slurm gives no GPU to a job whose --constraint counts more nodes than its -N; raise -N",
     "_get_req_features",
     "a job that would get nodes without GPUs is refused under a cap"},
    {0, 2411, GL_MAY_SPAN_NODES | GL_HAS_TYPED_GPUS_BY_TASK,
     GL_REFUSE_UNDER_CAP, 0,
     "this Slurm gives nodes without GPUs for a typed --gpus-per-task beside --cpus-per-gpu; use -c",
     "_merge_generic_data",
     "a job that would get nodes without GPUs is refused under a cap"},
    {0, 2302, GL_MAY_SPAN_NODES | GL_HAS_GPU_TOTAL | GL_HAS_OWN_SOCKETS,
     GL_REFUSE_UNDER_CAP, 0,
     "this Slurm gives nodes without GPUs for --gpus beside --sockets-per-node; use --gpus-per-node",
     "_eval_nodes",
     "a job that would get nodes without GPUs is refused under a cap"},
    {2411, 2505, GL_HAS_NODE_LIST | GL_HAS_OPEN_TOTALS | GL_HAS_SINGLE_CPUS,
     GL_REFUSE_UNDER_CAP, 0,
     "this Slurm adds nodes without GPUs to a --nodelist that lacks free ones for --gpus; add -N",
     "eval_nodes_gres",
     "a total of GPUs gets no nodes without GPUs beside its --nodelist under a cap"},
    {0},
};
/* clang-format on */

static bool applies(const struct gl_quirk *quirk, const struct gl_job *job, uint64_t traits)
{
    return (traits & quirk->traits) == quirk->traits && job->release >= quirk->since &&
           (!quirk->until || job->release < quirk->until);
}

const struct gl_quirk *gl_quirk_needs(const struct gl_job *job, uint64_t traits,
                                      enum gl_remedy remedy)
{
    for (const struct gl_quirk *quirk = gl_quirks; quirk->traits; quirk++) {
        if (quirk->remedy == remedy && applies(quirk, job, traits))
            return quirk;
    }
    return NULL;
}

const struct gl_quirk *gl_quirk_barring(const struct gl_job *job, uint64_t traits,
                                        unsigned additions)
{
    for (const struct gl_quirk *quirk = gl_quirks; quirk->traits; quirk++) {
        if ((quirk->additions & additions) && applies(quirk, job, traits))
            return quirk;
    }
    return NULL;
}

static uint64_t most_nodes_of(const struct gl_form *form, const struct gl_kind *kind)
{
    uint64_t units = form->gpus / gl_max(form->typed[GL_PER_TASK], 1);

    return gl_stricter(gl_min(gl_nodes_most(form, kind->on.candidate), units),
                       gl_policy_nodes(kind->policy));
}

/* The most GPUs that a total gets CPUs for, if each of its nodes gets those of the fullest. */
static uint64_t gpus_of_fullest_nodes(const struct gl_form *form, const struct gl_kind *kind)
{
    uint64_t unit = gl_max(form->typed[GL_PER_TASK], 1);
    uint64_t units = form->gpus / unit;
    uint64_t on_node = gl_stricter(gl_shape_gpus(kind->on.shape, form->gpu_type) / unit, units);
    /* With more nodes than this, the fullest loses more than the others gain. */
    uint64_t peak = gl_max(units + 1 - on_node, (units + 1) / 2);
    uint64_t nodes =
        gl_min(gl_max(peak, gl_nodes_least(form, kind->on.candidate)), most_nodes_of(form, kind));

    return gl_max(nodes * gl_min(on_node, units + 1 - nodes) * unit, form->gpus);
}

struct gl_form gl_with_surplus_cpus(const struct gl_job *job, const struct gl_form *form,
                                    const struct gl_kind *kind)
{
    uint64_t per_gpu = gl_cpus_per_gpu(form, kind->on.candidate->partition);
    uint64_t per_task = form->typed[GL_PER_TASK];
    bool enforced = form->request->enforce_binding;
    struct gl_form worst = *form;

    if (!per_gpu && per_task && enforced)
        per_gpu = gl_divide_up(gl_max(form->cpus_per_task, 1), per_task);

    bool is_crowded =
        form->tasks > gl_times(per_gpu, form->gpus) || (per_task && form->task_per_core);

    if (!per_gpu || form->gpus <= (enforced || is_crowded ? 1 : 2) || form->gpus_per_node ||
        (per_task && form->tasks_per_node) ||
        !gl_quirk_needs(job, gl_traits_of_form(form) | GL_HAS_CPUS_BY_GPU,
                        GL_COUNT_CPUS_OF_FREE_GPUS))
        return worst;

    uint64_t most_on_node =
        gl_stricter(gl_shape_gpus(kind->on.shape, form->gpu_type), form->gpus - !enforced);
    uint64_t gpus = per_task ? 0 : form->gpus + most_on_node - 1;

    if (per_task || enforced)
        gpus = gl_max(gpus, gpus_of_fullest_nodes(form, kind));
    /* With more tasks than CPUs, or one task a core, each node may get the whole total's. */
    if (is_crowded)
        gpus = gl_max(gpus, gl_stricter(gl_shape_gpus(kind->on.shape, form->gpu_type), form->gpus) *
                                most_nodes_of(form, kind));
    if (gpus > form->gpus)
        worst.cpus_per_gpu =
            (uint32_t)gl_min(gl_divide_up(gl_times(per_gpu, gpus), form->gpus), INT32_MAX);
    return worst;
}
