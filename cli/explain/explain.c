/* SPDX-License-Identifier: GPL-2.0-or-later */
/* gpu-locality explain: what the rules would do to a job, by the plugin's own code. */
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "cli/explain/explain.h"
#include "cli/output.h"
#include "cli/sbatch/sbatch.h"
#include "cli/site/files.h"
#include "cli/site/policy.h"
#include "cli/site/user.h"
#include "common/arithmetic.h"
#include "controller/shapes.h"

static const char help[] =
    "Usage: gpu-locality explain [OPTION...] [SBATCH-OPTION...] [SCRIPT]\n"
    "       gpu-locality explain [--json] --job ID\n"
    "Tell what the rules would do to a job, and which line does it. Nothing is\n"
    "submitted. A SCRIPT of - is read from stdin.\n"
    "\n"
    "  --job ID            what was done to this job; does it wait for a socket?\n"
    "  --rules FILE        try these rules instead of the site's; /dev/null for none\n"
    "  --user NAME         try as this user; -A and -q try an account and a QOS\n"
    "  --shapes FILE       take node shapes from a file, not from the controller\n"
    "  --save-shapes FILE  write the node shapes to a file, and do nothing else\n"
    "  --json              print JSON\n"
    "\n"
    "Examples:\n"
    "  gpu-locality explain -p gpu --gpus=2 --gpu-locality=socket\n"
    "  gpu-locality explain --rules new.conf --user alice train.sh\n"
    "  gpu-locality explain --job 4711\n"
    "\n"
    "Exit status: 0 accepted, 1 refused, 2 sbatch itself would refuse, 3 no answer.\n";

struct own_options {
    bool json;
    const char *job;
    const char *rules;
    const char *user;
    const char *shapes;
    const char *save_shapes;
};

static const char **value_for(struct own_options *own, struct gl_span name)
{
    return gl_span_is(name, "--job")           ? &own->job
           : gl_span_is(name, "--rules")       ? &own->rules
           : gl_span_is(name, "--user")        ? &own->user
           : gl_span_is(name, "--shapes")      ? &own->shapes
           : gl_span_is(name, "--save-shapes") ? &own->save_shapes
                                               : NULL;
}

/*
 * Leaves only sbatch's words in argv. Ours count in full spelling alone, so that none of sbatch's
 * abbreviations changes its meaning, and also after the script's name.
 */
static enum gl_exit take_own_options(int *argc, char **argv, struct own_options *own)
{
    int kept = 1;

    for (int i = 1; i < *argc; i++) {
        struct gl_span attached = gl_span_of(argv[i]);
        const char **value = value_for(own, gl_span_cut(&attached, '='));

        if (strcmp(argv[i], "--json") == 0)
            own->json = true;
        else if (!value)
            argv[kept++] = argv[i];
        else if (attached.start || i + 1 < *argc)
            *value = attached.start ? attached.start : argv[++i];
        else
            return gl_fail(GL_EXIT_USAGE, "%s needs a value", argv[i]);
    }
    *argc = kept;
    argv[kept] = NULL;
    if (own->job && (kept > 1 || own->rules || own->user || own->shapes || own->save_shapes))
        return gl_fail(GL_EXIT_USAGE, "--job goes with --json alone; sbatch's is --job-name");
    if (own->save_shapes && kept > 1)
        return gl_fail(GL_EXIT_USAGE, "--save-shapes takes no job");
    if (!own->job && !own->save_shapes && kept == 1)
        return gl_fail(GL_EXIT_USAGE, "give sbatch's options, a script, or --job; see %s --help",
                       argv[0]);
    return GL_EXIT_OK;
}

static enum gl_exit save_shapes(const char *shapes, const char *path)
{
    FILE *file = fopen(path, "we");
    bool written = file && fputs(shapes, file) != EOF;

    if (!file || fclose(file) != 0 || !written)
        return gl_fail(GL_EXIT_TROUBLE, "%s: %s", path, strerror(errno));
    return GL_EXIT_OK;
}

/* Tells a file that is not to be had from a request that is wrong. */
static bool script_is_unreadable;

static bool read_script(const char *path, struct gl_span *text, struct gl_message *error)
{
    bool is_stdin = strcmp(path, "-") == 0 || strcmp(path, "/dev/stdin") == 0;

    script_is_unreadable =
        !(is_stdin ? gl_read_stdin(text, error) : gl_read_text(path, text, error));
    return !script_is_unreadable;
}

static char *read_hostfile(const char *path, struct gl_message *error)
{
    struct gl_span text;

    /* libslurm would wait on a pipe, and complain in words of its own. */
    if (!gl_read_text(path, &text, error))
        return NULL;

    char *list = slurm_read_hostfile(path, (int)NO_VAL);

    if (!list)
        gl_message_set(error, "%s: not a list of nodes", path);
    return list;
}

static void warn(const char *text)
{
    gl_warn("%s", text);
}

/* Adds what reaches the plugin from elsewhere than sbatch's options. */
static bool complete(const struct gl_policy *site, const char *user, struct gl_pool *pool,
                     struct gl_request *request, struct gl_message *error)
{
    const struct gl_arguments *arguments = &site->plugstack.arguments;

