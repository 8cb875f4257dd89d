/* SPDX-License-Identifier: GPL-2.0-or-later */
/* RequireGpu, MaxCpusPerGpu and MaxMemPerGpu, against what the job would really get. */
#include <inttypes.h>

#include "common/arithmetic.h"
#include "rules/rewrite/load.h"
#include "rules/rewrite/stages.h"

/* Stands in where no node is known, so that the caps hold even then. */
static const struct gl_shape any_shape = {.sockets = 1, .cpus_per_core = 1};

struct grant {
    uint64_t gpus;
    uint64_t nodes;
    uint64_t tasks;
    struct gl_load load;
    bool whole_nodes;
};

struct breach {
    const struct gl_venue *venue;
    const struct gl_shape *shape;
    enum gl_setting cap;
    uint64_t allowed;
    struct grant grant;
};

static struct grant grant_on(const struct gl_draft *draft, const struct gl_venue *venue,
                             const struct gl_shape *shape, uint64_t nodes)
{
    struct gl_part part = gl_part_whole(draft, nodes);
    struct grant grant = {
        .gpus = part.gpus || !draft->demand.wants_gpu_share ? part.gpus : nodes,
        .nodes = nodes,
        .tasks = part.tasks,
        .whole_nodes = gl_venue_gives_nodes(draft, venue) && shape->cpus,
    };

    if (grant.whole_nodes) {
        grant.gpus = gl_times(nodes, shape->gpus);
        grant.load = gl_load_of_nodes(draft, venue->partition, shape, nodes);
    } else {
        grant.load = gl_load_of(draft, venue->partition, shape, part);
    }
    return grant;
}

static bool exceeds(const struct gl_draft *draft, uint64_t nodes, struct breach *breach)
{
    const uint64_t *caps = breach->venue->settings.value;
    struct grant grant = grant_on(draft, breach->venue, breach->shape, nodes);
    uint64_t cpus = gl_times(caps[GL_SET_MAX_CPUS_PER_GPU], grant.gpus);
    uint64_t memory = gl_times(caps[GL_SET_MAX_MEM_PER_GPU], grant.gpus);
    bool boundless = !breach->shape->memory && draft->request->mem_per_node == GL_ALL_MEMORY;

    breach->grant = grant;
    /* No job can be given less than a core on each node. */
    if (cpus && grant.load.cpus > gl_max(cpus, gl_times(nodes, breach->shape->cpus_per_core))) {
        breach->cap = GL_SET_MAX_CPUS_PER_GPU;
        breach->allowed = cpus;
        return true;
    }
    breach->cap = GL_SET_MAX_MEM_PER_GPU;
    breach->allowed = memory;
    return memory && (grant.load.memory > memory || boundless);
}

/* A range is judged at both ends: GPUs may grow with the nodes, and so may memory. */
static bool exceeds_on(const struct gl_draft *draft, const struct gl_shape *shape,
                       struct breach *breach)
{
    uint64_t fewest = shape->cpus ? gl_nodes_on(draft, breach->venue, shape) : 0;

    breach->shape = shape;
    if (!fewest)
        fewest = gl_nodes_fewest(draft, breach->venue);
    return exceeds(draft, fewest, breach) ||
           (draft->demand.max_nodes > fewest &&
            exceeds(draft, gl_nodes_most(draft, breach->venue), breach));
}

static bool exceeds_in(const struct gl_draft *draft, struct breach *breach)
{
    const struct gl_venue *venue = breach->venue;
    const uint64_t *caps = venue->settings.value;
    bool asks_gpus = draft->demand.wants_gpus || draft->demand.wants_gpu_share;
    bool may_get_gpus = venue->partition->set_count ? gl_venue_gives_gpus(draft, venue)
                                                    : gl_venue_gives_nodes(draft, venue);

    breach->cap = GL_SET_REQUIRE_GPU;
    if (!asks_gpus && !may_get_gpus)
        return caps[GL_SET_REQUIRE_GPU];
    if (!caps[GL_SET_MAX_CPUS_PER_GPU] && !caps[GL_SET_MAX_MEM_PER_GPU])
        return false;
    for (size_t i = 0; i < venue->set_count; i++) {
        if (exceeds_on(draft, venue->sets[i].shape, breach))
            return true;
    }
    return !venue->set_count && exceeds_on(draft, &any_shape, breach);
}

