/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "job_submit/site.h"

#include <pthread.h>
#include <stdatomic.h>

#include "controller/shapes.h"
#include "job_submit/accounts.h"

static pthread_mutex_t deciding = PTHREAD_MUTEX_INITIALIZER;
static pthread_mutex_t replacing = PTHREAD_MUTEX_INITIALIZER; /* taken before the other */
static struct gl_site site = {.hostlist = gl_controller_hostlist};
static struct gl_cluster *cluster;
static atomic_uint rules_edition;

const struct gl_site *gl_site_lock(void)
{
    pthread_mutex_lock(&deciding);
    return &site;
}

void gl_site_unlock(void)
{
    pthread_mutex_unlock(&deciding);
}

void gl_site_set_rules(struct gl_rules *rules)
{
    pthread_mutex_lock(&replacing);
    struct gl_rules *old = site.rules;
    pthread_mutex_lock(&deciding);
    site.rules = rules;
    pthread_mutex_unlock(&deciding);
    rules_edition++;
    pthread_mutex_unlock(&replacing);
    gl_rules_destroy(old);
}

unsigned gl_site_rules_edition(void)
{
    return rules_edition;
}

const struct gl_cluster *gl_site_set_shapes(struct gl_span text, struct gl_message *error)
{
    pthread_mutex_lock(&replacing);
    struct gl_cluster *fresh = gl_cluster_parse(text, site.rules, site.hostlist, error);
    if (fresh) {
        fresh->limits = gl_accounts_limits;
        pthread_mutex_lock(&deciding);
        site.cluster = fresh;
        pthread_mutex_unlock(&deciding);
        if (cluster)
            gl_cluster_destroy(cluster);
        cluster = fresh;
    }
    pthread_mutex_unlock(&replacing);
    return fresh;
}
