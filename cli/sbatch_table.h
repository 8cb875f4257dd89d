/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Every option of sbatch, by release. Those that do not concern us are here too: they decide what
 * an abbreviation means, and whether the next word is a value.
 */
#ifndef GL_CLI_SBATCH_TABLE_H
#define GL_CLI_SBATCH_TABLE_H

#include "cli/sbatch_value.h"

enum gl_sbatch_key {
    GL_KEY_OTHER,

    /* A later part of a heterogeneous job inherits these. */
    GL_KEY_ACCOUNT,
    GL_KEY_CLUSTERS,
    GL_KEY_EXCLUDE,
    GL_KEY_MEM,
    GL_KEY_QOS,
    GL_KEY_RESERVATION,
    GL_KEY_TIME,
    GL_KEY_UID,

    GL_KEY_FIRST_NOT_INHERITED,
    GL_KEY_CONSTRAINT = GL_KEY_FIRST_NOT_INHERITED,
    GL_KEY_CORE_SPEC,
    GL_KEY_CORES_PER_SOCKET,
    GL_KEY_CPUS_PER_GPU,
    GL_KEY_CPUS_PER_TASK,
    GL_KEY_DISTRIBUTION,
    GL_KEY_EXCLUSIVE,
    GL_KEY_EXTRA_NODE_INFO,
    GL_KEY_GPUS,
    GL_KEY_GPUS_PER_NODE,
    GL_KEY_GPUS_PER_SOCKET,
    GL_KEY_GPUS_PER_TASK,
    GL_KEY_GRES,
    GL_KEY_GRES_FLAGS,
    GL_KEY_HINT,
    GL_KEY_LOCALITY,
    GL_KEY_MEM_PER_CPU,
    GL_KEY_MEM_PER_GPU,
    GL_KEY_MINCPUS,
    GL_KEY_NODEFILE,
    GL_KEY_NODELIST,
    GL_KEY_NODES,
    GL_KEY_OVERCOMMIT,
    GL_KEY_OVERSUBSCRIBE,
    GL_KEY_PARTITION,
    GL_KEY_PREFER,
    GL_KEY_SOCKETS_PER_NODE,
    GL_KEY_SPREAD_JOB,
    GL_KEY_TASKS,
    GL_KEY_TASKS_PER_CORE,
    GL_KEY_TASKS_PER_GPU,
    GL_KEY_TASKS_PER_NODE,
    GL_KEY_TASKS_PER_SOCKET,
    GL_KEY_THREADS_PER_CORE,
    GL_KEY_TRES_PER_TASK,
    GL_KEY_USE_MIN_NODES,
    GL_KEY_COUNT
};

struct gl_sbatch_option {
    const char *name;
    int letter;
    int has_arg; /* as in getopt_long */
    enum gl_sbatch_key key;
    gl_sbatch_value_fn *read;
    const char *variable;
    uint32_t since;  /* the first release that has it, or 0 */
    uint32_t before; /* the first release that lacks it, or 0 */
};

enum {
    GL_SBATCH_OPTIONS_MAX = 160
};

/* Lists the options that this release has, and returns their count. */
size_t gl_sbatch_options_of(uint32_t release,
                            const struct gl_sbatch_option *known[GL_SBATCH_OPTIONS_MAX]);

#endif
