/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "controller/nodes.h"

#include <stdlib.h>
#include <string.h>

#include "common/arithmetic.h"
#include "controller/probe.h"

static int compare_text(const char *a, const char *b)
{
    return strcmp(a ? a : "", b ? b : "");
}

static int compare_hardware(const struct gl_node_facts *a, const struct gl_node_facts *b)
{
    const uint64_t x[] = {a->sockets, a->cores_per_socket, a->cpus,
                          a->memory,  a->reserved_cores,   a->restricted_cores_per_gpu};
    const uint64_t y[] = {b->sockets, b->cores_per_socket, b->cpus,
                          b->memory,  b->reserved_cores,   b->restricted_cores_per_gpu};
    int order = memcmp(x, y, sizeof x);

    return order ? order : compare_text(a->reserved_cpus, b->reserved_cpus);
}

static int compare_kind(const struct gl_node_facts *a, const struct gl_node_facts *b)
{
    int order = compare_hardware(a, b);

    order = order ? order : compare_text(a->gres, b->gres);
    order = order ? order : compare_text(a->layout, b->layout);
    order = order ? order : compare_text(a->partitions, b->partitions);
    order = order ? order : compare_text(a->features, b->features);
    return order ? order : a->down - b->down;
}

static int by_kind_and_name(const void *a, const void *b)
{
    const struct gl_node_facts *x = &((const struct gl_listed_node *)a)->facts;
    const struct gl_node_facts *y = &((const struct gl_listed_node *)b)->facts;
    int order = compare_kind(x, y);

    return order ? order : strverscmp(x->names, y->names);
}

/* Whether "gpu:4" is "gpu:4(S:0-1)" without its sockets. */
static bool lacks_only_sockets(const char *plain, const char *located)
{
    while (*located) {
        if (*located == '(')
            located = strchrnul(located, ')');
        else if (*located != *plain++)
            return false;
        located += *located != '\0';
    }
    return !*plain;
}

static struct gl_listed_node read_node(const node_info_t *info)
{
    uint32_t base = info->node_state & NODE_STATE_BASE;

    return (struct gl_listed_node){
        .facts = {.names = info->name,
                  .sockets = info->sockets,
                  .cores_per_socket = info->cores,
                  .cpus = info->cpus,
                  .reserved_cores = info->core_spec_cnt,
                  .reserved_cpus = info->cpu_spec_list,
                  .memory = info->real_memory - gl_min(info->real_memory, info->mem_spec_limit),
                  .gres = info->gres,
                  .restricted_cores_per_gpu = GL_RESTRICTED_CORES_PER_GPU(info),
                  .features = info->features,
                  .partitions = info->partitions,
                  .down = base == NODE_STATE_DOWN || base == NODE_STATE_FUTURE ||
                          (info->node_state & (NODE_STATE_DRAIN | NODE_STATE_FAIL))},
        .takes_jobs = base != NODE_STATE_UNKNOWN &&
                      !(info->node_state & (NODE_STATE_NO_RESPOND | NODE_STATE_RES)),
        .away = !info->slurmd_start_time && info->gres && !strchr(info->gres, '('),
    };
}

static void recall(struct gl_listed_node *node, const struct gl_cluster *known)
{
    struct gl_node_facts *facts = &node->facts;
    const struct gl_node *before =
        known && facts->gres ? gl_cluster_node(known, facts->names) : NULL;
    const struct gl_shape *shape = before ? before->group->shape : NULL;

    if (!shape || shape->sockets != facts->sockets)
        return;
    if (node->away && lacks_only_sockets(facts->gres, shape->gres_text)) {
        facts->gres = shape->gres_text;
        node->away = !strchr(facts->gres, '(');
    }
    if (strcmp(facts->gres, shape->gres_text) == 0)
        facts->layout = shape->layout;
}

/* Sorted, the nodes of one hardware stand together. One never seen is taken to be like its twin. */
static void borrow_sockets(struct gl_listed_node *nodes, size_t count)
{
    for (size_t first = 0, end = 0; first < count; first = end) {
        const char *lender = NULL;
        const char *searched = NULL;

        while (end < count && !compare_hardware(&nodes[first].facts, &nodes[end].facts))
            end++;
        for (struct gl_listed_node *node = nodes + first; node < nodes + end; node++) {
            if (!node->away || node->facts.layout)
                continue;
            if (compare_text(searched, node->facts.gres) != 0) {
                searched = node->facts.gres;
                lender = NULL;
                for (const struct gl_listed_node *twin = nodes + first;
                     !lender && twin < nodes + end; twin++)
                    if (!twin->away && twin->facts.gres &&
                        lacks_only_sockets(searched, twin->facts.gres))
                        lender = twin->facts.gres;
            }
            if (lender)
                node->facts.gres = lender;
        }
    }
}

