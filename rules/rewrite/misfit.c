/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The numbers that show why a job does not fit on a node or on a socket. */
#include <inttypes.h>

#include "common/arithmetic.h"
#include "rules/cluster/shape.h"
#include "rules/rewrite/load.h"
#include "rules/rewrite/stages.h"

struct amounts {
    uint64_t gpus;
    uint64_t cpus;
    uint64_t memory;
};

static struct amounts room_on_node(const struct gl_draft *draft, const struct gl_shape *shape)
{
    return (struct amounts){gl_shape_gpus(shape, draft->demand.gpu_type), shape->cpus,
                            shape->memory};
}

static struct amounts room_on_socket(const struct gl_draft *draft, const struct gl_shape *shape)
{
    struct amounts best = {.memory = shape->memory};

    for (uint32_t socket = 0; socket < shape->sockets; socket++) {
        uint64_t gpus = gl_shape_gpus_on(shape, draft->demand.gpu_type, socket);

        best.gpus = gl_max(best.gpus, gpus);
        best.cpus = gl_max(best.cpus, gpus ? shape->socket_cpus[socket] : 0);
    }
    return best;
}

static void tell(const struct gl_draft *draft, const struct gl_venue *venue, const char *place,
                 struct amounts (*room_on)(const struct gl_draft *, const struct gl_shape *),
                 struct gl_message *message)
{
    const struct gl_partition *partition = venue->partition;
    const struct gl_node_set *sets = venue->set_count ? venue->sets : partition->sets;
    size_t count = venue->set_count ? venue->set_count : partition->set_count;
    struct gl_part part = gl_part_even(draft, draft->demand.min_nodes);
    struct amounts need = {.gpus = part.gpus};
    struct amounts have = {0};

    /* CPUs and memory count only where the GPUs are enough. */
    for (size_t i = 0; i < count; i++) {
        struct amounts room = room_on(draft, sets[i].shape);
        struct gl_load load = gl_load_of(draft, partition, sets[i].shape, part);

        have.gpus = gl_max(have.gpus, room.gpus);
        if (room.gpus >= need.gpus && room.cpus >= have.cpus) {
            have.cpus = room.cpus;
            need.cpus = load.cpus;
            have.memory = gl_max(have.memory, room.memory);
            need.memory = load.all_memory ? 0 : load.memory;
        }
    }

    const char *unit = "GPU";
    uint64_t had = have.gpus;
    uint64_t needed = need.gpus;
    if (needed <= had) {
        unit = "CPU";
        had = have.cpus;
        needed = need.cpus;
    }
    if (needed > had)
        gl_message_append(message,
                          "a %s in partition %s has %" PRIu64 " %s%s, and the job needs %" PRIu64,
                          place, partition->name, had, unit, gl_plural(had), needed);
    else if (need.memory > have.memory)
        gl_message_append(message,
                          "a node in partition %s has %" PRIu64
                          "M of memory, and the job needs %" PRIu64 "M",
                          partition->name, have.memory, need.memory);
    else
        gl_message_append(message,
                          "too few %ss that it may use in partition %s are in service and have "
                          "%" PRIu64 " GPU%s and %" PRIu64 " CPU%s with all else that it needs",
                          place, partition->name, need.gpus, gl_plural(need.gpus), need.cpus,
                          gl_plural(need.cpus));
}

void gl_tell_node_misfit(const struct gl_draft *draft, const struct gl_venue *venue,
                         struct gl_message *message)
{
    if (venue->partition->min_nodes > draft->demand.min_nodes)
        gl_message_append(message, "partition %s has MinNodes=%" PRIu32, venue->partition->name,
                          venue->partition->min_nodes);
    else
        tell(draft, venue, "node", room_on_node, message);
}

void gl_tell_socket_misfit(const struct gl_draft *draft, const struct gl_venue *venue,
                           struct gl_message *message)
{
    tell(draft, venue, "socket", room_on_socket, message);
}
