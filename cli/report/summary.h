/* SPDX-License-Identifier: GPL-2.0-or-later */
/* All that the report says, as data, and the three ways to print it. */
#ifndef GL_CLI_REPORT_SUMMARY_H
#define GL_CLI_REPORT_SUMMARY_H

#include "cli/queue/placement.h"
#include "cli/queue/room.h"

struct gl_tally {
    uint64_t jobs[GL_PLACEMENT_KINDS];
    uint64_t gpus[GL_PLACEMENT_KINDS];
};

/* A partition, or a kind of node. A job on several kinds counts for that of its first node. */
struct gl_row {
    const char *name;
    const char *nodes; /* of a kind */
    struct gl_tally tally;
    bool has_gpus;
    bool strands_without_gpus; /* a partition with a job that has no GPU and strands some */
};

struct gl_running_job {
    const slurm_job_info_t *job;
    struct gl_placement placement;
};

/* It has more than its GPUs' share of what a node with stranded GPUs has run out of. */
struct gl_stranding_job {
    const slurm_job_info_t *job;
    const struct gl_share *share;
    uint32_t stranded; /* on that node */
};

struct gl_waiting_job {
    const slurm_job_info_t *job;
    struct gl_wait wait;
};

/* The jobs to which the site's rules would have done one thing, but for Mode=audit. */
struct gl_audit_count {
    uint64_t pending;
    uint64_t running;
    uint64_t split_or_far; /* of those running */
};

struct gl_audited_job {
    const slurm_job_info_t *job;
    unsigned would; /* as in its tag */
};

struct gl_summary {
    const struct gl_node_state *state; /* without its cluster, the GPUs below are not known */
    bool jobs_private;                 /* PrivateData may hide the others */
    struct gl_tally all;
    uint64_t lack_layout; /* unknown jobs that --assume-even would judge */
    uint64_t gpus;
    uint64_t free_gpus;
    uint64_t stranded_gpus;

    size_t partition_count;
    struct gl_row *partitions;
    size_t kind_count;
    struct gl_row *kinds;
    size_t running_count;
    struct gl_running_job *running; /* those with GPUs, the worst first */
    size_t stranding_count;
    struct gl_stranding_job *stranding;
    size_t waiting_count;
    struct gl_waiting_job *waiting; /* held by us, beside room */
    uint64_t held_jobs;             /* held by us, for whatever they wait */

    size_t audited_count;
    struct gl_audited_job *audited; /* pending or running */
    struct gl_audit_count would[GL_WOULD_BITS];

    struct gl_pool pool;
};

/* It points into the jobs and the state. Free its pool. */
struct gl_summary gl_summarize(const job_info_msg_t *jobs, const struct gl_node_state *state,
                               const slurm_conf_t *conf);

uint64_t gl_tally_jobs(const struct gl_tally *tally);

/* The job's owner by name, else by number. */
struct gl_message gl_job_user(const slurm_job_info_t *job);

/* A rules file to start from, to be freed; NULL if the nodes are not known. */
char *gl_starting_rules(const struct gl_summary *summary);

void gl_summary_print_text(const struct gl_summary *summary);
void gl_summary_print_json(const struct gl_summary *summary);
void gl_summary_print_prometheus(const struct gl_summary *summary);

#endif
