/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The last step of parsing a cluster: gives each reservation its nodes, in groups of their own. */
#ifndef GL_RULES_CLUSTER_RESERVATIONS_H
#define GL_RULES_CLUSTER_RESERVATIONS_H

#include "rules/cluster/shapes_file.h"

/* The lines of one reservation stand together, and their strings are in the cluster's pool. */
bool gl_reservations_build(struct gl_cluster *cluster, const struct gl_reservation_facts *lines,
                           size_t line_count, gl_hostlist_fn *hostlist, struct gl_message *error);

#endif
