/* SPDX-License-Identifier: GPL-2.0-or-later */
/* gpu-locality report: how the running jobs are placed. It needs no plugin, no rules and no root.
 */
#include <errno.h>
#include <getopt.h>
#include <slurm/slurm_errno.h>
#include <stdio.h>
#include <stdlib.h>

#include "cli/output.h"
#include "cli/report/summary.h"
#include "cli/site/connection.h"
#include "controller/jobs.h"

static const char help[] =
    "Usage: gpu-locality report [--assume-even]\n"
    "                           [--json | --prometheus | --starting-rules]\n"
    "Count the running jobs that are split over sockets or far from their GPUs, and\n"
    "the GPUs that are stranded. It needs no plugin, no rules and no root.\n"
    "\n"
    "  --assume-even      where gres.conf does not list a node's GPUs, take them to\n"
    "                     be divided evenly among its sockets, in order\n"
    "  --json             print the result as JSON, with every job\n"
    "  --prometheus       print gauges, for node_exporter's textfile collector\n"
    "  --starting-rules   print only a rules file that fits this cluster\n"
    "\n"
    "Examples:\n"
    "  gpu-locality report\n"
    "  gpu-locality report --starting-rules >gpu_locality.conf\n"
    "\n"
    "Exit status: 0 done, whatever was found, 2 wrong command line,\n"
    "3 the controller was not to be had.\n";

static void print_rules(const struct gl_summary *summary)
{
    char *rules = gl_starting_rules(summary);

    (void)fputs(rules, stdout);
    free(rules);
}

static enum gl_exit report(void (*print)(const struct gl_summary *), bool assumes_even)
{
    struct gl_node_state state = {0};
    struct gl_message error;
    const slurm_conf_t *conf = gl_connect(&error);

    if (!conf)
        return gl_fail(GL_EXIT_TROUBLE, "%s", error.text);
    if (!gl_node_state_load(&state, conf, &error)) {
        if (print == print_rules ||
            !(conf->private_data & (PRIVATE_DATA_NODES | PRIVATE_DATA_PARTITIONS)))
            return gl_fail(GL_EXIT_TROUBLE, "%s", error.text);
        gl_warn("PrivateData hides the nodes or partitions; run this as an operator to see them");
    }
    state.assumes_even = assumes_even;

    job_info_msg_t *jobs = gl_jobs_load(0, SHOW_DETAIL | SHOW_LOCAL);

    if (!jobs) {
        gl_warn("cannot ask the controller for its jobs: %s", slurm_strerror(errno));
        gl_node_state_clear(&state);
        return GL_EXIT_TROUBLE;
    }

    struct gl_summary summary = gl_summarize(jobs, &state, conf);

    print(&summary);
    gl_pool_free(&summary.pool);
    gl_jobs_free(jobs);
    gl_node_state_clear(&state);
    return GL_EXIT_OK;
}

static enum gl_exit run(int argc, char **argv)
{
    static const struct option options[] = {
        {"assume-even", no_argument, NULL, 'e'},
        {"json", no_argument, NULL, 'j'},
        {"prometheus", no_argument, NULL, 'p'},
        {"starting-rules", no_argument, NULL, 's'},
        {0},
    };
    bool assumes_even = false;
    int format = 0;

    for (int option = 0; (option = getopt_long(argc, argv, "", options, NULL)) != -1;) {
        if (option == '?')
            return GL_EXIT_USAGE;
        if (option == 'e')
            assumes_even = true;
        else if (format && format != option)
            return gl_fail(GL_EXIT_USAGE,
                           "give only one of --json, --prometheus and --starting-rules");
        else
            format = option;
    }
    if (optind < argc)
        return gl_fail(GL_EXIT_USAGE, "report takes no argument, but got \"%s\"", argv[optind]);
    return report(format == 'j'   ? gl_summary_print_json
                  : format == 'p' ? gl_summary_print_prometheus
                  : format == 's' ? print_rules
                                  : gl_summary_print_text,
                  assumes_even);
}

const struct gl_command gl_report_command = {
    .name = "report",
    .summary = "how many running jobs are split or far, and how many GPUs stranded?",
    .help = help,
    .run = run,
};
