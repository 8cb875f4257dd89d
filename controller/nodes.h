/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The NodeName lines of a shapes file: the controller's answer, and what that leaves out. */
#ifndef GL_CONTROLLER_NODES_H
#define GL_CONTROLLER_NODES_H

#include <stdio.h>

#include "controller/compat.h"
#include "controller/shapes.h"
#include "rules/cluster/shapes_file.h"

struct gl_listed_node {
    struct gl_node_facts facts;          /* of this one node */
    bool away;                           /* it has not told this controller where its GPUs are */
    bool takes_jobs;                     /* it responds, and is in no reservation */
    bool hidden;                         /* it is from slurm.conf */
    bool in_gres_conf;                   /* its layout is from there */
    const struct gl_gpu_line *gpu_lines; /* its last line of gres.conf */
};

struct gl_node_list {
    struct gl_listed_node *nodes;
    size_t count;
    size_t room;         /* the controller answers with a blank for each node that it hides */
    struct gl_pool pool; /* for the strings that the controller's answer does not own */
    struct gl_shapes_query *query;
    const char *slurm_conf; /* the path */
    const char *cluster_name;
};

/*
 * Writes one line for each set of nodes that are alike, and frees the list, which starts with only
 * its last three members. Returns false if memory runs out.
 */
bool gl_write_nodes(struct gl_node_list *list, const node_info_msg_t *nodes,
                    const partition_info_msg_t *partitions, FILE *out);

/* Replaces the room, from an answer with SHOW_DETAIL. Without memory it has fewer nodes. */
void gl_room_read(struct gl_room *room, const node_info_msg_t *nodes);

/* The two steps below pass over a file that cannot be read, and need the list sorted by name. */

/* Appends the cloud nodes of slurm.conf that the list lacks: 22.05 hides those that are off. */
void gl_add_hidden_nodes(struct gl_node_list *list, const partition_info_msg_t *partitions);

/* Gives a layout to each node whose lines of gres.conf agree with what the controller says. */
void gl_read_gres_conf(struct gl_node_list *list);

#endif
