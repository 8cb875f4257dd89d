/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The kinds of node that a job could use, but that its hold rules out: those on which it needs
 * another count of sockets, and under enforce-binding those without a choice of sockets. Kinds that
 * need the same count can be offered together, in place of all others. An offer of several nodes
 * without a constraint is joined by the kinds that need none.
 */
#ifndef GL_RULES_REWRITE_OTHER_KINDS_H
#define GL_RULES_REWRITE_OTHER_KINDS_H

#include "rules/cluster/room.h"
#include "rules/rewrite/job.h"

struct gl_other_kind {
    struct gl_nodes on;
    uint32_t sockets; /* to hold the job to there; 0 where Slurm cannot or need not be asked */
    bool needs_all;   /* the job takes every socket that has GPUs */
    bool only_joins;  /* the hold allows it, and it has no socket to choose */
    struct gl_node_share share;
};

/* It points into itself, the request's strings and the cluster. */
struct gl_other_kinds {
    struct gl_other_kind *kinds;
    size_t count;
    struct gl_site site;
    struct gl_request request; /* without the hold */
    struct gl_job job;
    struct gl_pool pool;
};

/* Enough of a job's other kinds to tell, without the job, when there is surely no room for it. */
struct gl_least_room {
    struct gl_node_share share;
    uint64_t shapes; /* a bit for each, by a hash that outlives the cluster */
    uint32_t nodes;
};

/*
 * request is the queued job, held or with an offer. No rule is looked at: an offer only narrows the
 * nodes that the caps have let the job have. Free the result, also if it has none.
 */
void gl_other_kinds_find(struct gl_other_kinds *others, const struct gl_cluster *cluster,
                         gl_hostlist_fn *hostlist, const struct gl_request *request,
                         const struct gl_tag *tag);
void gl_other_kinds_free(struct gl_other_kinds *others);

struct gl_least_room gl_other_kinds_least(const struct gl_other_kinds *others);
bool gl_room_may_have(const struct gl_room *room, const struct gl_least_room *least);

/* Claims room on nodes that the job may use, of the kinds that go with this count of sockets. */
bool gl_other_kinds_claim(const struct gl_other_kinds *others, uint32_t sockets,
                          struct gl_room *room);

/* The same with any count, which it leaves in *sockets. */
bool gl_other_kinds_choose(const struct gl_other_kinds *others, struct gl_room *room,
                           uint32_t *sockets);

/* A host list of the cluster's other nodes with GPUs, which lives as long as others; or NULL. */
const char *gl_other_kinds_exclusion(struct gl_other_kinds *others, uint32_t sockets);

#endif
