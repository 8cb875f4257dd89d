/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "rules/cluster/candidates.h"

#include <limits.h>
#include <string.h>

#include "common/arithmetic.h"
#include "rules/cluster/constraint.h"
#include "rules/cluster/tres.h"

/* Bounds the work that a job's own text can cause. */
enum {
    MAX_UNKNOWN_PARTITIONS = 256,
    MAX_NAMED_NODES = 1 << 17,
    MAX_CANDIDATES = 1 << 14
};

/* Looked up when they are first needed, since that takes the controller's locks. */
struct gl_candidate_limits {
    const struct gl_cluster *cluster;
    struct gl_limits_query query;
    uint32_t time_limit;
    bool looked_up;
    struct gl_limits limits;
};

/* How many nodes of each group -w or -x names. */
struct tally {
    const struct gl_cluster *cluster;
    const struct gl_node_table *table;
    unsigned char *seen; /* a bit for each node of the table */
    uint32_t *by_group;
    uint32_t total;
    uint32_t repeats;
    bool may_have_any; /* of the nodes, besides those */
};

struct search {
    const struct gl_cluster *cluster;
    gl_hostlist_fn *hostlist;
    const struct gl_request *request;
    uint32_t most_nodes;
    struct gl_pool *pool;

    /* The nodes that are being searched: the cluster's, or a reservation's. */
    const struct gl_reservation *reservation;
    const char *reservation_name;
    struct gl_node_table table;
    struct tally listed;
    struct tally excluded;
    bool uncertain;

    struct gl_candidate *found;
    size_t count;
    size_t first; /* of those found among these nodes */
};

static bool is_given(const char *text)
{
    return text && *text;
}

static bool count_node(const char *name, void *context)
{
    struct tally *tally = context;
    const struct gl_node *node = gl_node_table_find(tally->table, name);

    if (node) {
        size_t place = (size_t)(node - tally->table->nodes);

        if (tally->seen[place / CHAR_BIT] >> place % CHAR_BIT & 1)
            return ++tally->repeats < MAX_NAMED_NODES;
        tally->seen[place / CHAR_BIT] |= 1U << place % CHAR_BIT;
        tally->by_group[node->group - tally->table->groups]++;
    } else if (!gl_cluster_node(tally->cluster, name)) {
        tally->may_have_any = true; /* Slurm also takes such names as "feature{fast}" */
    }
    return ++tally->total < MAX_NAMED_NODES;
}

static bool take_tally(struct search *search, const char *list, struct tally *tally)
{
    *tally = (struct tally){.cluster = search->cluster, .table = &search->table};
    if (!is_given(list) || !search->cluster)
        return true;
    tally->by_group =
        gl_pool_alloc(search->pool, search->table.group_count, sizeof *tally->by_group);
    tally->seen = gl_pool_alloc(search->pool, search->table.node_count / CHAR_BIT + 1, 1);
    return tally->by_group && tally->seen && search->hostlist(list, count_node, tally);
}

static uint32_t tally_of(const struct tally *tally, const struct gl_group *group)
{
    return tally->by_group
               ? (uint32_t)gl_min(tally->by_group[group - tally->table->groups], group->nodes)
               : 0;
}

static void select_groups(const struct search *search, const char *features,
                          struct gl_candidate *candidate)
{
    uint64_t most = gl_stricter(search->most_nodes, candidate->partition->max_nodes);
    /* From 23.02, a list that is longer than the job's fewest nodes is one to choose from. */
    bool choose = search->cluster->slurm_release >= 2302 && search->request->min_nodes &&
                  search->listed.total > search->request->min_nodes;
    bool only_listed =
        !search->listed.may_have_any && (choose || (most && search->listed.total >= most));

