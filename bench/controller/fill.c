/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * fill RUNNING JOBS GRES: asks for so many allocations, faster than salloc. The first ones run, two
 * on each of the nodes g1, g2, ..., which are in partitions p0, p1, ... of 100. The rest wait for a
 * socket in p0, as if the plugin held them.
 */
#include <errno.h>
#include <slurm/slurm.h>
#include <slurm/slurm_errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

int main(int argc, char **argv)
{
    char node[32];
    char partition[32];
    job_desc_msg_t job;

    if (argc != 4)
        return EXIT_FAILURE;

    long running = strtol(argv[1], NULL, 10);

    slurm_init(NULL);
    for (long i = 0; i < strtol(argv[2], NULL, 10); i++) {
        resource_allocation_response_msg_t *answer = NULL;

        slurm_init_job_desc_msg(&job);
        job.name = "train";
        job.tres_per_node = argv[3];
        job.user_id = getuid();
        job.group_id = getgid();
        job.work_dir = "/";
        job.partition = partition;
        job.min_nodes = job.max_nodes = job.num_tasks = 1;
        job.min_cpus = job.pn_min_cpus = job.cpus_per_task = (uint16_t)(i % 7 + 2);
        (void)snprintf(node, sizeof node, "g%ld", i / 2 + 1);
        (void)snprintf(partition, sizeof partition, "p%ld", i < running ? i / 200 : 0);
        if (i < running) {
            job.immediate = 1;
            job.req_nodes = node;
        } else {
            job.tres_per_socket = argv[3];
            job.sockets_per_node = 1;
            job.admin_comment = "gpu-locality(level=socket;from=user;socket=held;"
                                "set=--gpus-per-socket=2 --sockets-per-node=1)";
        }
        if (slurm_allocate_resources(&job, &answer) != SLURM_SUCCESS) {
            (void)fprintf(stderr, "fill: job %ld: %s\n", i + 1, slurm_strerror(errno));
            return EXIT_FAILURE;
        }
        slurm_free_resource_allocation_response_msg(answer);
    }
    return EXIT_SUCCESS;
}
