/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Whether Slurm knows where the GPUs are: on every node by its own word, on this one in fact. */
#include <errno.h>
#include <slurm/slurm_errno.h>
#include <stdlib.h>
#include <string.h>

#include "cli/doctor/doctor.h"
#include "cli/output.h"
#include "cli/site/files.h"
#include "rules/cluster/tres.h"

enum {
    NAMES_MAX = 200
};

struct gpus {
    bool any;
    bool unlocated;
};

static struct gpus gpus_of(const node_info_t *node)
{
    struct gl_span rest = gl_span_of(node->gres);
    struct gpus gpus = {0};
    struct gl_tres entry;

    while (gl_tres_next(&rest, &entry) == GL_TRES_ENTRY) {
        if (gl_span_is(entry.name, "gpu") && entry.count) {
            gpus.any = true;
            gpus.unlocated = gpus.unlocated || !entry.sockets.length;
        }
    }
    return gpus;
}

static bool is_here(const struct gl_doctor *doctor, const node_info_t *node)
{
    if (doctor->node)
        return strcmp(node->name, doctor->node) == 0;
    return gl_is_this_host(gl_span_of(node->node_hostname ? node->node_hostname : node->name));
}

static bool has_located_gpu(const struct gl_machine *machine)
{
    for (int i = 0; i < machine->gpu_count; i++) {
        if (machine->gpus[i].located)
            return true;
    }
    return false;
}

/* Returns whether it found Cores= missing. */
static bool check_hardware(struct gl_doctor *doctor, const struct gl_machine *machine,
                           const struct gl_doctor_node *node)
{
    int cores = gl_doctor_core_count(machine);

    if (node->sockets < machine->socket_count) {
        gl_doctor_find(doctor, "sockets", (struct gl_origin){gl_slurm_conf_path(), 0},
                       "%s has %d sockets, but Slurm takes it to have %d", node->name,
                       machine->socket_count, node->sockets);
        gl_doctor_action(doctor,
                         "in its NodeName line, write Sockets=%d CoresPerSocket=%d "
                         "ThreadsPerCore=%d",
                         machine->socket_count, cores / machine->socket_count,
                         machine->cpu_count / cores);
    } else if (node->sockets * node->cores_per_socket != cores) {
        gl_doctor_skip(doctor, "the GPUs of %s: Slurm counts %d cores there, and the kernel %d",
                       node->name, node->sockets * node->cores_per_socket, cores);
    } else {
        return gl_doctor_check_gres(doctor, machine, node);
    }
    return false;
}

static void report_unlocated(struct gl_doctor *doctor, void *names, const node_info_t *first)
{
    char *path = gl_config_path("gres.conf");
    char list[NAMES_MAX] = "";

    if (slurm_hostlist_ranged_string(names, sizeof list, list) < 0)
        (void)snprintf(list, sizeof list, "%s and others", first->name);
    gl_doctor_find(doctor, "cores-missing", (struct gl_origin){path, 0},
                   "Cores= is missing for %s, so Slurm does not know the GPUs' sockets, and "
                   "\"socket\" acts as \"node\"",
                   list);
    gl_doctor_action(doctor,
                     "give each Name=gpu line its socket's cores, on %s Cores=0-%d for the "
                     "first and Cores=%d-%d for the second; doctor on the node tells which",
                     first->name, first->cores - 1, first->cores, 2 * first->cores - 1);
    free(path);
}

static void check_known_nodes(struct gl_doctor *doctor, const struct gl_machine *machine,
                              const node_info_msg_t *nodes)
{
    /* Whether hostlist_t is the pointer or what it points to depends on the release. */
    void *unlocated = gl_need(slurm_hostlist_create(NULL));
    const node_info_t *first = NULL;
    bool gpu_node_here = false;

    for (uint32_t i = 0; i < nodes->record_count; i++) {
        const node_info_t *node = &nodes->node_array[i];

        if (!node->name || !gpus_of(node).any)
            continue;

        const struct gl_doctor_node shape = {node->name, node->sockets, node->cores};
        bool here = is_here(doctor, node);
        bool reported = here && machine && check_hardware(doctor, machine, &shape);

        gpu_node_here = gpu_node_here || here;
        /* A node tells its sockets as it registers. */
        if (!reported && gpus_of(node).unlocated && node->sockets > 1 && node->slurmd_start_time) {
            slurm_hostlist_push_host(unlocated, node->name);
            first = first ? first : node;
        }
    }
    if (first)
        report_unlocated(doctor, unlocated, first);
    slurm_hostlist_destroy(unlocated);
    if (!gpu_node_here)
        gl_doctor_skip(doctor, "the GPUs' true sockets: %s is not one of Slurm's GPU nodes",
                       doctor->node ? doctor->node : gl_host_name());
    else if (!machine)
        gl_doctor_skip(doctor, "the GPUs' true sockets: the kernel tells of none on this host");
}

/* Without the controller, only the hardware's own sockets are known. */
static void check_alone(struct gl_doctor *doctor, const struct gl_machine *machine)
{
    const char *parameters = gl_conf_value(&doctor->slurm_conf, "SlurmdParameters");

    gl_doctor_skip(doctor, "what the controller has loaded, and what it knows of the nodes");
    if (machine && !(parameters && strcasestr(parameters, "_as_socket"))) {
        const struct gl_doctor_node node = {
            .name = doctor->node ? doctor->node : gl_host_name(),
            .sockets = machine->socket_count,
            .cores_per_socket = gl_doctor_core_count(machine) / machine->socket_count,
        };

        check_hardware(doctor, machine, &node);
    }
}

void gl_doctor_check_nodes(struct gl_doctor *doctor)
{
    struct gl_message error;
    struct gl_machine *machine = gl_machine_discover("/", &error);
    const struct gl_machine *with_gpus = machine && has_located_gpu(machine) ? machine : NULL;
    node_info_msg_t *nodes = NULL;

    if (!machine)
        gl_doctor_skip(doctor, "this host's hardware: %s", error.text);
    if (doctor->controller && slurm_load_node(0, &nodes, SHOW_ALL) != SLURM_SUCCESS)
        gl_warn("cannot list the nodes: %s", slurm_strerror(errno));
    if (nodes)
        check_known_nodes(doctor, with_gpus, nodes);
    else
        check_alone(doctor, with_gpus);
    slurm_free_node_info_msg(nodes);
    gl_machine_destroy(machine);
}
