/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * latency JOB SECONDS: reads and updates that job in turn, a hundred times a second, and prints the
 * microseconds of each RPC. The read waits for the controller's writers, the update for everyone.
 */
#include <slurm/slurm.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

#include "controller/compat.h"
#include "controller/jobs.h"

static double microseconds(void)
{
    struct timespec now;

    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec * 1e6 + (double)now.tv_nsec / 1e3;
}

static bool send_rpc(uint32_t job, bool reads)
{
    job_info_msg_t *jobs = reads ? gl_jobs_load(job, 0) : NULL;
    job_desc_msg_t update;

    if (jobs)
        gl_jobs_free(jobs);
    if (reads)
        return jobs;
    slurm_init_job_desc_msg(&update);
    GL_JOB_ID(&update) = job;
    return slurm_update_job(&update) == SLURM_SUCCESS;
}

int main(int argc, char **argv)
{
    if (argc != 3)
        return EXIT_FAILURE;
    slurm_init(NULL);

    uint32_t job = (uint32_t)strtoul(argv[1], NULL, 10);
    double end = microseconds() + strtod(argv[2], NULL) * 1e6;

    for (bool reads = true; microseconds() < end; reads = !reads) {
        double start = microseconds();

        if (!send_rpc(job, reads))
            return EXIT_FAILURE;
        printf("%.0f\n", microseconds() - start);
        nanosleep(&(struct timespec){.tv_nsec = 10L * 1000 * 1000}, NULL);
    }
    return EXIT_SUCCESS;
}
