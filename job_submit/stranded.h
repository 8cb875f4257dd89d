/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Whether something that we added is what keeps a pending job from ever running. */
#ifndef GL_JOB_SUBMIT_STRANDED_H
#define GL_JOB_SUBMIT_STRANDED_H

#include "controller/take_back.h"

/*
 * Finds the least that must be taken back for the job to fit some partition, with its nodes and
 * limits. False if it fits as it is, or would not fit without us either. what->partition lives
 * until the shapes are next replaced.
 */
bool gl_stranded_find(const slurm_job_info_t *job, const struct gl_tag *tag,
                      struct gl_take_back *what);

#endif
