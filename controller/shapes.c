/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "controller/shapes.h"

#include <errno.h>
#include <slurm/slurm_errno.h>
#include <stdlib.h>
#include <string.h>

#include "controller/compat.h"
#include "controller/limits.h"
#include "controller/nodes.h"
#include "rules/cluster/shapes_file.h"
#include "rules/cluster/tres.h"

struct answers {
    slurm_conf_t *conf;
    partition_info_msg_t *partitions;
    node_info_msg_t *nodes;
};

static bool ask(struct answers *answers, bool in_detail)
{
    const uint16_t flags = SHOW_ALL | SHOW_LOCAL;

    return slurm_load_ctl_conf(0, &answers->conf) == SLURM_SUCCESS && answers->conf &&
           slurm_load_partitions(0, &answers->partitions, flags) == SLURM_SUCCESS &&
           answers->partitions &&
           slurm_load_node(0, &answers->nodes, flags | (in_detail ? SHOW_DETAIL : 0)) ==
               SLURM_SUCCESS &&
           answers->nodes;
}

/* Slurm's list types changed from pointers to structs in 23.11; void * serves for both. */
static void read_gpu_defaults(void *list, struct gl_partition *partition)
{
    void *iterator = list ? slurm_list_iterator_create(list) : NULL;

    if (!iterator)
        return;
    for (const job_defaults_t *item = NULL; (item = slurm_list_next(iterator));) {
        if (item->type == JOB_DEF_CPU_PER_GPU)
            partition->def_cpus_per_gpu = (uint32_t)item->value;
        else if (item->type == JOB_DEF_MEM_PER_GPU)
            partition->def_mem_per_gpu = item->value;
    }
    slurm_list_iterator_destroy(iterator);
}

static void read_memory(uint64_t own, uint64_t general, uint64_t *per_cpu, uint64_t *per_node)
{
    uint64_t value = own & ~MEM_PER_CPU ? own : general;

    *(value & MEM_PER_CPU ? per_cpu : per_node) = value & ~MEM_PER_CPU;
}

static void write_partition(const struct answers *answers, const partition_info_t *info, FILE *out)
{
    const slurm_conf_t *conf = answers->conf;
    const uint16_t units = CR_SOCKET | CR_CORE;
    /* A partition's own SelectTypeParameters counts only beside CR_Core or CR_Socket. */
    uint16_t general = conf->select_type_param;
    uint16_t unit = (general & units) && (info->cr_type & units) ? info->cr_type : general;
    const char *select = conf->select_type ? conf->select_type : "";
    struct gl_shapes_line line = {
        .partition = {
            .name = info->name,
            .is_default = info->flags & PART_FLAG_DEFAULT,
            .whole_nodes = !info->max_share || strstr(select, "linear"),
            .whole_cores = unit & units,
            .whole_sockets = unit & CR_SOCKET,
            .task_per_core = general & CR_ONE_TASK_PER_CORE,
            .least_loaded = (general & CR_LLN) || (info->flags & PART_FLAG_LLN),
            .on_switches = conf->topology_plugin && strstr(conf->topology_plugin, "tree"),
            .checks_new_jobs = conf->enforce_part_limits,
            .counts_memory = unit & CR_MEMORY,
            .no_tres = !strstr(select, "cons_tres"),
            .closed = !(info->state_up & PARTITION_SUBMIT),
            .alternate = info->alternate,
            .qos = info->qos_char,
            .billing_weights = info->billing_weights_str,
            .access = {info->allow_qos, info->deny_qos, info->allow_accounts, info->deny_accounts},
            .default_time = info->default_time,
            .max_time = info->max_time,
            .min_nodes = info->min_nodes,
            .max_nodes = info->max_nodes,
            .max_cpus_per_node = info->max_cpus_per_node,
            .max_cpus_per_socket = GL_MAX_CPUS_PER_SOCKET(info)}};
    struct gl_partition *partition = &line.partition;

    read_gpu_defaults(conf->job_defaults_list, partition);
    read_gpu_defaults(info->job_defaults_list, partition);
    read_memory(info->def_mem_per_cpu, conf->def_mem_per_cpu, &partition->def_mem_per_cpu,
                &partition->def_mem_per_node);
    read_memory(info->max_mem_per_cpu, conf->max_mem_per_cpu, &partition->max_mem_per_cpu,
                &partition->max_mem_per_node);
    gl_shapes_line_write(&line, out);
}

/* Ends an open_memstream, which may have failed. */
static char *close_text(FILE *out, char **text, bool whole, struct gl_message *error)
{
    whole = whole && out && !ferror(out);
    if (out && fclose(out) == 0 && whole && *text)
        return *text;
    free(*text);
    gl_message_set(error, "out of memory");
    return NULL;
}

static void write_header(const slurm_conf_t *conf, FILE *out)
{
    struct gl_shapes_line line = {
        .format = GL_SHAPES_FORMAT,
        .slurm_release = GL_SLURM_RELEASE,
        .allows_core_spec = conf->conf_flags & CONF_FLAG_ASRU,
        .enforces_all_partitions = conf->enforce_part_limits == PARTITION_ENFORCE_ALL,
        .enforces_limits = conf->accounting_storage_enforce & GL_ENFORCE_LIMITS,
        .bills_max_tres = conf->priority_flags & PRIORITY_FLAGS_MAX_TRES,
        .bills_max_tres_gres = conf->priority_flags & PRIORITY_FLAGS_MAX_TRES_GRES};

    gl_shapes_line_write(&line, out);
}

