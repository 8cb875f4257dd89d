/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Whether Slurm's own plugins can do what ours need. */
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "cli/doctor/doctor.h"
#include "cli/output.h"
#include "cli/site/files.h"

static bool says(const struct gl_doctor *doctor, const char *key, const char *word)
{
    const char *value = gl_conf_value(&doctor->slurm_conf, key);

    return value && strcasestr(value, word);
}

static void check_select(struct gl_doctor *doctor)
{
    const char *type = gl_conf_value(&doctor->slurm_conf, "SelectType");

    if (!type)
        type = SLURM_VERSION_NUMBER < SLURM_VERSION_NUM(23, 11, 0) ? "select/linear"
                                                                   : "select/cons_tres";
    if (strstr(type, "cons_tres") || says(doctor, "SelectTypeParameters", "OTHER_CONS_TRES"))
        return;
    gl_doctor_find(doctor, "select", gl_doctor_place(doctor, "SelectType"),
                   "%s cannot place GPUs by socket", type);
    gl_doctor_line(doctor, "SelectType=select/cons_tres");
    gl_doctor_action(doctor, "restart Slurm; see SelectType in slurm.conf(5) about queued jobs");
}

static void check_gres_types(struct gl_doctor *doctor)
{
    const char *types = gl_conf_value(&doctor->slurm_conf, "GresTypes");

    if (gl_span_in_list(gl_span_of("gpu"), types))
        return;
    gl_doctor_find(doctor, "gres-types", gl_doctor_place(doctor, "GresTypes"),
                   "Slurm schedules no GPUs");
    gl_doctor_line(doctor, "GresTypes=%s%sgpu", types ? types : "", types ? "," : "");
    gl_doctor_action(doctor, "restart slurmctld and each slurmd");
}

/* As Slurm reads a boolean. */
static bool is_yes(const char *value)
{
    return value && (strcasecmp(value, "yes") == 0 || strcasecmp(value, "true") == 0 ||
                     strcasecmp(value, "up") == 0 || strcmp(value, "1") == 0);
}

/* cgroup.conf, which may be absent. */
struct cgroup_conf {
    char *path;
    struct gl_conf conf;
};

/* Returns whether the key is known not to be set, and if so where it belongs. */
static bool lacks(struct gl_doctor *doctor, struct cgroup_conf *file, const char *key,
                  struct gl_origin *place)
{
    struct gl_message error;

    gl_conf_clear(&file->conf);
    if (!gl_file_is_absent(file->path) && !gl_conf_load(&file->conf, file->path, &error)) {
        gl_doctor_skip(doctor, "%s: %s", key, error.text);
        return false;
    }

    const struct gl_conf_line *line = gl_conf_find(&file->conf, key);

    *place = line ? line->origin : (struct gl_origin){file->path, 0};
    return !is_yes(gl_conf_line_value(line, key));
}

static void check_cgroup(struct gl_doctor *doctor)
{
    struct cgroup_conf file = {.path = gl_config_path("cgroup.conf")};
    struct gl_origin place;

    if (!says(doctor, "TaskPlugin", "affinity") && lacks(doctor, &file, "ConstrainCores", &place)) {
        gl_doctor_find(doctor, "task", place,
                       "task/cgroup, the only task plugin, does not hold a step to its CPUs");
        gl_doctor_line(doctor, "ConstrainCores=yes");
        gl_doctor_action(doctor, "restart each slurmd");
    }
    if (lacks(doctor, &file, "ConstrainDevices", &place)) {
        gl_doctor_find(doctor, "devices", place,
                       "a job can open other jobs' GPUs, and the numbers in its GPU variables may "
                       "name other cards than Slurm meant");
        gl_doctor_line(doctor, "ConstrainDevices=yes");
        gl_doctor_action(doctor, "restart each slurmd");
    }
    gl_conf_clear(&file.conf);
    free(file.path);
}

static void check_task(struct gl_doctor *doctor)
{
    const char *others = gl_conf_value(&doctor->slurm_conf, "TaskPlugin");
    bool keeps_others = others && *others && !says(doctor, "TaskPlugin", "none");

    if (says(doctor, "TaskPlugin", "cgroup")) {
        check_cgroup(doctor);
        return;
    }
    gl_doctor_skip(doctor, "that jobs keep to their own GPUs: that takes task/cgroup in "
                           "TaskPlugin, and ConstrainDevices=yes in cgroup.conf");
    if (says(doctor, "TaskPlugin", "affinity"))
        return;
    gl_doctor_find(doctor, "task", gl_doctor_place(doctor, "TaskPlugin"),
                   "no task plugin holds a step to its CPUs, so tasks cannot be bound beside "
                   "their GPUs");
    gl_doctor_line(doctor, "TaskPlugin=%s%stask/affinity", keeps_others ? others : "",
                   keeps_others ? "," : "");
    gl_doctor_action(doctor, "restart slurmctld and each slurmd");
}

void gl_doctor_check_slurm(struct gl_doctor *doctor)
{
    check_select(doctor);
    check_gres_types(doctor);
    check_task(doctor);
}
