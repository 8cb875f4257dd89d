/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "rules/rewrite/venues.h"

#include <string.h>

#include "common/arithmetic.h"
#include "rules/cluster/constraint.h"
#include "rules/rewrite/load.h"

/* Bounds the work that a job's own text can cause. */
enum {
    MAX_PARTITIONS = 256,
    MAX_NAMED_NODES = 1 << 17
};

/* How many nodes of each group -w or -x names. */
struct tally {
    const struct gl_cluster *cluster;
    uint32_t *by_group;
    uint32_t total;
};

struct named_nodes {
    struct tally listed;
    struct tally excluded;
    bool unclear;
};

static bool count_node(const char *name, void *context)
{
    struct tally *tally = context;
    const struct gl_node *node = gl_cluster_node(tally->cluster, name);

    if (node)
        tally->by_group[node->group - tally->cluster->groups]++;
    return ++tally->total < MAX_NAMED_NODES;
}

static bool take_tally(const struct gl_site *site, const char *list, struct gl_pool *pool,
                       struct tally *tally)
{
    if (!list || !*list)
        return true;
    tally->cluster = site->cluster;
    tally->by_group = gl_pool_alloc(pool, site->cluster->group_count, sizeof *tally->by_group);
    return tally->by_group && site->hostlist(list, count_node, tally);
}

static uint32_t tally_of(const struct tally *tally, const struct gl_group *group)
{
    return tally->by_group
               ? (uint32_t)gl_min(tally->by_group[group - tally->cluster->groups], group->nodes)
               : 0;
}

static void select_groups(const struct gl_draft *draft, const struct named_nodes *named,
                          struct gl_venue *venue)
{
    const struct gl_cluster *cluster = draft->site->cluster;
    const char *constraint = draft->request->constraint;
    /* From 23.02, a list that is longer than the node count is one to choose from. */
    bool choose = draft->demand.max_nodes && named->listed.total > draft->demand.max_nodes;

    venue->required = choose ? 0 : named->listed.total;
    bool only_listed = choose || venue->required >= gl_nodes_most(draft, venue);
    for (size_t i = 0; i < cluster->group_count; i++) {
        const struct gl_group *group = &cluster->groups[i];
        uint32_t listed = tally_of(&named->listed, group);
        uint32_t nodes = only_listed ? listed : group->nodes - tally_of(&named->excluded, group);

        if (!nodes || !gl_span_in_list(gl_span_of(venue->partition->name), group->partitions) ||
            (constraint && !gl_constraint_admits(constraint, group->features, &venue->uncertain)))
            continue;
        gl_node_set_add(venue->sets, group, nodes);
        venue->sets[group->shape->index].required += choose ? 0 : listed;
    }
    venue->set_count = cluster->shape_count;
}

static bool find_stock(const struct gl_draft *draft, const struct named_nodes *named,
                       struct gl_pool *pool, struct gl_venue *venue)
{
    const struct gl_request *request = draft->request;
    const struct gl_partition *partition = venue->partition;
    bool selective = (request->constraint && *request->constraint) || named->listed.by_group ||
                     named->excluded.by_group;

    venue->sets =
        gl_pool_alloc(pool, selective ? draft->site->cluster->shape_count : partition->set_count,
                      sizeof *venue->sets);
    if (!venue->sets)
        return false;
    venue->uncertain = named->unclear || (request->reservation && *request->reservation);
    if (selective) {
        select_groups(draft, named, venue);
    } else {
        venue->set_count = partition->set_count;
        memcpy(venue->sets, partition->sets, partition->set_count * sizeof *venue->sets);
    }

    struct gl_part least = gl_part_least(draft, venue);
    for (struct gl_node_set *sets = venue->sets; sets < venue->sets + venue->set_count; sets++) {
        if (sets->nodes && !gl_load_fits(draft, partition, sets->shape, least))
            sets->nodes = 0;
        venue->nodes += sets->nodes;
    }
    venue->set_count = gl_node_set_compact(venue->sets, venue->set_count);
    return true;
}

