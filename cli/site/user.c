/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "cli/site/user.h"

#include <errno.h>
#include <pwd.h>
#include <slurm/slurm_errno.h>
#include <slurm/slurmdb.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <unistd.h>

#include "cli/output.h"
#include "cli/site/connection.h"
#include "controller/limits.h"

bool gl_user_id(const char *name, uint32_t *uid, struct gl_message *error)
{
    const struct passwd *entry = getpwnam(name);
    uint64_t number = entry ? entry->pw_uid : 0;

    if (!entry && !gl_span_number(gl_span_of(name), NO_VAL - 1, &number))
        return gl_message_set(error, "there is no user \"%.100s\"", name);
    *uid = (uint32_t)number;
    return true;
}

/* A list that has no items arrives as NULL. Slurm's list types have other names in each release. */
static void *find(void *list, int (*matches)(void *item, void *key), void *key)
{
    void *iterator = list ? slurm_list_iterator_create(list) : NULL;
    void *item = iterator ? slurm_list_find(iterator, matches, key) : NULL;

    if (iterator)
        slurm_list_iterator_destroy(iterator);
    return item;
}

static int has_uid(void *user, void *uid)
{
    return ((slurmdb_user_rec_t *)user)->uid == *(uint32_t *)uid;
}

static int has_id(void *qos, void *id)
{
    return ((slurmdb_qos_rec_t *)qos)->id == *(uint64_t *)id;
}

static int reads_as_id(void *text, void *id)
{
    return gl_span_number(gl_span_of(text), UINT32_MAX, id);
}

static int has_name(void *qos, void *name)
{
    return strcasecmp(((slurmdb_qos_rec_t *)qos)->name, name) == 0;
}

static int is_parent_of(void *association, void *child)
{
    return ((slurmdb_assoc_rec_t *)association)->id == ((slurmdb_assoc_rec_t *)child)->parent_id;
}

static int is_association_of(void *item, void *key)
{
    const slurmdb_assoc_rec_t *association = item;
    const struct gl_limits_query *query = key;

    return association->user && association->uid == query->uid && association->acct &&
           strcasecmp(association->acct, query->account) == 0 &&
           strcasecmp(association->partition ? association->partition : "",
                      query->partition ? query->partition : "") == 0;
}

static const char *default_account(const assoc_mgr_info_msg_t *database, uint32_t uid)
{
    const slurmdb_user_rec_t *user = find(database->user_list, has_uid, &uid);

    return user ? user->default_acct : NULL;
}

static slurmdb_assoc_rec_t *find_association(const assoc_mgr_info_msg_t *database,
                                             struct gl_limits_query query)
{
    query.account = query.account ? query.account : default_account(database, query.uid);
    if (!query.account)
        return NULL;

    slurmdb_assoc_rec_t *found = find(database->assoc_list, is_association_of, &query);
    query.partition = NULL;
    return found ? found : find(database->assoc_list, is_association_of, &query);
}

static const slurmdb_qos_rec_t *find_qos(const assoc_mgr_info_msg_t *database, const char *name)
{
    return name ? find(database->qos_list, has_name, (void *)name) : NULL;
}

/* As Slurm chooses: the association's default, else the only one that it may use, else "normal". */
static const char *default_qos(const assoc_mgr_info_msg_t *database,
                               const slurmdb_assoc_rec_t *association)
{
    if (!association)
        return NULL;

    uint64_t id = association->def_qos_id == INFINITE ? 0 : association->def_qos_id;

    if (!id && association->qos_list && slurm_list_count(association->qos_list) == 1)
        find(association->qos_list, reads_as_id, &id);

    const slurmdb_qos_rec_t *qos = find(database->qos_list, has_id, &id);

    return qos ? qos->name : "normal";
}

/* Every QOS and account, and this user. Returns NULL with errno set. */
static assoc_mgr_info_msg_t *load_database(uint32_t uid)
{
    const struct passwd *entry = getpwuid(uid);
    char *name = entry ? gl_format("%s", entry->pw_name) : NULL;
    assoc_mgr_info_msg_t *database = NULL;
    assoc_mgr_info_request_msg_t query = {
        .flags = ASSOC_MGR_INFO_FLAG_ASSOC | ASSOC_MGR_INFO_FLAG_USERS | ASSOC_MGR_INFO_FLAG_QOS,
        .user_list = slurm_list_create(free),
    };

    if (name)
        slurm_list_append(query.user_list, name);

    int result = slurm_load_assoc_mgr_info(&query, &database);
    int cause = errno;

    slurm_list_destroy(query.user_list);
    errno = cause;
    return result == SLURM_SUCCESS ? database : NULL;
}

static const char *keep(struct gl_pool *pool, const char *text)
{
    return text ? gl_need(gl_pool_string(pool, gl_span_of(text))) : NULL;
}

void gl_user_identify(struct gl_request *request, struct gl_pool *pool)
{
    const struct passwd *entry = getpwuid(request->uid);

    request->user = keep(pool, entry ? entry->pw_name : NULL);
    request->gid = request->uid == getuid() ? getgid() : entry ? entry->pw_gid : NO_VAL;
}

bool gl_user_defaults(struct gl_request *request, struct gl_pool *pool, struct gl_message *error)
{
    assoc_mgr_info_msg_t *database = load_database(request->uid);
    struct gl_limits_query query = {
        .uid = request->uid, .account = request->account, .partition = request->partitions};

    if (!database)
        return gl_message_set(error, "the user's default account and QOS: %s; give -A and -q",
                              slurm_strerror(errno));
    if (!request->account)
        request->account = keep(pool, default_account(database, request->uid));
    if (!request->qos)
        request->qos = keep(pool, default_qos(database, find_association(database, query)));
    slurm_free_assoc_mgr_info_msg(database);
    return true;
}

void gl_user_limits(const struct gl_limits_query *query, struct gl_limits *limits)
{
    struct gl_message error;
    const slurm_conf_t *conf = gl_connect(&error);
    assoc_mgr_info_msg_t *database = conf ? load_database(query->uid) : NULL;

    if (!database) {
        gl_warn("the limits of the QOS and the association are left out: %s",
                conf ? slurm_strerror(errno) : error.text);
        return;
    }

    slurmdb_assoc_rec_t *association = find_association(database, *query);
    for (slurmdb_assoc_rec_t *link = association; link && link->usage;
         link = link->usage->parent_assoc_ptr)
        link->usage->parent_assoc_ptr = find(database->assoc_list, is_parent_of, link);

    struct gl_accounting_records records = {
        .enforce = conf->accounting_storage_enforce,
        .tres_count = database->tres_cnt,
        .tres_names = database->tres_names,
        .association = association,
        .qos = find_qos(database, query->qos ? query->qos : default_qos(database, association)),
        .partition_qos = find_qos(database, query->partition_qos)};

    gl_limits_of_records(&records, query, limits);
    slurm_free_assoc_mgr_info_msg(database);
}
