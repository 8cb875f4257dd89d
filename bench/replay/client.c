/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The replay's way to the controller. An salloc, an scontrol and an scancel for each job would take
 * several times the CPU of the scheduler that is being measured.
 *
 * It reads one request a line, and ends at the first that fails:
 *
 *   submit NAME GPUS CPUS MINUTES [PREFER]   as salloc --no-shell, without waiting
 *   end ID                                   as scancel
 *   running                                  "ID NAME NODE GRES" for each job, then an empty line
 */
#include <errno.h>
#include <signal.h>
#include <slurm/slurm.h>
#include <slurm/slurm_errno.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "controller/compat.h"

#if SLURM_VERSION_NUMBER >= SLURM_VERSION_NUM(23, 11, 0)
#define GPU "gres/gpu"
#else
#define GPU "gres:gpu"
#endif

static char *word(char **line)
{
    return strsep(line, " ");
}

static uint16_t number(char **line)
{
    return *line ? (uint16_t)strtoul(word(line), NULL, 10) : 0;
}

static bool submit(char *line)
{
    resource_allocation_response_msg_t *answer = NULL;
    job_desc_msg_t job;
    char gres[32];

    slurm_init_job_desc_msg(&job);
    job.name = word(&line);
    (void)snprintf(gres, sizeof gres, GPU ":%u", number(&line));
    job.tres_per_node = gres;
    job.cpus_per_task = number(&line);
    job.min_cpus = job.pn_min_cpus = job.cpus_per_task;
    job.bitflags |= JOB_CPUS_SET;
    job.min_nodes = 1;
    job.time_limit = number(&line);
    job.prefer = word(&line);
    job.user_id = getuid();
    job.group_id = getgid();
    if (slurm_allocate_resources(&job, &answer) != SLURM_SUCCESS)
        return false;
    slurm_free_resource_allocation_response_msg(answer);
    return true;
}

static bool print_running(void)
{
    job_info_msg_t *jobs = NULL;

    if (slurm_load_jobs(0, &jobs, SHOW_DETAIL) != SLURM_SUCCESS)
        return false;
    for (uint32_t i = 0; i < jobs->record_count; i++) {
        const slurm_job_info_t *job = &jobs->job_array[i];

        if (job->job_state == JOB_RUNNING && job->gres_detail_cnt)
            printf("%u %s %s %s\n", GL_JOB_ID(job), job->name, job->nodes, job->gres_detail_str[0]);
    }
    slurm_free_job_info_msg(jobs);
    return puts("") != EOF && fflush(stdout) == 0;
}

static bool serve(const char *request, char *arguments)
{
    if (strcmp(request, "submit") == 0)
        return submit(arguments);
    if (strcmp(request, "end") == 0)
        return slurm_kill_job2(arguments, SIGKILL, 0, NULL) == SLURM_SUCCESS;
    if (strcmp(request, "running") == 0)
        return print_running();
    errno = EINVAL;
    return false;
}

int main(void)
{
    char line[1024];

    slurm_init(NULL);
    while (fgets(line, sizeof line, stdin)) {
        char *arguments = line;

        line[strcspn(line, "\n")] = '\0';

        const char *request = word(&arguments);

        if (!serve(request, arguments)) {
            fprintf(stderr, "replay: %s: %s\n", request, slurm_strerror(errno));
            return EXIT_FAILURE;
        }
    }
    return EXIT_SUCCESS;
}
