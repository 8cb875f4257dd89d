/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "cli/report/summary.h"

#include <inttypes.h>
#include <pwd.h>
#include <stdlib.h>
#include <unistd.h>

#include "cli/output.h"
#include "common/arithmetic.h"
#include "controller/jobs.h"

/* The place for one more entry of an array in the summary. */
#define APPEND(summary, array, count)                                                              \
    ((summary)->array = gl_need(gl_pool_grow(&(summary)->pool, (summary)->array, (summary)->count, \
                                             sizeof *(summary)->array)),                           \
     &(summary)->array[(summary)->count++])

uint64_t gl_tally_jobs(const struct gl_tally *tally)
{
    uint64_t sum = 0;

    for (int kind = 0; kind < GL_PLACEMENT_KINDS; kind++)
        sum += tally->jobs[kind];
    return sum;
}

struct gl_message gl_job_user(const slurm_job_info_t *job)
{
    const struct passwd *user = job->user_name ? NULL : getpwuid(job->user_id);
    struct gl_message name;

    if (job->user_name || user)
        gl_message_set(&name, "%s", user ? user->pw_name : job->user_name);
    else
        gl_message_set(&name, "%u", job->user_id);
    return name;
}

static struct gl_row *partition_row(struct gl_summary *summary, const char *name)
{
    for (size_t i = 0; i < summary->partition_count; i++) {
        if (strcmp(summary->partitions[i].name, name) == 0)
            return &summary->partitions[i];
    }

    struct gl_row *row = APPEND(summary, partitions, partition_count);

    *row = (struct gl_row){.name = name};
    return row;
}

/* "4 a100, 2x16 cores" */
static const char *name_kind(const struct gl_shape *shape, struct gl_pool *pool)
{
    struct gl_message name = {""};

    for (const struct gl_gres *gres = shape->gres; gres < shape->gres + shape->gres_count; gres++) {
        if (strcmp(gres->name, "gpu") == 0)
            gl_message_append(&name, "%" PRIu64 " %s, ", gres->count,
                              *gres->type ? gres->type : "GPUs");
    }
    gl_message_append(&name, "%ux%u cores", shape->sockets, shape->cores_per_socket);
    return gl_need(gl_pool_string(pool, gl_span_of(name.text)));
}

static void add_nodes(struct gl_summary *summary, const struct gl_cluster *cluster)
{
    summary->kind_count = cluster->shape_count;
    summary->kinds =
        gl_need(gl_pool_alloc(&summary->pool, cluster->shape_count + 1, sizeof *summary->kinds));
    for (size_t i = 0; i < cluster->shape_count; i++) {
        const struct gl_shape *shape = cluster->shapes[i];

        summary->kinds[i] =
            (struct gl_row){.name = name_kind(shape, &summary->pool), .nodes = shape->nodes};
    }
    for (size_t i = 0; i < cluster->partition_count; i++) {
        const struct gl_partition *partition = &cluster->partitions[i];
        struct gl_row *row = partition_row(summary, partition->name);

        for (size_t k = 0; k < partition->set_count; k++)
            row->has_gpus |= partition->sets[k].shape->gpus > 0;
    }
    for (size_t i = 0; i < cluster->node_count; i++) {
        const struct gl_shape *shape = cluster->nodes[i].group->shape;
        const struct gl_free *free = &summary->state->free[i];

        summary->kinds[shape->index].has_gpus = shape->gpus > 0;
        summary->gpus += shape->gpus;
        summary->free_gpus += free->gpus;
        summary->stranded_gpus += gl_stranded_gpus(free);
    }
}

static void count(struct gl_tally *tally, const struct gl_placement *placement)
{
    tally->jobs[placement->kind]++;
    tally->gpus[placement->kind] += placement->gpus;
}

static bool strands(const struct gl_share *share, const struct gl_free *free)
{
    const struct gl_shape *shape = share->node->group->shape;

    return gl_stranded_gpus(free) &&
           ((!free->cpus && share->cpus * shape->gpus > share->gpus * shape->cpus) ||
            (!free->memory &&
             gl_times(share->memory, shape->gpus) > gl_times(share->gpus, shape->memory)));
}

