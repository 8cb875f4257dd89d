/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A job's sockets, a line for each node:  g1  [ GPUs #.  CPUs 4/8 ]  [ GPUs #.  CPUs 0/8 ]  */
#include <stdio.h>

#include "cli/queue/placement.h"
#include "common/arithmetic.h"
#include "rules/cluster/shape.h"

enum {
    MOST_NODES = 4,
    MOST_MARKS = 16
};

static void draw_socket(const struct gl_share *share, uint32_t socket)
{
    const struct gl_shape *shape = share->node->group->shape;
    uint64_t gpus = gl_shape_gpus_on(shape, (struct gl_span){0}, socket);

    printf("  [ GPUs ");
    if (!share->located || !gpus)
        putchar(share->located ? '-' : '?');
    for (uint64_t gpu = 0; share->located && gpu < gl_min(gpus, MOST_MARKS); gpu++)
        putchar(gpu < share->gpus_on[socket] ? '#' : '.');
    printf("  CPUs %2u/%u ]", share->cpus_on[socket], shape->socket_cpus[socket]);
}

void gl_placement_draw(const struct gl_placement *placement, int indent)
{
    for (size_t i = 0; i < gl_min(placement->share_count, MOST_NODES); i++) {
        const struct gl_share *share = &placement->shares[i];
        struct gl_message name;

        gl_message_set(&name, "%s", share->node->name);
        printf("%*s%s", indent, "", name.text);
        for (uint32_t socket = 0; socket < share->node->group->shape->sockets; socket++)
            draw_socket(share, socket);
        putchar('\n');
    }
    if (placement->share_count > MOST_NODES)
        printf("%*sand %zu more\n", indent, "", placement->share_count - MOST_NODES);
}