static const struct gl_partition *unknown_partition(struct gl_span name, struct gl_pool *pool)
{
    struct gl_partition *partition = gl_pool_alloc(pool, 1, sizeof *partition);

    if (partition)
        partition->name = gl_pool_string(pool, name);
    return partition;
}

static bool is_listed(const struct gl_draft *draft, const struct gl_partition *partition)
{
    for (size_t i = 0; i < draft->venue_count; i++) {
        if (draft->venues[i].partition == partition)
            return true;
    }
    return false;
}

static void add_venue(struct gl_draft *draft, const struct gl_venue *venue)
{
    size_t place = draft->venue_count++;

    if (venue->set_count) {
        draft->venues[place] = draft->venues[draft->open_count];
        place = draft->open_count++;
        draft->whole_nodes |= gl_venue_gives_nodes(draft, venue);
    }
    draft->venues[place] = *venue;
}

bool gl_venues_find(struct gl_draft *draft, struct gl_pool *pool)
{
    const struct gl_cluster *cluster = draft->site->cluster;
    const struct gl_request *request = draft->request;
    const char *list = request->partitions ? request->partitions : request->default_partition;
    struct gl_span rest = gl_span_of(list ? list : "");
    struct named_nodes named = {0};
    size_t names = 1;
    size_t unknown = 0;

    for (size_t i = 0; i < rest.length; i++)
        names += rest.start[i] == ',';
    names = gl_min(names, (cluster ? cluster->partition_count : 0) + MAX_PARTITIONS);
    draft->venues = gl_pool_alloc(pool, names, sizeof *draft->venues);
    if (cluster)
        named.unclear = !take_tally(draft->site, request->nodelist, pool, &named.listed) ||
                        !take_tally(draft->site, request->exclude, pool, &named.excluded);
    while (rest.start && !pool->exhausted) {
        struct gl_span name = gl_span_cut(&rest, ',');
        struct gl_venue venue = {.partition = cluster ? gl_cluster_partition(cluster, name) : NULL};

        /* Slurm passes over empty names, unless there is no other. */
        if ((!name.length && (rest.start || draft->venue_count)) ||
            is_listed(draft, venue.partition))
            continue;
        if (venue.partition)
            find_stock(draft, &named, pool, &venue);
        else if (unknown++ < MAX_PARTITIONS)
            venue.partition = unknown_partition(name, pool);
        if (venue.partition)
            add_venue(draft, &venue);
    }
    return !pool->exhausted;
}

bool gl_venue_suffices(const struct gl_draft *draft, const struct gl_venue *venue, uint64_t nodes,
                       gl_admit_fn *admit, const void *context)
{
    uint64_t admitted = 0;
    uint64_t admitted_up = 0;
    uint64_t up = 0;

    for (const struct gl_node_set *sets = venue->sets; sets < venue->sets + venue->set_count;
         sets++) {
        up += sets->nodes - sets->down;
        if (admit(draft, venue, sets->shape, context)) {
            admitted += sets->nodes;
            admitted_up += sets->nodes - sets->down;
        } else if (sets->required || venue->uncertain) {
            return false;
        }
    }
    /* Nodes that are down count if the job has to wait for them anyway, or would rather. */
    return (up < nodes || draft->option.strict ? admitted : admitted_up) >= nodes;
}

bool gl_shape_holds_part(const struct gl_draft *draft, const struct gl_venue *venue,
                         const struct gl_shape *shape, const void *context)
{
    return gl_load_fits(draft, venue->partition, shape, *(const struct gl_part *)context);
}

void gl_venues_narrow(struct gl_draft *draft, gl_admit_fn *admit, const void *context)
{
    for (size_t i = draft->open_count; i-- > 0;) {
        struct gl_venue venue = draft->venues[i];

        for (struct gl_node_set *sets = venue.sets; sets < venue.sets + venue.set_count; sets++) {
            if (!admit(draft, &venue, sets->shape, context)) {
                venue.nodes -= sets->nodes;
                sets->nodes = 0;
            }
        }
        venue.set_count = gl_node_set_compact(venue.sets, venue.set_count);

        size_t place = venue.set_count ? i : --draft->open_count;
        draft->venues[i] = draft->venues[place];
        draft->venues[place] = venue;
    }
}