    candidate->required = choose ? 0 : search->listed.total;
    for (size_t i = 0; i < search->table.group_count; i++) {
        const struct gl_group *group = &search->table.groups[i];
        uint32_t listed = tally_of(&search->listed, group);
        uint32_t nodes = only_listed ? listed : group->nodes - tally_of(&search->excluded, group);

        if (!nodes || !gl_span_in_list(gl_span_of(candidate->partition->name), group->partitions) ||
            (features && !gl_constraint_admits(features, group->features, &candidate->uncertain)))
            continue;
        gl_node_set_add(candidate->sets, group, nodes);
        candidate->sets[group->shape->index].required += choose ? 0 : listed;
    }
    candidate->set_count = gl_node_set_compact(candidate->sets, search->cluster->shape_count);
}

static struct gl_span gpu_type_of(const struct gl_request *request)
{
    const char *const lists[] = {request->tres_per_job, request->tres_per_node,
                                 request->tres_per_socket, request->tres_per_task};

    return gl_tres_gpu_type(lists, sizeof lists / sizeof *lists);
}

static bool limits_access(const struct gl_partition *partition)
{
    const struct gl_access *access = &partition->access;

    return access->allow_qos || access->deny_qos || access->allow_accounts || access->deny_accounts;
}

static void note_limits(const struct search *search, struct gl_candidate *candidate)
{
    const struct gl_request *request = search->request;
    const struct gl_partition *partition = candidate->partition;

    if (!search->cluster || !search->cluster->limits ||
        !(search->cluster->enforces_limits || limits_access(partition)))
        return;
    candidate->limits = gl_pool_alloc(search->pool, 1, sizeof *candidate->limits);
    if (!candidate->limits)
        return;
    candidate->limits->cluster = search->cluster;
    candidate->limits->time_limit =
        request->time_limit ? request->time_limit : partition->default_time;
    candidate->limits->query = (struct gl_limits_query){.uid = request->uid,
                                                        .account = request->account,
                                                        .qos = candidate->qos,
                                                        .partition = partition->name,
                                                        .partition_qos = partition->qos,
                                                        .access = partition->access,
                                                        .gpu_type = gpu_type_of(request)};
}

static void add(struct search *search, const struct gl_partition *partition, const char *qos,
                const char *features)
{
    bool selective = partition->set_count && (features || search->reservation ||
                                              search->listed.by_group || search->excluded.by_group);
    struct gl_candidate candidate = {
        .partition = partition,
        .qos = qos,
        .sets = gl_pool_alloc(search->pool,
                              selective ? search->cluster->shape_count : partition->set_count,
                              sizeof *candidate.sets),
        .set_count = partition->set_count,
        .preferred = features && features == search->request->prefer,
        .open_list = search->listed.may_have_any,
        .uncertain = search->uncertain,
        .reservation = search->reservation,
        .reservation_name = search->reservation_name};

    note_limits(search, &candidate);
    search->found = gl_pool_grow(search->pool, search->found, search->count, sizeof candidate);
    search->pool->exhausted |= search->count == MAX_CANDIDATES;
    if (search->pool->exhausted)
        return;
    if (selective)
        select_groups(search, features, &candidate);
    else if (partition->set_count)
        memcpy(candidate.sets, partition->sets, partition->set_count * sizeof *candidate.sets);
    search->found[search->count++] = candidate;
}

/* Slurm tries --prefer in the place of --constraint, and tests a new job against it alone. */
static void add_with_qos(struct search *search, const struct gl_partition *partition,
                         const char *qos)
{
    const struct gl_request *request = search->request;

    add(search, partition, qos, is_given(request->constraint) ? request->constraint : NULL);
    if (is_given(request->prefer))
        add(search, partition, qos, request->prefer);
}

static void add_partition(struct search *search, const struct gl_partition *partition)
{
    const char *list = search->request->qos;
    size_t before = search->count;

    for (size_t i = search->first; i < search->count; i++) {
        if (search->found[i].partition == partition)
            return;
    }
    for (struct gl_span rest = gl_span_of(list && strchr(list, ',') ? list : NULL);
         rest.start && !search->pool->exhausted;) {
        struct gl_span name = gl_span_cut(&rest, ',');

        if (name.length)
            add_with_qos(search, partition, gl_pool_string(search->pool, name));
    }
    if (search->count == before)
        add_with_qos(search, partition, list);
}

