/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * fill NODES RUNNING JOBS GRES: asks for so many allocations, faster than salloc. The first ones
 * run, two on each of the nodes g1, g2, ..., and the rest are held.
 */
#include <errno.h>
#include <slurm/slurm.h>
#include <slurm/slurm_errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

int main(int argc, char **argv)
{
    char nodes[64];
    job_desc_msg_t job;

    if (argc != 5)
        return EXIT_FAILURE;

    long running = strtol(argv[2], NULL, 10);
    long width = running ? 2 * strtol(argv[1], NULL, 10) / running : 1;

    slurm_init(NULL);
    for (long i = 0; i < strtol(argv[3], NULL, 10); i++) {
        resource_allocation_response_msg_t *answer = NULL;

        slurm_init_job_desc_msg(&job);
        job.name = "train";
        job.tres_per_node = argv[4];
        job.user_id = getuid();
        job.group_id = getgid();
        job.work_dir = "/";
        job.immediate = i < running;
        job.priority = i < running ? NO_VAL : 0;
        job.req_nodes = i < running ? nodes : NULL;
        job.min_nodes = job.max_nodes = job.num_tasks = i < running ? (uint32_t)width : 1;
        job.pn_min_cpus = job.cpus_per_task = (uint16_t)(i % 7 + 2);
        job.min_cpus = job.num_tasks * job.cpus_per_task;
        (void)snprintf(nodes, sizeof nodes, "g[%ld-%ld]", i / 2 * width + 1, (i / 2 + 1) * width);
        if (slurm_allocate_resources(&job, &answer) != SLURM_SUCCESS) {
            (void)fprintf(stderr, "fill: job %ld: %s\n", i + 1, slurm_strerror(errno));
            return EXIT_FAILURE;
        }
        slurm_free_resource_allocation_response_msg(answer);
    }
    return EXIT_SUCCESS;
}