/* Finds the strictest cap that is broken, so that the advice suits every partition. */
static bool find_breach(const struct gl_draft *draft, struct breach *worst)
{
    worst->venue = NULL;
    for (size_t i = 0; i < draft->venue_count; i++) {
        struct breach breach = {.venue = &draft->venues[i]};

        if (exceeds_in(draft, &breach) &&
            (!worst->venue || (breach.cap == worst->cap && breach.allowed < worst->allowed)))
            *worst = breach;
    }
    return worst->venue;
}

static void advise_on_cpus(const struct gl_draft *draft, const struct breach *breach,
                           struct gl_message *message)
{
    const struct grant *grant = &breach->grant;
    uint64_t cap = breach->venue->settings.value[breach->cap];
    uint64_t core = breach->venue->partition->whole_cores ? breach->shape->cpus_per_core : 1;
    uint64_t usable = gl_max(breach->allowed / core, 1) * core *
                      gl_load_threads(draft, breach->shape) / breach->shape->cpus_per_core;

    gl_message_append(message,
                      "at most %" PRIu64 " CPU%s for each GPU, and this job would get %" PRIu64
                      " for %" PRIu64 " GPU%s. ",
                      cap, gl_plural(cap), grant->load.cpus, grant->gpus, gl_plural(grant->gpus));
    if (grant->whole_nodes)
        gl_message_append(message, "Ask for GPUs and CPUs, not for whole nodes");
    else if (grant->tasks > usable)
        gl_message_append(message, "Ask for at most %" PRIu64 " task%s, or for more GPUs", usable,
                          gl_plural(usable));
    else if (draft->demand.cpus_per_gpu)
        gl_message_append(message, "Ask for --cpus-per-gpu=%" PRIu64 ", or for more GPUs",
                          gl_max(usable / grant->gpus, 1));
    else
        gl_message_append(message, "Ask for -c%" PRIu64 ", or for more GPUs",
                          usable / gl_max(grant->tasks, 1));
}

static void advise_on_memory(const struct breach *breach, struct gl_message *message)
{
    const struct grant *grant = &breach->grant;
    uint64_t cap = breach->venue->settings.value[breach->cap];

    gl_message_append(message,
                      "at most %" PRIu64 "M of memory for each GPU, and this job would get ", cap);
    if (grant->load.all_memory)
        gl_message_append(message, "all of a node's");
    else
        gl_message_append(message, "%" PRIu64 "M", grant->load.memory);
    gl_message_append(message,
                      " for %" PRIu64 " GPU%s. Ask for --mem=%" PRIu64 "M, or for more GPUs",
                      grant->gpus, gl_plural(grant->gpus), breach->allowed / grant->nodes);
}

bool gl_within_caps(const struct gl_draft *draft)
{
    struct breach breach;

    return !find_breach(draft, &breach);
}

void gl_enforce_caps(struct gl_draft *draft)
{
    struct breach breach;

    if (!find_breach(draft, &breach))
        return;

    const char *partition = breach.venue->partition->name;
    struct gl_message *message = gl_draft_refuse(draft, gl_venue_cause(breach.venue, breach.cap));
    gl_message_set(message, "%s%s allows ", *partition ? "partition " : "the default partition",
                   partition);
    if (breach.cap == GL_SET_REQUIRE_GPU)
        gl_message_append(message, "only jobs that use a GPU. Ask for one, as with --gpus=1, or "
                                   "choose another partition");
    else if (breach.cap == GL_SET_MAX_CPUS_PER_GPU)
        advise_on_cpus(draft, &breach, message);
    else
        advise_on_memory(&breach, message);
}
