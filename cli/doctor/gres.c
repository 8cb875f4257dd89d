/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "cli/doctor/doctor.h"

#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "binding/visible.h"
#include "cli/output.h"
#include "cli/site/files.h"
#include "controller/shapes.h"

struct node_check {
    struct gl_doctor *doctor;
    const struct gl_machine *machine;
    const struct gl_doctor_node *node;
    bool detects; /* AutoDetect supplies a Cores= that is left out */
    bool has_files;
    bool found_missing;
    uint16_t on_socket[GL_MAX_SOCKETS];
};

/* The files of one line. A set of cores has Slurm's numbers, not the kernel's. */
struct devices {
    const struct node_check *check;
    int count;
    char *file[GL_MAX_DEVICES];
    struct gl_cpus cores[GL_MAX_DEVICES];
};

static bool starts_core(const struct gl_machine *machine, int place)
{
    return !place ||
           machine->cpu[machine->order[place]].core != machine->cpu[machine->order[place - 1]].core;
}

int gl_doctor_core_count(const struct gl_machine *machine)
{
    int count = 0;

    for (int place = 0; place < machine->cpu_count; place++)
        count += starts_core(machine, place);
    return count;
}

/* Slurm numbers cores in the order of the topology, and schedules GPUs by whole sockets. */
static struct gl_cpus cores_near(const struct node_check *check, const struct gl_gpu *gpu)
{
    const struct gl_machine *machine = check->machine;
    int width = check->node->cores_per_socket;
    struct gl_cpus cores = {0};
    int core = -1;

    for (int place = 0; place < machine->cpu_count; place++) {
        core += starts_core(machine, place);
        for (int i = 0; i < width && gl_cpus_has(&gpu->numa_cpus, machine->order[place]); i++)
            gl_cpus_add(&cores, core - core % width + i);
    }
    return cores;
}

static bool add_device(const char *file, void *context)
{
    struct devices *devices = context;
    const struct gl_machine *machine = devices->check->machine;
    int gpu = gl_gpu_of_file(machine, "/", file);

    if (gpu == GL_NOWHERE || !machine->gpus[gpu].located || devices->count == GL_MAX_DEVICES)
        return false;
    devices->file[devices->count] = gl_format("%s", file);
    devices->cores[devices->count++] = cores_near(devices->check, &machine->gpus[gpu]);
    return true;
}

/* A file of NULL keeps the line's own. */
static void offer_line(const struct node_check *check, const struct gl_conf_line *line,
                       const char *file, const struct gl_cpus *cores)
{
    char list[GL_CPUS_TEXT_MAX];
    struct gl_message text = {""};

    for (const struct gl_pair *pair = line->pairs; pair < line->pairs + line->pair_count; pair++) {
        bool is_file = file && strcasecmp(pair->key, "File") == 0;

        if (strcasecmp(pair->key, "Cores") != 0 && strcasecmp(pair->key, "CPUs") != 0 &&
            !(file && strcasecmp(pair->key, "Count") == 0))
            gl_message_append(&text, "%s=%s ", pair->key, is_file ? file : pair->value);
    }
    gl_doctor_line(check->doctor, "%sCores=%s", text.text, gl_cpus_format(cores, list));
}

static void offer_lines(const struct node_check *check, const struct gl_conf_line *line,
                        const struct devices *devices)
{
    bool alike = true;

    for (int i = 1; i < devices->count; i++)
        alike = alike && gl_cpus_equal(&devices->cores[i], &devices->cores[0]);
    for (int i = 0; i < (alike ? 1 : devices->count); i++)
        offer_line(check, line, alike ? NULL : devices->file[i], &devices->cores[i]);
    gl_doctor_action(check->doctor, "restart slurmd on %s, and slurmctld", check->node->name);
}

static void judge(struct node_check *check, const struct gl_conf_line *line,
                  const struct devices *devices)
{
    const char *text = gl_conf_line_value(line, "Cores");
    char list[GL_CPUS_TEXT_MAX];
    struct gl_cpus given;

    if (!text)
        text = gl_conf_line_value(line, "CPUs");
    if (!text && !check->detects && check->node->sockets > 1) {
        gl_doctor_find(check->doctor, "cores-missing", line->origin,
                       "Cores= is missing, so Slurm does not know the socket of %s on %s",
                       devices->file[0], check->node->name);
        offer_lines(check, line, devices);
        check->found_missing = true;
    }
    if (!text)
        return;

    struct gl_span inside = gl_span_of(text);

    gl_span_skip(&inside, "[");
    gl_cpus_parse(gl_span_cut(&inside, ']'), &given);
    for (int i = 0; i < devices->count; i++) {
        if (!gl_cpus_empty(&given) && gl_cpus_within(&given, &devices->cores[i]))
            continue;
        gl_doctor_find(check->doctor, "cores-wrong", line->origin,
                       "Cores=%s %s: on %s the hardware has %s beside cores %s", text,
                       gl_cpus_empty(&given) || gl_cpus_intersect(&given, &devices->cores[i])
                           ? "is wrong"
                           : "names another socket, as if swapped",
                       check->node->name, devices->file[i],
                       gl_cpus_format(&devices->cores[i], list));
        offer_lines(check, line, devices);
        return;
    }
}

