/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "rules/rewrite/demand.h"

#include "common/arithmetic.h"
#include "rules/cluster/tres.h"

enum {
    MAX_GPU_TYPES = 8
};

/* The GPUs of each type that is named. Of two entries for one type, Slurm keeps the later. */
struct gpu_entries {
    size_t type_count;
    struct gl_span types[MAX_GPU_TYPES];
    uint64_t counts[MAX_GPU_TYPES][GL_SCOPE_COUNT];
};

static bool add_gpus(struct gpu_entries *gpus, const struct gl_tres *entry, enum gl_scope scope)
{
    size_t i = 0;

    while (i < gpus->type_count && !gl_span_equal(gpus->types[i], entry->type))
        i++;
    if (i == MAX_GPU_TYPES || entry->count > GL_MAX_COUNT)
        return false;
    gpus->type_count = gl_max(gpus->type_count, i + 1);
    gpus->types[i] = entry->type;
    gpus->counts[i][scope] = entry->count;
    return true;
}

static bool add_other(struct gl_demand *demand, const struct gl_tres *entry, enum gl_scope scope)
{
    struct gl_other_gres *gres = demand->other;
    struct gl_other_gres *end = gres + demand->other_count;
    while (gres < end &&
           !(gl_span_equal(gres->name, entry->name) && gl_span_equal(gres->type, entry->type)))
        gres++;
    if (gres == demand->other + GL_MAX_OTHER_GRES)
        return false;
    demand->other_count += gres == end;
    gres->name = entry->name;
    gres->type = entry->type;
    if (scope == GL_PER_JOB)
        gres->per_job = entry->count;
    else if (scope == GL_PER_TASK)
        gres->per_task = entry->count;
    else
        gres->per_node = entry->count;
    if (gl_tres_is_gpu_share(entry->name))
        demand->wants_gpu_share = true;
    return true;
}

static bool read_gres(const char *text, enum gl_scope scope, struct gpu_entries *gpus,
                      struct gl_demand *demand)
{
    struct gl_span rest = gl_span_of(text);
    struct gl_tres entry;
    enum gl_tres_result result = GL_TRES_END;

    while ((result = gl_tres_next(&rest, &entry)) == GL_TRES_ENTRY) {
        /* Slurm passes over a count of 0: "gpu:2,gpu:0" is two GPUs. */
        if (!entry.count || !entry.is_gres || gl_span_is_nocase(entry.name, "none"))
            continue;
        if (gl_span_is(entry.name, "gpu") ? !add_gpus(gpus, &entry, scope)
                                          : !add_other(demand, &entry, scope))
            return false;
    }
    return result == GL_TRES_END;
}

static bool read_per_gpu(const char *text, uint64_t most, uint64_t *value)
{
    struct gl_span rest = gl_span_of(text);
    struct gl_tres entry;
    enum gl_tres_result result = GL_TRES_END;

    while ((result = gl_tres_next(&rest, &entry)) == GL_TRES_ENTRY) {
        if (gl_span_is(entry.name, "gpu"))
            *value = gl_max(*value, entry.count);
    }
    return result == GL_TRES_END && *value <= most;
}

static void sum_gpus(const struct gpu_entries *gpus, struct gl_demand *demand)
{
    for (size_t i = 0; i < gpus->type_count; i++) {
        uint64_t asked = 0;

        for (int scope = 0; scope < GL_SCOPE_COUNT; scope++) {
            demand->asked[scope] += gpus->counts[i][scope];
            asked += gpus->counts[i][scope];
        }
        if (!asked)
            continue;
        demand->mixes_gpu_types = demand->wants_gpus;
        demand->gpu_type = demand->mixes_gpu_types ? (struct gl_span){0} : gpus->types[i];
        demand->wants_gpus = true;
    }
}

