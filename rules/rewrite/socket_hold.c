/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The options that make Slurm keep a job to its sockets. docs/submission.md says why these. */
#include "common/arithmetic.h"
#include "rules/rewrite/load.h"
#include "rules/rewrite/stages.h"

/* The fewest cores that the job is given on a node of any shape. */
static uint64_t fewest_cores(const struct gl_draft *draft)
{
    uint64_t fewest = 0;

    for (const struct gl_venue *venue = draft->venues; venue < draft->venues + draft->open_count;
         venue++) {
        struct gl_part part = gl_part_even(draft, gl_nodes_least(draft, venue));

        for (size_t i = 0; i < venue->set_count; i++) {
            const struct gl_shape *shape = venue->sets[i].shape;
            uint64_t cpus = gl_load_of(draft, venue->partition, shape, part).cpus;

            fewest = gl_stricter(fewest, gl_divide_up(cpus, shape->cpus_per_core));
        }
    }
    return fewest;
}

static void set_tasks_per_node(struct gl_draft *draft, uint64_t tasks)
{
    draft->request->tasks_per_node = (uint32_t)tasks;
    gl_draft_changed_count(draft, draft->option_cause, "--ntasks-per-node=", tasks, "");
    gl_draft_recount(draft);
}

static bool has_range_of_nodes(const struct gl_draft *draft)
{
    return draft->demand.max_nodes > draft->demand.min_nodes;
}

static uint64_t most_cpus_per_gpu(const struct gl_draft *draft)
{
    uint64_t most = 0;

    for (size_t i = 0; i < draft->open_count; i++)
        most = gl_max(most, gl_load_cpus_per_gpu(draft, draft->venues[i].partition));
    return most;
}

/* Held to sockets, a job without a task count gets more CPUs than it asked for. */
static bool would_gain_cpus(const struct gl_draft *draft)
{
    if (draft->site->cluster->slurm_release >= 2302)
        return true;
    return has_range_of_nodes(draft) ? most_cpus_per_gpu(draft) > 0 : draft->demand.max_nodes != 1;
}

/* Held by its tasks, a job without their count would be allowed no socket at all. */
static bool needs_task_count(const struct gl_draft *draft)
{
    const struct gl_request *request = draft->request;

    return !request->tasks && !request->tasks_per_node && !request->tasks_per_gpu &&
           !draft->demand.gpus_per_task &&
           (would_gain_cpus(draft) || request->tasks_per_socket ||
            (draft->hold_by_task && draft->demand.gpus_per_node > 1));
}

static bool make_even(struct gl_draft *draft)
{
    const struct gl_demand *demand = &draft->demand;

    if (gl_draft_is_even(draft))
        return true;
    if (draft->request->tasks_per_node || demand->min_nodes != demand->max_nodes ||
        demand->tasks % demand->min_nodes)
        return false;
    set_tasks_per_node(draft, demand->tasks / demand->min_nodes);
    return true;
}

static bool hold_by_gpu(struct gl_draft *draft)
{
    struct gl_request *request = draft->request;
    uint32_t gpus = draft->demand.gpus_per_node;
    char *per_socket = draft->decision->storage.per_socket;

    if (!gl_draft_gpu_entry(draft, request->tres_per_socket, gpus / draft->sockets, per_socket) ||
        !gl_draft_name_gpus_per_node(draft, draft->option_cause, gpus))
        return false;
    if (!gl_draft_names_gpus(request->tres_per_socket)) {
        request->tres_per_socket = per_socket;
        draft->holds_sockets = true;
        gl_draft_changed_gpus(draft, draft->option_cause,
                              "--gpus-per-socket=", gpus / draft->sockets);
    }
    if (!request->sockets_per_node) {
        request->sockets_per_node = draft->sockets;
        gl_draft_changed_count(draft, draft->option_cause, "--sockets-per-node=", draft->sockets,
                               "");
    }
    return true;
}

/* Slurm gives a socket -c CPUs for each of these tasks, also where CPUs go by the GPU. */
static uint64_t tasks_for_socket(const struct gl_draft *draft)
{
    struct gl_part part = gl_part_even(draft, draft->demand.min_nodes);
    uint64_t cpus = gl_max(draft->request->min_cpus_per_node, part.gpus * most_cpus_per_gpu(draft));

    return gl_max(part.tasks, gl_divide_up(cpus, gl_max(draft->request->cpus_per_task, 1)));
}

/*
 * Slurm keeps a job to the sockets that its tasks need if it has a total of GPUs. With a count for
 * each node too, it passes over nodes whose best socket has too few. One GPU needs neither.
 */
static bool hold_by_task(struct gl_draft *draft)
{
    struct gl_request *request = draft->request;
    uint32_t gpus = draft->demand.gpus_per_node;
    char *per_job = draft->decision->storage.per_job;

    if (gpus == 1)
        return true;
    if (!gl_draft_gpu_entry(draft, request->tres_per_job, gpus, per_job) ||
        !gl_draft_name_gpus_per_node(draft, draft->option_cause, gpus))
        return false;
    if (!gl_draft_has_gpu_total(draft)) {
        request->tres_per_job = per_job;
        gl_draft_changed_gpus(draft, draft->option_cause, "--gpus=", gpus);
    }
    draft->holds_sockets = !request->tasks_per_socket;
    if (draft->holds_sockets)
        gl_draft_set_tasks_per_socket(draft, tasks_for_socket(draft));
    return true;
}