static void add_unknown(struct search *search, struct gl_span name)
{
    struct gl_partition *partition = gl_pool_alloc(search->pool, 1, sizeof *partition);

    if (!partition)
        return;

    size_t first = search->count;
    partition->name = gl_pool_string(search->pool, name);
    add_partition(search, partition);
    while (first < search->count)
        search->found[first++].uncertain = true;
}

/* Where Slurm sends a job that names this partition: NULL if nowhere. */
static const struct gl_partition *open_partition(const struct gl_cluster *cluster,
                                                 const struct gl_partition *partition)
{
    for (size_t hops = 0; partition && partition->closed; hops++) {
        if (!partition->alternate || hops == cluster->partition_count)
            return NULL;
        partition = gl_cluster_partition(cluster, gl_span_of(partition->alternate));
    }
    return partition;
}

static void add_partitions(struct search *search, const char *names)
{
    const struct gl_cluster *cluster = search->cluster;
    const struct gl_partition *closed = NULL;
    size_t unknown = 0;

    for (struct gl_span rest = gl_span_of(names); rest.start && !search->pool->exhausted;) {
        struct gl_span name = gl_span_cut(&rest, ',');

        /* Slurm passes over empty names, unless there is no other. */
        if (!name.length && (rest.start || closed || search->count > search->first))
            continue;

        const struct gl_partition *named = cluster ? gl_cluster_partition(cluster, name) : NULL;
        const struct gl_partition *open =
            search->request->is_queued ? named : open_partition(cluster, named);
        if (open)
            add_partition(search, open);
        else if (named)
            closed = named;
        else if (unknown++ < MAX_UNKNOWN_PARTITIONS)
            add_unknown(search, name);
    }
    /* Slurm will refuse the job, unless the partition was opened a moment ago. */
    if (closed && search->count == search->first)
        add_partition(search, closed);
}

static const struct gl_reservation *reservation_named(const struct search *search,
                                                      struct gl_span name)
{
    return search->cluster ? gl_cluster_reservation(search->cluster, name) : NULL;
}

/*
 * Without -p, a job goes to the partition of its reservation. With a list of them it is queued in
 * the default partition, and may then start in that of each.
 */
static void add_nodes_of(struct search *search, const struct gl_reservation *reservation,
                         bool unknown)
{
    const struct gl_cluster *cluster = search->cluster;
    const struct gl_request *request = search->request;
    bool follows = (!is_given(request->partitions) || request->partition_assigned) &&
                   is_given(request->reservation);
    bool has_own = follows && reservation && reservation->partition;

    search->first = search->count;
    search->reservation_name = reservation ? reservation->name : request->reservation;
    search->reservation =
        reservation && !reservation->any_nodes && !reservation->replaces_nodes ? reservation : NULL;
    if (cluster)
        search->table = search->reservation ? reservation->table : gl_cluster_table(cluster);
    search->uncertain =
        unknown || (reservation && (reservation->replaces_nodes || reservation->cores_unknown));
    /* --contiguous fills the gaps of a list, in an order of nodes that we do not know. */
    if (!take_tally(search, request->nodelist, &search->listed) ||
        (request->contiguous && search->listed.total > 1))
        search->listed.may_have_any = true;
    search->uncertain |= search->listed.may_have_any;
    search->uncertain |= !take_tally(search, request->exclude, &search->excluded);

    if (is_given(request->partitions))
        add_partitions(search, request->partitions);
    else if (!has_own || strchr(request->reservation, ','))
        add_partitions(search, request->default_partition ? request->default_partition : "");
    if (has_own)
        add_partitions(search, reservation->partition);
    for (size_t i = 0; follows && unknown && cluster && i < cluster->partition_count; i++)
        add_partition(search, &cluster->partitions[i]);
}

