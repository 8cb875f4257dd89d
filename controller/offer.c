/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "controller/offer.h"

#include <inttypes.h>

#include "common/arithmetic.h"
#include "common/hash.h"
#include "controller/compat.h"
#include "controller/take_back.h"
#include "rules/cluster/tres.h"

static uint64_t held_sockets(const struct gl_tag *tag)
{
    return gl_max(gl_tag_added(tag, "--sockets-per-node="), 1);
}

static void hold_to(const job_desc_msg_t *job, const struct gl_tag *tag, uint64_t sockets,
                    job_desc_msg_t *update)
{
    struct gl_span type = gl_gpu_type_of(job);
    uint64_t gpus =
        gl_tag_added(tag, "--gpus-per-socket=") * held_sockets(tag) / gl_max(sockets, 1);
    uint64_t per_task = gl_gpus_in(job->tres_per_task);

    /* 22.05 checks --gpus-per-socket against the update's count of sockets alone. */
    if (update->sockets_per_node == NO_VAL16)
        update->sockets_per_node = (uint16_t)gl_max(sockets, 1);
    if (update->tres_per_socket)
        return;
    update->tres_per_socket = slurm_xstrdup("");
    if (sockets)
        slurm_xstrfmtcat(&update->tres_per_socket, "%sgpu:%.*s%s%" PRIu64,
                         gl_tres_prefix(GL_SLURM_RELEASE), GL_SPAN_ARGS(type),
                         type.length ? ":" : "", gpus);
    /* Slurm has derived it, and refuses one that disagrees. */
    if (per_task)
        update->ntasks_per_socket = sockets ? (uint16_t)(gpus / per_task) : INFINITE16;
}

/* Without a count of tasks, Slurm puts all of a -c on one of the GPUs' sockets. */
static bool lacks_task_count(const job_desc_msg_t *job)
{
    return job->cpus_per_task > 1 && !(job->bitflags & JOB_NTASKS_SET) &&
           job->num_tasks <= job->min_nodes && !job->ntasks_per_node &&
           !gl_gpus_in(job->tres_per_task) && !GL_GIVEN(job->ntasks_per_tres);
}

/*
 * From 23.02 a task count in an operator's update would exempt the job's CPUs from limits. Until
 * 24.11 nothing else helps, so there the job has been given one at submission.
 */
static bool divide_cpus(const job_desc_msg_t *job, job_desc_msg_t *update)
{
    if (GL_SLURM_RELEASE < 2302) {
        update->ntasks_per_node = 1;
        return true;
    }

    uint64_t per_gpu = job->cpus_per_task / gl_max(gl_gpus_in(job->tres_per_node), 1);

    if (GL_SLURM_RELEASE < 2411 || !per_gpu || gl_span_of(job->cpus_per_tres).length)
        return false;
    slurm_xstrfmtcat(&update->cpus_per_tres, "%sgpu:%" PRIu64, gl_tres_prefix(GL_SLURM_RELEASE),
                     per_gpu);
    return true;
}

void gl_offer_make(const job_desc_msg_t *job, uint32_t sockets, const char *exclusion,
                   struct gl_tag *tag, job_desc_msg_t *update)
{
    bool has_own = job->exc_nodes && *job->exc_nodes;

    tag->offer = (struct gl_offer){.sockets = (uint16_t)sockets,
                                   .length = (uint32_t)strlen(exclusion),
                                   .hash = gl_hash(0, exclusion)};
    slurm_xstrfmtcat(&update->exc_nodes, "%s%s%s", has_own ? job->exc_nodes : "",
                     has_own ? "," : "", exclusion);
    hold_to(job, tag, sockets, update);
    tag->offer.divides_cpus = lacks_task_count(job) && divide_cpus(job, update);
    if (gl_tag_added(tag, "--cores-per-socket=")) {
        tag->offer.held_cores = job->cores_per_socket;
        update->cores_per_socket =
            (uint16_t)gl_max(sockets ? job->cores_per_socket * held_sockets(tag) / sockets : 1, 1);
    }
}

const char *gl_offer_exclusion(const char *excluded, const struct gl_tag *tag)
{
    size_t length = gl_span_of(excluded).length;

    if (!gl_tag_has_offer(tag) || length < tag->offer.length)
        return NULL;
    excluded += length - tag->offer.length;
    return gl_hash(0, excluded) == tag->offer.hash ? excluded : NULL;
}

char *gl_offer_own_exclusion(const char *excluded, const struct gl_tag *tag)
{
    const char *ours = gl_offer_exclusion(excluded, tag);
    char *own = slurm_xstrdup(excluded ? excluded : "");

    if (ours)
        own[ours > excluded ? ours - excluded - 1 : 0] = '\0';
    return own;
}

void gl_offer_withdraw(const job_desc_msg_t *job, const struct gl_tag *tag, job_desc_msg_t *update)
{
    if (!gl_offer_exclusion(job->exc_nodes, tag))
        return;
    if (!update->exc_nodes)
        update->exc_nodes = gl_offer_own_exclusion(job->exc_nodes, tag);
    hold_to(job, tag, held_sockets(tag), update);
    if (GL_SLURM_RELEASE >= 2302 && tag->offer.divides_cpus && !update->cpus_per_tres)
        update->cpus_per_tres = slurm_xstrdup("");
    if (tag->offer.held_cores && update->cores_per_socket == NO_VAL16)
        update->cores_per_socket = tag->offer.held_cores;
}

void gl_offer_forget(struct gl_tag *tag, job_desc_msg_t *update)
{
    if (GL_SLURM_RELEASE < 2302 && tag->offer.divides_cpus)
        update->ntasks_per_node = 0;
    tag->offer = (struct gl_offer){0};
}
