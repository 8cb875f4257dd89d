/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What Slurm gets wrong about a request, in which releases, and what we do about it. */
#ifndef GL_RULES_REWRITE_QUIRKS_H
#define GL_RULES_REWRITE_QUIRKS_H

#include "rules/rewrite/traits.h"

enum gl_remedy {
    GL_BAR_ADDITIONS,
    GL_ADD_NODE_COUNT,
    GL_SIZE_ON_ONE_NODE,
    GL_ADD_TASK_COUNT,
    GL_ADD_GPUS_PER_NODE,
    GL_ADD_TASKS_PER_SOCKET,
    GL_GIVE_MEMORY_BY_NODE,
    GL_AVOID_MEMORY_BY_NODE,
    GL_AVOID_ENFORCE_BINDING,
    GL_AVOID_ROUNDED_CPUS_PER_GPU,
    GL_DISTRUST_CPUS_PER_GPU,
    GL_COUNT_CPUS_OF_ALL_TASKS, /* against a cap */
    GL_COUNT_CPUS_OF_ANY_TASKS, /* against a cap */
    GL_COUNT_NO_MORE_THAN_ALL_TASKS,
    GL_COUNT_CPUS_OF_FREE_GPUS,   /* against a cap, and a limit */
    GL_COUNT_CPUS_OF_LEAST_TASKS, /* against a cap */
    GL_COUNT_DEFAULT_CPUS,        /* against a cap */
    GL_COUNT_CORE_FOR_EACH_CPU,   /* against a cap */
    GL_COUNT_CPUS_BESIDE_GPUS,    /* against a cap */
    GL_COUNT_SHIFTED_CPUS,        /* against a cap */
    GL_COUNT_MEMORY_AS_MINCPUS,
    GL_COUNT_NODE_FOR_EACH_TASK, /* against a cap */
    GL_COUNT_GPUS_OF_TASKS,      /* against a cap */
    GL_COUNT_ONE_GPU_A_NODE,     /* against a cap */
    GL_COUNT_SYSTEM_CORES,       /* against a limit */
    GL_REFUSE_UNDER_CAP,
    GL_REMEDY_COUNT,
};

struct gl_quirk {
    uint32_t since; /* the first release that has it, as 2311; 0 for all */
    uint32_t until; /* the first that has not; 0 for none */
    uint64_t traits;
    enum gl_remedy remedy;
    unsigned additions;   /* for GL_BAR_ADDITIONS */
    const char *fault;    /* where it bars or refuses, it is shown to the user, with a way out */
    const char *function; /* Slurm's */
    const char *test;     /* in tests/cluster */
};

/* The last row has no traits. */
extern const struct gl_quirk gl_quirks[];

/* The remedies of all the quirks that apply to a job of these traits. */
struct gl_remedies {
    uint32_t bits;
};

struct gl_remedies gl_remedies_for(const struct gl_job *job, uint64_t traits);

static inline bool gl_needs(struct gl_remedies remedies, enum gl_remedy remedy)
{
    return remedies.bits >> remedy & 1;
}

/* A quirk with this remedy that applies to a job of these traits, or NULL. */
const struct gl_quirk *gl_quirk_needs(const struct gl_job *job, uint64_t traits,
                                      enum gl_remedy remedy);

/* A quirk that applies and bars one of these gl_additions, or NULL. */
const struct gl_quirk *gl_quirk_barring(const struct gl_job *job, uint64_t traits,
                                        unsigned additions);

#endif