    if (arguments->preset.level != GL_LEVEL_UNSET) {
        char *text = gl_need(gl_pool_alloc(pool, GL_OPTION_TEXT_MAX, 1));

        request->default_choice = gl_option_format(&arguments->preset, text);
        request->default_partitions = arguments->partitions[0] ? arguments->partitions : NULL;
    }
    if (user && !gl_user_id(user, &request->uid, error))
        return false;
    gl_user_identify(request, pool);
    if (!site->rules || !gl_rules_need_account(site->rules) || (request->account && request->qos))
        return true;
    if (site->controller)
        return gl_user_defaults(request, pool, error);
    gl_warn("only the controller knows the user's default account and QOS; give -A and -q");
    return true;
}

static bool check_partitions(const struct gl_cluster *cluster, const char *partitions,
                             struct gl_message *error)
{
    struct gl_span rest = gl_span_of(partitions ? partitions : "");

    while (rest.start) {
        struct gl_span name = gl_span_cut(&rest, ',');

        if (gl_cluster_partition(cluster, name))
            continue;
        if (!name.length)
            return gl_message_set(error, "the cluster has no default partition; give one with -p");
        return gl_message_set(error, "the cluster has no partition \"%.*s\"", GL_SPAN_ARGS(name));
    }
    return true;
}

static void print_sources(const struct gl_policy *site)
{
    struct gl_message rules;
    struct gl_message shapes;

    gl_message_set(&rules, "%s", site->rules_path ? site->rules_path : "no file on this host");
    gl_message_set(&shapes, "%s", site->shapes_path ? site->shapes_path : "from the controller");
    printf("Rules:  %s\nShapes: %s\n", rules.text, shapes.text);
}

static enum gl_exit tell(const struct gl_policy *site, const struct gl_request *requests,
                         size_t count, bool json)
{
    const struct gl_site known = {site->rules, site->cluster, gl_controller_hostlist};
    struct json_object *parts = json ? json_object_new_array() : NULL;
    struct gl_decision decision;
    bool refused = false;

    if (!json)
        print_sources(site);
    for (size_t i = 0; i < count; i++) {
        gl_decide(&known, &requests[i], &decision);
        /* The plugin sends with a -c what sbatch would have. */
        if (decision.after.cpus_per_task != requests[i].cpus_per_task)
            decision.after.min_cpus_per_node =
                (uint32_t)gl_max(decision.after.min_cpus_per_node, decision.after.cpus_per_task);
        refused = refused || decision.refused;
        if (json) {
            json_object_array_add(parts, gl_explain_json(&requests[i], &decision));
            continue;
        }
        putchar('\n');
        if (count > 1)
            printf("Part %zu of the heterogeneous job:\n", i);
        gl_explain_print(&requests[i], &decision);
    }
    if (json) {
        struct json_object *answer = json_object_new_object();

        json_object_object_add(answer, "rules", gl_json_text(site->rules_path));
        json_object_object_add(answer, "shapes", gl_json_text(site->shapes_path));
        json_object_object_add(answer, "parts", parts);
        gl_print_json(answer);
    }
    return refused ? GL_EXIT_FOUND : GL_EXIT_OK;
}

static enum gl_exit explain_request(const struct gl_policy *site, const struct own_options *own,
                                    int argc, char **argv)
{
    const char *select = gl_conf_value(&site->slurm_conf, "SelectTypeParameters");
    const struct gl_sbatch sbatch = {
        .release = site->cluster->slurm_release,
        .enforces_binding = select && strcasestr(select, "ENFORCE_BINDING_GRES"),
        .uid = getuid(),
        .locality = getenv("SLURM_GPU_LOCALITY"),
        .hostfile = getenv("SLURM_HOSTFILE"),
        .hostlist = gl_controller_hostlist,
        .read_script = read_script,
        .read_hostfile = read_hostfile,
        .user_id = gl_user_id,
        .warn = warn,
    };
    struct gl_request requests[GL_MAX_PARTS];
    struct gl_pool pool = {0};
    struct gl_message error;
    struct gl_submission *submission = gl_submission_read(&sbatch, argc, argv, &error);
    bool understood = submission;
    size_t count = 0;

    for (; understood && gl_submission_part(submission, count); count++) {
        requests[count] = *gl_submission_part(submission, count);
        understood = check_partitions(site->cluster, requests[count].partitions, &error) &&
                     complete(site, own->user, &pool, &requests[count], &error);
    }

    enum gl_exit failure = script_is_unreadable ? GL_EXIT_TROUBLE : GL_EXIT_USAGE;
    enum gl_exit status =
        understood ? tell(site, requests, count, own->json) : gl_fail(failure, "%s", error.text);

    gl_submission_destroy(submission);
    gl_pool_free(&pool);
    return status;
}

static enum gl_exit run(int argc, char **argv)
{
    struct own_options own = {0};
    struct gl_policy site = {0};
    enum gl_exit status = take_own_options(&argc, argv, &own);

    if (status != GL_EXIT_OK)
        return status;
    if (own.job)
        return gl_explain_job(own.job, own.json);
    status = gl_policy_read_shapes(&site, own.shapes);
    if (status == GL_EXIT_OK)
        status = own.save_shapes ? save_shapes(site.shapes, own.save_shapes)
                                 : gl_policy_load(&site, own.rules);
    if (status == GL_EXIT_OK && !own.save_shapes)
        status = explain_request(&site, &own, argc, argv);
    gl_policy_clear(&site);
    return status;
}

const struct gl_command gl_explain_command = {
    .name = "explain",
    .summary = "what would the rules do to this job, or what did they do?",
    .help = help,
    .run = run,
};
