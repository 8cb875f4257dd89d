/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "rules/cluster/candidates.h"

#include <string.h>

#include "common/arithmetic.h"
#include "rules/cluster/constraint.h"

/* Bounds the work that a job's own text can cause. */
enum {
    MAX_UNKNOWN_PARTITIONS = 256,
    MAX_NAMED_NODES = 1 << 17
};

/* How many nodes of each group -w or -x names. */
struct tally {
    const struct gl_cluster *cluster;
    uint32_t *by_group;
    uint32_t total;
};

struct search {
    const struct gl_cluster *cluster;
    const struct gl_request *request;
    uint32_t most_nodes;
    struct gl_pool *pool;
    struct tally listed;
    struct tally excluded;
    bool uncertain;
    struct gl_candidate *found;
    size_t count;
};

static bool count_node(const char *name, void *context)
{
    struct tally *tally = context;
    const struct gl_node *node = gl_cluster_node(tally->cluster, name);

    if (node)
        tally->by_group[node->group - tally->cluster->groups]++;
    return ++tally->total < MAX_NAMED_NODES;
}

static bool take_tally(struct search *search, gl_hostlist_fn *hostlist, const char *list,
                       struct tally *tally)
{
    if (!list || !*list)
        return true;
    tally->cluster = search->cluster;
    tally->by_group =
        gl_pool_alloc(search->pool, search->cluster->group_count, sizeof *tally->by_group);
    return tally->by_group && hostlist(list, count_node, tally);
}

static uint32_t tally_of(const struct tally *tally, const struct gl_group *group)
{
    return tally->by_group
               ? (uint32_t)gl_min(tally->by_group[group - tally->cluster->groups], group->nodes)
               : 0;
}

static void select_groups(const struct search *search, struct gl_candidate *candidate)
{
    const struct gl_cluster *cluster = search->cluster;
    const char *constraint = search->request->constraint;
    uint64_t most = gl_stricter(search->most_nodes, candidate->partition->max_nodes);
    /* From 23.02, a list that is longer than the node count is one to choose from. */
    bool choose = search->most_nodes && search->listed.total > search->most_nodes;
    bool only_listed = most && search->listed.total >= most;

    candidate->required = choose ? 0 : search->listed.total;
    for (size_t i = 0; i < cluster->group_count; i++) {
        const struct gl_group *group = &cluster->groups[i];
        uint32_t listed = tally_of(&search->listed, group);
        uint32_t nodes = only_listed ? listed : group->nodes - tally_of(&search->excluded, group);

        if (!nodes || !gl_span_in_list(gl_span_of(candidate->partition->name), group->partitions) ||
            (constraint &&
             !gl_constraint_admits(constraint, group->features, &candidate->uncertain)))
            continue;
        gl_node_set_add(candidate->sets, group, nodes);
        candidate->sets[group->shape->index].required += choose ? 0 : listed;
    }
    candidate->set_count = gl_node_set_compact(candidate->sets, cluster->shape_count);
}

static void add(struct search *search, const struct gl_partition *partition)
{
    const struct gl_request *request = search->request;
    bool selective = partition->set_count && ((request->constraint && *request->constraint) ||
                                              search->listed.by_group || search->excluded.by_group);
    struct gl_candidate candidate = {
        .partition = partition,
        .qos = request->qos,
        .sets = gl_pool_alloc(search->pool,
                              selective ? search->cluster->shape_count : partition->set_count,
                              sizeof *candidate.sets),
        .set_count = partition->set_count,
        .uncertain = search->uncertain};

    search->found = gl_pool_grow(search->pool, search->found, search->count, sizeof candidate);
    if (search->pool->exhausted)
        return;
    if (selective)
        select_groups(search, &candidate);
    else if (partition->set_count)
        memcpy(candidate.sets, partition->sets, partition->set_count * sizeof *candidate.sets);
    search->found[search->count++] = candidate;
}

static void add_unknown(struct search *search, struct gl_span name)
{
    struct gl_partition *partition = gl_pool_alloc(search->pool, 1, sizeof *partition);

    if (!partition)
        return;
    partition->name = gl_pool_string(search->pool, name);
    add(search, partition);
}

static bool is_found(const struct search *search, const struct gl_partition *partition)
{
    for (size_t i = 0; i < search->count; i++) {
        if (search->found[i].partition == partition)
            return true;
    }
    return false;
}

size_t gl_candidates_find(const struct gl_cluster *cluster, gl_hostlist_fn *hostlist,
                          const struct gl_request *request, uint32_t most_nodes,
                          struct gl_pool *pool, struct gl_candidate **candidates)
{
    struct search search = {.cluster = cluster,
                            .request = request,
                            .most_nodes = most_nodes,
                            .pool = pool,
                            .uncertain = request->reservation && *request->reservation};
    const char *names = request->partitions ? request->partitions : request->default_partition;
    size_t unknown = 0;

    if (cluster)
        search.uncertain |= !take_tally(&search, hostlist, request->nodelist, &search.listed) ||
                            !take_tally(&search, hostlist, request->exclude, &search.excluded);
    for (struct gl_span rest = gl_span_of(names ? names : ""); rest.start && !pool->exhausted;) {
        struct gl_span name = gl_span_cut(&rest, ',');
        const struct gl_partition *partition = cluster ? gl_cluster_partition(cluster, name) : NULL;

        /* Slurm passes over empty names, unless there is no other. */
        if ((!name.length && (rest.start || search.count)) || is_found(&search, partition))
            continue;
        if (partition)
            add(&search, partition);
        else if (unknown++ < MAX_UNKNOWN_PARTITIONS)
            add_unknown(&search, name);
    }
    *candidates = search.found;
    return pool->exhausted ? 0 : search.count;
}

bool gl_candidate_allows(const struct gl_candidate *candidate, const struct gl_usage *usage)
{
    return !candidate->partition->max_nodes || usage->nodes <= candidate->partition->max_nodes;
}
