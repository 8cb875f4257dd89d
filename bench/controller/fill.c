/* SPDX-License-Identifier: GPL-2.0-or-later */
/* fill NODES GRES: starts two allocations on each of the nodes g1, g2, ..., faster than salloc. */
#include <errno.h>
#include <slurm/slurm.h>
#include <slurm/slurm_errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

int main(int argc, char **argv)
{
    char node[sizeof "g-9223372036854775808"];
    job_desc_msg_t job;

    if (argc != 3)
        return EXIT_FAILURE;
    slurm_init(NULL);
    slurm_init_job_desc_msg(&job);
    job.name = "train";
    job.req_nodes = node;
    job.tres_per_node = argv[2];
    job.min_nodes = job.max_nodes = job.num_tasks = job.immediate = 1;
    job.user_id = getuid();
    job.group_id = getgid();
    job.work_dir = "/";
    for (long i = 0; i < 2 * strtol(argv[1], NULL, 10); i++) {
        resource_allocation_response_msg_t *answer = NULL;

        (void)snprintf(node, sizeof node, "g%ld", i / 2 + 1);
        job.min_cpus = job.pn_min_cpus = job.cpus_per_task = (uint16_t)(i % 7 + 2);
        if (slurm_allocate_resources(&job, &answer) != SLURM_SUCCESS) {
            (void)fprintf(stderr, "fill: %s: %s\n", node, slurm_strerror(errno));
            return EXIT_FAILURE;
        }
        slurm_free_resource_allocation_response_msg(answer);
    }
    return EXIT_SUCCESS;
}
