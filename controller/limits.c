/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "controller/limits.h"

#include <stddef.h>

#include "common/arithmetic.h"
#include "controller/compat.h"

enum trait {
    UP_THE_TREE = 1, /* every parent's holds too; the others are inherited in the database */
    SCALED = 2,      /* the QOS's LimitFactor multiplies an association's */
    BUDGET = 4,      /* running and finished jobs use it up */
};

/* For each TRES, the first QOS that has a limit of a kind hides all others of that kind. */
static const struct kind {
    size_t of_qos;
    size_t of_association; /* or 0 */
    size_t result;
    enum trait traits;
} kinds[] = {
#define QOS(member) offsetof(slurmdb_qos_rec_t, member##_ctld)
#define ASSOCIATION(member) offsetof(slurmdb_assoc_rec_t, member##_ctld)
#define RESULT(member) offsetof(struct gl_limits, member)
    {QOS(grp_tres), ASSOCIATION(grp_tres), RESULT(most), UP_THE_TREE | SCALED},
    {QOS(max_tres_pj), ASSOCIATION(max_tres), RESULT(most), SCALED},
    {QOS(max_tres_pu), 0, RESULT(most), 0},
    {QOS(max_tres_pa), 0, RESULT(most), 0},
    {QOS(max_tres_pn), ASSOCIATION(max_tres_pn), RESULT(most_per_node), 0},
    {QOS(min_tres_pj), 0, RESULT(least), 0},
    {QOS(max_tres_mins_pj), ASSOCIATION(max_tres_mins), RESULT(most_minutes), 0},
    {QOS(grp_tres_mins), ASSOCIATION(grp_tres_mins), RESULT(most_minutes), UP_THE_TREE | BUDGET},
    {QOS(grp_tres_run_mins), ASSOCIATION(grp_tres_run_mins), RESULT(most_minutes), UP_THE_TREE},
    {QOS(max_tres_run_mins_pu), 0, RESULT(most_minutes), 0},
    {QOS(max_tres_run_mins_pa), 0, RESULT(most_minutes), 0},
};

struct holders {
    const slurmdb_qos_rec_t *qos[2]; /* in their order; either may be NULL */
    const slurmdb_assoc_rec_t *association;
    double limit_factor; /* or 0 */
    bool safe;
    bool denies;
};

static uint64_t limit_in(const void *record, size_t offset, uint32_t position)
{
    const uint64_t *by_position =
        record && offset ? *(uint64_t *const *)((const char *)record + offset) : NULL;

    return by_position && by_position[position] < NO_VAL64 ? by_position[position] : GL_NO_LIMIT;
}

/* Only "safe" keeps back a job that would overrun a budget; DenyOnLimit goes by the whole. */
static uint64_t left_of(const struct holders *holders, const struct kind *kind, uint64_t limit,
                        const long double *used_seconds, uint32_t position)
{
    if (!(kind->traits & BUDGET) || limit == GL_NO_LIMIT)
        return limit;
    if (!holders->safe)
        return holders->denies ? limit : GL_NO_LIMIT;

    long double used = used_seconds ? used_seconds[position] / 60 : 0;
    return used < (long double)limit ? limit - (uint64_t)used : 0;
}

static uint64_t limit_of(const struct holders *holders, const struct kind *kind, uint32_t position)
{
    uint64_t lowest = GL_NO_LIMIT;

    for (size_t i = 0; i < 2; i++) {
        const slurmdb_qos_rec_t *qos = holders->qos[i];
        uint64_t limit = limit_in(qos, kind->of_qos, position);

        if (limit != GL_NO_LIMIT)
            return left_of(holders, kind, limit, qos->usage ? qos->usage->usage_tres_raw : NULL,
                           position);
    }
    for (const slurmdb_assoc_rec_t *link = holders->association; link && link->usage;
         link = kind->traits & UP_THE_TREE ? link->usage->parent_assoc_ptr : NULL) {
        uint64_t limit = limit_in(link, kind->of_association, position);

        if (limit != GL_NO_LIMIT && (kind->traits & SCALED) && holders->limit_factor > 0) {
            double scaled = (double)limit * holders->limit_factor;

            limit = scaled < (double)INT64_MAX ? (uint64_t)scaled : GL_NO_LIMIT;
        }
        lowest =
            gl_min(lowest, left_of(holders, kind, limit, link->usage->usage_tres_raw, position));
    }
    return lowest;
}

