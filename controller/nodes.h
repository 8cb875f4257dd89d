/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The NodeName lines of a shapes file. */
#ifndef GL_CONTROLLER_NODES_H
#define GL_CONTROLLER_NODES_H

#include <stdio.h>

#include "controller/compat.h"
#include "rules/cluster/cluster.h"

/* One line for each set of nodes that are alike. known may be NULL. False if memory runs out. */
bool gl_write_nodes(const node_info_msg_t *nodes, const struct gl_cluster *known, FILE *out);

#endif