/* Returns whether it is split or far. */
static bool add_running(struct gl_summary *summary, const slurm_job_info_t *job)
{
    struct gl_placement placement = gl_placement_of(job, summary->state, &summary->pool);
    struct gl_row *partition = partition_row(summary, job->partition ? job->partition : "");

    for (size_t i = 0; i < placement.share_count; i++) {
        const struct gl_share *share = &placement.shares[i];
        const struct gl_free *free = gl_free_on(summary->state, share->node);

        if (strands(share, free)) {
            *APPEND(summary, stranding, stranding_count) =
                (struct gl_stranding_job){job, share, free->gpus};
            partition->strands_without_gpus |= !placement.gpus;
        }
    }
    if (!placement.gpus)
        return false;
    *APPEND(summary, running, running_count) = (struct gl_running_job){job, placement};
    summary->lack_layout += placement.lacks_layout;
    partition->has_gpus = true;
    count(&summary->all, &placement);
    count(&partition->tally, &placement);
    if (placement.share_count)
        count(&summary->kinds[placement.shares->node->group->shape->index].tally, &placement);
    return placement.kind >= GL_FAR;
}

static void add_audited(struct gl_summary *summary, const slurm_job_info_t *job, unsigned would,
                        bool split_or_far)
{
    *APPEND(summary, audited, audited_count) = (struct gl_audited_job){job, would};
    for (unsigned bit = 0; bit < GL_WOULD_BITS; bit++) {
        struct gl_audit_count *count = &summary->would[bit];

        if (would >> bit & 1) {
            ++*(gl_job_is_pending(job) ? &count->pending : &count->running);
            count->split_or_far += split_or_far;
        }
    }
}

static void add_job(struct gl_summary *summary, const slurm_job_info_t *job)
{
    struct gl_tag tag;
    bool tagged = gl_tag_find(job->admin_comment, &tag, NULL);
    bool runs = (job->job_state & JOB_STATE_BASE) == JOB_RUNNING;
    bool split_or_far = runs && add_running(summary, job);

    if (tagged && tag.would && (runs || gl_job_is_pending(job)))
        add_audited(summary, job, tag.would, split_or_far);
    if (!tagged || !gl_job_is_held(job, &tag))
        return;

    struct gl_wait wait = gl_wait_of(job, &tag, summary->state, false, &summary->pool);

    summary->held_jobs++;
    if (wait.nodes)
        *APPEND(summary, waiting, waiting_count) = (struct gl_waiting_job){job, wait};
}

static int descending(uint64_t a, uint64_t b)
{
    return (a < b) - (a > b);
}

static int worst_first(const void *a, const void *b)
{
    const struct gl_running_job *x = a;
    const struct gl_running_job *y = b;
    int order = descending(x->placement.kind, y->placement.kind);

    order = order ? order : descending(x->placement.gpus, y->placement.gpus);
    return order ? order : descending(gl_job_id(y->job), gl_job_id(x->job));
}

static int most_stranded_first(const void *a, const void *b)
{
    const struct gl_stranding_job *x = a;
    const struct gl_stranding_job *y = b;
    int order = descending(x->stranded, y->stranded);

    return order ? order : descending(gl_job_id(y->job), gl_job_id(x->job));
}

struct gl_summary gl_summarize(const job_info_msg_t *jobs, const struct gl_node_state *state,
                               const slurm_conf_t *conf)
{
    uid_t user = getuid();
    struct gl_summary summary = {.state = state,
                                 .jobs_private = (conf->private_data & PRIVATE_DATA_JOBS) && user &&
                                                 user != conf->slurm_user_id};

    if (state->cluster)
        add_nodes(&summary, state->cluster);
    for (uint32_t i = 0; i < jobs->record_count; i++)
        add_job(&summary, &jobs->job_array[i]);
    if (summary.running)
        qsort(summary.running, summary.running_count, sizeof *summary.running, worst_first);
    if (summary.stranding)
        qsort(summary.stranding, summary.stranding_count, sizeof *summary.stranding,
              most_stranded_first);
    return summary;
}
