/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What the targets that read node shapes share. */
#ifndef GL_TESTS_FUZZ_CLUSTER_INPUT_H
#define GL_TESTS_FUZZ_CLUSTER_INPUT_H

#include "rules/cluster/cluster.h"

/* A comma list of short names. Ranges are libslurm's work, and no code of ours. */
gl_hostlist_fn gl_fuzz_hostlist;

/* The text is refused with a cause, which gives NULL, or its counts add up. */
struct gl_cluster *gl_fuzz_cluster(struct gl_span shapes, const struct gl_rules *rules);

#endif
