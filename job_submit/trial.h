/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Whether a queued job could run by our count, once some of our additions are taken back. */
#ifndef GL_JOB_SUBMIT_TRIAL_H
#define GL_JOB_SUBMIT_TRIAL_H

#include "controller/take_back.h"
#include "rules/rewrite/decision.h"

struct gl_trial {
    const struct gl_site *site;
    const job_desc_msg_t *job;
    const struct gl_tag *tag;
    const job_desc_msg_t *update; /* that the job is tried after; it may change nothing */
};

/* The additions that are on the job, less the place that a strict one keeps. */
unsigned gl_trial_may_go(const struct gl_trial *trial);

/* Adds to an update what takes that back. Returns whether our count of tasks on a node must go. */
bool gl_trial_take_back(const struct gl_trial *trial, const struct gl_take_back *what,
                        job_desc_msg_t *update);

/* Each partition has its own defaults. If the job can run in any, what gets the best one. */
enum gl_prospect gl_trial_without(const struct gl_trial *trial, struct gl_take_back *what);

/* Adds to what the least that must also go for the best prospect, which it returns. */
enum gl_prospect gl_trial_find_least(const struct gl_trial *trial, struct gl_take_back *what);

/* The last resort: all goes, and the job gets the fewest nodes on which it can run, if any. */
bool gl_trial_find_nodes(const struct gl_trial *trial, struct gl_take_back *what);

#endif
