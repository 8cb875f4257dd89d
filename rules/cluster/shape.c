/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "rules/cluster/shape.h"

#include <ctype.h>
#include <string.h>

#include "common/arithmetic.h"
#include "rules/cluster/tres.h"

enum {
    MAX_GRES = 64,
    MAX_CPUS = UINT16_MAX
};

static void reserve(struct gl_shape *shape, uint64_t socket, uint64_t cpus)
{
    cpus = gl_min(cpus, shape->socket_cpus[socket]);
    shape->socket_cpus[socket] -= (uint32_t)cpus;
    shape->cpus -= (uint32_t)cpus;
}

/* Slurm reserves whole cores: those of the listed CPUs, or else in turn from the last socket. */
static void count_cpus(const struct gl_node_facts *facts, struct gl_shape *shape)
{
    uint32_t cores = facts->sockets * facts->cores_per_socket;
    struct gl_span list = gl_span_of(facts->reserved_cpus);
    uint64_t first = 0;
    uint64_t last = 0;
    uint64_t next_core = 0;

    shape->cpus = facts->cpus;
    shape->cpus_per_core = (uint32_t)gl_max(facts->cpus / cores, 1);
    for (uint32_t socket = 0; socket < facts->sockets; socket++)
        shape->socket_cpus[socket] = facts->cpus / facts->sockets;
    for (uint32_t i = 0; !list.length && i < gl_min(facts->reserved_cores, cores); i++)
        reserve(shape, facts->sockets - 1 - i % facts->sockets, shape->cpus_per_core);
    while (gl_span_range(&list, facts->cpus - 1, &first, &last)) {
        for (next_core = gl_max(next_core, first / shape->cpus_per_core);
             next_core <= last / shape->cpus_per_core && next_core < cores; next_core++)
            reserve(shape, next_core / shape->cores_per_socket, shape->cpus_per_core);
    }
}

static void add_entry(const struct gl_tres *entry, uint32_t sockets, struct gl_gres *gres)
{
    uint64_t mask = gl_span_sockets(entry->sockets, sockets, 1);
    uint64_t places = (uint64_t)__builtin_popcountll(mask);

    gres->count += entry->count;
    /* Fewer than their sockets means that each is beside several, and we cannot tell which. */
    gres->located &= places && places <= entry->count && gres->count <= UINT16_MAX;
    gres->exact &= places == 1 && gres->located;
    for (uint64_t socket = 0, left = entry->count; places && gres->located; socket++) {
        if (mask >> socket & 1) {
            uint64_t here = gl_divide_up(left, places--);

            gres->on_socket[socket] += (uint16_t)here;
            left -= here;
        }
    }
}

static bool read_gres(struct gl_shape *shape, const char *text, bool with_gpus,
                      struct gl_gres list[MAX_GRES], struct gl_pool *pool)
{
    struct gl_span rest = gl_span_of(text);
    struct gl_tres entry;

    while (gl_tres_next(&rest, &entry) == GL_TRES_ENTRY) {
        bool is_gpu = gl_span_is(entry.name, "gpu");
        size_t i = 0;

        while (i < shape->gres_count && !(gl_span_equal(entry.name, gl_span_of(list[i].name)) &&
                                          gl_span_equal(entry.type, gl_span_of(list[i].type))))
            i++;
        if (i == MAX_GRES || !entry.count ||
            (is_gpu && (!with_gpus || entry.count > UINT16_MAX - shape->gpus)))
            continue;
        if (i == shape->gres_count) {
            list[shape->gres_count++] = (struct gl_gres){.name = gl_pool_string(pool, entry.name),
                                                         .type = gl_pool_string(pool, entry.type),
                                                         .located = true,
                                                         .exact = true};
            if (pool->exhausted)
                return false;
        }
        add_entry(&entry, shape->sockets, &list[i]);
        shape->gpus += is_gpu ? (uint32_t)entry.count : 0;
    }
    return true;
}

/* Where there are several types, each takes from the sockets that Slurm named for it. */
static void correct(const struct gl_correction *correction, const struct gl_shape *shape,
                    struct gl_gres *list)
{
    struct gl_correction left = *correction;
    uint32_t total = 0;

