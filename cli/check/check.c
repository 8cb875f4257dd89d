/* SPDX-License-Identifier: GPL-2.0-or-later */
/* gpu-locality check: is this rules file right? */
#include "cli/check/check.h"

#include <errno.h>
#include <getopt.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "cli/command.h"
#include "cli/output.h"
#include "cli/site/connection.h"
#include "cli/site/files.h"
#include "controller/shapes.h"

struct arguments {
    bool json;
    bool offline;
    const char *file;
};

struct report {
    const char *path;
    bool exists;
    size_t lines;
    struct json_object *errors;
    struct json_object *warnings;
    struct json_object *notes;
    struct gl_message no_cluster; /* why the rules were not compared with one, or empty */
};

static void add_finding(struct json_object *list, struct gl_origin origin, const char *cause)
{
    struct json_object *finding = gl_need(json_object_new_object());

    json_object_object_add(finding, "file", gl_json_text(origin.file));
    json_object_object_add(finding, "line",
                           origin.line ? gl_need(json_object_new_int64(origin.line)) : NULL);
    json_object_object_add(finding, "cause", gl_json_text(cause));
    json_object_array_add(list, finding);
}

void gl_check_warn(struct gl_check *check, const struct gl_origin *origin, const char *format, ...)
{
    char cause[GL_MESSAGE_MAX];
    va_list args;

    va_start(args, format);
    (void)vsnprintf(cause, sizeof cause, format, args);
    va_end(args);
    add_finding(check->warnings, *origin, cause);
}

void gl_check_note(struct gl_check *check, const struct gl_origin *origin, const char *text)
{
    add_finding(check->notes, *origin, text);
}

static void add_error(struct gl_origin origin, const char *cause, void *errors)
{
    add_finding(errors, origin, cause);
}

static struct gl_cluster *ask_for_cluster(struct gl_message *error)
{
    struct gl_shapes_query query = {.slurm_conf = gl_slurm_conf_path()};
    char *shapes = gl_connect(error) ? gl_controller_shapes(&query, error) : NULL;
    struct gl_cluster *cluster =
        shapes ? gl_cluster_parse(gl_span_of(shapes), NULL, gl_controller_hostlist, error) : NULL;

    free(shapes);
    return cluster;
}

static void examine(struct report *report, bool offline)
{
    struct gl_rules *rules = gl_rules_examine(report->path, add_error, report->errors);
    struct gl_check check = {.rules = rules, .warnings = report->warnings, .notes = report->notes};
    struct gl_message cause = {"--offline"};

    if (!rules) {
        gl_message_set(&report->no_cluster, "the file has errors");
        return;
    }
    for (size_t i = 0; gl_rules_line(rules, i); i++)
        report->lines++;
    for (size_t i = 0; gl_rules_correction(rules, i); i++)
        report->lines++;
    gl_check_lines(&check);

    struct gl_cluster *cluster = offline || !report->lines ? NULL : ask_for_cluster(&cause);
    if (cluster) {
        check.cluster = cluster;
        gl_check_names(&check);
        gl_check_partitions(&check);
        gl_cluster_destroy(cluster);
    } else {
        gl_message_set(&report->no_cluster, "%s", report->lines ? cause.text : "no rules");
    }
    gl_rules_destroy(rules);
}

static void print_findings(struct json_object *list, const char *label)
{
    for (size_t i = 0; i < json_object_array_length(list); i++) {
        struct json_object *finding = json_object_array_get_idx(list, i);
        struct gl_origin origin = {json_object_get_string(json_object_object_get(finding, "file")),
                                   json_object_get_int(json_object_object_get(finding, "line"))};
        struct gl_message place;
        struct gl_message cause;

        gl_origin_format(&origin, &place);
        gl_message_set(&cause, "%s",
                       json_object_get_string(json_object_object_get(finding, "cause")));
        printf("%s: %s%s\n", place.text, label, cause.text);
    }
}

