/* SPDX-License-Identifier: GPL-2.0-or-later */
/* gpu-locality release: takes our socket constraint off pending jobs. It needs no plugin. */
#include <errno.h>
#include <getopt.h>
#include <slurm/slurm_errno.h>
#include <stdio.h>
#include <unistd.h>

#include "cli/output.h"
#include "cli/queue/named_job.h"
#include "cli/site/connection.h"
#include "controller/jobs.h"

static const char help[] =
    "Usage: gpu-locality release [--json] JOB... | --all\n"
    "Take the socket constraint off pending jobs now, as their wait limit would.\n"
    "Each keeps its id, size, priority and node count.\n"
    "\n"
    "  --all    every job of yours; as root or SlurmUser, every job\n"
    "  --json   print the result as JSON\n"
    "\n"
    "Examples:\n"
    "  gpu-locality release 1234 1240_7\n"
    "  gpu-locality release --all\n"
    "\n"
    "Exit status: 0 done, 1 Slurm refused to change a job, 2 wrong command line,\n"
    "3 the controller or a job was not to be had.\n";

struct release {
    bool all;
    bool is_admin;
    bool refused;
    struct json_object *list; /* NULL for text */
};

static int take_hold(const slurm_job_info_t *job, const struct gl_tag *tag, bool is_admin)
{
    const struct gl_take_back what = {.additions = GL_ADDED_HOLD};
    job_desc_msg_t now = gl_job_describe(job);
    job_desc_msg_t update;

    if (is_admin)
        return gl_job_take_back(job, *tag, &what, GL_BACK_RELEASED);
    /* The plugin sees this, and does the rest. */
    slurm_init_job_desc_msg(&update);
    gl_take_back(&now, tag, &what, &update);
    return gl_job_update(job, &update);
}

static void tell(const struct release *release, const slurm_job_info_t *job, const char *cause,
                 bool stays_bound)
{
    const char *binding = stays_bound ? GL_BINDING_OPTION : NULL;
    struct gl_message name = gl_job_name(job);

    if (!release->list) {
        printf("Job %s: %sreleased%s%s%s%s\n", name.text, cause ? "not " : "", cause ? ": " : "",
               cause ? cause : "", binding ? "; Slurm cannot take back " : "",
               binding ? binding : "");
        return;
    }

    struct json_object *object = json_object_new_object();

    json_object_object_add(object, "id", gl_json_text(name.text));
    json_object_object_add(object, "released", json_object_new_boolean(!cause));
    json_object_object_add(object, "cause", gl_json_text(cause));
    json_object_object_add(object, "stays", gl_json_text(binding));
    json_object_array_add(release->list, object);
}

static void release_job(const slurm_job_info_t *job, void *context)
{
    struct release *release = context;
    struct gl_tag tag = {0};
    bool pending = gl_job_is_pending(job);
    bool held = gl_tag_find(job->admin_comment, &tag, NULL) && tag.socket == GL_SOCKET_HELD;
    bool stays_bound = pending && gl_tag_added(&tag, GL_BINDING_OPTION);

    if (pending && held) {
        int error = take_hold(job, &tag, release->is_admin);

        release->refused |= error != 0;
        tell(release, job, error ? slurm_strerror(error) : NULL, stays_bound);
    } else if (!release->all || stays_bound) {
        tell(release, job, pending ? "it does not wait for a socket" : "it is not pending",
             stays_bound);
    }
}

static enum gl_exit release_all(struct release *release)
{
    job_info_msg_t *jobs = gl_jobs_load(0, SHOW_LOCAL);

    if (!jobs)
        return gl_fail(GL_EXIT_TROUBLE, "cannot read the queue: %s", slurm_strerror(errno));
    for (uint32_t i = 0; i < jobs->record_count; i++) {
        if (release->is_admin || jobs->job_array[i].user_id == geteuid())
            release_job(&jobs->job_array[i], release);
    }
    gl_jobs_free(jobs);
    return GL_EXIT_OK;
}

static enum gl_exit run(int argc, char **argv)
{
    static const struct option options[] = {
        {"all", no_argument, NULL, 'a'},
        {"json", no_argument, NULL, 'j'},
        {0},
    };
    struct release release = {0};
    struct gl_message error;
    bool json = false;

    for (int code = 0; (code = getopt_long(argc, argv, "", options, NULL)) != -1;) {
        if (code == '?')
            return GL_EXIT_USAGE;
        release.all |= code == 'a';
        json |= code == 'j';
    }
    if (release.all == (optind < argc))
        return gl_fail(GL_EXIT_USAGE, "release takes job ids or --all; see %s --help", argv[0]);

    const slurm_conf_t *conf = gl_connect(&error);

    if (!conf)
        return gl_fail(GL_EXIT_TROUBLE, "%s", error.text);
    release.is_admin = geteuid() == 0 || geteuid() == conf->slurm_user_id;
    release.list = json ? json_object_new_array() : NULL;

    enum gl_exit status = release.all ? release_all(&release) : GL_EXIT_OK;

    for (int i = optind; i < argc; i++) {
        enum gl_exit result = gl_named_job_visit(argv[i], release_job, &release, NULL);

        status = result == GL_EXIT_OK ? status : result;
    }
    if (json) {
        struct json_object *answer = json_object_new_object();

        json_object_object_add(answer, "jobs", release.list);
        gl_print_json(answer);
    }
    return status == GL_EXIT_OK && release.refused ? GL_EXIT_FOUND : status;
}

const struct gl_command gl_release_command = {
    .name = "release",
    .summary = "take the socket constraint off these pending jobs now",
    .help = help,
    .run = run,
};
