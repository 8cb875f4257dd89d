/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The updates that offer a held job other kinds of node, and that withdraw the offer. An offer
 * changes the counts by the socket, and adds all remaining kinds to the end of the job's excluded
 * nodes. Required nodes would not do: Slurm reads those, in an update of a job that has just
 * started, as an order to shrink it.
 *
 * As in take_back.h, fields that the update already has are left alone, and gl_take_back_free frees
 * the new strings.
 */
#ifndef GL_CONTROLLER_OFFER_H
#define GL_CONTROLLER_OFFER_H

#include <slurm/slurm.h>

#include "common/tag.h"

/* Also notes the offer in the tag. sockets is 0 for no constraint. Only an operator may send it. */
void gl_offer_make(const job_desc_msg_t *job, uint32_t sockets, const char *exclusion,
                   struct gl_tag *tag, job_desc_msg_t *update);

/* Where the offer's nodes begin in the excluded ones; NULL if there is none, or an update ended it.
 */
const char *gl_offer_exclusion(const char *excluded, const struct gl_tag *tag);

/* The job's own excluded nodes, from Slurm's allocator. */
char *gl_offer_own_exclusion(const char *excluded, const struct gl_tag *tag);

/* Puts the hold back as it was, as far as the update does not take it off. */
void gl_offer_withdraw(const job_desc_msg_t *job, const struct gl_tag *tag, job_desc_msg_t *update);

/* The rest, which only an operator may send. It takes the offer out of the tag. */
void gl_offer_forget(struct gl_tag *tag, job_desc_msg_t *update);

#endif
