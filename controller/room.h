/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Reads what is free from a controller's answer about its nodes, asked for with SHOW_DETAIL. */
#ifndef GL_CONTROLLER_ROOM_H
#define GL_CONTROLLER_ROOM_H

#include <slurm/slurm.h>

#include "rules/cluster/room.h"

/* Replaces the room. Without memory it has fewer nodes. */
void gl_room_read(struct gl_room *room, const node_info_msg_t *nodes);

#endif
