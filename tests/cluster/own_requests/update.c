/* SPDX-License-Identifier: GPL-2.0-or-later */
/* update JOB CPUS: raises a job's CPUs, in an update that is marked as the plugin marks its own. */
#include <stdlib.h>

#include "controller/compat.h"
#include "controller/jobs.h"

int main(int argc, char **argv)
{
    char *mark = GL_UPDATE_TAG "=gpu-locality()";
    job_desc_msg_t update;

    if (argc != 3)
        return EXIT_FAILURE;
    slurm_init(NULL);
    slurm_init_job_desc_msg(&update);
    GL_JOB_ID(&update) = (uint32_t)strtoul(argv[1], NULL, 10);
    update.cpus_per_task = update.pn_min_cpus = (uint16_t)strtoul(argv[2], NULL, 10);
    update.spank_job_env = &mark;
    update.spank_job_env_size = 1;
    return slurm_update_job(&update) == SLURM_SUCCESS ? EXIT_SUCCESS : EXIT_FAILURE;
}
