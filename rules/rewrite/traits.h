/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What is true of a job as planned, on some node that it could get. The quirks apply by these. */
#ifndef GL_RULES_REWRITE_TRAITS_H
#define GL_RULES_REWRITE_TRAITS_H

#include "rules/rewrite/plan.h"

#define GL_TRAIT(bit) (UINT64_C(1) << (bit))
/* Each comment follows "the job", and goes into docs/quirks.md. */
/* clang-format off */
#define GL_IS_ONE_NODE              GL_TRAIT(0)  /* has one node */
#define GL_MAY_SPAN_NODES           GL_TRAIT(1)  /* may span nodes */
#define GL_IS_NODE_RANGE            GL_TRAIT(2)  /* has a range of nodes */
#define GL_IS_SALLOC_SHELL          GL_TRAIT(3)  /* is from salloc */
#define GL_IS_HELD                  GL_TRAIT(4)  /* has a socket constraint */
#define GL_HAS_NO_TASK_COUNT        GL_TRAIT(5)  /* has no task count */
#define GL_HAS_UNEVEN_TASKS         GL_TRAIT(6)  /* may have unequal GPUs or tasks on its nodes */
#define GL_HAS_GPU_TOTAL            GL_TRAIT(7)  /* has a total of GPUs */
#define GL_HAS_GPUS_BY_SOCKET       GL_TRAIT(8)  /* has `--gpus-per-socket` */
#define GL_HAS_TYPED_GPUS_BY_TASK   GL_TRAIT(9)  /* has a typed `--gpus-per-task` beside `--cpus-per-gpu` */
#define GL_HAS_OTHER_GRES           GL_TRAIT(10) /* has another GRES */
#define GL_HAS_CPUS_BY_GPU          GL_TRAIT(11) /* has `--cpus-per-gpu` or gets `DefCpuPerGPU` */
#define GL_HAS_CPUS_BY_TASK         GL_TRAIT(12) /* counts CPUs by the task */
#define GL_HAS_IDLE_THREADS         GL_TRAIT(13) /* leaves threads of its cores idle */
#define GL_HAS_ODD_TASKS            GL_TRAIT(14) /* has an odd `-c` with SMT */
#define GL_LOSES_THREAD             GL_TRAIT(15) /* can lose a thread to the way Slurm counts memory by the CPU */
#define GL_STILL_LOSES_THREAD       GL_TRAIT(16) /* can lose that thread in spite of `--ntasks-per-socket` */
#define GL_HAS_LARGE_MEMORY_BY_GPU  GL_TRAIT(17) /* has more than its GPUs' share of memory */
#define GL_HAS_MEMORY_LIMIT_BY_CPU  GL_TRAIT(18) /* is under `MaxMemPerCPU` */
#define GL_HAS_ENFORCE_BINDING      GL_TRAIT(19) /* has `enforce-binding` */
#define GL_SPANS_SOCKETS            GL_TRAIT(20) /* is held to several sockets */
#define GL_HAS_SEVERAL_GPUS         GL_TRAIT(21) /* has several GPUs */
#define GL_HAS_SPARE_THREAD         GL_TRAIT(22) /* has `--gpus-per-task` and an odd count of one-CPU tasks with SMT */
#define GL_MAY_BE_OFFERED_MORE      GL_TRAIT(23) /* may be offered nodes where it needs more sockets */
#define GL_HAS_OWN_SOCKETS          GL_TRAIT(24) /* has a `--sockets-per-node` above 1 */
#define GL_COUNTS_EXTRA_NODES       GL_TRAIT(25) /* counts more nodes in its `--constraint` than it may have */
#define GL_HAS_RAISED_CPUS          GL_TRAIT(26) /* gets more CPUs by `MaxMemPerCPU` */
#define GL_HAS_FAR_CPUS             GL_TRAIT(27) /* has on every node more CPUs than fit beside its GPUs */
#define GL_HAS_OVERCOMMIT           GL_TRAIT(28) /* has `--overcommit` */
#define GL_HAS_UNEVEN_CPUS          GL_TRAIT(29) /* has CPUs that do not divide by its GPUs */
#define GL_HAS_CPUS_BELOW_DEFAULT   GL_TRAIT(30) /* has a `--cpus-per-gpu` below `DefCpuPerGPU` */
#define GL_HAS_NODE_LIST            GL_TRAIT(31) /* has `--nodelist` */
#define GL_HAS_TASKS_PER_CORE       GL_TRAIT(32) /* has `--ntasks-per-core` */
#define GL_HAS_IMPLIED_NODES        GL_TRAIT(33) /* has `-n` and `--ntasks-per-node` but no `-N` */
#define GL_HAS_CORE_PER_TASK        GL_TRAIT(34) /* is under `CR_ONE_TASK_PER_CORE` */
#define GL_HAS_THREADS              GL_TRAIT(35) /* has SMT */
#define GL_HAS_ONLY_TASK_TOTAL      GL_TRAIT(36) /* counts tasks only with `-n` */
#define GL_IS_ON_LEAST_LOADED       GL_TRAIT(37) /* is under `CR_LLN` or `LLN=YES` */
#define GL_HAS_TASKS_BY_SOCKET      GL_TRAIT(38) /* counts its tasks of `--gpus-per-task` by the socket */
#define GL_HAS_SPARE_TASKS          GL_TRAIT(39) /* has more tasks than its CPUs for each GPU have cores */
#define GL_HAS_MIXED_THREADS        GL_TRAIT(40) /* may get nodes with SMT and without */
#define GL_HAS_LOOSE_PLANES         GL_TRAIT(41) /* has `-m plane`, and fewer planes than it may get nodes */
#define GL_HAS_OPEN_TOTALS          GL_TRAIT(42) /* has a `--gpus` above its `-n`, and no `-N` */
#define GL_HAS_CPU_LIMIT_BY_NODE    GL_TRAIT(43) /* is under `MaxCPUsPerNode` */
#define GL_HAS_EVENED_TOTAL         GL_TRAIT(44) /* has a total of GPUs that the plugin divides among several nodes */
#define GL_HAS_OPEN_TASKS           GL_TRAIT(45) /* has no fixed count of tasks for a node */
#define GL_HAS_OPEN_CPUS_OF_GPU     GL_TRAIT(46) /* has counts that give no whole CPUs for each GPU of a node */
#define GL_HAS_TASKS_BY_GPU         GL_TRAIT(47) /* has `--ntasks-per-gpu` */
#define GL_MAY_GAIN_NODES           GL_TRAIT(48) /* has `--ntasks-per-node` and no total, and may land on MIG slices */
#define GL_HAS_CPUS_TWICE           GL_TRAIT(49) /* has a total of GPUs, and a `-c` above its CPUs for each */
#define GL_HAS_TOO_FEW_NODES        GL_TRAIT(50) /* has too few nodes for its total of GPUs, at its count for each */
#define GL_HAS_PART_OF_CORE         GL_TRAIT(51) /* has an odd count of CPUs with SMT under `CR_CPU` */
#define GL_HAS_RAISED_TASK_LIST     GL_TRAIT(52) /* has `--gpus-per-task`, and a `-c` that Slurm raises at submission */
#define GL_MAY_OUTGROW_TOTAL        GL_TRAIT(53) /* has an `-n` above its `--gpus`, and no `-N` */
#define GL_HAS_TASKS_PAST_SOCKET    GL_TRAIT(54) /* has tasks with more CPUs than the sockets of their GPUs */
#define GL_HAS_OWN_MEMORY_BY_GPU    GL_TRAIT(55) /* has `--mem-per-gpu` */
#define GL_MAY_SPREAD_FURTHER       GL_TRAIT(56) /* has `--spread-job` beside a total of GPUs or tasks, or `-m plane` */
#define GL_IS_ON_SWITCHES           GL_TRAIT(57) /* is under `topology/tree` */
#define GL_HAS_TOO_FEW_TASKS        GL_TRAIT(58) /* has fewer tasks than nodes, as after an update */
#define GL_HAS_GPUS_ONLY_BY_TASK    GL_TRAIT(59) /* has several GPUs by `--gpus-per-task`, and no `--gpus-per-node` */
#define GL_NAMES_GPU_TOTAL          GL_TRAIT(60) /* has `--gpus` */
#define GL_HAS_GPUS_BY_NO_TASKS     GL_TRAIT(61) /* has no task count, and gets `TresPerTask` in an update */
#define GL_HAS_TASKS_OF_ONE_NODE    GL_TRAIT(62) /* has `--ntasks-per-node`, and no `-N` or larger `-n` */
#define GL_HAS_TOO_MANY_NODES       GL_TRAIT(63) /* is updated to more nodes than its total of GPUs */
/* clang-format on */

uint64_t gl_traits_of(const struct gl_job *job, const struct gl_plan *plan);

/* Those that depend on no node and no hold. */
uint64_t gl_traits_of_form(const struct gl_form *form);

/* Those by which Slurm may give a job more than it asks for on this kind of node. */
uint64_t gl_traits_under_cap(const struct gl_form *form, const struct gl_kind *kind);

/* Those by which enforce-binding may give it CPUs for more tasks than it has, on so many nodes. */
uint64_t gl_traits_of_tasks(const struct gl_form *form, const struct gl_nodes *on, uint64_t nodes);

#endif
