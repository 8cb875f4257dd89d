/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "job_submit/accounts.h"

#include <string.h>

#include "controller/limits.h"
#include "job_submit/slurmctld.h"

/* The records that the functions below find are the cache's own, and last while this is held. */
static struct assoc_mgr_locks reading = {.assoc = ASSOC_MGR_READ_LOCK,
                                         .qos = ASSOC_MGR_READ_LOCK,
                                         .tres = ASSOC_MGR_READ_LOCK,
                                         .user = ASSOC_MGR_READ_LOCK};

/* It borrows the cache's strings, which are NULL for a user that is not there. */
static slurmdb_user_rec_t find_user(uint32_t uid)
{
    slurmdb_user_rec_t user = {.uid = uid};

    return assoc_mgr_fill_in_user(acct_db_conn, &user, accounting_enforce, NULL, true) ==
                   SLURM_SUCCESS
               ? user
               : (slurmdb_user_rec_t){0};
}

static slurmdb_assoc_rec_t *find_association(uint32_t uid, const char *account,
                                             const char *partition)
{
    slurmdb_assoc_rec_t wanted = {.uid = uid,
                                  .acct = account ? (char *)account : find_user(uid).default_acct,
                                  .partition = (char *)partition};
    slurmdb_assoc_rec_t *found = NULL;

    if (wanted.acct)
        assoc_mgr_fill_in_assoc(acct_db_conn, &wanted, accounting_enforce, &found, true);
    return found;
}

/* Without a name, the association's default. */
static slurmdb_qos_rec_t *find_qos(const char *name, slurmdb_assoc_rec_t *association)
{
    slurmdb_qos_rec_t wanted = {.name = (char *)name};
    slurmdb_qos_rec_t *found = NULL;

    assoc_mgr_get_default_qos_info(association, &wanted);
    assoc_mgr_fill_in_qos(acct_db_conn, &wanted, accounting_enforce, &found, true);
    return found;
}

void gl_accounts_fill_in(struct gl_request *request, struct gl_account_names *names)
{
    char *partition =
        slurm_xstrdup(request->partitions ? request->partitions : request->default_partition);

    if (partition)
        partition[strcspn(partition, ",")] = '\0';
    assoc_mgr_lock(&reading);

    slurmdb_user_rec_t user = find_user(request->uid);

    request->user = names->user = slurm_xstrdup(user.name);
    if (!request->account)
        request->account = names->account = slurm_xstrdup(user.default_acct);
    if (!request->qos) {
        const slurmdb_qos_rec_t *qos =
            find_qos(NULL, find_association(request->uid, request->account, partition));

        request->qos = names->qos = slurm_xstrdup(qos ? qos->name : NULL);
    }
    assoc_mgr_unlock(&reading);
    slurm_xfree((void **)&partition);
}

void gl_accounts_free(struct gl_account_names *names)
{
    slurm_xfree((void **)&names->user);
    slurm_xfree((void **)&names->account);
    slurm_xfree((void **)&names->qos);
}

void gl_accounts_limits(const struct gl_limits_query *query, struct gl_limits *limits)
{
    assoc_mgr_lock(&reading);

    slurmdb_assoc_rec_t *association =
        find_association(query->uid, query->account, query->partition);
    struct gl_accounting_records records = {
        .enforce = accounting_enforce,
        .tres_count = assoc_mgr_tres_name_array ? g_tres_count : 0,
        .tres_names = assoc_mgr_tres_name_array,
        .association = association,
        .qos = find_qos(query->qos, association),
        .partition_qos = query->partition_qos ? find_qos(query->partition_qos, NULL) : NULL};

    gl_limits_of_records(&records, query, limits);
    assoc_mgr_unlock(&reading);
}