static void count_gpu(struct node_check *check, const struct gl_cpus *cores)
{
    int socket = gl_cpus_next(cores, -1) / check->node->cores_per_socket;

    if (socket < GL_MAX_SOCKETS)
        check->on_socket[socket]++;
}

static void check_line(struct node_check *check, const struct gl_conf_line *line)
{
    const char *files = gl_conf_line_value(line, "File");
    /* These are the files of one device, such as a MIG instance, which has its parent first. */
    struct gl_span several = gl_span_of(gl_conf_line_value(line, "MultipleFiles"));
    struct gl_span first = gl_span_cut(&several, ',');
    char *list = files ? gl_format("%s", files) : gl_format("%.*s", GL_SPAN_ARGS(first));
    struct devices *devices = gl_need(calloc(1, sizeof *devices));

    devices->check = check;
    if (gl_controller_hostlist(list, add_device, devices) && devices->count) {
        judge(check, line, devices);
        for (int i = 0; i < devices->count; i++)
            count_gpu(check, &devices->cores[i]);
    } else if (*list) {
        gl_doctor_skip(check->doctor, "%s:%u: the kernel does not tell where %s is",
                       line->origin.file, line->origin.line, list);
    }
    check->has_files = check->has_files || *list;
    for (int i = 0; i < devices->count; i++)
        free(devices->file[i]);
    free(devices);
    free(list);
}

struct name_search {
    const char *wanted;
    bool found;
};

static bool look_further(const char *name, void *context)
{
    struct name_search *search = context;

    search->found = strcmp(name, search->wanted) == 0;
    return !search->found;
}

/* No list at all means every node. */
static bool covers(const char *list, const char *name)
{
    struct name_search search = {name, !list};

    if (list)
        gl_controller_hostlist(list, look_further, &search);
    return search.found;
}

/* A NodeName line of the rules wins over what the controller's plugin learns. */
static void check_correction(const struct node_check *check)
{
    const struct gl_rules *rules = check->doctor->rules;
    const struct gl_correction *told = NULL;
    struct gl_message counts = {""};
    int sockets = check->node->sockets;
    bool has_gpus = false;

    for (size_t i = 0; rules && gl_rules_correction(rules, i); i++) {
        if (covers(gl_rules_correction(rules, i)->nodes, check->node->name))
            told = gl_rules_correction(rules, i);
    }
    if (!told || sockets > GL_MAX_SOCKETS)
        return;
    for (int socket = 0; socket < sockets; socket++) {
        gl_message_append(&counts, "%s%u", socket ? "," : "", check->on_socket[socket]);
        has_gpus |= check->on_socket[socket] > 0;
    }
    if (!has_gpus || memcmp(told->gpus_on_socket, check->on_socket,
                            (size_t)sockets * sizeof *check->on_socket) == 0)
        return;
    gl_doctor_find(check->doctor, "gpus-per-socket", told->origin,
                   "the sockets of %s have %s GPUs, but this line gives them others",
                   check->node->name, counts.text);
    gl_doctor_line(check->doctor, "NodeName=%s GpusPerSocket=%s", told->nodes, counts.text);
}

static void check_lines(struct node_check *check, const struct gl_conf *conf)
{
    /* A node's own AutoDetect wins over the one for all, wherever that stands. */
    const char *detect = gl_conf_value(conf, "AutoDetect");

    for (size_t i = 0; i < conf->line_count; i++) {
        const char *nodes = gl_conf_line_value(&conf->lines[i], "NodeName");
        const char *own = gl_conf_line_value(&conf->lines[i], "AutoDetect");

        if (nodes && own && covers(nodes, check->node->name))
            detect = own;
    }
    check->detects = detect && strcasecmp(detect, "off") != 0;
    for (size_t i = 0; i < conf->line_count; i++) {
        const struct gl_conf_line *line = &conf->lines[i];

        if (gl_span_is_nocase(gl_span_of(gl_conf_line_value(line, "Name")), "gpu") &&
            covers(gl_conf_line_value(line, "NodeName"), check->node->name))
            check_line(check, line);
    }
    /* With no line, AutoDetect gives Slurm every GPU. */
    for (int i = 0; check->detects && !check->has_files && i < check->machine->device_count; i++) {
        const struct gl_gpu *gpu = &check->machine->gpus[check->machine->devices[i].gpu];

        if (gpu->located && gpu->vendor != GL_VENDOR_OTHER) {
            struct gl_cpus cores = cores_near(check, gpu);

            count_gpu(check, &cores);
        }
    }
}

bool gl_doctor_check_gres(struct gl_doctor *doctor, const struct gl_machine *machine,
                          const struct gl_doctor_node *node)
{
    struct node_check check = {.doctor = doctor, .machine = machine, .node = node};
    char *path = gl_config_path("gres.conf");
    struct gl_conf conf = {0};
    struct gl_message error;

    if (gl_conf_load(&conf, path, &error)) {
        check_lines(&check, &conf);
        check_correction(&check);
    } else {
        gl_doctor_skip(doctor, "the GPUs of %s: %s", node->name, error.text);
    }
    gl_conf_clear(&conf);
    free(path);
    return check.found_missing;
}
