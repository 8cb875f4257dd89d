/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Makes a cluster of the text of a shapes file. */
#include "rules/cluster/cluster.h"

#include <stdlib.h>
#include <string.h>

#include "rules/cluster/shape.h"
#include "rules/cluster/shapes_file.h"
#include "rules/conf/rules.h"

enum {
    MAX_NODES = 1 << 20,
    MAX_PARTITIONS = 4096
};

/* The nodes of one line that share a correction, and are reserved or not: a group. */
struct variant {
    const struct gl_correction *correction;
    size_t group;
    struct variant *next;
};

struct node_line {
    struct gl_node_facts facts;
    struct variant *variants;
    const struct named_node *last;
    bool has_several_shapes;
};

struct named_node {
    const char *name;
    struct node_line *line;
    const struct gl_correction *correction;
    enum gl_reserved reserved;
    size_t group;
};

struct builder {
    struct gl_cluster *cluster;
    struct gl_pool scratch;
    gl_hostlist_fn *hostlist;
    struct gl_message *error;

    struct gl_partition *partitions;
    struct gl_group *groups;
    struct named_node *nodes;
    struct gl_reservation_facts *reserved;
    size_t reserved_count;

    /* What the host list that is being expanded belongs to. */
    struct node_line *line;
    const struct gl_correction *correction; /* NULL for a reservation's */
    enum gl_reserved extent;
};

static bool add_node(const char *name, void *context)
{
    struct builder *builder = context;
    struct gl_cluster *cluster = builder->cluster;

    if (cluster->node_count == MAX_NODES)
        return gl_message_set(builder->error, "more than %d nodes", MAX_NODES);
    builder->nodes = gl_pool_grow(&builder->scratch, builder->nodes, cluster->node_count,
                                  sizeof *builder->nodes);
    name = gl_pool_string(&cluster->pool, gl_span_of(name));
    if (!builder->nodes || !name)
        return false;
    builder->nodes[cluster->node_count++] =
        (struct named_node){.name = name, .line = builder->line};
    return true;
}

static bool add_line(struct builder *builder, const struct gl_shapes_line *line)
{
    struct gl_cluster *cluster = builder->cluster;

    if (line->partition.name) {
        if (cluster->partition_count == MAX_PARTITIONS)
            return gl_message_set(builder->error, "more than %d partitions", MAX_PARTITIONS);
        builder->partitions = gl_pool_grow(&cluster->pool, builder->partitions,
                                           cluster->partition_count, sizeof *builder->partitions);
        if (!builder->partitions)
            return false;
        builder->partitions[cluster->partition_count++] = line->partition;
        cluster->has_def_mem_per_gpu |= line->partition.def_mem_per_gpu > 0;
        cluster->has_max_mem_per_cpu |= line->partition.max_mem_per_cpu > 0;
        return true;
    }
    if (line->reservation.name) {
        builder->reserved = gl_pool_grow(&builder->scratch, builder->reserved,
                                         builder->reserved_count, sizeof *builder->reserved);
        if (!builder->reserved)
            return false;
        builder->reserved[builder->reserved_count++] = line->reservation;
        return true;
    }
    if (!line->nodes.names)
        return gl_message_set(builder->error,
                              "a line needs PartitionName, NodeName or ReservationName");
    builder->line = gl_pool_alloc(&builder->scratch, 1, sizeof *builder->line);
    if (!builder->line)
        return false;
    builder->line->facts = line->nodes;
    gl_message_set(builder->error, "NodeName is not a host list");
    return builder->hostlist(line->nodes.names, add_node, builder);
}

