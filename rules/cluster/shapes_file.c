/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "rules/cluster/shapes_file.h"

#include <inttypes.h>
#include <string.h>
#include <strings.h>

enum field_type {
    FLAG,
    COUNT,
    SIZE,
    TEXT,
    UNUSED, /* saved files may have it */
};

struct field {
    const char *key;
    enum field_type type;
    size_t offset;
};

#define AT(member) offsetof(struct gl_shapes_line, member)

static const struct field fields[] = {
    {"ShapesFormat", COUNT, AT(format)},
    {"Slurm", COUNT, AT(slurm_release)},
    {"AllowsCoreSpec", FLAG, AT(allows_core_spec)},
    {"EnforcesAllPartitions", FLAG, AT(enforces_all_partitions)},
    {"EnforcesLimits", FLAG, AT(enforces_limits)},
    {"BillsMaxTres", FLAG, AT(bills_max_tres)},
    {"BillsMaxTresGres", FLAG, AT(bills_max_tres_gres)},
    {"PartitionName", TEXT, AT(partition.name)},
    {"Default", FLAG, AT(partition.is_default)},
    {"WholeNodes", FLAG, AT(partition.whole_nodes)},
    {"WholeCores", FLAG, AT(partition.whole_cores)},
    {"WholeSockets", FLAG, AT(partition.whole_sockets)},
    {"TaskPerCore", FLAG, AT(partition.task_per_core)},
    {"LeastLoaded", FLAG, AT(partition.least_loaded)},
    {"RanksNodes", UNUSED, 0},
    {"OnSwitches", FLAG, AT(partition.on_switches)},
    {"ChecksNewJobs", FLAG, AT(partition.checks_new_jobs)},
    {"CountsMemory", FLAG, AT(partition.counts_memory)},
    {"NoTres", FLAG, AT(partition.no_tres)},
    {"Closed", FLAG, AT(partition.closed)},
    {"Alternate", TEXT, AT(partition.alternate)},
    {"Qos", TEXT, AT(partition.qos)},
    {"BillingWeights", TEXT, AT(partition.billing_weights)},
    {"AllowQos", TEXT, AT(partition.access.allow_qos)},
    {"DenyQos", TEXT, AT(partition.access.deny_qos)},
    {"AllowAccounts", TEXT, AT(partition.access.allow_accounts)},
    {"DenyAccounts", TEXT, AT(partition.access.deny_accounts)},
    {"DefaultTime", COUNT, AT(partition.default_time)},
    {"MaxTime", COUNT, AT(partition.max_time)},
    {"MinNodes", COUNT, AT(partition.min_nodes)},
    {"MaxNodes", COUNT, AT(partition.max_nodes)},
    {"MaxCpusPerNode", COUNT, AT(partition.max_cpus_per_node)},
    {"MaxCpusPerSocket", COUNT, AT(partition.max_cpus_per_socket)},
    {"DefCpuPerGpu", COUNT, AT(partition.def_cpus_per_gpu)},
    {"DefMemPerGpu", SIZE, AT(partition.def_mem_per_gpu)},
    {"DefMemPerCpu", SIZE, AT(partition.def_mem_per_cpu)},
    {"DefMemPerNode", SIZE, AT(partition.def_mem_per_node)},
    {"MaxMemPerCpu", SIZE, AT(partition.max_mem_per_cpu)},
    {"MaxMemPerNode", SIZE, AT(partition.max_mem_per_node)},
    {"NodeName", TEXT, AT(nodes.names)},
    {"Sockets", COUNT, AT(nodes.sockets)},
    {"CoresPerSocket", COUNT, AT(nodes.cores_per_socket)},
    {"Cpus", COUNT, AT(nodes.cpus)},
    {"CoreSpecCount", COUNT, AT(nodes.reserved_cores)},
    {"CpuSpecList", TEXT, AT(nodes.reserved_cpus)},
    {"Memory", SIZE, AT(nodes.memory)},
    {"Gres", TEXT, AT(nodes.gres)},
    {"Layout", TEXT, AT(nodes.layout)},
    {"RestrictedCoresPerGpu", COUNT, AT(nodes.restricted_cores_per_gpu)},
    {"Features", TEXT, AT(nodes.features)},
    {"Partitions", TEXT, AT(nodes.partitions)},
    {"Down", FLAG, AT(nodes.down)},
    {"ReservationName", TEXT, AT(reservation.name)},
    {"Partition", TEXT, AT(reservation.partition)},
    {"Nodes", TEXT, AT(reservation.nodes)},
    {"Cores", TEXT, AT(reservation.cores)},
    {"ReservedCpus", COUNT, AT(reservation.cpus)},
    {"Active", FLAG, AT(reservation.active)},
    {"SomeGres", FLAG, AT(reservation.some_gres)},
    {"AnyNodes", FLAG, AT(reservation.any_nodes)},
    {"ReplacesNodes", FLAG, AT(reservation.replaces_nodes)},
    {"End", FLAG, AT(end)},
    {NULL, FLAG, 0},
};

