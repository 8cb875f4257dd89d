/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef GL_JOB_SUBMIT_ACCOUNTS_H
#define GL_JOB_SUBMIT_ACCOUNTS_H

#include "rules/cluster/limits.h"
#include "rules/cluster/request.h"

/* Copies of names from the controller's cache, which may change once its lock is dropped. */
struct gl_account_names {
    char *user;
    char *account;
    char *qos;
};

/* Gives the request its user's name, and the account and QOS that Slurm will, where the user named
 * none. */
void gl_accounts_fill_in(struct gl_request *request, struct gl_account_names *names);
void gl_accounts_free(struct gl_account_names *names);

/* From the same cache, with no RPC. */
gl_limits_fn gl_accounts_limits;

#endif