static struct holders holders_of(const struct gl_accounting_records *records,
                                 struct gl_limits *limits)
{
    const slurmdb_qos_rec_t *own = records->qos;
    bool own_first = own && (own->flags & QOS_FLAG_OVER_PART_QOS);
    struct holders holders = {
        .qos = {own_first ? own : records->partition_qos, own_first ? records->partition_qos : own},
        .association = records->association,
        .safe = records->enforce & GL_ENFORCE_SAFE};

    if (records->association->max_wall_pj < NO_VAL)
        limits->max_wall = records->association->max_wall_pj;
    for (size_t i = 2; i-- > 0;) {
        const slurmdb_qos_rec_t *qos = holders.qos[i];

        holders.denies |= qos && (qos->flags & QOS_FLAG_DENY_LIMIT);
        if (qos && qos->limit_factor < NO_VAL)
            holders.limit_factor = qos->limit_factor;
        if (qos && qos->max_wall_pj < NO_VAL)
            limits->max_wall = qos->max_wall_pj;
    }
    /* DenyOnLimit tests the time as it was given, too. */
    if (own && (own->flags & QOS_FLAG_USAGE_FACTOR_SAFE) && own->usage_factor >= holders.denies)
        limits->usage_factor = own->usage_factor;
    return holders;
}

static bool is_listed(const char *name, const char *list)
{
    for (struct gl_span rest = gl_span_of(list); rest.start && name;) {
        if (gl_span_is_nocase(gl_span_cut(&rest, ','), name))
            return true;
    }
    return false;
}

/* As part_policy_valid_qos and part_policy_valid_acct. An Allow list hides the Deny list. */
static bool is_denied(const struct gl_accounting_records *records, const struct gl_access *access)
{
    const char *qos = access->allow_qos ? access->allow_qos : access->deny_qos;
    const char *accounts = access->allow_accounts ? access->allow_accounts : access->deny_accounts;
    bool has_parents = GL_SLURM_RELEASE >= 2302;
    bool has_account = false;

    if (records->qos && is_listed(records->qos->name, qos) == !access->allow_qos)
        return true;
    if (!records->association || (has_parents && !(records->enforce & GL_ENFORCE_ASSOCIATIONS)))
        return false;
    for (const slurmdb_assoc_rec_t *link = records->association; link;
         link = has_parents && link->usage ? link->usage->parent_assoc_ptr : NULL)
        has_account |= is_listed(link->acct, accounts);
    return has_account == !access->allow_accounts;
}

void gl_limits_of_records(const struct gl_accounting_records *records,
                          const struct gl_limits_query *query, struct gl_limits *limits)
{
    limits->denied = is_denied(records, &query->access);
    if (!records->association || !(records->enforce & GL_ENFORCE_LIMITS))
        return;

    struct holders holders = holders_of(records, limits);
    for (uint32_t position = 0; position < records->tres_count; position++) {
        enum gl_limited tres =
            gl_limited_by_name(gl_span_of(records->tres_names[position]), query->gpu_type);

        for (size_t i = 0; tres < GL_LIMITED_COUNT && i < sizeof kinds / sizeof *kinds; i++) {
            uint64_t *result = (uint64_t *)((char *)limits + kinds[i].result) + tres;
            uint64_t limit = limit_of(&holders, &kinds[i], position);

            if (limit != GL_NO_LIMIT)
                *result = kinds[i].result == RESULT(least) ? limit : gl_min(*result, limit);
        }
    }
}
