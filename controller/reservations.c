/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "controller/reservations.h"

#include <string.h>

#include "rules/cluster/shapes_file.h"
#include "rules/cluster/tres.h"

static uint32_t cpus_of(const reserve_info_t *info)
{
    struct gl_span rest = gl_span_of(info->tres_str);
    struct gl_tres entry;

    while (gl_tres_next(&rest, &entry) == GL_TRES_ENTRY) {
        if (gl_span_is(entry.name, "cpu"))
            return (uint32_t)entry.count;
    }
    return 0;
}

static void write_reservation(const reserve_info_t *info, FILE *out)
{
    struct gl_shapes_line line = {
        .reservation = {.name = info->name,
                        .partition = info->partition,
                        .nodes = info->node_list,
                        .cpus = cpus_of(info),
                        .any_nodes = info->flags & (RESERVE_FLAG_FLEX | RESERVE_FLAG_ANY_NODES),
                        .replaces_nodes = info->flags & RESERVE_FLAG_REPLACE}};

    if (!info->core_spec_cnt)
        gl_shapes_line_write(&line, out);
    for (uint32_t i = 0; i < info->core_spec_cnt; i++) {
        line.reservation.nodes = info->core_spec[i].node_name;
        line.reservation.cores = info->core_spec[i].core_id;
        line.reservation.some_gres = info->tres_str && strstr(info->tres_str, "gres/");
        gl_shapes_line_write(&line, out);
    }
}

void gl_write_reservations(const reserve_info_msg_t *reservations, FILE *out)
{
    for (uint32_t i = 0; i < reservations->record_count; i++) {
        if (reservations->reservation_array[i].name)
            write_reservation(&reservations->reservation_array[i], out);
    }
}
