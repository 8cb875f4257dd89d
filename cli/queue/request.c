/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "cli/queue/request.h"

#include "controller/counts.h"
#include "controller/jobs.h"

struct gl_request gl_queued_request(const job_desc_msg_t *job)
{
    uint64_t memory = GL_GIVEN(job->pn_min_memory);
    bool per_cpu = memory & MEM_PER_CPU;

    memory &= ~MEM_PER_CPU;
    if (!memory && !job->mem_per_tres)
        memory = GL_ALL_MEMORY;
    return (struct gl_request){
        .partitions = job->partition,
        .is_queued = true,
        .constraint = job->features,
        .nodelist = job->req_nodes,
        .exclude = job->exc_nodes,
        .reservation = job->reservation,
        .min_nodes = job->min_nodes,
        .max_nodes = GL_GIVEN(job->max_nodes),
        .tasks = job->bitflags & JOB_NTASKS_SET ? job->num_tasks : 0,
        .tasks_per_node = GL_GIVEN(job->ntasks_per_node),
        .tasks_per_gpu = GL_GIVEN(job->ntasks_per_tres),
        .cpus_per_task = job->cpus_per_task > 1 ? GL_GIVEN(job->cpus_per_task) : 0,
        .min_cpus_per_node = GL_GIVEN(job->pn_min_cpus),
        .sockets_per_node = GL_GIVEN(job->sockets_per_node),
        .threads_per_core = GL_GIVEN(job->threads_per_core),
        .mem_per_node = per_cpu && memory != GL_ALL_MEMORY ? 0 : memory,
        .mem_per_cpu = per_cpu && memory != GL_ALL_MEMORY ? memory : 0,
        .tres_per_job = job->tres_per_job,
        .tres_per_node = job->tres_per_node,
        .tres_per_socket = job->tres_per_socket,
        .tres_per_task = job->tres_per_task,
        .cpus_per_tres = job->cpus_per_tres,
        .mem_per_tres = job->mem_per_tres,
    };
}

struct gl_request gl_started_request(const slurm_job_info_t *job)
{
    job_desc_msg_t description = gl_job_describe(job);

    description.min_nodes = gl_job_nodes_asked(job);
    description.max_nodes = job->num_nodes;
    return gl_queued_request(&description);
}