static void print_text(const struct report *report)
{
    size_t warnings = json_object_array_length(report->warnings);
    struct gl_message summary;

    print_findings(report->errors, "");
    print_findings(report->warnings, "warning: ");
    print_findings(report->notes, "note: ");
    if (json_object_array_length(report->errors))
        return;
    if (report->lines)
        gl_message_set(&summary, "%s is valid: %zu rule%s, %zu warning%s", report->path,
                       report->lines, report->lines == 1 ? "" : "s", warnings,
                       warnings == 1 ? "" : "s");
    else
        gl_message_set(&summary, "%s %s, so there are no rules", report->path,
                       report->exists ? "is empty" : "does not exist");
    printf("gpu-locality: %s\n", summary.text);
    (void)fflush(stdout);
    if (report->lines && report->no_cluster.text[0])
        gl_warn("not compared with the cluster: %s", report->no_cluster.text);
}

static void print_json(const struct report *report)
{
    struct json_object *result = gl_need(json_object_new_object());
    const char *no_cluster = report->no_cluster.text;
    bool valid = json_object_array_length(report->errors) == 0;

    json_object_object_add(result, "file", gl_json_text(report->path));
    json_object_object_add(result, "valid", gl_need(json_object_new_boolean(valid)));
    json_object_object_add(result, "rules", gl_need(json_object_new_int64((int64_t)report->lines)));
    json_object_object_add(result, "errors", json_object_get(report->errors));
    json_object_object_add(result, "warnings", json_object_get(report->warnings));
    json_object_object_add(result, "notes", json_object_get(report->notes));
    json_object_object_add(result, "not_compared", gl_json_text(*no_cluster ? no_cluster : NULL));
    gl_print_json(result);
}

static enum gl_exit check_file(const char *path, const struct arguments *arguments)
{
    struct stat link;
    struct report report = {.path = path, .exists = lstat(path, &link) == 0 || errno != ENOENT};

    if (!report.exists && !arguments->file && gl_configless())
        return gl_fail(GL_EXIT_TROUBLE, "this host is configless, and the controller does not send "
                                        "its rules; check them there, or name a copy");
    if ((report.exists || arguments->file) && access(path, R_OK) != 0)
        return gl_fail(GL_EXIT_TROUBLE, "cannot read %s: %s", path, strerror(errno));

    report.errors = gl_need(json_object_new_array());
    report.warnings = gl_need(json_object_new_array());
    report.notes = gl_need(json_object_new_array());
    examine(&report, arguments->offline);
    if (arguments->json)
        print_json(&report);
    else
        print_text(&report);

    enum gl_exit status = json_object_array_length(report.errors) ? GL_EXIT_FOUND : GL_EXIT_OK;
    json_object_put(report.errors);
    json_object_put(report.warnings);
    json_object_put(report.notes);
    return status;
}

static enum gl_exit run(int argc, char **argv)
{
    static const struct option options[] = {
        {"json", no_argument, NULL, 'j'}, {"offline", no_argument, NULL, 'o'}, {0}};
    struct arguments arguments = {0};

    for (int option; (option = getopt_long(argc, argv, "", options, NULL)) != -1;) {
        if (option == '?')
            return GL_EXIT_USAGE;
        arguments.json |= option == 'j';
        arguments.offline |= option == 'o';
    }
    if (argc - optind > 1)
        return gl_fail(GL_EXIT_USAGE, "check takes one file; see gpu-locality check --help");
    arguments.file = argv[optind];

    char *installed = gl_config_path(GL_RULES_FILE_NAME);
    enum gl_exit status = check_file(arguments.file ? arguments.file : installed, &arguments);
    free(installed);
    return status;
}

const struct gl_command gl_check_command = {
    .name = "check",
    .summary = "is this rules file right?",
    .help = "Usage: gpu-locality check [--json] [--offline] [FILE]\n"
            "Report every error in a rules file, by default the " GL_RULES_FILE_NAME " beside\n"
            "slurm.conf, and warn of rules that are valid but will not do what they say.\n"
            "\n"
            "  --offline  do not compare the rules with the running cluster\n"
            "  --json     print the result as JSON\n"
            "\n"
            "Examples:\n"
            "  gpu-locality check\n"
            "  gpu-locality check new.conf && mv new.conf " GL_RULES_FILE_NAME "\n"
            "\n"
            "Exit status: 0 valid, also with warnings, 1 errors, 2 wrong command line,\n"
            "3 the file cannot be read. The keys are in: man " GL_RULES_FILE_NAME "\n",
    .run = run,
};
