/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "controller/nodes.h"

#include <stdlib.h>
#include <string.h>

#include "common/arithmetic.h"
#include "rules/cluster/shapes_file.h"

struct node {
    struct gl_node_facts facts;
    bool away; /* it has not told this controller where its GPUs are */
};

static int compare_text(const char *a, const char *b)
{
    return strcmp(a ? a : "", b ? b : "");
}

static int compare_hardware(const struct gl_node_facts *a, const struct gl_node_facts *b)
{
    const uint64_t x[] = {a->sockets, a->cores_per_socket, a->cpus, a->memory, a->reserved_cores};
    const uint64_t y[] = {b->sockets, b->cores_per_socket, b->cpus, b->memory, b->reserved_cores};
    int order = memcmp(x, y, sizeof x);

    return order ? order : compare_text(a->reserved_cpus, b->reserved_cpus);
}

static int compare_kind(const struct gl_node_facts *a, const struct gl_node_facts *b)
{
    int order = compare_hardware(a, b);

    order = order ? order : compare_text(a->gres, b->gres);
    order = order ? order : compare_text(a->partitions, b->partitions);
    order = order ? order : compare_text(a->features, b->features);
    return order ? order : a->down - b->down;
}

static int by_kind_and_name(const void *a, const void *b)
{
    const struct gl_node_facts *x = &((const struct node *)a)->facts;
    const struct gl_node_facts *y = &((const struct node *)b)->facts;
    int order = compare_kind(x, y);

    return order ? order : strcmp(x->names, y->names);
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

static struct node read_node(const node_info_t *info, const struct gl_cluster *known)
{
    uint32_t base = info->node_state & NODE_STATE_BASE;
    struct node node = {
        .facts = {.names = info->name,
                  .sockets = info->sockets,
                  .cores_per_socket = info->cores,
                  .cpus = info->cpus,
                  .reserved_cores = info->core_spec_cnt,
                  .reserved_cpus = info->cpu_spec_list,
                  .memory = info->real_memory - gl_min(info->real_memory, info->mem_spec_limit),
                  .gres = info->gres,
                  .features = info->features,
                  .partitions = info->partitions,
                  .down = base == NODE_STATE_DOWN || base == NODE_STATE_FUTURE ||
                          (info->node_state & (NODE_STATE_DRAIN | NODE_STATE_FAIL))},
        .away = !info->slurmd_start_time && info->gres && !strchr(info->gres, '('),
    };
    const struct gl_node *before = node.away && known ? gl_cluster_node(known, info->name) : NULL;

    if (before && before->group->shape->sockets == info->sockets &&
        lacks_only_sockets(info->gres, before->group->shape->gres_text)) {
        node.facts.gres = before->group->shape->gres_text;
        node.away = !strchr(node.facts.gres, '(');
    }
    return node;
}

/* Sorted, the nodes of one hardware stand together. One never seen is taken to be like its twin. */
static bool borrow_sockets(struct node *nodes, size_t count)
{
    bool borrowed = false;

    for (size_t first = 0, end = 0; first < count; first = end) {
        const char *lender = NULL;
        const char *searched = NULL;

        while (end < count && !compare_hardware(&nodes[first].facts, &nodes[end].facts))
            end++;
        for (struct node *node = nodes + first; node < nodes + end; node++) {
            if (!node->away)
                continue;
            if (compare_text(searched, node->facts.gres) != 0) {
                searched = node->facts.gres;
                lender = NULL;
                for (const struct node *twin = nodes + first; !lender && twin < nodes + end; twin++)
                    if (!twin->away && twin->facts.gres &&
                        lacks_only_sockets(searched, twin->facts.gres))
                        lender = twin->facts.gres;
            }
            if (lender)
                node->facts.gres = lender;
            borrowed |= lender != NULL;
        }
    }
    return borrowed;
}

bool gl_write_nodes(const node_info_msg_t *nodes, const struct gl_cluster *known, FILE *out)
{
    struct node *list = calloc(nodes->record_count + 1, sizeof *list);
    size_t count = 0;

    if (!list)
        return false;
    for (const node_info_t *info = nodes->node_array;
         info < nodes->node_array + nodes->record_count; info++) {
        /* Slurm leaves a blank for a deleted node. */
        if (info->name && info->cpus && info->sockets && info->cores)
            list[count++] = read_node(info, known);
    }
    qsort(list, count, sizeof *list, by_kind_and_name);
    if (borrow_sockets(list, count))
        qsort(list, count, sizeof *list, by_kind_and_name);
    for (size_t first = 0, end = 0; first < count; first = end) {
        struct gl_shapes_line line = {.nodes = list[first].facts};

        for (; end < count && !compare_kind(&line.nodes, &list[end].facts); end++)
            fprintf(out, "%s%s", end == first ? "NodeName=" : ",", list[end].facts.names);
        line.nodes.names = NULL;
        fputc(' ', out);
        gl_shapes_line_write(&line, out);
    }
    free(list);
    return true;
}
