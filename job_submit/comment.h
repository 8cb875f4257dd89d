/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Keeps a job's tag in its AdminComment, whatever the site writes there. */
#ifndef GL_JOB_SUBMIT_COMMENT_H
#define GL_JOB_SUBMIT_COMMENT_H

#include "common/tag.h"
#include "job_submit/slurmctld.h"

/* For init: learns whether another job_submit plugin runs after this one. */
void gl_comment_start(void);

/* Whether one does, so that a job without a tag may yet be ours. */
bool gl_comment_may_be_lost(void);

/* For job_submit. A later plugin may overwrite the tag, so then the job gets a spare copy. */
void gl_comment_keep_spare(job_desc_msg_t *job);

enum gl_update_kind {
    GL_UPDATE_OTHER,    /* someone else's, or ours in the owner's name */
    GL_UPDATE_OURS,     /* it changes no size, so no cap bears on it */
    GL_UPDATE_QUESTION, /* gl_comment_ask_for_spare's, and to be refused */
};

/* For job_modify: puts the job's tag into the AdminComment that the update would write. */
enum gl_update_kind gl_comment_keep_tag(job_desc_msg_t *update, struct job_record *job,
                                        uint32_t submit_uid);

/*
 * For the thread: reads the spare tag of a job that has lost its own. The tag points into text.
 * Only job_modify can see it, so this sends an update that the hook refuses.
 */
bool gl_comment_ask_for_spare(const slurm_job_info_t *job, struct gl_message *text,
                              struct gl_tag *tag);

#endif
