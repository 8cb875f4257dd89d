/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "cli/explain/explain.h"

#include <errno.h>
#include <fcntl.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "cli/output.h"
#include "cli/site/connection.h"

/* Returns its output, or NULL with errno set. */
static FILE *start_sacct(const char *id, pid_t *child)
{
    char *const words[] = {"sacct",
                           "--allocations",
                           "--noheader",
                           "--parsable2",
                           "--format=JobID,NodeList,AllocTRES,AdminComment",
                           "--jobs",
                           (char *)id,
                           NULL};
    posix_spawn_file_actions_t actions;
    int ends[2];

    if (pipe2(ends, O_CLOEXEC) != 0)
        return NULL;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_adddup2(&actions, ends[1], STDOUT_FILENO);

    int error = posix_spawnp(child, words[0], &actions, NULL, words, environ);

    posix_spawn_file_actions_destroy(&actions);
    close(ends[1]);
    if (!error)
        return gl_need(fdopen(ends[0], "r"));
    close(ends[0]);
    errno = error;
    return NULL;
}

enum gl_exit gl_accounting_visit(const char *id,
                                 void (*each)(const struct gl_accounted_job *job, void *context),
                                 void *context)
{
    struct gl_message error;
    const slurm_conf_t *conf = gl_connect(&error);
    pid_t child = 0;

    if (!conf || !conf->accounting_storage_type ||
        !strstr(conf->accounting_storage_type, "slurmdbd"))
        return gl_fail(GL_EXIT_TROUBLE,
                       "job %s: the controller has no such job, and there is no accounting", id);

    FILE *output = start_sacct(id, &child);
    char *line = NULL;
    size_t room = 0;
    bool found = false;
    int status = 0;

    if (!output)
        return gl_fail(GL_EXIT_TROUBLE, "job %s: the controller has no such job; sacct: %s", id,
                       strerror(errno));
    while (getline(&line, &room, output) > 0) {
        struct gl_accounted_job job;
        char *rest = line;

        job.id = strsep(&rest, "|");
        job.nodes = strsep(&rest, "|");
        job.tres = strsep(&rest, "|");
        job.admin_comment = rest;
        if (rest)
            each(&job, context);
        found |= rest != NULL;
    }
    free(line);
    (void)fclose(output);
    if (waitpid(child, &status, 0) != child || status != 0)
        return gl_fail(GL_EXIT_TROUBLE, "job %s: the controller has no such job, and sacct failed",
                       id);
    return found ? GL_EXIT_OK
                 : gl_fail(GL_EXIT_TROUBLE, "job %s: neither the controller nor accounting has it",
                           id);
}
