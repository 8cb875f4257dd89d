/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Offers held jobs the kinds of node that their holds rule out, by priority, while those have room.
 * All that must outlast a restart is in the jobs' tags. Only the thread that sends RPCs calls
 * these.
 */
#ifndef GL_JOB_SUBMIT_OFFERS_H
#define GL_JOB_SUBMIT_OFFERS_H

#include <slurm/slurm.h>

#include "common/tag.h"
#include "rules/cluster/room.h"

/* Each time that a job with a tag has been read. kind is the same for jobs that ask for the same.
 */
void gl_offers_note(const slurm_job_info_t *job, const struct gl_tag *tag, uint16_t kind);

/* Where the next answer about the nodes is to leave what is free; NULL while no job needs that. */
struct gl_room *gl_offers_room(void);

/* Whether such an answer is needed even if no node has changed. */
bool gl_offers_need_room(void);

/* After each answer about the nodes, with or without that. */
void gl_offers_note_answer(bool has_room);

void gl_offers_poll(void);

#endif
