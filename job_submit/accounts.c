/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "job_submit/accounts.h"

#include <string.h>

#include "job_submit/slurmctld.h"

static char *default_account(uint32_t uid)
{
    slurmdb_user_rec_t user = {.uid = uid};

    if (assoc_mgr_fill_in_user(acct_db_conn, &user, accounting_enforce, NULL, false) !=
        SLURM_SUCCESS)
        return NULL;
    return slurm_xstrdup(user.default_acct);
}

static char *default_qos(const struct gl_request *request)
{
    char *partition =
        slurm_xstrdup(request->partitions ? request->partitions : request->default_partition);
    slurmdb_assoc_rec_t wanted = {
        .uid = request->uid, .acct = (char *)request->account, .partition = partition};
    slurmdb_assoc_rec_t *association = NULL;
    slurmdb_qos_rec_t qos = {0};
    char *name = NULL;

    if (partition)
        partition[strcspn(partition, ",")] = '\0';
    if (assoc_mgr_fill_in_assoc(acct_db_conn, &wanted, accounting_enforce, &association, false) ==
        SLURM_SUCCESS) {
        assoc_mgr_get_default_qos_info(association, &qos);
        if (assoc_mgr_fill_in_qos(acct_db_conn, &qos, accounting_enforce, NULL, false) ==
            SLURM_SUCCESS)
            name = slurm_xstrdup(qos.name);
    }
    slurm_xfree((void **)&partition);
    return name;
}

void gl_accounts_fill_in(struct gl_request *request, struct gl_account_names *names)
{
    if (!request->account)
        request->account = names->account = default_account(request->uid);
    if (!request->qos)
        request->qos = names->qos = default_qos(request);
}

void gl_accounts_free(struct gl_account_names *names)
{
    slurm_xfree((void **)&names->account);
    slurm_xfree((void **)&names->qos);
}
