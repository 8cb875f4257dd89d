/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The numbers that show why a job does not fit on a node or on a socket. */
#include <inttypes.h>

#include "common/arithmetic.h"
#include "rules/cluster/shape.h"
#include "rules/rewrite/verify.h"

struct amounts {
    uint64_t gpus;
    uint64_t cpus;
    uint64_t memory;
};

static struct amounts room_on(const struct gl_form *form, const struct gl_shape *shape,
                              bool on_socket)
{
    struct amounts best = {.memory = shape->memory};

    if (!on_socket)
        return (struct amounts){gl_shape_gpus(shape, form->gpu_type), shape->cpus, shape->memory};
    for (uint32_t socket = 0; shape->sockets > 1 && socket < shape->sockets; socket++) {
        uint64_t gpus = gl_shape_gpus_on(shape, form->gpu_type, socket);

        best.gpus = gl_max(best.gpus, gpus);
        best.cpus = gl_max(best.cpus, gpus ? shape->socket_cpus[socket] : 0);
    }
    return best;
}

/* CPUs and memory count only where the GPUs are enough. */
static void compare(const struct gl_form *form, const struct gl_candidate *candidate,
                    bool on_socket, struct amounts *need, struct amounts *have)
{
    const struct gl_partition *partition = candidate->partition;
    const struct gl_node_set *sets = candidate->set_count ? candidate->sets : partition->sets;
    size_t count = candidate->set_count ? candidate->set_count : partition->set_count;
    struct gl_part part = gl_part_even(form, form->min_nodes);

    need->gpus = part.gpus;
    for (size_t i = 0; i < count; i++) {
        struct amounts room = room_on(form, sets[i].shape, on_socket);
        struct gl_estimate estimate =
            gl_estimate(form, &(struct gl_nodes){candidate, sets[i].shape}, part);

        have->gpus = gl_max(have->gpus, room.gpus);
        if (room.gpus >= need->gpus && room.cpus >= have->cpus) {
            have->cpus = room.cpus;
            need->cpus = estimate.cpus;
            have->memory = gl_max(have->memory, room.memory);
            need->memory = estimate.all_memory ? 0 : estimate.memory;
        }
    }
}

static bool is_over_limit(const struct gl_form *form, const struct gl_policy *policy)
{
    for (size_t i = 0; i < policy->kind_count; i++) {
        if (gl_kind_takes(&policy->kinds[i], form, 0) &&
            !gl_kind_allows(&policy->kinds[i], form, form->min_nodes))
            return true;
    }
    return false;
}

void gl_tell_what_is_short(const struct gl_form *form, const struct gl_policy *policy,
                           bool on_socket, struct gl_message *message)
{
    const struct gl_partition *partition = policy->candidate->partition;
    const char *place = on_socket ? "socket" : "node";
    struct amounts need = {0};
    struct amounts have = {0};

    compare(form, policy->candidate, on_socket, &need, &have);

    bool of_gpus = need.gpus > have.gpus;
    uint64_t had = of_gpus ? have.gpus : have.cpus;
    uint64_t needed = of_gpus ? need.gpus : need.cpus;
    if (!on_socket && partition->min_nodes > form->min_nodes)
        gl_message_append(message, "partition %s has MinNodes=%" PRIu32, partition->name,
                          partition->min_nodes);
    else if (needed > had)
        gl_message_append(
            message, "a %s in partition %s has %" PRIu64 " %s%s, and the job needs %" PRIu64, place,
            partition->name, had, of_gpus ? "GPU" : "CPU", gl_plural(had), needed);
    else if (need.memory > have.memory)
        gl_message_append(message,
                          "a node in partition %s has %" PRIu64
                          "M of memory, and the job needs %" PRIu64 "M",
                          partition->name, have.memory, need.memory);
    else if (need.memory > gl_stricter(partition->max_mem_per_node, UINT64_MAX) &&
             !form->request->mem_per_tres)
        gl_message_append(
            message, "partition %s has MaxMemPerNode=%" PRIu64 "M, and the job needs %" PRIu64 "M",
            partition->name, partition->max_mem_per_node, need.memory);
    else if (!on_socket && is_over_limit(form, policy))
        gl_message_append(
            message, "a limit of its partition, QOS, account or reservation does not allow it");
    else
        gl_message_append(message,
                          "too few %ss that it may use in partition %s are in service and have "
                          "%" PRIu64 " GPU%s and %" PRIu64 " CPU%s with all else that it needs",
                          place, partition->name, need.gpus, gl_plural(need.gpus), need.cpus,
                          gl_plural(need.cpus));
}