static char *write_shapes(const struct answers *answers, struct gl_shapes_query *query,
                          struct gl_message *error)
{
    struct gl_node_list list = {.query = query,
                                .slurm_conf = query->slurm_conf ? query->slurm_conf
                                                                : answers->conf->slurm_conf,
                                .cluster_name = answers->conf->cluster_name};
    char *text = NULL;
    size_t length = 0;
    FILE *out = open_memstream(&text, &length);

    if (!out)
        return close_text(out, &text, false, error);
    write_header(answers->conf, out);
    for (uint32_t i = 0; i < answers->partitions->record_count; i++)
        write_partition(answers, &answers->partitions->partition_array[i], out);

    /* The controller leaves it to its clients to tell a node its partitions. */
    slurm_populate_node_partitions(answers->nodes, answers->partitions);
    bool whole = gl_write_nodes(&list, answers->nodes, answers->partitions, out);
    return close_text(out, &text, whole, error);
}

/*
 * Once it has freed a block of megabytes, glibc keeps twice as much in each of the process's
 * arenas. So the table is shrunk first.
 */
static void free_nodes(node_info_msg_t *nodes)
{
#define FREE_OF_NODE(field) slurm_xfree((void **)&nodes->node_array[i].field);
    for (uint32_t i = 0; i < nodes->record_count; i++) {
        GL_LEAKED_NODE_FIELDS(FREE_OF_NODE)
        slurm_free_node_info_members(&nodes->node_array[i]);
    }
    nodes->record_count = 0;
    slurm_xrecalloc((void **)&nodes->node_array, 1, 1, false, true, __FILE__, __LINE__, __func__);
    slurm_free_node_info_msg(nodes);
}

static void free_answers(const struct answers *answers)
{
#define FREE_OF_PARTITION(field) \
    slurm_xfree((void **)&answers->partitions->partition_array[i].field);
    if (answers->conf)
        slurm_free_ctl_conf(answers->conf);
    if (answers->partitions) {
        for (uint32_t i = 0; i < answers->partitions->record_count; i++) {
            GL_LEAKED_PARTITION_FIELDS(FREE_OF_PARTITION)
        }
        slurm_free_partition_info_msg(answers->partitions);
    }
    if (answers->nodes)
        free_nodes(answers->nodes);
}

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

/* Slurm marks the nodes only in a pass every 5 seconds, so the times say who has them. */
static void write_reservation(const reserve_info_t *info, time_t now, FILE *out)
{
    struct gl_shapes_line line = {
        .reservation = {.name = info->name,
                        .partition = info->partition,
                        .nodes = info->node_list,
                        .cpus = cpus_of(info),
                        .active = info->start_time <= now && now < info->end_time,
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

char *gl_controller_renew_reservations(const char *shapes, time_t *good_until,
                                       struct gl_message *error)
{
    const char *end = strstr(shapes, "\nReservationName=");
    reserve_info_msg_t *reservations = NULL;
    char *text = NULL;
    size_t length = 0;

    if (slurm_load_reservations(0, &reservations) != SLURM_SUCCESS || !reservations) {
        gl_message_set(error, "cannot ask the controller for its reservations: %s",
                       slurm_strerror(errno));
        return NULL;
    }

    FILE *out = open_memstream(&text, &length);
    time_t now = time(NULL);

    end = end ? end : strstr(shapes, "\nEnd=");
    if (out)
        fwrite(shapes, 1, end ? (size_t)(end + 1 - shapes) : strlen(shapes), out);
    *good_until = 0;
    for (uint32_t i = 0; i < reservations->record_count; i++) {
        reserve_info_t *info = &reservations->reservation_array[i];
        time_t change = info->start_time > now ? info->start_time : info->end_time;

        if (out && info->name)
            write_reservation(info, now, out);
        if (change > now && (!*good_until || change < *good_until))
            *good_until = change;
        /* Older releases leave this string behind. */
        slurm_xfree((void **)&info->groups);
    }
    if (out)
        gl_shapes_line_write(&(struct gl_shapes_line){.end = true}, out);
    slurm_free_reservation_info_msg(reservations);
    return close_text(out, &text, true, error);
}

char *gl_controller_shapes(struct gl_shapes_query *query, struct gl_message *error)
{
    struct answers answers = {0};
    char *nodes = NULL;

    if (ask(&answers, query->room))
        nodes = write_shapes(&answers, query, error);
    else
        gl_message_set(error, "cannot ask the controller for its nodes and partitions: %s",
                       slurm_strerror(errno));
    if (nodes && query->room)
        gl_room_read(query->room, answers.nodes);
    free_answers(&answers);

    char *text = nodes ? gl_controller_renew_reservations(nodes, &query->good_until, error) : NULL;
    free(nodes);
    return text;
}

bool gl_controller_hostlist(const char *list, bool (*each)(const char *name, void *context),
                            void *context)
{
    void *hosts = slurm_hostlist_create(list);
    bool wanted = hosts != NULL;

    for (char *name = NULL; wanted && (name = slurm_hostlist_shift(hosts)); free(name))
        wanted = each(name, context);
    if (hosts)
        slurm_hostlist_destroy(hosts);
    return wanted;
}
