/* SPDX-License-Identifier: GPL-2.0-or-later */
/* gpu-locality doctor: is this node and this installation set up right? */
#include "cli/doctor/doctor.h"

#include <errno.h>
#include <getopt.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "cli/output.h"
#include "cli/site/connection.h"
#include "cli/site/files.h"

static const char help[] =
    "Usage: gpu-locality doctor [--node NAME] [--json]\n"
    "Check the two plugins, slurm.conf, and gres.conf against this host's hardware.\n"
    "Each finding comes with its fix. Nothing is changed.\n"
    "Run it on a controller, and on one node of each kind.\n"
    "\n"
    "  --node NAME  this host's NodeName, if its host name does not tell\n"
    "  --json       print JSON\n"
    "\n"
    "Examples:\n"
    "  gpu-locality doctor\n"
    "  srun --nodelist=gpu01 gpu-locality doctor\n"
    "\n"
    "Exit status: 0 no finding, 1 a finding, 2 wrong command line,\n"
    "3 no slurm.conf, or no finding but no controller either.\n";

static void note_rules_error(struct gl_origin origin, const char *cause, void *context)
{
    gl_doctor_find(context, "rules", origin, "%s", cause);
    gl_doctor_action(context, "mend it; until then the controller keeps its last good rules");
}

static void check_rules(struct gl_doctor *doctor)
{
    char *path = gl_config_path(GL_RULES_FILE_NAME);

    if (gl_file_is_absent(path) ? gl_controller_is_here(&doctor->slurm_conf)
                                : access(path, R_OK) == 0)
        doctor->rules = gl_rules_examine(path, note_rules_error, doctor);
    else if (!gl_file_is_absent(path))
        gl_doctor_skip(doctor, "%s: %s", path, strerror(errno));
    free(path);
}

static enum gl_exit examine(struct gl_doctor *doctor, bool json)
{
    struct gl_message error;

    if (!gl_conf_load(&doctor->slurm_conf, gl_slurm_conf_path(), &error))
        return gl_fail(GL_EXIT_TROUBLE, "%s", error.text);
    if (!doctor->slurm_conf.line_count)
        return gl_fail(GL_EXIT_TROUBLE, "%s: it has no Key=Value line", gl_slurm_conf_path());
    doctor->controller = gl_connect(&error);
    if (!doctor->controller)
        gl_warn("%s; going by the files alone", error.text);

    struct json_object *report = gl_need(json_object_new_object());

    doctor->findings = gl_need(json_object_new_array());
    doctor->unchecked = gl_need(json_object_new_array());
    json_object_object_add(report, "findings", doctor->findings);
    json_object_object_add(report, "not_checked", doctor->unchecked);

    gl_doctor_check_plugins(doctor);
    gl_doctor_check_slurm(doctor);
    check_rules(doctor);
    gl_doctor_check_nodes(doctor);

    bool found = json_object_array_length(doctor->findings);

    if (json) {
        gl_print_json(report);
    } else {
        gl_doctor_print(doctor);
        json_object_put(report);
    }
    return found ? GL_EXIT_FOUND : doctor->controller ? GL_EXIT_OK : GL_EXIT_TROUBLE;
}

static enum gl_exit run(int argc, char **argv)
{
    static const struct option options[] = {
        {"json", no_argument, NULL, 'j'},
        {"node", required_argument, NULL, 'n'},
        {0},
    };
    struct gl_doctor doctor = {0};
    bool json = false;

    for (int code = 0; (code = getopt_long(argc, argv, "", options, NULL)) != -1;) {
        if (code == 'j')
            json = true;
        else if (code == 'n')
            doctor.node = optarg;
        else
            return GL_EXIT_USAGE;
    }
    if (optind < argc)
        return gl_fail(GL_EXIT_USAGE, "doctor takes no \"%s\"; see %s --help", argv[optind],
                       argv[0]);

    enum gl_exit status = examine(&doctor, json);

    gl_rules_destroy(doctor.rules);
    gl_conf_clear(&doctor.slurm_conf);
    return status;
}

const struct gl_command gl_doctor_command = {
    .name = "doctor",
    .summary = "is this node and this installation set up right?",
    .help = help,
    .run = run,
};
