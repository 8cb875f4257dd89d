/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Where a job could run: its partitions, and in each the nodes that it could get. */
#ifndef GL_RULES_REWRITE_VENUES_H
#define GL_RULES_REWRITE_VENUES_H

#include "rules/rewrite/draft.h"

/*
 * Fills in the draft's venues, but for their settings, in memory from the pool. A partition that
 * the cluster does not know is a venue without stock. Returns false if memory runs out.
 */
bool gl_venues_find(struct gl_draft *draft, struct gl_pool *pool);

/* Whether the job could start on what is in service, using only the stock that is admitted. */
typedef bool gl_admit_fn(const struct gl_draft *draft, const struct gl_venue *venue,
                         const struct gl_shape *shape, const void *context);
bool gl_venue_suffices(const struct gl_draft *draft, const struct gl_venue *venue, uint64_t nodes,
                       gl_admit_fn *admit, const void *context);

/* Admits the shapes that hold a gl_part. */
gl_admit_fn gl_shape_holds_part;

/* After a rewrite that rules nodes out: keeps the stock that is admitted. */
void gl_venues_narrow(struct gl_draft *draft, gl_admit_fn *admit, const void *context);

#endif
