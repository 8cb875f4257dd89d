/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Slurm's accounting records as limits on one job, with the precedence of its acct_policy.c. */
#ifndef GL_CONTROLLER_LIMITS_H
#define GL_CONTROLLER_LIMITS_H

#include <slurm/slurm.h>
#include <slurm/slurmdb.h>

#include "rules/cluster/limits.h"

/* Bits of AccountingStorageEnforce, which no installed header has. */
enum {
    GL_ENFORCE_ASSOCIATIONS = 1 << 0,
    GL_ENFORCE_LIMITS = 1 << 1,
    GL_ENFORCE_SAFE = 1 << 4
};

/* From the controller's cache, or from its answer. Each record may be NULL. */
struct gl_accounting_records {
    uint16_t enforce;
    uint32_t tres_count;
    char *const *tres_names;
    const slurmdb_assoc_rec_t *association; /* its usage leads to its parent */
    const slurmdb_qos_rec_t *qos;
    const slurmdb_qos_rec_t *partition_qos;
};

void gl_limits_of_records(const struct gl_accounting_records *records,
                          const struct gl_limits_query *query, struct gl_limits *limits);

#endif
