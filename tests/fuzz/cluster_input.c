/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "tests/fuzz/cluster_input.h"

#include <string.h>

#include "rules/cluster/shape.h"
#include "tests/fuzz/fuzz.h"

enum {
    NAME_MAX_LENGTH = 63
};

bool gl_fuzz_hostlist(const char *list, bool (*each)(const char *name, void *context),
                      void *context)
{
    for (struct gl_span rest = gl_span_of(list); rest.start;) {
        struct gl_span item = gl_span_cut(&rest, ',');
        char name[NAME_MAX_LENGTH + 1] = "";

        if (item.length > NAME_MAX_LENGTH || !each(memcpy(name, item.start, item.length), context))
            return false;
    }
    return true;
}

static void check_shape(const struct gl_shape *shape)
{
    uint64_t cpus = 0;

    assert(shape->sockets && shape->sockets <= GL_MAX_SOCKETS && shape->cpus_per_core);
    for (uint32_t socket = 0; socket < shape->sockets; socket++)
        cpus += shape->socket_cpus[socket];
    assert(cpus <= shape->cpus);
    assert(shape->gpus == gl_shape_count(shape, gl_span_of("gpu"), (struct gl_span){0}));
    for (size_t i = 0; i < shape->gres_count; i++) {
        uint64_t placed = 0;

        for (uint32_t socket = 0; socket < shape->sockets; socket++)
            placed += shape->gres[i].on_socket[socket];
        assert(!shape->gres[i].located || placed == shape->gres[i].count);
    }
}

struct gl_cluster *gl_fuzz_cluster(struct gl_span shapes, const struct gl_rules *rules)
{
    struct gl_message error;
    struct gl_cluster *cluster = gl_cluster_parse(shapes, rules, gl_fuzz_hostlist, &error);
    size_t nodes = 0;

    if (!cluster) {
        gl_fuzz_check_message(error.text);
        return NULL;
    }
    for (size_t i = 0; i < cluster->shape_count; i++)
        check_shape(cluster->shapes[i]);
    for (size_t i = 0; i < cluster->group_count; i++)
        nodes += cluster->groups[i].nodes;
    assert(nodes == cluster->node_count);
    for (size_t i = 0; i < cluster->node_count; i++)
        assert(gl_cluster_node(cluster, cluster->nodes[i].name));
    return cluster;
}
