/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "rules/rewrite/form.h"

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
    bool has_lowered; /* yet --ntasks-per-gpu may still count with the earlier */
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
    gpus->has_lowered |= entry->count < gpus->counts[i][scope];
    gpus->counts[i][scope] = entry->count;
    return true;
}

static void add_other(struct gl_form *form, const struct gl_tres *entry, enum gl_scope scope)
{
    struct gl_other_gres *gres = form->other;
    struct gl_other_gres *end = gres + form->other_count;
    while (gres < end &&
           !(gl_span_equal(gres->name, entry->name) && gl_span_equal(gres->type, entry->type)))
        gres++;
    form->wants_gpu_share |= gl_tres_is_gpu_share(entry->name);
    if (gres == form->other + GL_MAX_OTHER_GRES) {
        form->has_more_gres = true;
        return;
    }
    form->other_count += gres == end;
    gres->name = entry->name;
    gres->type = entry->type;
    if (scope == GL_PER_JOB)
        gres->per_job = entry->count;
    else if (scope == GL_PER_TASK)
        gres->per_task = entry->count;
    else
        gres->per_node = entry->count;
}

static bool read_gres(const char *text, enum gl_scope scope, struct gpu_entries *gpus,
                      struct gl_form *form)
{
    struct gl_span rest = gl_span_of(text);
    struct gl_tres entry;
    enum gl_tres_result result = GL_TRES_END;

    while ((result = gl_tres_next(&rest, &entry)) == GL_TRES_ENTRY) {
        /* Slurm passes over a count of 0: "gpu:2,gpu:0" is two GPUs. */
        if (!entry.count || !entry.is_gres || gl_span_is_nocase(entry.name, "none"))
            continue;
        if (!gl_span_is(entry.name, "gpu"))
            add_other(form, &entry, scope);
        else if (!add_gpus(gpus, &entry, scope))
            return false;
    }
    return result == GL_TRES_END;
}

static bool read_per_gpu(const char *text, uint64_t most, uint64_t *value, struct gl_form *form)
{
    struct gl_span rest = gl_span_of(text);
    struct gl_tres entry;
    enum gl_tres_result result = GL_TRES_END;

    while ((result = gl_tres_next(&rest, &entry)) == GL_TRES_ENTRY) {
        if (gl_span_is(entry.name, "gpu") &&
            (!entry.type.length || gl_span_equal(entry.type, form->gpu_type)))
            *value = gl_max(*value, entry.count);
        else
            form->has_size_by_other_gres = true;
    }
    return result == GL_TRES_END && *value <= most;
}

static void sum_gpus(const struct gpu_entries *gpus, struct gl_form *form)
{
    for (size_t i = 0; i < gpus->type_count; i++) {
        uint64_t asked = 0;

        for (int scope = 0; scope < GL_SCOPE_COUNT; scope++) {
            form->typed[scope] += gpus->counts[i][scope];
            asked += gpus->counts[i][scope];
        }
        if (!asked)
            continue;
        form->mixes_gpu_types = form->wants_gpus;
        form->gpu_type = form->mixes_gpu_types ? (struct gl_span){0} : gpus->types[i];
        form->wants_gpus = true;
    }
}

bool gl_form_derive(struct gl_form *form)
{
    uint64_t tasks_per_gpu = form->request->tasks_per_gpu;
    uint64_t gpus = form->gpus;
    uint64_t per_node = form->gpus_per_node;
    uint64_t per_task = form->typed[GL_PER_TASK];
    uint64_t tasks = form->tasks;
    uint64_t min_nodes = form->min_nodes;
    uint64_t max_nodes = form->max_nodes;

    if (gpus && form->typed[GL_PER_NODE])
        min_nodes = max_nodes = gl_divide_up(gpus, per_node);
    if (!tasks && gpus && per_task)
        tasks = gl_divide_up(gpus, per_task);
    if (!tasks && min_nodes == max_nodes)
        tasks = min_nodes * form->tasks_per_node;
    if (tasks_per_gpu && !form->wants_gpus && !form->wants_gpu_share) {
        gpus = tasks / tasks_per_gpu;
        form->wants_gpus = gpus > 0;
    }
    if (per_task && tasks)
        gpus = gl_times(per_task, tasks);
    if (per_task && per_node && gpus)
        min_nodes = max_nodes = gl_divide_up(gpus, per_node);
    if (tasks && form->tasks_per_node)
        min_nodes =
            gl_max(min_nodes, gl_stricter(gl_divide_up(tasks, form->tasks_per_node), max_nodes));
    if (gpus && max_nodes)
        max_nodes = gl_max(min_nodes, gl_min(max_nodes, gpus));
    if (!gpus && min_nodes == max_nodes)
        gpus = gl_times(per_node, min_nodes);
    if (!per_node && max_nodes == 1)
        per_node = gpus;
    if (!per_node && min_nodes == max_nodes && tasks == min_nodes * form->tasks_per_node)
        per_node = per_task * form->tasks_per_node;
    if (tasks_per_gpu)
        tasks = gl_times(gpus, tasks_per_gpu);

    form->gpus = (uint32_t)gpus;
    form->gpus_per_node = (uint32_t)per_node;
    form->tasks = (uint32_t)tasks;
    form->min_nodes = (uint32_t)min_nodes;
    form->max_nodes = (uint32_t)max_nodes;
    return (gpus | per_node | per_task | tasks | min_nodes) < 2 * (uint64_t)GL_MAX_COUNT;
}

