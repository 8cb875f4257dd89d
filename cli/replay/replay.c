/* SPDX-License-Identifier: GPL-2.0-or-later */
/* gpu-locality replay: what a set of rules would have done to the jobs in accounting. */
#include <errno.h>
#include <getopt.h>
#include <inttypes.h>
#include <stdlib.h>
#include <unistd.h>

#include "cli/output.h"
#include "cli/replay/sums.h"

enum {
    MOST_WARNINGS = 10
};

static const char help[] =
    "Usage: gpu-locality replay [OPTION...] [SACCT_FILE]\n"
    "Tell how many past jobs and GPU hours the rules would refuse, resize and hold.\n"
    "Mode=audit counts as Mode=enforce. Without a file, or with -, stdin is read.\n"
    "\n"
    "  --rules FILE   try these rules instead of the site's\n"
    "  --shapes FILE  take node shapes from a file, not from the controller\n"
    "  --refused      list each refused job, instead of the summary\n"
    "  --json         print JSON; with --refused, one object a line\n"
    "\n"
    "Examples:\n"
    "  sacct -aXP --noconvert -S now-30days -o JobID,User,Account,QOS,Partition \\\n"
    "    -o Reservation,Constraints,TimelimitRaw,ElapsedRaw,ReqTRES,AllocTRES \\\n"
    "    -o JobName,SubmitLine >month.txt\n"
    "  gpu-locality replay --rules new.conf month.txt\n"
    "\n"
    "Exit status: 0 done, 1 done but for malformed lines, 2 wrong command line,\n"
    "3 no answer.\n";

struct replay {
    bool json;
    bool lists_refused;
    const char *rules;
    const char *shapes;
    const char *source; /* the file's name in a message */
    struct gl_sums sums;
};

static void note_malformed(struct replay *replay, const struct gl_row *row, const char *cause)
{
    if (++replay->sums.malformed <= MOST_WARNINGS)
        gl_warn("%s:%" PRIu64 ": %s", replay->source, row->line, cause);
}

static enum gl_exit read_jobs(struct replay *replay, struct gl_sacct *sacct,
                              struct gl_outcomes *outcomes)
{
    enum gl_row_result result = GL_ROW_JOB;
    struct gl_message error;
    struct gl_row row;

    for (enum gl_column column = 0; column < GL_COLUMN_COUNT; column++) {
        if (gl_outcomes_need(outcomes, column) && !gl_sacct_has(sacct, column))
            return gl_fail(GL_EXIT_TROUBLE,
                           "%s: the header lacks %s, which the rules select by; add that to "
                           "sacct's --format",
                           replay->source, gl_column_name(column));
    }
    while ((result = gl_sacct_next(sacct, &row, &error)) < GL_ROW_FAILED) {
        const struct gl_outcome *outcome =
            result == GL_ROW_JOB ? gl_outcome_of(outcomes, &row) : NULL;

        if (!outcome || outcome->is_malformed) {
            note_malformed(replay, &row, outcome ? outcome->text : error.text);
            continue;
        }
        gl_sums_add(&replay->sums, &row, outcome);
        if (replay->lists_refused && outcome->text)
            gl_refusal_print(&row, outcome, replay->json);
    }
    if (result == GL_ROW_FAILED)
        return gl_fail(GL_EXIT_TROUBLE, "%s:%" PRIu64 ": %s", replay->source, row.line, error.text);
    if (!replay->sums.malformed)
        return GL_EXIT_OK;
    return gl_fail(replay->sums.all.jobs ? GL_EXIT_FOUND : GL_EXIT_TROUBLE,
                   "%s: lines that are left out: %" PRIu64, replay->source, replay->sums.malformed);
}

static enum gl_exit replay_file(struct replay *replay, struct gl_policy *site, FILE *file)
{
    struct gl_message error;
    struct gl_sacct *sacct = gl_sacct_open(file, &error);

    if (!sacct)
        return gl_fail(GL_EXIT_TROUBLE, "%s: %s", replay->source, error.text);
    /* They would take an RPC for each job, and are today's. */
    site->cluster->limits = NULL;
    replay->sums.leaves_out_limits = site->cluster->enforces_limits;

    struct gl_outcomes *outcomes = gl_outcomes_create(site);
    enum gl_exit status = read_jobs(replay, sacct, outcomes);

    gl_sums_sort(&replay->sums);
    if (status != GL_EXIT_TROUBLE && !replay->lists_refused)
        (replay->json ? gl_sums_print_json : gl_sums_print)(&replay->sums);
    gl_sums_clear(&replay->sums);
    gl_outcomes_destroy(outcomes);
    gl_sacct_close(sacct);
    return status;
}

static enum gl_exit take_options(int argc, char **argv, struct replay *replay)
{
    static const struct option options[] = {{"rules", required_argument, NULL, 'r'},
                                            {"shapes", required_argument, NULL, 's'},
                                            {"refused", no_argument, NULL, 'l'},
                                            {"json", no_argument, NULL, 'j'},
                                            {0}};

    for (int code = 0; (code = getopt_long(argc, argv, "", options, NULL)) != -1;) {
        if (code == '?')
            return GL_EXIT_USAGE;
        replay->rules = code == 'r' ? optarg : replay->rules;
        replay->shapes = code == 's' ? optarg : replay->shapes;
        replay->lists_refused |= code == 'l';
        replay->json |= code == 'j';
    }
    if (argc - optind > 1 || (optind == argc && isatty(STDIN_FILENO)))
        return gl_fail(GL_EXIT_USAGE, "replay takes one file of sacct's output; see %s --help",
                       argv[0]);
    replay->source = optind < argc && strcmp(argv[optind], "-") != 0 ? argv[optind] : NULL;
    return GL_EXIT_OK;
}

static enum gl_exit run(int argc, char **argv)
{
    struct replay replay = {0};
    struct gl_policy site = {0};
    enum gl_exit status = take_options(argc, argv, &replay);

    if (status != GL_EXIT_OK)
        return status;

    FILE *file = replay.source ? fopen(replay.source, "re") : stdin;

    if (!file)
        return gl_fail(GL_EXIT_TROUBLE, "%s: %s", replay.source, strerror(errno));
    replay.source = replay.source ? replay.source : "stdin";
    status = gl_policy_read_shapes(&site, replay.shapes);
    if (status == GL_EXIT_OK)
        status = gl_policy_load(&site, replay.rules);
    if (status == GL_EXIT_OK && !site.rules && !replay.rules)
        gl_warn("the site has no rules file; give one to try with --rules");
    if (status == GL_EXIT_OK)
        status = replay_file(&replay, &site, file);
    gl_policy_clear(&site);
    if (file != stdin)
        (void)fclose(file);
    return status;
}

const struct gl_command gl_replay_command = {
    .name = "replay",
    .summary = "what would these rules have done to last month's jobs?",
    .help = help,
    .run = run,
};
