/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Whether Slurm's own plugins can do what ours need. */
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "cli/config_path.h"
#include "cli/doctor.h"
#include "cli/output.h"
#include "cli/text_file.h"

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

/* check is the finding's name, and lack what goes wrong without the key. */
static void check_constraint(struct gl_doctor *doctor, const char *key, const char *check,
                             const char *lack)
{
    char *path = gl_config_path("cgroup.conf");
    struct gl_conf conf = {0};
    struct gl_message error;

    if (!gl_file_is_absent(path) && !gl_conf_load(&conf, path, &error)) {
        gl_doctor_skip(doctor, "%s: %s", key, error.text);
    } else if (!is_yes(gl_conf_value(&conf, key))) {
        const struct gl_conf_line *line = gl_conf_find(&conf, key);

        gl_doctor_find(doctor, check, line ? line->origin : (struct gl_origin){path, 0}, "%s",
                       lack);
        gl_doctor_line(doctor, "%s=yes", key);
        gl_doctor_action(doctor, "restart each slurmd");
    }
    gl_conf_clear(&conf);
    free(path);
}

static void check_devices(struct gl_doctor *doctor)
{
    if (says(doctor, "TaskPlugin", "cgroup"))
        check_constraint(doctor, "ConstrainDevices", "devices",
                         "a job can open other jobs' GPUs, and the numbers in its GPU variables "
                         "may name other cards than Slurm meant");
    else
        gl_doctor_skip(doctor, "that jobs keep to their own GPUs: that takes task/cgroup in "
                               "TaskPlugin, and ConstrainDevices=yes in cgroup.conf");
}

static void check_task(struct gl_doctor *doctor)
{
    const char *others = gl_conf_value(&doctor->slurm_conf, "TaskPlugin");
    bool keeps_others = others && *others && !says(doctor, "TaskPlugin", "none");

    if (says(doctor, "TaskPlugin", "affinity"))
        return;
    if (says(doctor, "TaskPlugin", "cgroup")) {
        check_constraint(doctor, "ConstrainCores", "task",
                         "task/cgroup, the only task plugin, does not hold a step to its CPUs");
        return;
    }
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
    check_devices(doctor);
}
