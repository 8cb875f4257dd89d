/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The stages of a decision, in the order in which gl_decide runs them. Any of them may refuse. */
#ifndef GL_RULES_REWRITE_STAGES_H
#define GL_RULES_REWRITE_STAGES_H

#include "rules/rewrite/draft.h"

/* policy.c: each venue's settings, the mode and the level. A rehearsal enforces Mode=audit. */
void gl_find_policy(struct gl_draft *draft, struct gl_pool *pool, bool rehearsal);

/* placement.c: -N1, and TasksPerNode=pack. */
void gl_place_nodes(struct gl_draft *draft);

/* sockets.c: how many sockets the job is to have on each node. */
void gl_plan_sockets(struct gl_draft *draft);

/* placement.c: TasksPerNode=auto. */
void gl_spread_tasks(struct gl_draft *draft);

/* sizing.c: CpusPerGpu and MemPerGpu. */
void gl_size(struct gl_draft *draft);

/* socket_hold.c: the options that keep the job to the planned sockets. */
void gl_hold_sockets(struct gl_draft *draft);

/* gpu_count.c */
void gl_keep_gpu_count(struct gl_draft *draft);

/* part_cores.c: for a changed job that is not held to sockets. */
void gl_avoid_lost_thread(struct gl_draft *draft);

/* caps.c */
void gl_enforce_caps(struct gl_draft *draft);

/* What the stages ask of each other. */

bool gl_within_caps(const struct gl_draft *draft);

/* Whether a node's part of the job fits on the planned sockets of this shape. */
bool gl_fits_sockets(const struct gl_draft *draft, const struct gl_venue *venue,
                     const struct gl_shape *shape);

/* part_cores.c: for a job that has enforce-binding. */
void gl_avoid_part_cores(struct gl_draft *draft);

/* part_cores.c: --ntasks-per-core=1 with a -c of no whole cores, which Slurm cannot hold. */
bool gl_tasks_own_part_cores(const struct gl_draft *draft);

/* part_cores.c: the job must have its memory as --mem, if it is to have any from us. */
bool gl_mem_per_gpu_is_refused(const struct gl_draft *draft);

/* part_cores.c: the same, and only because it is held to sockets. */
bool gl_held_mem_per_gpu_is_refused(const struct gl_draft *draft);

/* misfit.c: appends what the job needs, and what the venue's best node or socket has. */
void gl_tell_node_misfit(const struct gl_draft *draft, const struct gl_venue *venue,
                         struct gl_message *message);
void gl_tell_socket_misfit(const struct gl_draft *draft, const struct gl_venue *venue,
                           struct gl_message *message);

#endif
