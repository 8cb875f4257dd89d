/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What is true of a job as planned, on some node that it could get. The quirks apply by these. */
#ifndef GL_RULES_REWRITE_TRAITS_H
#define GL_RULES_REWRITE_TRAITS_H

#include "rules/rewrite/plan.h"

#define GL_TRAIT(bit) (UINT64_C(1) << (bit))
/* clang-format off */
#define GL_IS_ONE_NODE              GL_TRAIT(0)
#define GL_MAY_SPAN_NODES           GL_TRAIT(1)
#define GL_IS_NODE_RANGE            GL_TRAIT(2)
#define GL_IS_SALLOC_SHELL          GL_TRAIT(3)
#define GL_IS_HELD                  GL_TRAIT(4)
#define GL_HAS_NO_TASK_COUNT        GL_TRAIT(5)
#define GL_HAS_UNEVEN_TASKS         GL_TRAIT(6)
#define GL_HAS_GPU_TOTAL            GL_TRAIT(7)
#define GL_HAS_GPUS_BY_SOCKET       GL_TRAIT(8)
#define GL_HAS_TYPED_GPUS_BY_TASK   GL_TRAIT(9)
#define GL_HAS_OTHER_GRES           GL_TRAIT(10)
#define GL_HAS_CPUS_BY_GPU          GL_TRAIT(11) /* --cpus-per-gpu, or DefCpuPerGPU */
#define GL_HAS_CPUS_BY_TASK         GL_TRAIT(12) /* neither */
#define GL_HAS_IDLE_THREADS         GL_TRAIT(13)
#define GL_HAS_ODD_TASKS            GL_TRAIT(14) /* with SMT, a -c above 1 that is no count of whole cores */
#define GL_LOSES_THREAD             GL_TRAIT(15) /* with SMT and memory by the CPU, as Slurm counts free CPUs */
#define GL_STILL_LOSES_THREAD       GL_TRAIT(16) /* also with --ntasks-per-socket */
#define GL_HAS_LARGE_MEMORY_BY_GPU  GL_TRAIT(17) /* more than a node has for each of its GPUs */
#define GL_HAS_MEMORY_LIMIT_BY_CPU  GL_TRAIT(18) /* MaxMemPerCPU */
#define GL_HAS_ENFORCE_BINDING      GL_TRAIT(19)
#define GL_SPANS_SOCKETS            GL_TRAIT(20)
#define GL_HAS_SEVERAL_GPUS         GL_TRAIT(21)
#define GL_HAS_SPARE_THREAD         GL_TRAIT(22) /* with SMT and --gpus-per-task, odd tasks of one CPU */
#define GL_MAY_BE_OFFERED_MORE      GL_TRAIT(23) /* sockets than it is held to, on nodes of another kind */
#define GL_HAS_OWN_SOCKETS          GL_TRAIT(24) /* --sockets-per-node */
#define GL_COUNTS_EXTRA_NODES       GL_TRAIT(25) /* in its --constraint, more than it may have */
#define GL_HAS_RAISED_CPUS          GL_TRAIT(26) /* by Slurm, for its memory */
#define GL_HAS_FAR_CPUS             GL_TRAIT(27) /* on every node, more than fit beside its GPUs */
#define GL_HAS_OVERCOMMIT           GL_TRAIT(28)
#define GL_HAS_UNEVEN_CPUS          GL_TRAIT(29) /* on a node, they do not divide by its GPUs */
#define GL_HAS_CPUS_BELOW_DEFAULT   GL_TRAIT(30) /* a --cpus-per-gpu below DefCpuPerGPU */
#define GL_HAS_NODE_LIST            GL_TRAIT(31)
#define GL_HAS_TASKS_PER_CORE       GL_TRAIT(32)
#define GL_HAS_IMPLIED_NODES        GL_TRAIT(33) /* by -n and --ntasks-per-node, without -N */
#define GL_HAS_CORE_PER_TASK        GL_TRAIT(34) /* by CR_ONE_TASK_PER_CORE */
#define GL_HAS_THREADS              GL_TRAIT(35) /* it uses several of each core */
#define GL_HAS_ONLY_TASK_TOTAL      GL_TRAIT(36) /* -n, and nothing that fixes those of a node */
#define GL_IS_ON_LEAST_LOADED       GL_TRAIT(37)
#define GL_HAS_TASKS_BY_SOCKET      GL_TRAIT(38) /* several, which Slurm derives from --gpus-per-task */
#define GL_HAS_SPARE_TASKS          GL_TRAIT(39) /* more than the cores that its GPUs bring */
#define GL_HAS_MIXED_THREADS        GL_TRAIT(40) /* its other nodes may have fewer on a core */
#define GL_HAS_LOOSE_PLANES         GL_TRAIT(41) /* -m plane, and too few planes for its most nodes */
#define GL_HAS_OPEN_TOTALS          GL_TRAIT(42) /* a --gpus above its -n, and no count of nodes */
#define GL_HAS_CPU_LIMIT_BY_NODE    GL_TRAIT(43) /* MaxCPUsPerNode */
#define GL_HAS_EVENED_TOTAL         GL_TRAIT(44) /* of GPUs, by a --gpus-per-node that is no part of a hold */
#define GL_HAS_OPEN_TASKS           GL_TRAIT(45) /* nothing fixes how many a node gets */
#define GL_HAS_TASKS_BY_GPU_TOTAL   GL_TRAIT(46) /* --ntasks-per-gpu, and no count of GPUs for a node */
#define GL_HAS_TASKS_BY_GPU         GL_TRAIT(47)
#define GL_MAY_GAIN_NODES           GL_TRAIT(48) /* by --ntasks-per-node alone, on nodes that it is not sized for */
#define GL_HAS_CPUS_TWICE           GL_TRAIT(49) /* a -c above its CPUs for each GPU, and no count of GPUs for a node */
#define GL_HAS_TOO_FEW_NODES        GL_TRAIT(50) /* for its total of GPUs, at its count for each */
#define GL_HAS_PART_OF_CORE         GL_TRAIT(51) /* under CR_CPU, an odd count of CPUs with SMT */
#define GL_HAS_RAISED_TASK_LIST     GL_TRAIT(52) /* --gpus-per-task, and a -c that Slurm raises at submission */
#define GL_MAY_OUTGROW_TOTAL        GL_TRAIT(53) /* an -n above its --gpus, and no count of nodes */
#define GL_HAS_TASKS_PAST_SOCKET    GL_TRAIT(54) /* the sockets of a node's GPUs lack the CPUs of its tasks */
#define GL_HAS_OWN_MEMORY_BY_GPU    GL_TRAIT(55)
#define GL_SPREADS_TOTAL            GL_TRAIT(56) /* --spread-job, and no count of GPUs for a node */
#define GL_IS_ON_SWITCHES           GL_TRAIT(57)
#define GL_HAS_TOO_FEW_TASKS        GL_TRAIT(58) /* for its nodes, as after an update */
#define GL_HAS_GPUS_ONLY_BY_TASK    GL_TRAIT(59) /* several, and no --gpus-per-node */
#define GL_NAMES_GPU_TOTAL          GL_TRAIT(60) /* --gpus */
#define GL_HAS_GPUS_BY_NO_TASKS     GL_TRAIT(61) /* an update gave --gpus-per-task to a job with no task count */
#define GL_HAS_TASKS_OF_ONE_NODE    GL_TRAIT(62) /* --ntasks-per-node, and no count that needs more */
#define GL_HAS_TOO_MANY_NODES       GL_TRAIT(63) /* for its total of GPUs, as after an update */
/* clang-format on */

uint64_t gl_traits_of(const struct gl_job *job, const struct gl_plan *plan);

/* Those that depend on no node and no hold. */
uint64_t gl_traits_of_form(const struct gl_form *form);

/* Those by which Slurm may give a job more than it asks for on this kind of node. */
uint64_t gl_traits_under_cap(const struct gl_form *form, const struct gl_kind *kind);

/* Those by which enforce-binding may give it CPUs for more tasks than it has, on so many nodes. */
uint64_t gl_traits_of_tasks(const struct gl_form *form, const struct gl_nodes *on, uint64_t nodes);

#endif