static bool is_twin(const struct gl_listed_node *a, const struct gl_listed_node *b)
{
    return !compare_hardware(&a->facts, &b->facts) && !compare_text(a->facts.gres, b->facts.gres);
}

/* One node answers for all its twins that gres.conf does not describe. */
static void probe_twins(struct gl_node_list *list, struct gl_listed_node *twins, size_t count)
{
    const struct gl_listed_node *in_service = NULL;
    const char *layout = NULL;

    for (const struct gl_listed_node *node = twins; node < twins + count; node++) {
        if (node->in_gres_conf)
            continue;
        layout = layout ? layout : node->facts.layout;
        if (!in_service && node->takes_jobs && !node->away && !node->facts.down &&
            node->facts.partitions)
            in_service = node;
    }
    if (in_service && list->query->probing >= (layout ? GL_PROBE_ALL : GL_PROBE_NEW) &&
        gl_probe_is_needed(&in_service->facts)) {
        const char *fresh = gl_probe_layout(&in_service->facts, &list->pool);

        list->query->probe_failed |= !fresh;
        layout = fresh ? fresh : layout;
    }
    for (struct gl_listed_node *node = twins; node < twins + count; node++)
        node->facts.layout = node->in_gres_conf ? node->facts.layout : layout;
}

/* The length of the run of nodes that are like the first. */
static size_t run_of(const struct gl_node_list *list, size_t first,
                     bool (*alike)(const struct gl_listed_node *, const struct gl_listed_node *))
{
    size_t end = first + 1;

    while (end < list->count && alike(&list->nodes[first], &list->nodes[end]))
        end++;
    return end - first;
}

static bool shares_line(const struct gl_listed_node *a, const struct gl_listed_node *b)
{
    return !compare_kind(&a->facts, &b->facts);
}

static void sort(struct gl_node_list *list, int (*compare)(const void *, const void *))
{
    size_t sorted = 1;

    while (sorted < list->count && compare(&list->nodes[sorted - 1], &list->nodes[sorted]) <= 0)
        sorted++;
    if (sorted < list->count)
        qsort(list->nodes, list->count, sizeof *list->nodes, compare);
}

static bool write_line(const struct gl_listed_node *nodes, size_t count, FILE *out)
{
    struct gl_shapes_line line = {.nodes = nodes->facts};
    void *hosts = slurm_hostlist_create(NULL);

    if (!hosts)
        return false;
    for (size_t i = 0; i < count; i++)
        slurm_hostlist_push_host(hosts, nodes[i].facts.names);

    char *names = slurm_hostlist_ranged_string_xmalloc(hosts);
    line.nodes.names = names;
    gl_shapes_line_write(&line, out);
    slurm_xfree((void **)&names);
    slurm_hostlist_destroy(hosts);
    return true;
}

bool gl_write_nodes(struct gl_node_list *list, const node_info_msg_t *nodes,
                    const partition_info_msg_t *partitions, FILE *out)
{
    list->room = nodes->record_count;
    list->nodes = gl_pool_alloc(&list->pool, list->room, sizeof *list->nodes);
    if (!list->nodes)
        return false;
    for (const node_info_t *info = nodes->node_array;
         info < nodes->node_array + nodes->record_count; info++) {
        if (info->name && info->cpus && info->sockets && info->cores)
            list->nodes[list->count++] = read_node(info);
    }
    sort(list, gl_compare_names);
    if (GL_SLURM_RELEASE < 2302 && list->count < list->room)
        gl_add_hidden_nodes(list, partitions);
    for (size_t i = 0; i < list->count; i++)
        recall(&list->nodes[i], list->query->known);
    sort(list, by_kind_and_name);
    borrow_sockets(list->nodes, list->count);
    sort(list, gl_compare_names);
    gl_read_gres_conf(list);
    sort(list, by_kind_and_name);
    for (size_t first = 0, count = 0; first < list->count; first += count) {
        count = run_of(list, first, is_twin);
        probe_twins(list, list->nodes + first, count);
    }
    sort(list, by_kind_and_name);

    bool whole = !list->pool.exhausted;
    for (size_t first = 0, count = 0; whole && first < list->count; first += count) {
        count = run_of(list, first, shares_line);
        whole = write_line(list->nodes + first, count, out);
    }
    gl_pool_free(&list->pool);
    return whole;
}
