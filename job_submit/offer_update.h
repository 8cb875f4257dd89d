/* SPDX-License-Identifier: GPL-2.0-or-later */
/* For job_modify: an update of a job that has an offer of other nodes. */
#ifndef GL_JOB_SUBMIT_OFFER_UPDATE_H
#define GL_JOB_SUBMIT_OFFER_UPDATE_H

#include "common/tag.h"
#include "job_submit/slurmctld.h"

/* For an update of ours: "release" may have read the job before it got its offer. */
void gl_offer_update_complete(job_desc_msg_t *update, struct job_record *job);

/* One update passes by each record of an array. This takes off what was added for the one before.
 */
void gl_offer_update_reset(job_desc_msg_t *update);

/*
 * Leaves the job's copy only its own excluded nodes, since the update must hold once the offer is
 * over. Returns the list as it was, for gl_offer_update_finish; NULL if there is no offer.
 */
char *gl_offer_update_begin(job_desc_msg_t *job, const struct gl_tag *tag);

/* An update that takes the hold off ends the offer; any other keeps it whole. Frees excluded. */
void gl_offer_update_finish(const job_desc_msg_t *job, const struct gl_tag *tag, char *excluded,
                            job_desc_msg_t *update);

#endif