bool gl_demand_derive(const struct gl_request *request, struct gl_demand *demand)
{
    const uint64_t *asked = demand->asked;
    uint64_t gpus = asked[GL_PER_JOB];
    uint64_t per_node = asked[GL_PER_NODE];
    uint64_t per_task = asked[GL_PER_TASK];
    uint64_t tasks = request->tasks;
    uint64_t min_nodes = gl_max(request->min_nodes, 1);
    uint64_t max_nodes = request->max_nodes;

    demand->wants_gpus = gpus || per_node || per_task || asked[GL_PER_SOCKET];
    if (!per_node)
        per_node = asked[GL_PER_SOCKET] * request->sockets_per_node;
    if (gpus && asked[GL_PER_NODE])
        min_nodes = max_nodes = gl_divide_up(gpus, per_node);
    if (!tasks && gpus && per_task)
        tasks = gl_divide_up(gpus, per_task);
    if (!tasks && min_nodes == max_nodes)
        tasks = min_nodes * request->tasks_per_node;
    if (request->tasks_per_gpu && !demand->wants_gpus && !demand->wants_gpu_share) {
        gpus = tasks / request->tasks_per_gpu;
        demand->wants_gpus = gpus > 0;
    }
    if (per_task && tasks)
        gpus = gl_times(per_task, tasks);
    if (per_task && per_node && gpus)
        min_nodes = max_nodes = gl_divide_up(gpus, per_node);
    if (tasks && request->tasks_per_node)
        min_nodes = gl_max(min_nodes, gl_divide_up(tasks, request->tasks_per_node));
    if (gpus && max_nodes)
        max_nodes = gl_max(min_nodes, gl_min(max_nodes, gpus));
    if (!gpus && min_nodes == max_nodes)
        gpus = gl_times(per_node, min_nodes);
    if (!per_node && max_nodes == 1)
        per_node = gpus;
    if (!per_node && per_task && tasks && tasks == min_nodes * request->tasks_per_node &&
        min_nodes == max_nodes)
        per_node = per_task * request->tasks_per_node;
    if (request->tasks_per_gpu)
        tasks = gpus ? gl_times(gpus, request->tasks_per_gpu) : 0;

    demand->gpus = (uint32_t)gpus;
    demand->gpus_per_node = (uint32_t)per_node;
    demand->gpus_per_task = (uint32_t)per_task;
    demand->tasks = (uint32_t)tasks;
    demand->min_nodes = (uint32_t)min_nodes;
    demand->max_nodes = (uint32_t)max_nodes;
    return (gpus | per_node | per_task | tasks | min_nodes) < 2 * (uint64_t)GL_MAX_COUNT;
}

bool gl_demand_of(const struct gl_request *request, struct gl_demand *demand,
                  struct gl_message *error)
{
    const char *const texts[GL_SCOPE_COUNT] = {request->tres_per_job, request->tres_per_node,
                                               request->tres_per_socket, request->tres_per_task};
    struct gpu_entries gpus = {0};
    uint64_t cpus_per_gpu = 0;

    *demand = (struct gl_demand){0};
    for (int scope = 0; scope < GL_SCOPE_COUNT; scope++) {
        if (texts[scope] && !read_gres(texts[scope], scope, &gpus, demand))
            return gl_message_set(error,
                                  "\"%.200s\" is malformed, or has too many entries or too "
                                  "large a count",
                                  texts[scope]);
    }
    if (!read_per_gpu(request->cpus_per_tres, GL_MAX_COUNT, &cpus_per_gpu))
        return gl_message_set(error, "the CPU count \"%.200s\" is malformed or too large",
                              request->cpus_per_tres);
    if (!read_per_gpu(request->mem_per_tres, GL_MAX_MEMORY, &demand->mem_per_gpu))
        return gl_message_set(error, "the memory size \"%.200s\" is malformed or too large",
                              request->mem_per_tres);
    demand->cpus_per_gpu = (uint32_t)cpus_per_gpu;
    sum_gpus(&gpus, demand);
    if (!gl_demand_derive(request, demand))
        return gl_message_set(error, "its count of GPUs, tasks or nodes is far too large");
    return true;
}

/* From 24.05, clients count these into the total. */
static uint64_t cpus_by_gpu(const struct gl_request *request)
{
    struct gl_demand demand;
    struct gl_message unused;

    if (!request->cpus_per_tres || !gl_demand_of(request, &demand, &unused))
        return 0;
    return gl_times(gl_max(demand.gpus, gl_times(demand.gpus_per_node, demand.min_nodes)),
                    demand.cpus_per_gpu);
}

void gl_demand_add_total_cpus(struct gl_request *request, uint32_t total)
{
    uint64_t nodes = gl_max(request->min_nodes, 1);
    uint64_t tasks = gl_max(request->tasks, nodes * gl_max(request->tasks_per_node, 1));

    if (total > gl_times(tasks, gl_max(request->cpus_per_task, 1)) && total > cpus_by_gpu(request))
        request->min_cpus_per_node =
            (uint32_t)gl_max(request->min_cpus_per_node, gl_divide_up(total, nodes));
}
