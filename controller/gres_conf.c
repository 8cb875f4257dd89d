/* SPDX-License-Identifier: GPL-2.0-or-later */
/* How many GPUs each socket has. The controller tells only which sockets have any. */
#include <limits.h>
#include <stdlib.h>
#include <string.h>

#include "common/arithmetic.h"
#include "controller/layout.h"
#include "controller/nodes.h"
#include "controller/shapes.h"
#include "rules/conf/slurm_file.h"

enum {
    MAX_LINES_OF_NODE = 256
};

/* Nodes that have the same lines share the chain. */
struct gl_gpu_line {
    const char *type;
    const char *cores;
    uint64_t gpus;
    const struct gl_gpu_line *before;
};

struct reading {
    struct gl_node_list *list;
    struct gl_gpu_line line;
    struct gl_gpu_line *link; /* the last copy of it that was made */
};

static bool attach(struct reading *reading, struct gl_listed_node *node)
{
    if (!reading->link || reading->link->before != node->gpu_lines) {
        reading->link = gl_pool_alloc(&reading->list->pool, 1, sizeof *reading->link);
        if (!reading->link)
            return false;
        *reading->link = reading->line;
        reading->link->before = node->gpu_lines;
    }
    node->gpu_lines = reading->link;
    return true;
}

static bool attach_by_name(const char *name, void *context)
{
    struct reading *reading = context;
    struct gl_listed_node *node =
        bsearch(&name, reading->list->nodes, reading->list->count, sizeof *node, gl_compare_names);

    return !node || attach(reading, node);
}

static bool count_file(const char *name, void *count)
{
    (void)name;
    return ++*(uint64_t *)count < UINT16_MAX;
}

static bool read_line(const struct gl_conf_line *line, void *context)
{
    struct gl_node_list *list = context;
    const char *nodes = gl_conf_line_value(line, "NodeName");
    const char *files = gl_conf_line_value(line, "File");
    const char *cores = gl_conf_line_value(line, "Cores");
    struct reading reading = {list,
                              .line.gpus = !files && gl_conf_line_value(line, "MultipleFiles")};

    if (!gl_span_is_nocase(gl_span_of(gl_conf_line_value(line, "Name")), "gpu"))
        return true;
    if (files)
        gl_controller_hostlist(files, count_file, &reading.line.gpus);

    struct gl_span inside = gl_span_of(cores ? cores : gl_conf_line_value(line, "CPUs"));
    gl_span_skip(&inside, "[");
    reading.line.cores = gl_pool_string(&list->pool, gl_span_cut(&inside, ']'));
    reading.line.type = gl_pool_string(&list->pool, gl_span_of(gl_conf_line_value(line, "Type")));
    if (nodes)
        gl_controller_hostlist(nodes, attach_by_name, &reading);
    for (size_t i = 0; !nodes && i < list->count; i++)
        attach(&reading, &list->nodes[i]);
    return !list->pool.exhausted;
}

/*
 * Slurm takes lines in their order until it has the count of slurm.conf, of any type if that names
 * none. It counts a GPU on the first of its sockets, and on none if it is beside them all.
 */
static bool count_gpus(const struct gl_tres *gpus, void *context, struct gl_layout *layout)
{
    const struct gl_listed_node *node = context;
    const struct gl_node_facts *facts = &node->facts;
    const uint64_t all = (UINT64_C(1) << facts->sockets) - 1;
    const struct gl_gpu_line *lines[MAX_LINES_OF_NODE];
    size_t count = 0;
    uint64_t left = gpus->count;
    uint64_t touched = 0;

    for (const struct gl_gpu_line *line = node->gpu_lines; line && count < MAX_LINES_OF_NODE;
         line = line->before)
        lines[count++] = line;
    while (left && count--) {
        const struct gl_gpu_line *line = lines[count];
        uint64_t mask =
            gl_span_sockets(gl_span_of(line->cores), facts->sockets, facts->cores_per_socket);
        uint64_t taken = gl_min(left, line->gpus);

        if (!taken || (gpus->type.length && !gl_span_is_nocase(gpus->type, line->type)))
            continue;
        if (!mask)
            return false;
        if (mask == all && !facts->restricted_cores_per_gpu)
            gl_layout_add(layout, GL_MAX_SOCKETS, taken);
        else
            gl_layout_add(layout, (uint64_t)__builtin_ctzll(mask), taken);
        touched |= mask;
        left -= taken;
    }
    return !left && (touched == gl_span_sockets(gpus->sockets, facts->sockets, 1) ||
                     (node->hidden && !gpus->sockets.length));
}

static bool has_same_lines(const struct gl_listed_node *a, const struct gl_listed_node *b)
{
    return a->gpu_lines == b->gpu_lines && a->hidden == b->hidden &&
           a->facts.sockets == b->facts.sockets &&
           a->facts.cores_per_socket == b->facts.cores_per_socket &&
           a->facts.restricted_cores_per_gpu == b->facts.restricted_cores_per_gpu &&
           strcmp(a->facts.gres, b->facts.gres) == 0;
}

void gl_read_gres_conf(struct gl_node_list *list)
{
    const char *slash = strrchr(list->slurm_conf, '/');
    const struct gl_listed_node *last = NULL;
    const char *layout = NULL;
    struct gl_message ignored;
    char path[PATH_MAX];

    if (snprintf(path, sizeof path, "%.*sgres.conf",
                 slash ? (int)(slash + 1 - list->slurm_conf) : 0, list->slurm_conf) >= PATH_MAX ||
        !gl_slurm_file_read(path, list->cluster_name, read_line, list, &ignored))
        return;
    for (struct gl_listed_node *node = list->nodes; node < list->nodes + list->count; node++) {
        if (!node->gpu_lines || !node->facts.gres || node->facts.sockets == 1 ||
            node->facts.sockets > GL_MAX_SOCKETS)
            continue;
        if (!last || !has_same_lines(last, node))
            layout = gl_layout_of(node->facts.gres, count_gpus, node, &list->pool);
        last = node;
        node->in_gres_conf = layout != NULL;
        if (layout)
            node->facts.layout = layout;
    }
}
