/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The planner: a step's tasks on one node -> the CPUs that each should have. The same input gives
 * the same plan. Tasks and bindings hold no pointer, so arrays of them can lie in shared memory.
 */
#ifndef GL_BINDING_PLAN_H
#define GL_BINDING_PLAN_H

#include "binding/machine.h"
#include "binding/visible.h"
#include "common/option.h"

enum {
    GL_MAX_TASKS = 4096,  /* on one node */
    GL_MAX_WORKERS = 512, /* of one launcher */
    GL_ALL_VISIBLE = -1,
};

struct gl_task {
    struct gl_cpus cpus; /* as Slurm bound it */
    struct gl_visible visible;
};

struct gl_step {
    enum gl_level level; /* below GL_LEVEL_SOCKET nothing moves, and tasks are judged by socket */
    bool keep_cpus;      /* only judge the tasks where they are */
    bool all_threads;    /* else no core gives more threads than the tasks now use of any */
    /* For tasks that share their GPUs. If unset, no GPU is known to be theirs, and they stay. */
    enum gl_map map;
    bool narrow; /* each will see only its own, so those that share GPUs take them in turn */
    struct gl_cpus cpus; /* the step's own; those of its tasks count too, so it may be empty */
    int task_count;
    const struct gl_task *tasks; /* by SLURM_LOCALID */
};

enum gl_locality {
    GL_LOCALITY_UNKNOWN, /* it has no GPU, or nothing says where its GPU is */
    GL_LOCALITY_FAR,
    GL_LOCALITY_SOCKET, /* at GL_LEVEL_NUMA only: the socket, for want of nearer CPUs */
    GL_LOCALITY_SPREAD, /* it may use any of several GPUs, and is beside some only, or in part */
    GL_LOCALITY_LOCAL,  /* all its CPUs are beside each GPU that it may use */
};

/* Why a task is not GL_LOCALITY_LOCAL. */
enum gl_cause {
    GL_CAUSE_NONE,
    GL_CAUSE_NO_GPU,        /* it sees none */
    GL_CAUSE_UNKNOWN_GPU,   /* its variable names one that cannot be identified */
    GL_CAUSE_UNKNOWN_ORDER, /* its cards are unlike, and CUDA orders them by speed */
    GL_CAUSE_NO_LOCALITY,   /* the machine does not say where its GPU is */
    GL_CAUSE_NO_CPUS,       /* the step has no CPU beside its GPU */
    GL_CAUSE_TOO_WIDE,      /* it has more CPUs than the hardware has beside its GPU */
    GL_CAUSE_TOO_FEW_CPUS,  /* the step has some there, but not enough for all who want them */
    GL_CAUSE_SHARED_CPUS,   /* it shares its CPUs with tasks whose GPUs are elsewhere */
    GL_CAUSE_SEVERAL_GPUS,  /* there are fewer tasks than GPUs */
    GL_CAUSE_NO_MAP, /* it shares its GPUs with other tasks, and nothing says which it takes */
    GL_CAUSE_KEPT,   /* the step was only to be judged */
};

struct gl_binding {
    struct gl_cpus cpus;
    bool moved; /* cpus is not what it was; a task may also be moved to make room, and stay far */
    bool reaches_a_gpu; /* one of its CPUs is on the socket of a GPU that it may use */
    bool mapped;        /* its GPU comes from the map, which the program may not follow */
    enum gl_locality locality;
    enum gl_cause cause;
    int uses; /* which of its visible GPUs it uses, or GL_ALL_VISIBLE */
    /* Of the GPU that it uses; GL_NOWHERE if it uses several that differ in this. */
    int gpu;
    int socket;
    int numa;
    int nic;
    /*
     * For advice: the step's CPUs beside its GPU, and how many the tasks that belong there have.
     * "Beside" is the socket for a far task, and else what the level asks.
     */
    int cpus_beside;
    int cpus_wanted;
};

/*
 * Fills bindings[task_count]. Returns false, with the cause in *error, without memory or past
 * GL_MAX_TASKS. No input makes it take long.
 */
bool gl_plan(const struct gl_machine *machine, const struct gl_step *step,
             struct gl_binding *bindings, struct gl_message *error);

/* Without map=, a user's own level means cyclic. A site's level makes no such guess. */
enum gl_map gl_map_for(const struct gl_option *option, bool is_users);

/* Which of the GPUs that they all see one of count processes uses; GL_ALL_VISIBLE if not known. */
int gl_gpu_of_rank(enum gl_map map, int rank, int count, int gpus);

/* Processes that start with their launcher's CPUs and GPUs. */
struct gl_worker_group {
    enum gl_level level;
    enum gl_map map;
    int count;
    struct gl_task launcher;
};

/* Plans them as tasks that share a mask, and gives the binding of one. Fails as gl_plan does. */
bool gl_plan_worker(const struct gl_machine *machine, const struct gl_worker_group *workers,
                    int rank, struct gl_binding *binding, struct gl_message *error);

/* A clause such as "the step has no CPU beside its GPU"; "" for GL_CAUSE_NONE. */
const char *gl_cause_text(enum gl_cause cause);

#endif
