/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The variables by which a choice gets from a client to the nodes. Each starts with SLURM_, since
 * only those outlive --export=NONE. The controller's own is GL_TAG_VARIABLE.
 */
#ifndef GL_SPANK_VARIABLES_H
#define GL_SPANK_VARIABLES_H

#include "common/tag.h"

/* The user's own. */
#define GL_USER_VARIABLE "SLURM_GPU_LOCALITY"

/* The value of GL_USER_VARIABLE that the job's option won over. In a step, only another counts. */
#define GL_OUTRANKED_VARIABLE "SLURM_GPU_LOCALITY_OUTRANKED"

/* What was typed for this step. */
#define GL_STEP_VARIABLE "SLURM_GPU_LOCALITY_STEP"

/* What the user chose for the job, as sbatch and salloc export it. It serves where no tag does. */
#define GL_JOB_VARIABLE "SLURM_SPANK_" GL_CONTROL_CHOICE

/* The same for each part of a heterogeneous job, each ended by ';'. */
#define GL_BY_PART_VARIABLE "SLURM_GPU_LOCALITY_BY_PART"

/* Set in a job that was started from a batch script, and is not one itself. */
#define GL_NESTED_VARIABLE "SLURM_GPU_LOCALITY_NESTED"

/* Set in a step of several parts. Slurm's SLURM_HET_SIZE is only for a job of several. */
#define GL_PARTS_VARIABLE "SLURM_GPU_LOCALITY_PARTS"

/* Set if srun has not fetched the job's tag. A node asks for it if the step has GPUs there. */
#define GL_ASK_VARIABLE "SLURM_GPU_LOCALITY_ASK"

/* Set by a salloc that names GPUs. Slurm has no variable for --gres. */
#define GL_ALLOCATED_VARIABLE "SLURM_GPU_LOCALITY_ALLOCATED"

/* Set if the user gave --cpu-bind. srun also derives a type from --hint and others. */
#define GL_CPU_BIND_VARIABLE "SLURM_GPU_LOCALITY_CPU_BIND"

/* What a task is told about itself. These start anew in each step, and so need no SLURM_. */
#define GL_TASK_LEVEL "GPU_LOCALITY_LEVEL"
#define GL_TASK_GPU "GPU_LOCALITY_GPU"
#define GL_TASK_PCI "GPU_LOCALITY_PCI"
#define GL_TASK_SOCKET "GPU_LOCALITY_SOCKET"
#define GL_TASK_NUMA "GPU_LOCALITY_NUMA"
#define GL_TASK_NIC "GPU_LOCALITY_NIC"
#define GL_TASK_LOCAL "GPU_LOCALITY_LOCAL"

/* What the flag nic sets; and a copy, by which a nested client knows that the value is ours. */
#define GL_UCX_VARIABLE "UCX_NET_DEVICES"
#define GL_OWN_UCX_VARIABLE "SLURM_GPU_LOCALITY_UCX"

#endif
