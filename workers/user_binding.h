/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Signs that the user binds a worker, beyond what its affinity shows. */
#ifndef GL_WORKERS_USER_BINDING_H
#define GL_WORKERS_USER_BINDING_H

#include "workers/rank.h"

/* Whether mpirun was told how to bind this worker, if only "not at all". */
bool gl_mpirun_was_told(pid_t launcher, char *const *environment, const struct gl_rank *rank);

/* Whether Open MPI, told nothing and run on the CPUs of the task, gives this rank these CPUs. */
bool gl_is_mpirun_default(const struct gl_machine *machine, const struct gl_cpus *task_cpus,
                          pid_t launcher, char *const *environment, const struct gl_rank *rank,
                          const struct gl_cpus *cpus);

/*
 * Whether it is Open MPI's mpirun, told nothing about binding. That starts its daemons on other
 * nodes with an srun whose --cpu-bind=none is not the user's.
 */
bool gl_is_bare_mpirun(pid_t pid);

bool gl_is_shell(pid_t pid);

/*
 * Whether it is numactl, or a shell that is about to run it. numactl refuses CPUs outside its own
 * affinity, so to move such a process could make it fail.
 */
bool gl_may_run_numactl(pid_t pid);

#endif
