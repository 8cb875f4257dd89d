/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A job's --constraint, as a test of one node's features. */
#ifndef GL_RULES_CLUSTER_CONSTRAINT_H
#define GL_RULES_CLUSTER_CONSTRAINT_H

#include <stdbool.h>

/*
 * Whether a node with these features, a comma list, can be part of the job. Counts and brackets
 * speak of the job as a whole: for those, and for anything malformed, every node that might serve
 * is admitted, and *uncertain is set.
 */
bool gl_constraint_admits(const char *constraint, const char *features, bool *uncertain);

#endif
