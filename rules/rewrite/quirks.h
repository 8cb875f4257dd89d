/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What Slurm gets wrong about a request, in which releases, and what we do about it. */
#ifndef GL_RULES_REWRITE_QUIRKS_H
#define GL_RULES_REWRITE_QUIRKS_H

#include "rules/rewrite/traits.h"

/* Each comment follows "the plugin", and goes into docs/quirks.md. */
enum gl_remedy {
    GL_BAR_HOLD = GL_ADDED_HOLD,               /* adds no socket constraint */
    GL_BAR_CPUS = GL_ADDED_CPUS,               /* adds no CPUs */
    GL_BAR_MEMORY = GL_ADDED_MEMORY,           /* adds no memory */
    GL_BAR_NODES = GL_ADDED_NODES,             /* adds no node count */
    GL_ADD_NODE_COUNT = 1 << 4,                /* adds `-N` */
    GL_SIZE_ON_ONE_NODE = 1 << 5,              /* adds `-N1` with a rule's CPUs */
    GL_ADD_TASK_COUNT = 1 << 6,                /* adds `--ntasks-per-node=1` */
    GL_ADD_GPUS_PER_NODE = 1 << 7,             /* adds `--gpus-per-node` */
    GL_ADD_TASKS_PER_SOCKET = 1 << 8,          /* adds `--ntasks-per-socket` */
    GL_GIVE_MEMORY_BY_NODE = 1 << 9,           /* gives memory as `--mem` */
    GL_AVOID_MEMORY_BY_NODE = 1 << 10,         /* gives memory as `--mem-per-gpu` */
    GL_AVOID_ENFORCE_BINDING = 1 << 11,        /* does without `enforce-binding` */
    GL_AVOID_ROUNDED_CPUS_PER_GPU = 1 << 12,   /* adds no rounded `CpusPerTres` */
    GL_DISTRUST_CPUS_PER_GPU = 1 << 13,        /* does not rely on `CpusPerTres` */
    GL_COUNT_CPUS_OF_ALL_TASKS = 1 << 14,      /* counts the CPUs of all its tasks */
    GL_COUNT_CPUS_OF_ANY_TASKS = 1 << 15,      /* counts those of as many tasks as fit */
    GL_COUNT_NO_MORE_THAN_ALL_TASKS = 1 << 16, /* counts no more than all its tasks have */
    GL_COUNT_CPUS_OF_FREE_GPUS = 1 << 17,      /* counts the CPUs of those GPUs */
    GL_COUNT_CPUS_OF_LEAST_TASKS = 1 << 18,    /* counts the CPUs of those tasks */
    GL_COUNT_DEFAULT_CPUS = 1 << 19,           /* counts the CPUs of `DefCpuPerGPU` */
    GL_COUNT_CORE_FOR_EACH_CPU = 1 << 20,      /* counts a core for each CPU */
    GL_COUNT_CPUS_BESIDE_GPUS = 1 << 21,       /* counts all CPUs beside its GPUs */
    GL_COUNT_SHIFTED_CPUS = 1 << 22,           /* counts one more CPU for each GPU */
    GL_COUNT_MEMORY_AS_MINCPUS = 1 << 23,      /* counts those CPUs as a `--mincpus` */
    GL_COUNT_NODE_FOR_EACH_TASK = 1 << 24,     /* counts a node for each task */
    GL_COUNT_GPUS_OF_TASKS = 1 << 25,          /* counts only the GPUs of nodes with a task */
    GL_COUNT_FEWEST_GPUS = 1 << 26,            /* adds `--gpus-per-node`, or counts the fewest */
    GL_COUNT_SYSTEM_CORES = 1 << 27,           /* counts the system's cores too */
    GL_COUNT_UNEVEN_TOTAL = 1 << 28,           /* counts one more CPU of that total for each node */
    GL_COUNT_FIRST_CPUS = 1 << 29,             /* counts the CPUs of that first try */
    GL_REFUSE_UNDER_CAP = 1 << 30,             /* refuses it under a cap */
};

struct gl_quirk {
    uint32_t since; /* the first release that has it, as 2311; 0 for all */
    uint32_t until; /* the first that has not; 0 for none */
    uint64_t traits;
    unsigned remedies;
    const char *fault;    /* where it bars or refuses, it is shown to the user, with a way out */
    const char *function; /* Slurm's */
    const char *test;     /* in tests/cluster */
};

/* The last row has no traits. */
extern const struct gl_quirk gl_quirks[];

/* Those of all the quirks that apply to a job of these traits. */
unsigned gl_remedies_for(const struct gl_job *job, uint64_t traits);

/* The first of those quirks that has one of these remedies, or NULL. */
const struct gl_quirk *gl_quirk_with(const struct gl_job *job, uint64_t traits, unsigned remedies);

#endif