static bool read_lines(struct builder *builder, struct gl_scanner *scanner)
{
    struct gl_pool *pool = &builder->cluster->pool;
    struct gl_shapes_line line = {0};

    if (!gl_scan_line(scanner) || !gl_shapes_line_read(scanner, pool, &line, builder->error) ||
        !line.format)
        return gl_message_set(builder->error,
                              "not a set of node shapes, which begins with ShapesFormat=");
    if (line.format > GL_SHAPES_FORMAT)
        return gl_message_set(builder->error, "format %u is of a later gpu-locality", line.format);
    builder->cluster->slurm_release = line.slurm_release;
    builder->cluster->allows_core_spec = line.allows_core_spec;
    builder->cluster->enforces_all_partitions = line.enforces_all_partitions;
    builder->cluster->enforces_limits = line.enforces_limits;
    builder->cluster->billing = line.bills_max_tres_gres ? GL_BILLING_MAX_TRES_GRES
                                : line.bills_max_tres    ? GL_BILLING_MAX_TRES
                                                         : GL_BILLING_SUM;
    while (gl_scan_line(scanner)) {
        if (!gl_shapes_line_read(scanner, pool, &line, builder->error))
            return false;
        if (line.end)
            return true;
        if (!add_line(builder, &line))
            return false;
    }
    return gl_message_set(builder->error, "cut short: the last line is not End=1");
}

static bool read_text(struct builder *builder, struct gl_span text)
{
    if (text.length > GL_SHAPES_MAX_BYTES)
        return gl_message_set(builder->error, "larger than %d MiB", GL_SHAPES_MAX_BYTES >> 20);
    if (text.length && memchr(text.start, '\0', text.length))
        return gl_message_set(builder->error, "not a text: it has a NUL byte");
    gl_span_skip(&text, "\xef\xbb\xbf");

    struct gl_scanner scanner = {.unread = text,
                                 .buffer = gl_pool_alloc(&builder->scratch, text.length + 2, 1)};
    if (!scanner.buffer)
        return false;
    if (read_lines(builder, &scanner))
        return true;
    struct gl_message cause = *builder->error;
    return gl_message_set(builder->error, "line %u: %s", scanner.line, cause.text);
}

static bool mark_node(const char *name, void *context)
{
    struct builder *builder = context;
    struct named_node *node = bsearch(&name, builder->nodes, builder->cluster->node_count,
                                      sizeof *node, gl_compare_names);

    if (node && builder->correction)
        node->correction = builder->correction;
    else if (node && node->reserved < builder->extent)
        node->reserved = builder->extent;
    return true;
}

static const struct gl_shape *shape_of(struct builder *builder, const struct named_node *node)
{
    struct gl_cluster *cluster = builder->cluster;
    struct gl_shape shape;

    return gl_shape_build(&node->line->facts, node->correction, &cluster->pool, &shape,
                          builder->error)
               ? gl_cluster_add_shape(cluster, &shape, builder->error)
               : NULL;
}

static bool put_in_group(struct builder *builder, struct named_node *node)
{
    struct gl_cluster *cluster = builder->cluster;
    const struct gl_node_facts *facts = &node->line->facts;
    struct variant *variant = node->line->variants;

    while (variant && (variant->correction != node->correction ||
                       builder->groups[variant->group].reserved != node->reserved))
        variant = variant->next;
    if (!variant) {
        const struct gl_shape *shape = shape_of(builder, node);

        if (!shape)
            return false;
        variant = gl_pool_alloc(&builder->scratch, 1, sizeof *variant);
        builder->groups = gl_pool_grow(&cluster->pool, builder->groups, cluster->group_count,
                                       sizeof *builder->groups);
        if (!variant || !builder->groups)
            return false;
        if (node->line->variants && builder->groups[node->line->variants->group].shape != shape)
            node->line->has_several_shapes = true;
        *variant = (struct variant){node->correction, cluster->group_count, node->line->variants};
        node->line->variants = variant;
        builder->groups[cluster->group_count++] =
            (struct gl_group){.shape = shape,
                              .features = facts->features ? facts->features : "",
                              .partitions = facts->partitions ? facts->partitions : "",
                              .down = facts->down,
                              .reserved = node->reserved};
    }
    node->line->last = node;
    node->group = variant->group;
    builder->groups[node->group].nodes++;
    return true;
}