static void add_reservations(struct search *search)
{
    const char *names = search->request->reservation;
    bool unknown = false;

    for (struct gl_span rest = gl_span_of(names); rest.start;) {
        struct gl_span name = gl_span_cut(&rest, ',');

        unknown |= name.length && !reservation_named(search, name);
    }
    /* In the cluster's order, so that a name which is given twice counts once. */
    for (size_t i = 0; search->cluster && i < search->cluster->reservation_count; i++) {
        const struct gl_reservation *reservation = &search->cluster->reservations[i];

        if (!search->pool->exhausted && gl_span_in_list(gl_span_of(reservation->name), names))
            add_nodes_of(search, reservation, false);
    }
    if (unknown || !search->count)
        add_nodes_of(search, NULL, true);
}

static const struct gl_limits *look_up(struct gl_candidate_limits *known)
{
    if (!known->looked_up) {
        known->limits = gl_no_limits();
        known->cluster->limits(&known->query, &known->limits);
        known->looked_up = true;
    }
    return &known->limits;
}

static bool is_denied(const struct gl_candidate *candidate)
{
    return candidate->limits && limits_access(candidate->partition) &&
           look_up(candidate->limits)->denied;
}

/*
 * A partition that denies the job's QOS or account offers it no nodes, but keeps its caps. If all
 * do, the job can only wait for one of them to change.
 */
static void pass_over_denied(struct gl_candidate *candidates, size_t count)
{
    size_t denied = 0;

    for (size_t i = 0; count > 1 && i < count; i++)
        denied += is_denied(&candidates[i]);
    for (size_t i = 0; denied && denied < count && i < count; i++) {
        if (is_denied(&candidates[i]))
            candidates[i].set_count = 0;
    }
}

size_t gl_candidates_find(const struct gl_cluster *cluster, gl_hostlist_fn *hostlist,
                          const struct gl_request *request, uint32_t most_nodes,
                          struct gl_pool *pool, struct gl_candidate **candidates)
{
    struct search search = {.cluster = cluster,
                            .hostlist = hostlist,
                            .request = request,
                            .most_nodes = most_nodes,
                            .pool = pool};

    if (is_given(request->reservation))
        add_reservations(&search);
    else
        add_nodes_of(&search, NULL, false);
    *candidates = search.found;
    if (pool->exhausted)
        return 0;
    pass_over_denied(search.found, search.count);
    return search.count;
}

static bool accounting_allows(struct gl_candidate_limits *known,
                              const struct gl_partition *partition, const struct gl_usage *usage)
{
    uint64_t gpus = gl_times(usage->nodes, usage->gpus);
    uint32_t minutes = known->time_limit ? known->time_limit : partition->max_time;
    struct gl_charge charge = {
        .tres = {[GL_LIMITED_CPUS] = gl_times(usage->nodes, usage->cpus),
                 [GL_LIMITED_MEMORY] = gl_times(usage->nodes, usage->memory),
                 [GL_LIMITED_NODES] = usage->nodes,
                 [GL_LIMITED_GPUS] = gpus,
                 [GL_LIMITED_TYPED_GPUS] = known->query.gpu_type.length ? gpus : 0},
        .minutes = minutes ? minutes : GL_NO_LIMIT,
        .open_ended = !known->time_limit};

    charge.tres[GL_LIMITED_BILLING] = gl_billing_of(
        charge.tres, known->query.gpu_type, partition->billing_weights, known->cluster->billing);
    return gl_limits_allow(look_up(known), &charge);
}

static bool reservation_allows(const struct gl_reservation *reservation,
                               const struct gl_usage *usage)
{
    uint64_t nodes = reservation->table.node_count;

    return usage->nodes <= nodes && gl_times(reservation->cores_unknown ? nodes : usage->nodes,
                                             usage->cpus) <= reservation->cpus;
}

bool gl_candidate_allows(const struct gl_candidate *candidate, const struct gl_usage *usage)
{
    if (candidate->reservation && !reservation_allows(candidate->reservation, usage))
        return false;
    return !candidate->limits || accounting_allows(candidate->limits, candidate->partition, usage);
}
