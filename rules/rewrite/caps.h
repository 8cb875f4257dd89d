/* SPDX-License-Identifier: GPL-2.0-or-later */
/* RequireGpu, MaxCpusPerGpu and MaxMemPerGpu, against the most that Slurm could give a job. */
#ifndef GL_RULES_REWRITE_CAPS_H
#define GL_RULES_REWRITE_CAPS_H

#include "rules/rewrite/plan.h"

/* Whether the job would pass a cap on some count of these nodes. */
bool gl_passes_cap(const struct gl_job *job, const struct gl_form *form,
                   const struct gl_kind *kind);

/*
 * Refuses a job that would pass a cap. With may_exclude, one that does so only on some nodes has
 * those marked as excluded instead. It then returns true: the job is to be planned anew.
 */
bool gl_enforce_caps(struct gl_job *job, const struct gl_form *form, bool may_exclude,
                     struct gl_decision *decision);

/* A cap that the job could pass on more nodes than it has tasks; else a cause with no name. */
struct gl_cause gl_cap_passed_on_extra_nodes(const struct gl_job *job, const struct gl_form *form);

/* A cap on CPUs or memory, on some usable kind or where the job seems to fit none; or no name. */
struct gl_cause gl_cap_on_size(const struct gl_job *job);

/*
 * The caps count no more nodes than a job has tasks or GPUs. A submission has its range cut to
 * those, but an update has not. Returns the end that it needs for that; 0 if it needs none.
 */
uint32_t gl_capped_range(const struct gl_job *job);

struct gl_risk {
    size_t open_kinds;         /* on which the job may land, and passes no cap */
    struct gl_cause by_spread; /* a cap that it could pass by the way Slurm spreads it */
};

struct gl_risk gl_risk_of_caps(const struct gl_job *job, const struct gl_form *form);

#endif