/* After 22.05, --ntasks-per-gpu cannot stand beside an --ntasks-per-socket that is above it. */
static bool refuses_spare_tasks(const struct gl_draft *draft)
{
    return draft->site->cluster->slurm_release >= 2302 && draft->request->tasks_per_gpu &&
           tasks_for_socket(draft) > gl_part_even(draft, draft->demand.min_nodes).tasks;
}

static bool would_rule_out_nodes(const struct gl_draft *draft)
{
    const struct gl_request *request = draft->request;

    /* Only beside enforce-binding does --gpus-per-socket rule them out. */
    if (gl_draft_names_gpus(request->tres_per_socket) && !request->enforce_binding)
        return true;
    /*
     * A step on one node would inherit a total for several, and could not start. A total beside
     * --spread-job crashes the controller of 24.11.5.
     */
    return draft->demand.gpus_per_node > 1 &&
           (draft->site->cluster->slurm_release >= 2511 || refuses_spare_tasks(draft) ||
            (!gl_draft_has_gpu_total(draft) && (draft->demand.max_nodes != 1 || request->spread)));
}

static const char *obstacle_to_holding_by_task(const struct gl_draft *draft)
{
    /* On those nodes, enforce-binding would give it a core on every socket. */
    if (fewest_cores(draft) < draft->unlocated_sockets)
        return "Slurm does not know on which sockets the GPUs of some nodes are";
    if (would_rule_out_nodes(draft))
        return "that would rule out the nodes with one socket or with GPUs on no known one; "
               "add strict to do so";
    return NULL;
}

/* enforce-binding cannot be taken back, and wants a core on each socket that gives a GPU. */
static void tell_if_unrelaxable(struct gl_draft *draft)
{
    const char *cause = NULL;

    if (draft->request->client == GL_CLIENT_CRON)
        cause = "Slurm refuses to update a scrontab job";
    else if (draft->demand.gpus_per_node > 1 && fewest_cores(draft) == 1)
        cause = "Slurm will not split the GPUs of a job that has one core";
    if (cause)
        gl_message_set(gl_draft_note(draft), "the wait limit cannot act: %s", cause);
}

static bool has_cpus_beyond_tasks(const struct gl_draft *draft)
{
    const struct gl_request *request = draft->request;
    struct gl_part part = gl_part_even(draft, draft->demand.min_nodes);
    uint64_t tasks = gl_max(part.tasks, request->tasks_per_node);

    return request->min_cpus_per_node >
           gl_max(gl_times(tasks, gl_max(request->cpus_per_task, 1)),
                  gl_times(part.gpus, gl_load_cpus_per_gpu(draft, draft->venues->partition)));
}

static const char *obstacle(struct gl_draft *draft)
{
    const struct gl_request *request = draft->request;
    uint64_t gpus_per_socket = draft->demand.gpus_per_node / draft->sockets;

    if (request->sockets_per_node && request->sockets_per_node != draft->sockets)
        return "it has its own --sockets-per-node";
    if (request->tasks_per_socket && draft->demand.gpus_per_task &&
        (uint64_t)request->tasks_per_socket * draft->demand.gpus_per_task != gpus_per_socket)
        return "it has its own --ntasks-per-socket";
    if (fewest_cores(draft) < draft->sockets)
        return "it has fewer cores than it needs sockets";
    if (gl_tasks_own_part_cores(draft))
        return "beside --ntasks-per-core=1, that needs a -c of whole cores";
    if (request->mem_per_tres && gl_held_mem_per_gpu_is_refused(draft))
        return "beside --mem-per-gpu, that needs a -c of whole cores";
    if (has_cpus_beyond_tasks(draft))
        return "Slurm would drop or refuse a --mincpus above what its tasks use; use -c";

    const char *cause = draft->hold_by_task ? obstacle_to_holding_by_task(draft) : NULL;
    if (cause && !draft->option.strict)
        return cause;
    draft->hold_by_task &= !cause;
    if (needs_task_count(draft) && gl_load_would_lose_cpus(draft))
        return GL_LOSES_CPUS;
    if (needs_task_count(draft) && gl_load_would_lose_cores(draft))
        return GL_LOSES_CORES;
    if (needs_task_count(draft) && has_range_of_nodes(draft) &&
        draft->site->cluster->slurm_release < 2302)
        return "this Slurm would then give it the fewest nodes of its range; give one count";
    /* A node of a job with uneven tasks could get CPUs for nearly all of them. */
    if (!make_even(draft))
        return "that needs the same count of tasks on each node";
    return NULL;
}

void gl_hold_sockets(struct gl_draft *draft)
{
    if (!draft->sockets)
        return;

    const char *cause = obstacle(draft);
    if (!cause && !(draft->hold_by_task ? hold_by_task(draft) : hold_by_gpu(draft)))
        cause = "its list of GRES is too long";
    if (cause) {
        gl_message_append(gl_draft_shortfall(draft), "the job is not kept to %s: %s",
                          draft->sockets == 1 ? "one socket" : "the fewest sockets", cause);
        return;
    }
    if (!draft->request->enforce_binding) {
        draft->request->enforce_binding = true;
        gl_draft_changed(draft, draft->option_cause, "--gres-flags=enforce-binding");
    }
    gl_draft_reread(draft);
    if (needs_task_count(draft))
        set_tasks_per_node(draft, 1);
    gl_avoid_part_cores(draft);
    if (draft->holds_sockets && draft->option.has_wait_limit)
        tell_if_unrelaxable(draft);
}
