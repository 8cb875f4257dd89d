/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A job as the controller receives it, without Slurm's types. Strings are borrowed, or NULL. */
#ifndef GL_RULES_CLUSTER_REQUEST_H
#define GL_RULES_CLUSTER_REQUEST_H

#include <stdbool.h>
#include <stdint.h>

enum gl_client {
    GL_CLIENT_BATCH, /* sbatch, slurmrestd */
    GL_CLIENT_CRON,
    GL_CLIENT_SRUN,
    GL_CLIENT_SALLOC,
};

/* --mem=0 */
#define GL_ALL_MEMORY UINT64_MAX

/* CPUs that go by GPUs, as Slurm worked them out when it first tried a job. */
struct gl_cpus_by_gpu {
    uint64_t on_node;
    uint64_t total;
};

/* What Slurm keeps of a queued job's past, through an update. */
struct gl_history {
    struct gl_cpus_by_gpu cpus;
    bool keeps_default_cpus; /* DefCpuPerGPU holds beside a -c of Slurm's making */
    bool default_cpus_rise;  /* it moves to a higher DefCpuPerGPU */
    bool keeps_nodes;        /* Slurm does not count them anew from its total of GPUs */
    bool had_default_memory; /* DefMemPerGPU, where it was last tried */
    const char *hidden;      /* what the job would keep unseen, such as "GPUs"; or NULL */
};

/* A count is 0 where the user gave none. */
struct gl_request {
    enum gl_client client;
    uint32_t uid;
    const char *user; /* as accounting knows it, where gl_rules_need_account */
    const char *name;
    const char *account; /* with the user's default filled in, where gl_rules_need_account */
    const char *qos;     /* the same */
    const char *partitions;
    const char *default_partition; /* the controller's, which may be newer than the cluster's */
    const char *constraint;
    const char *prefer;
    const char *nodelist;
    const char *exclude;
    const char *reservation;
    uint32_t time_limit; /* minutes */
    uint32_t gid;

    uint32_t min_nodes; /* -N2 sets both; -w or --ntasks-per-node may set this one alone */
    uint32_t max_nodes;
    uint32_t tasks;
    uint32_t tasks_per_node;
    uint32_t tasks_per_socket;
    uint32_t tasks_per_core;
    uint32_t tasks_per_gpu;
    uint32_t plane; /* the tasks of each, under -m plane; 1 if that is not known */
    uint32_t cpus_per_task;
    uint32_t min_cpus_per_node; /* --mincpus; clients also derive it from -c */
    uint32_t overcommit_cpus;   /* a node's part of a total that is the CPUs of all its tasks */
    uint32_t sockets_per_node;
    uint32_t cores_per_socket;
    uint32_t threads_per_core; /* also 1 for --hint=nomultithread */
    uint64_t mem_per_node;     /* MiB, or GL_ALL_MEMORY */
    uint64_t mem_per_cpu;

    /* In any release's spelling: "gres:gpu:a100:2", "gres/gpu:2", "cpu=4,gres/gpu=1". */
    const char *tres_per_job;    /* --gpus */
    const char *tres_per_node;   /* --gres, --gpus-per-node */
    const char *tres_per_socket; /* --gpus-per-socket */
    const char *tres_per_task;   /* --gpus-per-task, --tres-per-task */
    const char *cpus_per_tres;   /* --cpus-per-gpu */
    const char *mem_per_tres;    /* --mem-per-gpu */
    const char *odd_list;        /* one of them that came to the controller, and is not plain */

    bool partition_assigned; /* Slurm chose a queued job's partition, and a reservation may yet */
    bool is_queued; /* so an update may have changed it, and it stays in a closed partition */
    bool exclusive; /* not --exclusive=user */
    bool core_spec; /* which means whole nodes, where Slurm allows it */
    bool immediate; /* it is not to be queued */
    bool no_shell;  /* salloc --no-shell */
    bool overcommit;
    bool has_cpu_total;  /* that no other count explains; it then shows as a least for each node */
    bool has_spare_cpus; /* that total is also above its own least for each node */
    bool keeps_tasks;    /* Slurm will not raise them to one on each node */
    bool spread;         /* --spread-job, or -m arbitrary */
    bool contiguous;
    bool use_min_nodes;
    bool enforce_binding;
    bool disable_binding;

    struct gl_history history;

    const char *choice;             /* --gpu-locality, else SLURM_GPU_LOCALITY */
    const char *default_choice;     /* plugstack.conf's default= */
    const char *default_partitions; /* plugstack.conf's partitions= */
    const char *admin_comment;      /* has our tag if the job was rewritten before */
};

#endif
