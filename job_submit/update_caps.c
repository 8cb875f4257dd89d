/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "job_submit/update_caps.h"

#include <slurm/slurm_errno.h>

#include "common/arithmetic.h"
#include "controller/take_back.h"
#include "job_submit/answer.h"
#include "job_submit/audit.h"
#include "job_submit/description.h"
#include "job_submit/first_try.h"

struct check {
    const struct gl_site *site;
    const struct gl_job_copy *copy;
    const job_desc_msg_t *update;
    char **message;
    uint32_t *max_nodes; /* set to where the caps' count has the job's range end */
};

static bool has_default_memory(const struct gl_cluster *cluster)
{
    for (size_t i = 0; cluster && i < cluster->partition_count; i++) {
        if (cluster->partitions[i].def_mem_per_gpu)
            return true;
    }
    return false;
}

/* What Slurm would keep of the job, and no later update could be held against. */
static const char *what_is_hidden(const struct check *check, const job_desc_msg_t *after)
{
    const job_desc_msg_t *job = check->copy->job;

    if (gl_update_names_gpus(job) && !gl_update_names_gpus(after))
        return "GPUs";
    /* An empty list also clears the only sign of a try under DefMemPerGPU. */
    if (after->mem_per_tres != job->mem_per_tres && !gl_gpus_in(after->mem_per_tres) &&
        after->pn_min_memory == NO_VAL64 && has_default_memory(check->site->cluster))
        return "memory";
    return gl_first_try_is_lost(check->site->cluster, job, after) ? "CPUs" : NULL;
}

/* A refusal gives the doubt as its cause, unless that is NULL: then it is the job as it will be. */
static int check_stage(const struct check *check, const job_desc_msg_t *job,
                       enum gl_update_stage stage, const char *doubt)
{
    job_desc_msg_t after = gl_update_merge(job, check->update, stage);
    const char *odd_list = gl_description_odd_list(check->update);
    struct gl_account_names names = {0};
    struct gl_request request;
    struct gl_decision decision;

    gl_description_read_queued(check->site, &after, &request, &names);
    request.odd_list = odd_list ? odd_list : gl_description_odd_list(job);
    request.history =
        (struct gl_history){.cpus = gl_first_try_cpus(check->site->cluster, check->copy->job),
                            .keeps_default_cpus = gl_update_keeps_default_cpus(job, &after),
                            .had_default_memory = check->copy->had_default_memory,
                            .hidden = what_is_hidden(check, &after)};
    gl_decide_update(check->site, &request, &decision);
    if (decision.refused && doubt)
        gl_message_set(&decision.refusal, "%s", doubt);
    if (!doubt) {
        gl_audit_update(gl_update_job_id(check->update), &request, &decision);
        *check->max_nodes = decision.max_nodes;
    }

    int result = gl_answer(&request, &decision, check->message);

    gl_accounts_free(&names);
    return result;
}

static int check_stages(const struct check *check, const job_desc_msg_t *job, const char *doubt)
{
    unsigned stops = gl_update_stops(job, check->update);
    int result = SLURM_SUCCESS;

    for (int stage = GL_STAGE_LAST; stage >= 0 && result == SLURM_SUCCESS; stage--) {
        if (!(stops >> stage & 1))
            continue;
        result = check_stage(check, job, stage, doubt);
        if (!doubt)
            doubt = "if this update failed halfway, the job would have more CPUs or memory for "
                    "each GPU than the site allows. Change one field at a time, and GPUs first";
    }
    return result;
}

/*
 * Above MaxMemPerCPU, a record has so many times its CPUs with a part of the memory for each. After
 * an update Slurm starts again from what the job was given, which the record does not show.
 */
static bool may_be_split(const struct gl_cluster *cluster, const job_desc_msg_t *job,
                         uint64_t parts)
{
    uint64_t memory = job->pn_min_memory & ~MEM_PER_CPU;

    for (struct gl_span rest = gl_span_of(job->partition);
         cluster && job->cpus_per_task % parts == 0 && rest.start;) {
        const struct gl_partition *partition =
            gl_cluster_partition(cluster, gl_span_cut(&rest, ','));
        uint64_t most = partition ? partition->max_mem_per_cpu : 0;

        if (memory <= most && gl_times(memory, parts) > gl_times(most, parts - 1))
            return true;
    }
    return false;
}

int gl_update_check_caps(const struct gl_site *site, const struct gl_job_copy *copy,
                         job_desc_msg_t *update, char **message)
{
    uint32_t max_nodes = 0;
    const struct check check = {site, copy, update, message, &max_nodes};
    const job_desc_msg_t *job = copy->job;
    bool has_memory_by_cpu = (job->bitflags & JOB_MEM_SET) && (job->pn_min_memory & MEM_PER_CPU);

    /* Slurm would show later updates only one QOS of the list. */
    if (update->qos && strchr(update->qos, ',') && gl_rules_need_account(site->rules)) {
        gl_answer_tell(message, "", "a list of QOS can be given only at submission; name one");
        return ESLURM_INVALID_QOS;
    }

    int result = check_stages(&check, job, NULL);

    for (uint32_t parts = 2;
         has_memory_by_cpu && parts <= job->cpus_per_task && result == SLURM_SUCCESS; parts++) {
        if (!may_be_split(site->cluster, job, parts))
            continue;

        job_desc_msg_t whole = *job;

        whole.cpus_per_task /= parts;
        whole.pn_min_memory = (job->pn_min_memory & ~MEM_PER_CPU) * parts | MEM_PER_CPU;
        result = check_stages(&check, &whole,
                              "the job could pass a cap, if Slurm has given it more CPUs for its "
                              "memory. Give it a new MinMemoryCPU in the same update");
    }
    if (max_nodes && !gl_update_has_implied_range(job, update))
        update->max_nodes = max_nodes;
    return result;
}
