/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Without PrivateData=cloud, 22.05 tells no one of a cloud node that is powered down. */
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "common/arithmetic.h"
#include "controller/nodes.h"
#include "controller/shapes.h"
#include "rules/conf/slurm_file.h"

struct reading {
    struct gl_node_list *list;
    size_t answered; /* how many nodes the list had */
    struct gl_conf_line defaults;
    struct gl_conf_line line; /* after the defaults */
    struct gl_node_facts facts;
};

static const char *text_of(const struct reading *reading, const char *key, const char *alias)
{
    const char *text = gl_conf_line_value(&reading->line, key);

    return text || !alias ? text : gl_conf_line_value(&reading->line, alias);
}

static uint64_t number_of(const struct reading *reading, const char *key, const char *alias,
                          uint64_t otherwise)
{
    uint64_t number = 0;

    return gl_span_number(gl_span_of(text_of(reading, key, alias)), UINT32_MAX, &number) && number
               ? number
               : otherwise;
}

/* As Slurm's _parse_nodename fills in what a line leaves out. */
static struct gl_node_facts facts_of(const struct reading *reading)
{
    uint64_t boards = number_of(reading, "Boards", NULL, 1);
    uint64_t cores = number_of(reading, "CoresPerSocket", NULL, 1);
    uint64_t width = cores * number_of(reading, "ThreadsPerCore", NULL, 1);
    uint64_t cpus = number_of(reading, "CPUs", "Procs", 0);
    uint64_t sockets = boards * number_of(reading, "SocketsPerBoard", NULL, 0);
    uint64_t memory = number_of(reading, "RealMemory", NULL, 1);
    uint64_t reserved_memory = number_of(reading, "MemSpecLimit", NULL, 0);

    if (!sockets)
        sockets =
            number_of(reading, "Sockets", NULL, cpus && cpus % width == 0 ? cpus / width : boards);
    if (cpus != sockets && cpus != sockets * cores)
        cpus = gl_times(sockets, width);
    return (struct gl_node_facts){
        .sockets = (uint32_t)sockets,
        .cores_per_socket = (uint32_t)cores,
        .cpus = gl_times(sockets, width) <= UINT16_MAX ? (uint32_t)cpus : 0,
        .reserved_cores = (uint32_t)number_of(reading, "CoreSpecCount", NULL, 0),
        .reserved_cpus = text_of(reading, "CpuSpecList", NULL),
        .memory = reserved_memory < memory ? memory - reserved_memory : memory,
        .gres = text_of(reading, "Gres", NULL),
        .features = text_of(reading, "Feature", "Features")};
}

static bool add_node(const char *name, void *context)
{
    struct reading *reading = context;
    struct gl_node_list *list = reading->list;
    struct gl_listed_node node = {.facts = reading->facts, .hidden = true};

    if (bsearch(&name, list->nodes, reading->answered, sizeof node, gl_compare_names))
        return true;
    node.facts.names = gl_pool_string(&list->pool, gl_span_of(name));
    node.away = node.facts.gres != NULL;
    if (!node.facts.names || list->count == list->room)
        return false;
    list->nodes[list->count++] = node;
    return true;
}

static bool read_line(const struct gl_conf_line *line, void *context)
{
    struct reading *reading = context;
    struct gl_pool *pool = &reading->list->pool;
    const char *names = line->pairs[0].value;
    const char *state = gl_conf_line_value(line, "State");

    if (strcasecmp(line->pairs[0].key, "NodeName") != 0)
        return true;
    if (strcasecmp(names, "DEFAULT") == 0)
        return gl_conf_line_append(&reading->defaults, line->pairs, line->pair_count, pool);
    if (!gl_span_is_nocase(
            gl_span_of(state ? state : gl_conf_line_value(&reading->defaults, "State")), "CLOUD"))
        return true;
    reading->line = (struct gl_conf_line){0};
    if (!gl_conf_line_append(&reading->line, reading->defaults.pairs, reading->defaults.pair_count,
                             pool) ||
        !gl_conf_line_append(&reading->line, line->pairs, line->pair_count, pool))
        return false;
    reading->facts = facts_of(reading);
    if (reading->facts.cpus)
        gl_controller_hostlist(names, add_node, reading);
    return !pool->exhausted;
}

struct membership {
    struct gl_node_list *list;
    size_t first; /* of the hidden nodes */
    const char *partition;
};

static bool join_partition(const char *name, void *context)
{
    const struct membership *membership = context;
    struct gl_node_list *list = membership->list;
    struct gl_listed_node *node =
        bsearch(&name, list->nodes + membership->first, list->count - membership->first,
                sizeof *node, gl_compare_names);

    if (!node)
        return true;

    const char *before = node->facts.partitions ? node->facts.partitions : "";
    char *joined =
        gl_pool_alloc(&list->pool, strlen(before) + strlen(membership->partition) + 2, 1);
    if (joined)
        stpcpy(stpcpy(stpcpy(joined, before), *before ? "," : ""), membership->partition);
    node->facts.partitions = joined;
    return joined != NULL;
}

void gl_add_hidden_nodes(struct gl_node_list *list, const partition_info_msg_t *partitions)
{
    struct reading reading = {.list = list, .answered = list->count};
    struct gl_message ignored;

    gl_slurm_file_read(list->slurm_conf, list->cluster_name, read_line, &reading, &ignored);
    qsort(list->nodes + reading.answered, list->count - reading.answered, sizeof *list->nodes,
          gl_compare_names);
    for (uint32_t i = 0; list->count > reading.answered && i < partitions->record_count; i++) {
        const partition_info_t *partition = &partitions->partition_array[i];

        if (partition->nodes)
            gl_controller_hostlist(partition->nodes, join_partition,
                                   &(struct membership){list, reading.answered, partition->name});
    }
}