    for (uint32_t socket = 0; socket < correction->sockets; socket++)
        total += correction->gpus_on_socket[socket];
    if (correction->sockets > shape->sockets || (total && total != shape->gpus))
        return;
    for (struct gl_gres *gres = list; gres < list + shape->gres_count; gres++) {
        uint64_t unplaced = gres->count;

        if (!gl_span_is(gl_span_of(gres->name), "gpu") || !gres->located)
            continue;
        for (uint32_t socket = 0; socket < shape->sockets; socket++) {
            if (gres->on_socket[socket])
                gres->on_socket[socket] = (uint16_t)gl_min(unplaced, left.gpus_on_socket[socket]);
            left.gpus_on_socket[socket] -= gres->on_socket[socket];
            unplaced -= gres->on_socket[socket];
        }
        gres->located = gres->exact = !unplaced;
    }
}

bool gl_shape_build(const struct gl_node_facts *facts, const struct gl_correction *correction,
                    struct gl_pool *pool, struct gl_shape *shape, struct gl_message *error)
{
    struct gl_node_facts node = *facts;
    struct gl_gres list[MAX_GRES] = {0};

    if (!node.sockets || !node.cores_per_socket || !node.cpus || node.cpus > MAX_CPUS ||
        (uint64_t)node.sockets * node.cores_per_socket > MAX_CPUS)
        return gl_message_set(error, "a node needs Sockets, CoresPerSocket and Cpus, of 1 to %d",
                              MAX_CPUS);
    /* A node with more sockets than we can tell apart is one on which no GPU has a known one. */
    bool too_many = node.sockets > GL_MAX_SOCKETS;
    if (too_many) {
        node.cores_per_socket = node.sockets * node.cores_per_socket / 2;
        node.sockets = 2;
    }
    *shape = (struct gl_shape){.sockets = node.sockets,
                               .cores_per_socket = node.cores_per_socket,
                               .memory = node.memory,
                               .gres_text = node.gres ? node.gres : "",
                               .layout = node.layout,
                               .restricted_cores_per_gpu = node.restricted_cores_per_gpu};
    count_cpus(&node, shape);

    struct gl_gres *kept = NULL;
    if (!read_gres(shape, shape->layout, true, list, pool) ||
        !read_gres(shape, shape->gres_text, !shape->layout, list, pool) ||
        !(kept = gl_pool_alloc(pool, shape->gres_count, sizeof *kept)))
        return false;
    if (correction)
        correct(correction, shape, list);
    for (size_t i = 0; i < shape->gres_count; i++) {
        kept[i] = list[i];
        kept[i].located &= !too_many;
    }
    shape->gres = kept;
    return true;
}

bool gl_shape_keep_cores(struct gl_shape *shape, const char *cores, bool some_gres,
                         struct gl_pool *pool)
{
    uint32_t kept[GL_MAX_SOCKETS] = {0};
    struct gl_span list = gl_span_of(cores);
    uint64_t first = 0;
    uint64_t last = 0;

    while (gl_span_range(&list, (uint64_t)shape->sockets * shape->cores_per_socket - 1, &first,
                         &last)) {
        while (first <= last)
            kept[first++ / shape->cores_per_socket] += shape->cpus_per_core;
    }
    for (uint32_t socket = 0; socket < shape->sockets; socket++)
        reserve(shape, socket,
                shape->socket_cpus[socket] - gl_min(kept[socket], shape->socket_cpus[socket]));
    /* Slurm does not tell whether they are the restricted ones. */
    shape->restricted_cores_per_gpu = 0;
    if (!some_gres)
        return true;

    struct gl_gres *gres = gl_pool_alloc(pool, shape->gres_count, sizeof *gres);
    for (size_t i = 0; gres && i < shape->gres_count; i++)
        gres[i] = (struct gl_gres){.name = shape->gres[i].name,
                                   .type = shape->gres[i].type,
                                   .count = shape->gres[i].count};
    shape->gres = gres;
    return gres != NULL;
}

bool gl_shape_equal(const struct gl_shape *a, const struct gl_shape *b)
{
    if (a->memory != b->memory || a->cpus != b->cpus || a->sockets != b->sockets ||
        a->cores_per_socket != b->cores_per_socket || a->cpus_per_core != b->cpus_per_core ||
        memcmp(a->socket_cpus, b->socket_cpus, sizeof a->socket_cpus) != 0 ||
        a->restricted_cores_per_gpu != b->restricted_cores_per_gpu ||
        a->gres_count != b->gres_count || strcmp(a->gres_text, b->gres_text) != 0 ||
        !gl_span_equal(gl_span_of(a->layout), gl_span_of(b->layout)))
        return false;
    for (size_t i = 0; i < a->gres_count; i++) {
        const struct gl_gres *x = &a->gres[i];
        const struct gl_gres *y = &b->gres[i];

        if (x->located != y->located || x->exact != y->exact ||
            memcmp(x->on_socket, y->on_socket, sizeof x->on_socket) != 0)
            return false;
    }
    return true;
}

