/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "cli/sbatch/job.h"

#include <inttypes.h>

#include "common/arithmetic.h"
#include "rules/cluster/tres.h"
#include "rules/rewrite/form.h"

enum {
    MAX_KINDS = 32
};

enum scope {
    JOB,
    NODE,
    SOCKET,
    TASK,
    CPUS_EACH,
    SCOPE_COUNT,
};

/* sbatch checks each name and type on its own: --cpus-per-gpu does not meet "a100:2" here. */
struct kind {
    struct gl_span name;
    struct gl_span type;
    uint64_t count[SCOPE_COUNT];
};

struct kinds {
    size_t count;
    struct kind kind[MAX_KINDS];
};

static struct kind *kind_of(struct kinds *kinds, struct gl_span name, struct gl_span type)
{
    for (struct kind *kind = kinds->kind; kind < kinds->kind + kinds->count; kind++) {
        if (gl_span_equal(kind->name, name) && gl_span_equal(kind->type, type))
            return kind;
    }
    if (kinds->count == MAX_KINDS)
        return NULL;
    kinds->kind[kinds->count] = (struct kind){name, type, {0}};
    return &kinds->kind[kinds->count++];
}

static bool read_kinds(const char *text, enum scope scope, struct kinds *kinds,
                       struct gl_message *error)
{
    struct gl_span rest = gl_span_of(text);
    struct gl_tres entry;
    enum gl_tres_result result = GL_TRES_END;

    while ((result = gl_tres_next(&rest, &entry)) == GL_TRES_ENTRY) {
        if (!entry.is_gres || !entry.count)
            continue;

        struct kind *kind = kind_of(kinds, entry.name, entry.type);

        if (!kind)
            return gl_message_set(error, "more than %d kinds of GRES", MAX_KINDS);
        kind->count[scope] = entry.count;
    }
    return result == GL_TRES_END ||
           gl_message_set(error, "\"%.200s\" is malformed, or has too large a count", text);
}

static bool store(uint32_t *field, uint64_t value, const char *what, struct gl_message *error)
{
    if (value > INT32_MAX)
        return gl_message_set(error, "the options make too many %s", what);
    *field = (uint32_t)value;
    return true;
}

/* Sets a field that was left out, or checks one that was given. */
static bool imply(uint32_t *field, uint64_t value, const char *what, struct gl_message *error)
{
    if (*field && *field != value)
        return gl_message_set(error, "the GRES counts make %" PRIu64 " %s, not %" PRIu32, value,
                              what, *field);
    return store(field, value, what, error);
}

static bool imply_quotient(uint32_t *field, const struct kind *kind, enum scope whole,
                           enum scope part, const char *what, struct gl_message *error)
{
    if (!kind->count[whole] || !kind->count[part])
        return true;
    if (kind->count[whole] % kind->count[part])
        return gl_message_set(
            error, "%.*s counts of %" PRIu64 " and %" PRIu64 " make no whole number of %s",
            GL_SPAN_ARGS(kind->name), kind->count[whole], kind->count[part], what);
    return imply(field, kind->count[whole] / kind->count[part], what, error);
}

static bool derive_nodes(const struct kind *kind, struct gl_request *request,
                         struct gl_message *error)
{
    uint32_t nodes = 0;

    if (!imply_quotient(&nodes, kind, JOB, NODE, "nodes", error))
        return false;
    if (!nodes)
        return true;
    if (nodes < request->min_nodes || (request->max_nodes && nodes > request->max_nodes))
        return gl_message_set(
            error, "the GRES counts make %" PRIu32 " nodes, which --nodes rules out", nodes);
    request->min_nodes = request->max_nodes = nodes;
    return true;
}

static bool derive_from_kind(const struct kind *kind, struct gl_request *request,
                             struct gl_message *error)
{
    const uint64_t *count = kind->count;

    if (count[SOCKET] && !request->sockets_per_node)
        return gl_message_set(error, "--gpus-per-socket needs --sockets-per-node");
    if (count[JOB] && count[JOB] < count[SOCKET])
        return gl_message_set(error, "--gpus is less than --gpus-per-socket");
    if (count[CPUS_EACH] && request->cpus_per_task)
        return gl_message_set(error, "--cpus-per-gpu and --cpus-per-task exclude each other");
    if (request->tasks_per_gpu && request->tasks % request->tasks_per_gpu)
        return gl_message_set(error, "--ntasks is not a multiple of --ntasks-per-gpu");
    if (count[TASK] && !count[JOB] && !request->tasks)
        return gl_message_set(error, "GRES for each task need --ntasks or --gpus");
    if (!derive_nodes(kind, request, error) ||
        !imply_quotient(&request->sockets_per_node, kind, NODE, SOCKET, "sockets a node", error) ||
        !imply_quotient(&request->tasks, kind, JOB, TASK, "tasks", error) ||
        !imply_quotient(&request->tasks_per_node, kind, NODE, TASK, "tasks a node", error) ||
        !imply_quotient(&request->tasks_per_socket, kind, SOCKET, TASK, "tasks a socket", error))
        return false;
    if (count[CPUS_EACH] && count[TASK] &&
        !store(&request->cpus_per_task, gl_times(count[CPUS_EACH], count[TASK]), "CPUs", error))
        return false;

