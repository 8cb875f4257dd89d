/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "cli/user.h"

#include <errno.h>
#include <pwd.h>
#include <slurm/slurm_errno.h>
#include <slurm/slurmdb.h>
#include <string.h>
#include <strings.h>

#include "cli/output.h"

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

static int is_association_of(void *item, void *key)
{
    const slurmdb_assoc_rec_t *association = item;
    const struct gl_request *request = key;

    return association->user && association->uid == request->uid && association->acct &&
           strcasecmp(association->acct, request->account) == 0 &&
           strcasecmp(association->partition ? association->partition : "",
                      request->partitions ? request->partitions : "") == 0;
}

/* As Slurm chooses: the association's default, else the only one that it may use, else "normal". */
static const char *default_qos(const assoc_mgr_info_msg_t *database, struct gl_request request)
{
    const slurmdb_assoc_rec_t *found = find(database->assoc_list, is_association_of, &request);

    request.partitions = NULL;
    if (!found)
        found = find(database->assoc_list, is_association_of, &request);
    if (!found)
        return NULL;

    uint64_t id = found->def_qos_id == INFINITE ? 0 : found->def_qos_id;

    if (!id && found->qos_list && slurm_list_count(found->qos_list) == 1)
        find(found->qos_list, reads_as_id, &id);

    const slurmdb_qos_rec_t *qos = find(database->qos_list, has_id, &id);

    return qos ? qos->name : "normal";
}

static const char *keep(struct gl_pool *pool, const char *text)
{
    return text ? gl_need(gl_pool_string(pool, gl_span_of(text))) : NULL;
}

bool gl_user_defaults(struct gl_request *request, struct gl_pool *pool, struct gl_message *error)
{
    const struct passwd *entry = getpwuid(request->uid);
    assoc_mgr_info_msg_t *database = NULL;
    assoc_mgr_info_request_msg_t query = {
        .flags = ASSOC_MGR_INFO_FLAG_ASSOC | ASSOC_MGR_INFO_FLAG_USERS | ASSOC_MGR_INFO_FLAG_QOS,
        .user_list = slurm_list_create(NULL),
    };

    if (entry)
        slurm_list_append(query.user_list, (void *)keep(pool, entry->pw_name));

    int result = slurm_load_assoc_mgr_info(&query, &database);
    int cause = errno;

    slurm_list_destroy(query.user_list);
    if (result != SLURM_SUCCESS)
        return gl_message_set(error, "the user's default account and QOS: %s; give -A and -q",
                              slurm_strerror(cause));

    const slurmdb_user_rec_t *user = find(database->user_list, has_uid, &request->uid);

    if (!request->account && user)
        request->account = keep(pool, user->default_acct);
    if (!request->qos && request->account)
        request->qos = keep(pool, default_qos(database, *request));
    slurm_free_assoc_mgr_info_msg(database);
    return true;
}
