/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What Slurm gets wrong about a request, in which releases, and what we do about it. */
#ifndef GL_RULES_REWRITE_QUIRKS_H
#define GL_RULES_REWRITE_QUIRKS_H

#include "rules/rewrite/plan.h"

/* What is true of a job as planned, on some node that it could get. */
enum gl_trait {
    GL_IS_ONE_NODE = 1 << 0,
    GL_MAY_SPAN_NODES = 1 << 1,
    GL_IS_NODE_RANGE = 1 << 2,
    GL_IS_SALLOC_SHELL = 1 << 3,
    GL_IS_HELD = 1 << 4,
    GL_HAS_NO_TASK_COUNT = 1 << 5,
    GL_HAS_UNEVEN_TASKS = 1 << 6,
    GL_HAS_GPU_TOTAL = 1 << 7,
    GL_HAS_GPUS_BY_SOCKET = 1 << 8,
    GL_HAS_TYPED_GPUS_BY_TASK = 1 << 9,
    GL_HAS_OTHER_GRES = 1 << 10,
    GL_HAS_CPUS_BY_GPU = 1 << 11,  /* --cpus-per-gpu, or DefCpuPerGPU */
    GL_HAS_CPUS_BY_TASK = 1 << 12, /* neither */
    GL_HAS_IDLE_THREADS = 1 << 13,
    GL_HAS_ODD_TASKS = 1 << 14,      /* with SMT, a -c above 1 that is no count of whole cores */
    GL_LOSES_THREAD = 1 << 15,       /* with SMT and memory by the CPU, as Slurm counts free CPUs */
    GL_STILL_LOSES_THREAD = 1 << 16, /* also with --ntasks-per-socket */
    GL_HAS_LARGE_MEMORY_BY_GPU = 1 << 17, /* more than a node has for each of its GPUs */
    GL_HAS_MEMORY_LIMIT_BY_CPU = 1 << 18, /* MaxMemPerCPU */
    GL_HAS_ENFORCE_BINDING = 1 << 19,
    GL_SPANS_SOCKETS = 1 << 20,
    GL_MEETS_SMALL_NODES = 1 << 21,   /* its partition has GPU nodes that cannot hold it */
    GL_HAS_SPARE_THREAD = 1 << 22,    /* with SMT and --gpus-per-task, odd tasks of one CPU */
    GL_MAY_BE_OFFERED_MORE = 1 << 23, /* sockets than it is held to, on nodes of another kind */
    GL_HAS_OWN_SOCKETS = 1 << 24,     /* --sockets-per-node */
    GL_COUNTS_EXTRA_NODES = 1 << 25,  /* in its --constraint, more than it may have */
    GL_HAS_RAISED_CPUS = 1 << 26,     /* by Slurm, for its memory */
    GL_HAS_FAR_CPUS = 1 << 27,        /* on every node, more than fit beside its GPUs */
    GL_HAS_OVERCOMMIT = 1 << 28,
    GL_HAS_UNEVEN_CPUS = 1 << 29,        /* on a node, they do not divide by its GPUs */
    GL_HAS_CPUS_BELOW_DEFAULT = 1 << 30, /* a --cpus-per-gpu below DefCpuPerGPU */
};

enum gl_remedy {
    GL_BAR_ADDITIONS,
    GL_ADD_TASK_COUNT,
    GL_ADD_GPUS_PER_NODE,
    GL_ADD_TASKS_PER_SOCKET,
    GL_GIVE_MEMORY_BY_NODE,
    GL_AVOID_MEMORY_BY_NODE,
    GL_AVOID_ENFORCE_BINDING,
    GL_AVOID_ROUNDED_CPUS_PER_GPU,
    GL_DISTRUST_CPUS_PER_GPU,
    GL_COUNT_CPUS_OF_ALL_TASKS, /* against a cap */
    GL_COUNT_CPUS_OF_FREE_GPUS, /* against a cap, and a limit */
    GL_REFUSE_UNDER_CAP,
};

struct gl_quirk {
    uint32_t since; /* the first release that has it, as 2311; 0 for all */
    uint32_t until; /* the first that has not; 0 for none */
    uint32_t traits;
    enum gl_remedy remedy;
    unsigned additions;   /* for GL_BAR_ADDITIONS */
    const char *fault;    /* where it bars or refuses, it is shown to the user, with a way out */
    const char *function; /* Slurm's */
    const char *test;     /* in tests/cluster/quirks.bats */
};

/* The last row has no traits. */
extern const struct gl_quirk gl_quirks[];

uint32_t gl_traits_of(const struct gl_job *job, const struct gl_plan *plan);

/* Those that depend on no node and no hold. */
uint32_t gl_traits_of_form(const struct gl_form *form);

/* A quirk with this remedy that applies to a job of these traits, or NULL. */
const struct gl_quirk *gl_quirk_needs(const struct gl_job *job, uint32_t traits,
                                      enum gl_remedy remedy);

/* The job with as many CPUs for each GPU as Slurm may give it on several nodes of this kind. */
struct gl_form gl_with_surplus_cpus(const struct gl_job *job, const struct gl_form *form,
                                    const struct gl_kind *kind);

/* A quirk that applies and bars one of these gl_additions, or NULL. */
const struct gl_quirk *gl_quirk_barring(const struct gl_job *job, uint32_t traits,
                                        unsigned additions);

#endif
