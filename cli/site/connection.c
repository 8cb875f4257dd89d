/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "cli/site/connection.h"

#include <errno.h>
#include <signal.h>
#include <slurm/slurm_errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include "cli/site/files.h"

enum {
    FETCH_SECONDS = 5,     /* for a configless host to get its configuration */
    PATIENCE_SECONDS = 30, /* for a controller that is there, but busy or taking over */
};

/* 0 where this host has no slurm.conf to tell. */
static int count_controllers(void)
{
    struct gl_conf conf;
    struct gl_message ignored;
    int count =
        gl_conf_load(&conf, gl_slurm_conf_path(), &ignored) ? gl_controller_count(&conf) : 0;

    gl_conf_clear(&conf);
    return count;
}

/* A ping is the one call that does not retry a controller that is down. */
static bool any_is_up(int controllers)
{
    for (int i = 0; i < controllers; i++) {
        if (slurm_ping(i) == SLURM_SUCCESS)
            return true;
    }
    return !controllers;
}

static _Noreturn void try_to_connect(int log, int controllers)
{
    node_info_msg_t *any_node = NULL;

    dup2(log, STDERR_FILENO);
    (void)signal(SIGALRM, SIG_DFL);
    alarm(controllers ? PATIENCE_SECONDS : FETCH_SECONDS);
    slurm_init(NULL);
    alarm(PATIENCE_SECONDS);
    if (!any_is_up(controllers)) {
        dprintf(log, "%s\n", slurm_strerror(errno));
        _exit(EXIT_FAILURE);
    }
    /* Some releases load their select plugin only to unpack a node, and may die of it. */
    (void)slurm_load_node_single(&any_node, NULL, SHOW_ALL);
    _exit(EXIT_SUCCESS);
}

/* libslurm's first complaint names the cause; the later ones only follow from it. */
static void append_first_complaint(int log, struct gl_message *error)
{
    char text[GL_MESSAGE_MAX] = "";

    if (pread(log, text, sizeof text - 1, 0) <= 0)
        return;
    text[strcspn(text, "\n")] = '\0';

    const char *label = strstr(text, "error: ");

    if (!label)
        label = strstr(text, "fatal: ");
    gl_message_append(error, ": %s", label ? strchr(label, ' ') + 1 : text);
}

/* A child tries first, since it can be left to die or to run out of time. */
static bool controller_answers(const char *source, struct gl_message *error)
{
    int log = memfd_create("libslurm", MFD_CLOEXEC);
    int status = 0;

    if (log < 0)
        return gl_message_set(error, "memfd_create: %s", strerror(errno));
    (void)fflush(NULL);
    (void)signal(SIGCHLD, SIG_DFL);

    pid_t child = fork();

    if (child == 0)
        try_to_connect(log, count_controllers());

    bool ran = child > 0 && waitpid(child, &status, 0) == child;

    if (!ran) {
        gl_message_set(error, "fork: %s", strerror(errno));
    } else if (status != 0) {
        gl_message_set(error, "cannot reach the controller of %s", source);
        if (WIFSIGNALED(status) && WTERMSIG(status) == SIGALRM)
            gl_message_append(error, ": no answer in time");
        append_first_complaint(log, error);
    }
    close(log);
    return ran && status == 0;
}

static slurm_conf_t *connect_once(struct gl_message *error)
{
    const char *source = gl_slurm_conf_path();

    if (access(source, R_OK) != 0) {
        int cause = errno;

        if (!gl_configless() || getenv("SLURM_CONF") || !getenv("SLURM_CONF_SERVER")) {
            gl_message_set(error, "%s: %s; set SLURM_CONF or, if configless, SLURM_CONF_SERVER",
                           source, strerror(cause));
            return NULL;
        }
        source = "SLURM_CONF_SERVER";
    }
    if (!controller_answers(source, error))
        return NULL;

    slurm_conf_t *conf = NULL;

    slurm_init(NULL);
    if (slurm_load_ctl_conf(0, &conf) != SLURM_SUCCESS)
        gl_message_set(error, "lost the controller of %s: %s", source, slurm_strerror(errno));
    return conf;
}

const slurm_conf_t *gl_connect(struct gl_message *error)
{
    static slurm_conf_t *conf;
    static struct gl_message cause;

    if (!conf && !cause.text[0])
        conf = connect_once(&cause);
    if (!conf)
        *error = cause;
    return conf;
}
