/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What Slurm gets wrong about a request, in which releases, and what we do about it. */
#ifndef GL_RULES_REWRITE_QUIRKS_H
#define GL_RULES_REWRITE_QUIRKS_H

#include "rules/rewrite/job.h"
#include "rules/rewrite/traits.h"

#define GL_REMEDY(bit) (UINT64_C(1) << (bit))
/* Each comment follows "the plugin", and goes into docs/quirks.md. */
/* clang-format off */
#define GL_BAR_HOLD                     GL_ADDED_HOLD   /* adds no socket constraint */
#define GL_BAR_CPUS                     GL_ADDED_CPUS   /* adds no CPUs */
#define GL_BAR_MEMORY                   GL_ADDED_MEMORY /* adds no memory */
#define GL_BAR_NODES                    GL_ADDED_NODES  /* adds no node count */
#define GL_ADD_NODE_COUNT               GL_REMEDY(4)    /* adds `-N` */
#define GL_SIZE_ON_ONE_NODE             GL_REMEDY(5)    /* adds `-N1` with a rule's CPUs */
#define GL_ADD_TASK_COUNT               GL_REMEDY(6)    /* adds `--ntasks-per-node=1` */
#define GL_ADD_GPUS_PER_NODE            GL_REMEDY(7)    /* adds `--gpus-per-node` */
#define GL_ADD_TASKS_PER_SOCKET         GL_REMEDY(8)    /* adds `--ntasks-per-socket` */
#define GL_GIVE_MEMORY_BY_NODE          GL_REMEDY(9)    /* gives memory as `--mem` */
#define GL_AVOID_MEMORY_BY_NODE         GL_REMEDY(10)   /* gives memory as `--mem-per-gpu` */
#define GL_AVOID_ENFORCE_BINDING        GL_REMEDY(11)   /* does without `enforce-binding` */
#define GL_AVOID_ROUNDED_CPUS_PER_GPU   GL_REMEDY(12)   /* adds no rounded `CpusPerTres` */
#define GL_DISTRUST_CPUS_PER_GPU        GL_REMEDY(13)   /* does not rely on `CpusPerTres` */
#define GL_COUNT_CPUS_OF_ALL_TASKS      GL_REMEDY(14)   /* counts the CPUs of all its tasks */
#define GL_COUNT_CPUS_OF_ANY_TASKS      GL_REMEDY(15)   /* counts those of as many tasks as fit */
#define GL_COUNT_NO_MORE_THAN_ALL_TASKS GL_REMEDY(16)   /* counts no more than all its tasks have */
#define GL_COUNT_CPUS_OF_FREE_GPUS      GL_REMEDY(17)   /* counts the CPUs of those GPUs */
#define GL_COUNT_ALL_FREE_GPUS          GL_REMEDY(18)   /* counts the CPUs of all GPUs of a node */
#define GL_COUNT_CPUS_OF_LEAST_TASKS    GL_REMEDY(19)   /* counts the CPUs of those tasks */
#define GL_COUNT_DEFAULT_CPUS           GL_REMEDY(20)   /* counts the CPUs of `DefCpuPerGPU` */
#define GL_COUNT_CORE_FOR_EACH_CPU      GL_REMEDY(21)   /* counts a core for each CPU */
#define GL_COUNT_CPUS_BESIDE_GPUS       GL_REMEDY(22)   /* counts all CPUs beside its GPUs */
#define GL_COUNT_SHIFTED_CPUS           GL_REMEDY(23)   /* counts one more CPU for each GPU */
#define GL_COUNT_MEMORY_AS_MINCPUS      GL_REMEDY(24)   /* counts those CPUs as a `--mincpus` */
#define GL_COUNT_NODE_FOR_EACH_TASK     GL_REMEDY(25)   /* counts a node for each task */
#define GL_COUNT_GPUS_OF_TASKS          GL_REMEDY(26)   /* counts only the GPUs of nodes with a task */
#define GL_COUNT_FEWEST_GPUS            GL_REMEDY(27)   /* adds `--gpus-per-node`, or counts a GPU for each node */
#define GL_COUNT_SYSTEM_CORES           GL_REMEDY(28)   /* counts the system's cores too */
#define GL_COUNT_UNEVEN_TOTAL           GL_REMEDY(29)   /* counts one more CPU of that total for each node */
#define GL_COUNT_FIRST_CPUS             GL_REMEDY(30)   /* counts the CPUs of that first try */
#define GL_REFUSE_UNDER_CAP             GL_REMEDY(31)   /* refuses it under a cap */
#define GL_COUNT_ONE_GPU                GL_REMEDY(32)   /* adds `--gpus-per-node`, or counts one GPU in all */
/* clang-format on */

enum {
    GL_MOST_QUIRK_TRAITS = 6
};

struct gl_quirk {
    uint32_t since;                       /* the first release that has it, as 2311; 0 for all */
    uint32_t until;                       /* the first that has not; 0 for none */
    uint8_t traits[GL_MOST_QUIRK_TRAITS]; /* it applies to a job that has all these */
    uint64_t remedies;
    const char *fault;    /* where it bars or refuses, it is shown to the user, with a way out */
    const char *function; /* Slurm's */
    const char *test;     /* in tests/cluster */
};

/* The last row has no remedies. */
extern const struct gl_quirk gl_quirks[];

/* Those of all the quirks that apply to a job of these traits. */
uint64_t gl_remedies_for(const struct gl_job *job, struct gl_traits traits);

/* The first of those quirks that has one of these remedies, or NULL. */
const struct gl_quirk *gl_quirk_with(const struct gl_job *job, struct gl_traits traits,
                                     uint64_t remedies);

#endif