static const uint64_t limits[] = {[FLAG] = 1, [COUNT] = 1 << 24, [SIZE] = UINT64_C(1) << 32};

/* A feature can be set to any text at run time; one odd node must not spoil the whole file. */
static void write_text(const char *text, FILE *out)
{
    for (const unsigned char *c = (const unsigned char *)text; *c; c++)
        fputc(*c <= ' ' || *c > '~' || strchr("\"'#\\", *c) ? '?' : *c, out);
}

void gl_shapes_line_write(const struct gl_shapes_line *line, FILE *out)
{
    const char *gap = "";

    for (const struct field *field = fields; field->key; field++) {
        const void *place = (const char *)line + field->offset;
        const char *text = field->type == TEXT ? *(const char *const *)place : NULL;
        uint64_t value = field->type == FLAG    ? *(const bool *)place
                         : field->type == COUNT ? *(const uint32_t *)place
                         : field->type == SIZE  ? *(const uint64_t *)place
                                                : 0;

        /* Slurm writes "unlimited" as a huge number. */
        if (text ? !*text : !value || value > limits[field->type])
            continue;
        fprintf(out, "%s%s=", gap, field->key);
        if (text)
            write_text(text, out);
        else
            fprintf(out, "%" PRIu64, value);
        gap = " ";
    }
    fputc('\n', out);
}

static bool read_pair(const struct gl_pair *pair, struct gl_pool *pool, struct gl_shapes_line *line,
                      struct gl_message *error)
{
    const struct field *field = fields;
    uint64_t value = 0;

    while (field->key && strcasecmp(field->key, pair->key) != 0)
        field++;
    if (!field->key)
        return gl_message_set(error, "unknown key \"%.40s\"", pair->key);

    if (field->type == UNUSED)
        return true;

    void *place = (char *)line + field->offset;
    if (field->type == TEXT) {
        *(const char **)place = gl_pool_string(pool, gl_span_of(pair->value));
        return !pool->exhausted;
    }
    if (!gl_span_number(gl_span_of(pair->value), limits[field->type], &value))
        return gl_message_set(error, "%s needs a number up to %" PRIu64 ", not \"%.40s\"",
                              field->key, limits[field->type], pair->value);
    if (field->type == FLAG)
        *(bool *)place = value;
    else if (field->type == COUNT)
        *(uint32_t *)place = (uint32_t)value;
    else
        *(uint64_t *)place = value;
    return true;
}

bool gl_shapes_line_read(struct gl_scanner *scanner, struct gl_pool *pool,
                         struct gl_shapes_line *line, struct gl_message *error)
{
    struct gl_pair pair;
    enum gl_scanned scanned = GL_SCANNED_END;

    *line = (struct gl_shapes_line){0};
    while ((scanned = gl_scan_pair(scanner, &pair, error)) == GL_SCANNED_PAIR) {
        if (!read_pair(&pair, pool, line, error))
            return false;
    }
    return scanned == GL_SCANNED_END;
}