    uint64_t total = count[TASK] ? gl_times(count[TASK], request->tasks) : count[JOB];

    if (total && total < request->min_nodes)
        return gl_message_set(error, "the job has more nodes than %.*s", GL_SPAN_ARGS(kind->name));
    if (total && total < request->max_nodes)
        request->max_nodes = (uint32_t)total;
    return true;
}

/* Any tres_per_task counts, so from 23.11 a mere -c does. */
static bool derive_tasks_from_nodes(struct gl_request *request, struct gl_message *error)
{
    uint32_t each = request->tasks_per_gpu ? request->tasks_per_gpu : request->tasks_per_node;

    if (!(request->tres_per_task || request->tasks_per_gpu) || request->tasks ||
        request->min_nodes != request->max_nodes)
        return true;
    if (!each && !request->cpus_per_task)
        each = 1;
    return store(&request->tasks, (uint64_t)request->min_nodes * each, "tasks", error);
}

/* With GPUs, --ntasks-per-gpu overrides even a -n. Without, it makes GPUs of the tasks. */
static bool apply_tasks_per_gpu(struct kinds *kinds, uint64_t *gpus, struct gl_request *request,
                                struct gl_message *error)
{
    if (!request->tasks_per_gpu)
        return true;
    if (*gpus)
        return store(&request->tasks, gl_times(*gpus, request->tasks_per_gpu), "tasks", error);
    /* sbatch complains of a count of no GPUs, and sends the job without any. */
    if (request->tasks && request->tasks < request->tasks_per_gpu)
        return true;

    struct kind *kind = kind_of(kinds, gl_span_of("gpu"), (struct gl_span){0});

    if (!request->tasks || !kind)
        return gl_message_set(error, "--ntasks-per-gpu needs a count of GPUs or of tasks");
    *gpus = kind->count[JOB] = request->tasks / request->tasks_per_gpu;
    return true;
}

static bool count_gpus(const struct kinds *kinds, uint32_t nodes, uint64_t *gpus,
                       struct gl_message *error)
{
    bool with_type = false;
    bool without_type = false;

    for (const struct kind *kind = kinds->kind; kind < kinds->kind + kinds->count; kind++) {
        uint64_t count = gl_max(gl_max(kind->count[JOB], gl_times(kind->count[NODE], nodes)),
                                gl_max(kind->count[SOCKET], kind->count[TASK]));

        if (count && gl_span_is(kind->name, "gpu")) {
            *gpus += gl_min(count, UINT32_MAX);
            *(kind->type.length ? &with_type : &without_type) = true;
        }
    }
    return !(with_type && without_type) ||
           gl_message_set(error, "either every GPU count names a type, or none does");
}

/* Even a --cpus-per-gpu counts as naming GPUs. */
static bool check_shares(const struct kinds *kinds, struct gl_message *error)
{
    bool whole = false;
    bool share = false;

    for (const struct kind *kind = kinds->kind; kind < kinds->kind + kinds->count; kind++) {
        whole |= gl_span_is(kind->name, "gpu");
        share |= gl_tres_is_gpu_share(kind->name);
    }
    return !(whole && share) ||
           gl_message_set(error, "options for GPUs and for shards or MPS exclude each other");
}

bool gl_sbatch_derive_from_gres(uint32_t release, struct gl_request *request,
                                struct gl_message *error)
{
    struct kinds kinds;
    uint64_t gpus = 0;
    uint32_t cpus = 0;

    kinds.count = 0;
    /* The job keeps the CPUs of all its tasks, even if --ntasks-per-gpu then makes them fewer. */
    if (!request->overcommit &&
        !store(&cpus, gl_times(request->tasks, gl_max(request->cpus_per_task, 1)), "CPUs", error))
        return false;
    if (!read_kinds(request->cpus_per_tres, CPUS_EACH, &kinds, error) ||
        !read_kinds(request->tres_per_job, JOB, &kinds, error) ||
        !read_kinds(request->tres_per_node, NODE, &kinds, error) ||
        !read_kinds(request->tres_per_socket, SOCKET, &kinds, error) ||
        !read_kinds(request->tres_per_task, TASK, &kinds, error) ||
        !count_gpus(&kinds, (uint32_t)gl_max(request->min_nodes, 1), &gpus, error) ||
        !derive_tasks_from_nodes(request, error) ||
        !apply_tasks_per_gpu(&kinds, &gpus, request, error) || !check_shares(&kinds, error))
        return false;
    if (request->mem_per_tres && !gpus)
        return gl_message_set(error, "--mem-per-gpu needs GPUs");
    if (request->cpus_per_tres && !gpus && release >= 2302)
        return gl_message_set(error, "--cpus-per-gpu needs GPUs");
    for (size_t i = 0; i < kinds.count; i++) {
        if (!derive_from_kind(&kinds.kind[i], request, error))
            return false;
    }
    gl_request_add_total_cpus(request, cpus);
    return true;
}
