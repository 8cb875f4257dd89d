/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * submit COUNT held|eligible PARTITION [GRES]: sends batch jobs one after another, and prints how
 * many a second. Starting an sbatch for each would hide the controller's part.
 */
#include <errno.h>
#include <slurm/slurm.h>
#include <slurm/slurm_errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

int main(int argc, char **argv)
{
    char *environment[] = {"PATH=/usr/bin:/bin", NULL};
    struct timespec start;
    struct timespec end;
    job_desc_msg_t job;

    if (argc < 4)
        return EXIT_FAILURE;
    slurm_init(NULL);
    slurm_init_job_desc_msg(&job);
    job.partition = argv[3];
    job.tres_per_job = argv[4];
    job.script = "#!/bin/sh\n";
    job.environment = environment;
    job.env_size = 1;
    job.work_dir = "/";
    job.priority = strcmp(argv[2], "held") == 0 ? 0 : NO_VAL;
    job.user_id = getuid();
    job.group_id = getgid();

    long count = strtol(argv[1], NULL, 10);

    clock_gettime(CLOCK_MONOTONIC, &start);
    for (long i = 0; i < count; i++) {
        submit_response_msg_t *answer = NULL;

        if (slurm_submit_batch_job(&job, &answer) != SLURM_SUCCESS) {
            fprintf(stderr, "submit: %s\n", slurm_strerror(errno));
            return EXIT_FAILURE;
        }
        slurm_free_submit_response_response_msg(answer);
    }
    clock_gettime(CLOCK_MONOTONIC, &end);
    printf("%f\n", (double)count / ((double)(end.tv_sec - start.tv_sec) +
                                    (double)(end.tv_nsec - start.tv_nsec) / 1e9));
    return EXIT_SUCCESS;
}