bool gl_gres_matches(const struct gl_gres *gres, struct gl_span name, struct gl_span type)
{
    return gl_span_is(name, gres->name) && (!type.length || gl_span_is(type, gres->type));
}

uint64_t gl_shape_count(const struct gl_shape *shape, struct gl_span name, struct gl_span type)
{
    uint64_t count = 0;

    for (size_t i = 0; i < shape->gres_count; i++) {
        if (gl_gres_matches(&shape->gres[i], name, type))
            count += shape->gres[i].count;
    }
    return count;
}

uint64_t gl_shape_gpus(const struct gl_shape *shape, struct gl_span type)
{
    return type.length ? gl_shape_count(shape, gl_span_of("gpu"), type) : shape->gpus;
}

uint64_t gl_shape_gpus_on(const struct gl_shape *shape, struct gl_span type, uint32_t socket)
{
    return gl_shape_on_socket(shape, gl_span_of("gpu"), type, socket);
}

static uint64_t less_restricted(const struct gl_shape *shape, uint64_t cpus, uint64_t gpus,
                                uint64_t taken)
{
    uint64_t each = (uint64_t)shape->restricted_cores_per_gpu * shape->cpus_per_core;

    return cpus - gl_min(cpus, gl_times(gpus - gl_min(gpus, taken), each));
}

uint64_t gl_shape_cpus_for(const struct gl_shape *shape, uint64_t gpus)
{
    return less_restricted(shape, shape->cpus, shape->gpus, gpus);
}

uint64_t gl_shape_socket_cpus_for(const struct gl_shape *shape, uint32_t socket, uint64_t gpus)
{
    if (!shape->restricted_cores_per_gpu)
        return shape->socket_cpus[socket];
    return less_restricted(shape, shape->socket_cpus[socket],
                           gl_shape_gpus_on(shape, (struct gl_span){0}, socket), gpus);
}

uint32_t gl_shape_sockets_with(const struct gl_shape *shape, struct gl_span type, uint64_t gpus)
{
    uint32_t count = 0;

    for (uint32_t socket = 0; socket < shape->sockets; socket++)
        count += gl_shape_gpus_on(shape, type, socket) >= gpus;
    return count;
}

uint32_t gl_shape_cpu_sockets(const struct gl_shape *shape)
{
    uint32_t count = 0;

    for (uint32_t socket = 0; socket < shape->sockets; socket++)
        count += shape->socket_cpus[socket] > 0;
    return count;
}

uint32_t gl_shape_gpu_sockets(const struct gl_shape *shape, struct gl_span type)
{
    return gl_shape_sockets_with(shape, type, 1);
}

uint32_t gl_gres_slices(const struct gl_gres *gres)
{
    const char *g = strstr(gres->type, "g.");

    if (g && g > gres->type && g[-1] > '0' && g[-1] < '0' + GL_MIG_SLICES &&
        isdigit((unsigned char)g[2]))
        return (uint32_t)(g[-1] - '0');
    return GL_MIG_SLICES;
}

uint64_t gl_shape_cards(const struct gl_shape *shape)
{
    uint64_t slices = 0;

    for (size_t i = 0; i < shape->gres_count; i++) {
        if (strcmp(shape->gres[i].name, "gpu") == 0)
            slices += shape->gres[i].count * gl_gres_slices(&shape->gres[i]);
    }
    return gl_divide_up(slices, GL_MIG_SLICES);
}

uint64_t gl_shape_on_socket(const struct gl_shape *shape, struct gl_span name, struct gl_span type,
                            uint32_t socket)
{
    uint64_t count = 0;

    for (const struct gl_gres *gres = shape->gres; gres < shape->gres + shape->gres_count; gres++) {
        if (gl_gres_matches(gres, name, type))
            count += shape->sockets == 1 ? gres->count : gres->on_socket[socket];
    }
    return count;
}

/* Loops take the end of its list of GRES, which a null pointer does not have. */
static const struct gl_gres no_gres[1];
const struct gl_shape gl_any_shape = {.sockets = 1, .cpus_per_core = 1, .gres = no_gres};
