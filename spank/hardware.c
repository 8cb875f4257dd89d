/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "spank/hardware.h"

#include <slurm/slurm.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "binding/visible.h"
#include "rules/conf/slurm_file.h"

struct reading {
    const char *node;
    struct gl_machine *machine;
};

static bool is_silent(const struct gl_machine *machine, int gpu)
{
    return gl_cpus_equal(&machine->gpus[gpu].near_cpus, &machine->cpus);
}

static bool is_for_node(const struct gl_conf_line *line, const char *node)
{
    const char *list = gl_conf_line_value(line, "NodeName");
    /* Whether hostlist_t is the pointer or what it points to depends on the release. */
    void *nodes = list && node ? slurm_hostlist_create(list) : NULL;
    bool found = nodes && slurm_hostlist_find(nodes, node) >= 0;

    if (nodes)
        slurm_hostlist_destroy(nodes);
    return found || !list;
}

static void place_gpus(const struct gl_conf_line *line, struct gl_machine *machine)
{
    const char *list = gl_conf_line_value(line, "File");
    struct gl_span text = gl_span_of(gl_conf_line_value(line, "Cores"));
    struct gl_cpus cores;

    gl_span_skip(&text, "[");
    if (!list)
        list = gl_conf_line_value(line, "MultipleFiles");
    if (!list || !gl_cpus_parse(gl_span_cut(&text, ']'), &cores))
        return;

    struct gl_cpus cpus = gl_machine_cpus_of_cores(machine, &cores);
    void *files = slurm_hostlist_create(list);

    for (char *file; files && (file = slurm_hostlist_shift(files)); free(file)) {
        int gpu = gl_gpu_of_file(machine, "/", file);

        if (gpu != GL_NOWHERE && is_silent(machine, gpu))
            gl_machine_place_gpu(machine, gpu, &cpus);
    }
    if (files)
        slurm_hostlist_destroy(files);
}

static bool take_line(const struct gl_conf_line *line, void *context)
{
    const struct reading *reading = context;

    if (gl_span_is_nocase(gl_span_of(gl_conf_line_value(line, "Name")), "gpu") &&
        is_for_node(line, reading->node))
        place_gpus(line, reading->machine);
    return true;
}

/* slurm.conf, or a file beside it. slurmstepd and its tasks have SLURM_CONF, also if configless. */
static void read_conf(const char *name, gl_conf_line_fn *each, void *context)
{
    const char *slurm_conf = getenv("SLURM_CONF");
    char path[PATH_MAX];

    if (!slurm_conf || !strchr(slurm_conf, '/'))
        slurm_conf = GL_SLURM_SYSCONFDIR "/slurm.conf";
    (void)snprintf(path, sizeof path, "%.*s%s", (int)(basename(slurm_conf) - slurm_conf),
                   slurm_conf, name ? name : basename(slurm_conf));
    (void)gl_slurm_file_read(path, NULL, each, context, &(struct gl_message){""});
}

struct setting {
    const char *key;
    const char *word;
    bool has_word;
};

static bool take_setting(const struct gl_conf_line *line, void *context)
{
    struct setting *setting = context;
    const char *value = gl_conf_line_value(line, setting->key);

    if (value)
        setting->has_word = strcasestr(value, setting->word);
    return true;
}

bool gl_hardware_hides_gpus(void)
{
    struct setting devices = {.key = "ConstrainDevices", .word = "yes"};
    struct setting plugin = {.key = "TaskPlugin", .word = "cgroup"};

    read_conf("cgroup.conf", take_setting, &devices);
    if (devices.has_word)
        read_conf(NULL, take_setting, &plugin);
    return plugin.has_word;
}

struct gl_machine *gl_hardware_read(struct gl_message *error)
{
    struct gl_machine *machine = gl_machine_discover("/", error);

    for (int gpu = 0; machine && gpu < machine->gpu_count; gpu++) {
        if (is_silent(machine, gpu)) {
            read_conf("gres.conf", take_line,
                      &(struct reading){getenv("SLURMD_NODENAME"), machine});
            break;
        }
    }
    return machine;
}
