/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "spank/compat.h"

#include <errno.h>
#include <signal.h>
#include <slurm/slurm.h>
#include <slurm/slurm_version.h>

#include "common/tag.h"

#define SINCE(major, minor) (SLURM_VERSION_NUMBER >= SLURM_VERSION_NUM(major, minor, 0))

static int load_job(job_info_msg_t **jobs, uint32_t job_id)
{
#if SINCE(26, 5)
    slurm_step_id_t id = SLURM_STEP_ID_INITIALIZER;

    id.job_id = job_id;
    return slurm_load_job(jobs, id, SHOW_ALL | SHOW_LOCAL);
#else
    return slurm_load_job(jobs, job_id, SHOW_ALL | SHOW_LOCAL);
#endif
}

static uint32_t id_of(const slurm_job_info_t *job)
{
#if SINCE(25, 11)
    return job->step_id.job_id;
#else
    return job->job_id;
#endif
}

bool gl_load_tag(uint32_t job_id, struct gl_message *text)
{
    job_info_msg_t *jobs = NULL;
    struct gl_tag tag;

    if (load_job(&jobs, job_id) != SLURM_SUCCESS)
        return gl_message_set(text, "cannot read job %u from the controller: %s", job_id,
                              slurm_strerror(errno));
    text->text[0] = '\0';
    /* The id of an array or of a heterogeneous job brings all its parts. */
    for (uint32_t i = 0; i < jobs->record_count; i++) {
        const slurm_job_info_t *job = &jobs->job_array[i];

        if (id_of(job) == job_id && gl_tag_find(job->admin_comment, &tag, NULL))
            gl_tag_format(&tag, text);
    }
    slurm_free_job_info_msg(jobs);
    return true;
}

bool gl_kill_step(uint32_t job_id, uint32_t step_id)
{
#if SINCE(25, 11)
    slurm_step_id_t id = SLURM_STEP_ID_INITIALIZER;

    id.job_id = job_id;
    id.step_id = step_id;
    return slurm_kill_job_step(&id, SIGKILL, 0) == SLURM_SUCCESS;
#elif SINCE(23, 11)
    return slurm_kill_job_step(job_id, step_id, SIGKILL, 0) == SLURM_SUCCESS;
#else
    return slurm_kill_job_step(job_id, step_id, SIGKILL) == SLURM_SUCCESS;
#endif
}
