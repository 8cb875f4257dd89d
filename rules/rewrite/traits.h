/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What is true of a job as planned, on some node that it could get. The quirks apply by these. */
#ifndef GL_RULES_REWRITE_TRAITS_H
#define GL_RULES_REWRITE_TRAITS_H

#include <stdbool.h>
#include <stdint.h>

struct gl_form;
struct gl_job;
struct gl_kind;
struct gl_plan;

/* Each comment follows "the job", and goes into docs/quirks.md. */
/* clang-format off */
enum gl_trait {
    GL_NO_TRAIT,
    GL_IS_ONE_NODE,             /* has one node */
    GL_MAY_SPAN_NODES,          /* may span nodes */
    GL_IS_NODE_RANGE,           /* has a range of nodes */
    GL_IS_SALLOC_SHELL,         /* is from salloc */
    GL_IS_HELD,                 /* has a socket constraint */
    GL_HAS_NO_TASK_COUNT,       /* has no task count */
    GL_HAS_UNEVEN_TASKS,        /* may have unequal GPUs or tasks on its nodes */
    GL_HAS_GPU_TOTAL,           /* has a total of GPUs */
    GL_HAS_GPUS_BY_SOCKET,      /* has `--gpus-per-socket` */
    GL_HAS_TYPED_GPUS_BY_TASK,  /* has a typed `--gpus-per-task` beside `--cpus-per-gpu` */
    GL_HAS_OTHER_GRES,          /* has another GRES */
    GL_HAS_CPUS_BY_GPU,         /* has `--cpus-per-gpu` or gets `DefCpuPerGPU` */
    GL_HAS_CPUS_BY_TASK,        /* counts CPUs by the task */
    GL_HAS_IDLE_THREADS,        /* leaves threads of its cores idle */
    GL_HAS_ODD_TASKS,           /* has an odd `-c` with SMT */
    GL_ROUNDS_OFF_THREAD,       /* has an odd `-c` and an odd count of CPUs with SMT, and no `--mem` */
    GL_LOSES_THREAD,            /* can lose a thread to the way Slurm counts memory by the CPU */
    GL_STILL_LOSES_THREAD,      /* can lose that thread in spite of `--ntasks-per-socket` */
    GL_HAS_LARGE_MEMORY_BY_GPU, /* has more than its GPUs' share of memory */
    GL_HAS_MEMORY_LIMIT_BY_CPU, /* is under `MaxMemPerCPU` */
    GL_HAS_ENFORCE_BINDING,     /* has `enforce-binding` */
    GL_SPANS_SOCKETS,           /* is held to several sockets */
    GL_HAS_SEVERAL_GPUS,        /* has several GPUs */
    GL_HAS_SPARE_THREAD,        /* has `--gpus-per-task` and an odd count of one-CPU tasks with SMT */
    GL_MAY_BE_OFFERED_MORE,     /* may be offered nodes where it needs more sockets */
    GL_HAS_OWN_SOCKETS,         /* has a `--sockets-per-node` above 1 */
    GL_COUNTS_EXTRA_NODES,      /* counts more nodes in its `--constraint` than it may have */
    GL_HAS_RAISED_CPUS,         /* gets more CPUs by `MaxMemPerCPU` */
    GL_HAS_FAR_CPUS,            /* has on every node more CPUs than fit beside its GPUs */
    GL_HAS_OVERCOMMIT,          /* has `--overcommit` */
    GL_HAS_UNEVEN_CPUS,         /* has CPUs that do not divide by its GPUs */
    GL_HAS_CPUS_BELOW_DEFAULT,  /* has a `--cpus-per-gpu` below `DefCpuPerGPU` */
    GL_HAS_NODE_LIST,           /* has `--nodelist` */
    GL_HAS_TASKS_PER_CORE,      /* has `--ntasks-per-core` */
    GL_HAS_IMPLIED_NODES,       /* has `-n` and `--ntasks-per-node` but no `-N` */
    GL_HAS_CORE_PER_TASK,       /* is under `CR_ONE_TASK_PER_CORE` */
    GL_HAS_THREADS,             /* has SMT */
    GL_HAS_ONLY_TASK_TOTAL,     /* counts tasks only with `-n` */
    GL_IS_ON_LEAST_LOADED,      /* is under `CR_LLN` or `LLN=YES` */
    GL_HAS_TASKS_BY_SOCKET,     /* counts its tasks of `--gpus-per-task` by the socket */
    GL_HAS_SPARE_TASKS,         /* has more tasks than its CPUs for each GPU have cores */
    GL_HAS_MIXED_THREADS,       /* may get nodes with SMT and without */
    GL_HAS_LOOSE_PLANES,        /* has `-m plane`, and fewer planes than it may get nodes */
    GL_HAS_OPEN_TOTALS,         /* has a `--gpus` above its `-n`, and no `-N` */
    GL_HAS_CPU_LIMIT_BY_NODE,   /* is under `MaxCPUsPerNode` */
    GL_HAS_EVENED_TOTAL,        /* has a total of GPUs that the plugin divides among several nodes */
    GL_HAS_OPEN_TASKS,          /* has no fixed count of tasks for a node */
    GL_HAS_OPEN_CPUS_OF_GPU,    /* has counts that give no whole CPUs for each GPU of a node */
    GL_HAS_TASKS_BY_GPU,        /* has `--ntasks-per-gpu` */
    GL_MAY_GAIN_NODES,          /* has `--ntasks-per-node` and no total, and may land on MIG slices */
    GL_HAS_CPUS_TWICE,          /* has a total of GPUs, and a `-c` above its CPUs for each */
    GL_HAS_TOO_FEW_NODES,       /* has too few nodes for its total of GPUs, at its count for each */
    GL_HAS_PART_OF_CORE,        /* has an odd count of CPUs with SMT under `CR_CPU` */
    GL_HAS_RAISED_TASK_LIST,    /* has `--gpus-per-task`, and a `-c` that Slurm raises at submission */
    GL_MAY_OUTGROW_TOTAL,       /* has an `-n` above its `--gpus`, and no `-N` */
    GL_HAS_TASKS_PAST_SOCKET,   /* has tasks with more CPUs than the sockets of their GPUs */
    GL_HAS_OWN_MEMORY_BY_GPU,   /* has `--mem-per-gpu` */
    GL_MAY_SPREAD_FURTHER,      /* has `--spread-job` beside a total of GPUs or tasks, or `-m plane` */
    GL_IS_ON_SWITCHES,          /* is under `topology/tree` */
    GL_HAS_TOO_FEW_TASKS,       /* has fewer tasks than nodes, as after an update */
    GL_HAS_GPUS_ONLY_BY_TASK,   /* has several GPUs by `--gpus-per-task`, and no `--gpus-per-node` */
    GL_NAMES_GPU_TOTAL,         /* has `--gpus` */
    GL_HAS_GPUS_BY_NO_TASKS,    /* has no task count, and gets `TresPerTask` in an update */
    GL_HAS_TASKS_OF_ONE_NODE,   /* has `--ntasks-per-node`, and no `-N` or larger `-n` */
    GL_HAS_TOO_MANY_NODES,      /* is updated to more nodes than its total of GPUs */
    GL_HAS_RISING_DEFAULT,      /* may run under a higher `DefCpuPerGPU` than it was first tried with */
    GL_HAS_CPUS_BEYOND_TASKS,   /* has a total of CPUs above those of its tasks, and no one `-N` */
    GL_KEEPS_TASKS,             /* has `-n` or `--ntasks-per-gpu` */
    GL_HAS_LESS_THAN_CORE,      /* has less than a core on each node */
    GL_HAS_GPUS_ONLY_BY_SOCKET, /* has `--gpus-per-socket`, and no `--gpus-per-node` */
    GL_HAS_SIZED_NODE_TASKS,    /* has an `--ntasks-per-node` above 1, and may get its CPUs by the GPU */
    GL_HAS_ODD_NODE_TASKS,      /* has `--gpus` alone, and an odd `--ntasks-per-node` with SMT */
    GL_OUTRANGES_TASKS_BY_GPU,  /* may have more nodes than `--ntasks-per-gpu` gives its fewest tasks */
    GL_KEEPS_DEFAULT_OF_TASKS,  /* has `--gpus-per-task`, and in an update gets no new `-c` */
    GL_HAS_TOO_FEW_CPUS,        /* has its own `enforce-binding`, and fewer CPUs than its GPUs have sockets */
    GL_IS_LOOSELY_HELD,         /* is not held to one socket of several on every node */
    GL_HAS_SEVERAL_TYPES,       /* has GPUs of several types */
    GL_HAS_GPU_SHARE,           /* has shards or MPS */
    GL_TRAIT_COUNT
};
/* clang-format on */

struct gl_traits {
    bool has[GL_TRAIT_COUNT];
};

static inline struct gl_traits gl_only(enum gl_trait trait)
{
    struct gl_traits traits = {0};

    traits.has[trait] = true;
    return traits;
}

/* Those of a finished plan, on any kind of node that it leaves usable. */
struct gl_traits gl_traits_of(const struct gl_job *job, const struct gl_plan *plan);

/* Those that depend on no node and no hold. */
struct gl_traits gl_traits_of_form(const struct gl_form *form);

/* Those by which Slurm may give a job more than it asks for, on so many nodes of this kind. */
struct gl_traits gl_traits_under_cap(const struct gl_form *form, const struct gl_kind *kind,
                                     uint64_t nodes);

#endif
