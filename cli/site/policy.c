/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "cli/site/policy.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "cli/output.h"
#include "cli/site/connection.h"
#include "cli/site/files.h"
#include "cli/site/user.h"
#include "controller/shapes.h"
#include "rules/conf/rules.h"

/* Of use only on the controller's host, or where its state is on a shared file system. */
static char *readable_snapshot(const struct gl_conf *slurm_conf)
{
    const char *directory = gl_conf_value(slurm_conf, "StateSaveLocation");
    char *path = directory ? gl_format("%s/" GL_SNAPSHOT_FILE_NAME, directory) : NULL;

    if (path && access(path, R_OK) == 0)
        return path;
    free(path);
    return NULL;
}

static enum gl_exit read_saved(struct gl_policy *site, const char *path)
{
    struct gl_message error;
    struct gl_span text = {0};

    if (!gl_read_text(path, &text, &error))
        return gl_fail(GL_EXIT_TROUBLE, "%s", error.text);
    site->shapes_path = gl_format("%s", path);
    site->shapes = gl_format("%.*s", GL_SPAN_ARGS(text));
    return GL_EXIT_OK;
}

static enum gl_exit ask_controller(struct gl_policy *site, const char *snapshot)
{
    struct gl_cluster *known = NULL;
    struct gl_message error;
    struct gl_span text;

    /* The plugin remembers the sockets of nodes that are away, and what its probes found. */
    if (snapshot && gl_read_text(snapshot, &text, &error))
        known = gl_cluster_parse(text, NULL, gl_controller_hostlist, &error);
    site->shapes = gl_controller_shapes(
        &(struct gl_shapes_query){.known = known, .slurm_conf = gl_slurm_conf_path()}, &error);
    gl_cluster_destroy(known);
    return site->shapes ? GL_EXIT_OK : gl_fail(GL_EXIT_TROUBLE, "%s", error.text);
}

enum gl_exit gl_policy_read_shapes(struct gl_policy *site, const char *shapes_path)
{
    struct gl_message error;
    enum gl_exit status = GL_EXIT_OK;

    if (!gl_file_is_absent(gl_slurm_conf_path()) &&
        !gl_conf_load(&site->slurm_conf, gl_slurm_conf_path(), &error))
        return gl_fail(GL_EXIT_TROUBLE, "%s", error.text);
    if (shapes_path)
        return read_saved(site, shapes_path);

    char *snapshot = readable_snapshot(&site->slurm_conf);

    site->controller = gl_connect(&error);
    if (site->controller) {
        status = ask_controller(site, snapshot);
    } else if (snapshot) {
        gl_warn("%s; going by the node shapes that it last saved", error.text);
        status = read_saved(site, snapshot);
    } else {
        status =
            gl_fail(GL_EXIT_TROUBLE, "%s; or give saved node shapes with --shapes", error.text);
    }
    free(snapshot);
    return status;
}

/* Only the controller reads the rules, so a file that is missing here may well be there. */
static enum gl_exit judge_absence(const struct gl_policy *site, const char *path)
{
    static const char way_out[] = "give a copy of the controller's with --rules";

    if (gl_configless())
        return gl_fail(
            GL_EXIT_TROUBLE,
            "cannot read the site's rules: a configless host is not sent " GL_RULES_FILE_NAME
            "; %s",
            way_out);
    if (gl_file_is_absent(gl_slurm_conf_path()))
        return gl_fail(GL_EXIT_TROUBLE, "cannot read the site's rules: there is no %s; %s",
                       gl_slurm_conf_path(), way_out);
    if (!gl_controller_is_here(&site->slurm_conf))
        gl_warn("cannot tell whether the site has rules: this host has no %s; %s", path, way_out);
    return GL_EXIT_OK;
}

static void report(const char *error, void *context)
{
    (void)context;
    gl_warn("%s", error);
}

static enum gl_exit load_rules(struct gl_policy *site, const char *given)
{
    char *path = given ? gl_format("%s", given) : gl_config_path(GL_RULES_FILE_NAME);

    if (given ? strcmp(given, "/dev/null") == 0 : gl_file_is_absent(path)) {
        enum gl_exit status = given ? GL_EXIT_OK : judge_absence(site, path);

        free(path);
        return status;
    }
    site->rules_path = path;
    if (access(path, R_OK) != 0)
        return gl_fail(GL_EXIT_TROUBLE, "cannot read the %srules: %s: %s", given ? "" : "site's ",
                       path, strerror(errno));
    site->rules = gl_rules_load(path, report, NULL);
    if (!site->rules && !given)
        gl_warn("the controller goes on with its last good rules until this is mended");
    return site->rules ? GL_EXIT_OK : GL_EXIT_TROUBLE;
}

enum gl_exit gl_policy_load(struct gl_policy *site, const char *rules_path)
{
    struct gl_message error;
    enum gl_exit status = load_rules(site, rules_path);

    if (status != GL_EXIT_OK)
        return status;
    site->cluster =
        gl_cluster_parse(gl_span_of(site->shapes), site->rules, gl_controller_hostlist, &error);
    if (!site->cluster)
        return gl_fail(GL_EXIT_TROUBLE, "%s: %s",
                       site->shapes_path ? site->shapes_path : "the controller's nodes",
                       error.text);
    site->cluster->limits = site->controller ? gl_user_limits : NULL;
    if (!site->controller && site->cluster->enforces_limits)
        gl_warn("only the controller knows the limits of QOS and associations; they are left out");
    if (!gl_plugstack_read(&site->slurm_conf, &site->plugstack, &error))
        return gl_fail(GL_EXIT_TROUBLE, "%s", error.text);
    if (site->controller && gl_file_is_absent(gl_slurm_conf_path()))
        gl_warn("this host has no plugstack.conf, so a default= in the site's is left out");
    if (site->controller &&
        !strstr(site->controller->job_submit_plugins ? site->controller->job_submit_plugins : "",
                "gpu_locality"))
        gl_warn("gpu_locality is not in JobSubmitPlugins: this is what it would do if it were");
    return GL_EXIT_OK;
}

void gl_policy_clear(struct gl_policy *site)
{
    gl_cluster_destroy(site->cluster);
    gl_rules_destroy(site->rules);
    gl_conf_clear(&site->slurm_conf);
    free(site->shapes_path);
    free(site->shapes);
    free(site->rules_path);
}