static bool group_nodes(struct builder *builder, const struct gl_rules *rules)
{
    struct gl_cluster *cluster = builder->cluster;
    struct gl_node *nodes = gl_pool_alloc(&cluster->pool, cluster->node_count, sizeof *nodes);

    if (!nodes)
        return false;
    cluster->nodes = nodes;
    if (!builder->nodes)
        return true;
    qsort(builder->nodes, cluster->node_count, sizeof *builder->nodes, gl_compare_names);
    for (size_t i = 0; i < builder->reserved_count; i++) {
        builder->extent = builder->reserved[i].cores ? GL_RESERVED_CORES : GL_RESERVED_WHOLE;
        if (builder->reserved[i].active && builder->reserved[i].nodes)
            builder->hostlist(builder->reserved[i].nodes, mark_node, builder);
    }
    for (size_t i = 0; rules && (builder->correction = gl_rules_correction(rules, i)); i++)
        builder->hostlist(builder->correction->nodes, mark_node, builder);
    for (size_t i = 0; i < cluster->node_count; i++) {
        if (!put_in_group(builder, &builder->nodes[i]))
            return false;
    }
    for (size_t i = 0; i < cluster->node_count; i++)
        nodes[i] =
            (struct gl_node){builder->nodes[i].name, &builder->groups[builder->nodes[i].group]};
    cluster->groups = builder->groups;
    return true;
}

/* A line's own list serves, unless a correction gives some of its nodes another shape. */
static const char *names_to_list(const struct named_node *node)
{
    struct node_line *line = node->line;

    if (line->has_several_shapes)
        return node->name;
    return line->last == node ? line->facts.names : NULL;
}

static bool list_nodes(struct builder *builder)
{
    struct gl_cluster *cluster = builder->cluster;
    struct {
        size_t length;
        char *end;
    } *lists = gl_pool_alloc(&builder->scratch, cluster->shape_count, sizeof *lists);

    if (!lists)
        return false;
    for (size_t i = 0; i < cluster->node_count; i++) {
        const char *names = names_to_list(&builder->nodes[i]);

        lists[cluster->nodes[i].group->shape->index].length += names ? strlen(names) + 1 : 0;
    }
    for (size_t i = 0; i < cluster->node_count; i++) {
        const char *names = names_to_list(&builder->nodes[i]);
        struct gl_shape *shape = cluster->shapes[cluster->nodes[i].group->shape->index];
        char **end = &lists[shape->index].end;

        if (!names)
            continue;
        if (*end)
            *(*end)++ = ',';
        else if (!(shape->nodes = *end =
                       gl_pool_alloc(&cluster->pool, lists[shape->index].length, 1)))
            return false;
        *end = stpcpy(*end, names);
    }
    return true;
}

static bool count_partition_nodes(struct builder *builder)
{
    struct gl_cluster *cluster = builder->cluster;
    struct gl_node_set *all = gl_pool_alloc(&builder->scratch, cluster->shape_count, sizeof *all);

    for (size_t i = 0; all && i < cluster->partition_count; i++) {
        struct gl_partition *partition = &builder->partitions[i];

        memset(all, 0, cluster->shape_count * sizeof *all);
        for (size_t g = 0; g < cluster->group_count; g++) {
            const struct gl_group *group = &cluster->groups[g];

            if (gl_span_in_list(gl_span_of(partition->name), group->partitions))
                gl_node_set_add(all, group, group->nodes);
        }
        partition->set_count = gl_node_set_compact(all, cluster->shape_count);

        struct gl_node_set *kept =
            gl_pool_alloc(&cluster->pool, partition->set_count, sizeof *kept);
        if (!kept)
            return false;
        partition->sets = memcpy(kept, all, partition->set_count * sizeof *kept);
    }
    cluster->partitions = builder->partitions;
    return all != NULL;
}

struct gl_cluster *gl_cluster_parse(struct gl_span text, const struct gl_rules *rules,
                                    gl_hostlist_fn *hostlist, struct gl_message *error)
{
    struct builder builder = {
        .cluster = calloc(1, sizeof *builder.cluster), .hostlist = hostlist, .error = error};

    error->text[0] = '\0';

    bool parsed = builder.cluster && read_text(&builder, text) && group_nodes(&builder, rules) &&
                  list_nodes(&builder) && count_partition_nodes(&builder) &&
                  gl_cluster_add_reservations(builder.cluster, builder.reserved,
                                              builder.reserved_count, hostlist, error);

    if (!builder.cluster || builder.cluster->pool.exhausted || builder.scratch.exhausted)
        parsed = gl_message_set(error, "out of memory");
    gl_pool_free(&builder.scratch);
    if (parsed)
        return builder.cluster;
    gl_cluster_destroy(builder.cluster);
    return NULL;
}