static bool take_counts(const struct gl_request *request, struct gl_form *form)
{
    const uint64_t *typed = form->typed;
    uint64_t by_socket = typed[GL_PER_SOCKET] * request->sockets_per_node;

    form->min_nodes = (uint32_t)gl_max(request->min_nodes, 1);
    form->max_nodes = request->max_nodes;
    form->gpus = (uint32_t)typed[GL_PER_JOB];
    form->gpus_per_node = (uint32_t)(typed[GL_PER_NODE] ? typed[GL_PER_NODE] : by_socket);
    form->tasks = request->tasks;
    form->tasks_per_node = request->tasks_per_node;
    form->cpus_per_task = request->cpus_per_task;
    form->mem_per_node = request->mem_per_node;
    return by_socket <= GL_MAX_COUNT && gl_form_derive(form);
}

bool gl_form_of(const struct gl_request *request, struct gl_form *form, struct gl_message *error)
{
    const char *const texts[GL_SCOPE_COUNT] = {request->tres_per_job, request->tres_per_node,
                                               request->tres_per_socket, request->tres_per_task};
    struct gpu_entries gpus = {0};
    uint64_t cpus_per_gpu = 0;

    *form = (struct gl_form){.request = request};
    for (int scope = 0; scope < GL_SCOPE_COUNT; scope++) {
        if (texts[scope] && !read_gres(texts[scope], scope, &gpus, form))
            return gl_message_set(error,
                                  "\"%.200s\" is malformed, or has too many entries or too "
                                  "large a count",
                                  texts[scope]);
    }
    if (gpus.has_lowered && request->tasks_per_gpu)
        return gl_message_set(error, "it gives two counts of GPUs beside --ntasks-per-gpu");
    sum_gpus(&gpus, form);
    if (!read_per_gpu(request->cpus_per_tres, GL_MAX_COUNT, &cpus_per_gpu, form))
        return gl_message_set(error, "the CPU count \"%.200s\" is malformed or too large",
                              request->cpus_per_tres);
    if (!read_per_gpu(request->mem_per_tres, GL_MAX_MEMORY, &form->mem_per_gpu, form))
        return gl_message_set(error, "the memory size \"%.200s\" is malformed or too large",
                              request->mem_per_tres);
    form->cpus_per_gpu = (uint32_t)cpus_per_gpu;
    return take_counts(request, form) ||
           gl_message_set(error, "its count of GPUs, tasks or nodes is far too large");
}

/* Slurm adds nodes only for a total that does not fit, and each node needs a part of each. */
uint32_t gl_form_most_nodes(const struct gl_form *form)
{
    return (uint32_t)gl_max(gl_stricter(gl_stricter(form->tasks, form->gpus), form->max_nodes),
                            form->min_nodes);
}

bool gl_form_is_even(const struct gl_form *form)
{
    if (form->max_nodes == 1)
        return true;
    if (!form->gpus_per_node)
        return false;
    if (!form->tasks || form->typed[GL_PER_TASK] || form->request->tasks_per_gpu)
        return true;
    return form->tasks == (uint64_t)form->min_nodes * gl_max(form->tasks_per_node, 1);
}

/* From 24.05, clients count these into the total. */
static uint64_t cpus_by_gpu(const struct gl_request *request)
{
    struct gl_form form;
    struct gl_message unused;

    if (!request->cpus_per_tres || !gl_form_of(request, &form, &unused))
        return 0;
    return gl_times(gl_max(form.gpus, gl_times(form.gpus_per_node, form.min_nodes)),
                    form.cpus_per_gpu);
}

void gl_request_add_total_cpus(struct gl_request *request, uint32_t total)
{
    uint64_t nodes = gl_max(request->min_nodes, 1);
    uint64_t per_task = gl_max(request->cpus_per_task, 1);
    uint64_t tasks = gl_max(request->tasks, nodes * gl_max(request->tasks_per_node, 1));
    uint32_t part = (uint32_t)gl_divide_up(total, nodes);

    if (total <= gl_times(request->overcommit ? nodes : tasks, per_task) ||
        total <= cpus_by_gpu(request))
        return;
    request->has_cpu_total = true;
    if (total <= gl_times(tasks, per_task)) {
        request->overcommit_cpus = part;
    } else if (part > request->min_cpus_per_node) {
        request->min_cpus_per_node = part;
        request->has_spare_cpus = true;
    }
}
