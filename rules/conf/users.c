/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The names after User= and Group=, looked up when the rules are read. */
#include <grp.h>
#include <pwd.h>
#include <stdlib.h>

#include "rules/conf/rule.h"

enum {
    PASSWD_ENTRY_MAX = 16384,
    GROUP_ENTRY_MAX = 8 << 20 /* room for 200,000 members; only what is used gets touched */
};

bool gl_item_look_up_user(struct gl_item *item)
{
    char buffer[PASSWD_ENTRY_MAX];
    struct passwd entry;
    struct passwd *found = NULL;
    uint64_t uid = 0;

    if (getpwnam_r(item->name.start, &entry, buffer, sizeof buffer, &found) == 0 && found)
        item->least = item->most = found->pw_uid;
    else if (gl_span_number(item->name, UINT32_MAX, &uid))
        item->least = item->most = (uint32_t)uid;
    else
        return false;
    return true;
}

static int compare_ids(const void *a, const void *b)
{
    uint32_t one = *(const uint32_t *)a;
    uint32_t other = *(const uint32_t *)b;

    return (one > other) - (one < other);
}

static void look_up_members(struct gl_item *item, char **names, struct gl_pool *pool)
{
    size_t count = 0;

    while (names[count])
        count++;
    item->members = gl_pool_alloc(pool, count + 1, sizeof *item->members);
    if (!item->members)
        return;
    for (size_t i = 0; i < count; i++) {
        struct gl_item user = {.name = gl_span_of(names[i])};

        if (gl_item_look_up_user(&user))
            item->members[item->member_count++] = user.least;
    }
    qsort(item->members, item->member_count, sizeof *item->members, compare_ids);
}

bool gl_item_look_up_group(struct gl_item *item, struct gl_pool *pool, uint64_t *digest)
{
    char *buffer = malloc(GROUP_ENTRY_MAX);
    struct group entry;
    struct group *found = NULL;
    uint64_t gid = 0;
    bool is_number = gl_span_number(item->name, UINT32_MAX, &gid);

    pool->exhausted |= !buffer;
    if (!buffer)
        return false;
    (void)getgrnam_r(item->name.start, &entry, buffer, GROUP_ENTRY_MAX, &found);
    if (!found && is_number)
        (void)getgrgid_r((gid_t)gid, &entry, buffer, GROUP_ENTRY_MAX, &found);
    if (found || is_number)
        item->least = item->most = found ? found->gr_gid : (uint32_t)gid;
    if (found)
        look_up_members(item, found->gr_mem, pool);
    free(buffer);

    /* FNV-1a's prime. The digest is odd, and so never 0. */
    for (size_t i = 0; i <= item->member_count; i++)
        *digest = (*digest + 2 * (uint64_t)(i ? item->members[i - 1] : item->least)) *
                      UINT64_C(1099511628211) |
                  1;
    return item->least <= item->most;
}

bool gl_selection_has_member(const struct gl_selection *groups, const struct gl_request *request)
{
    for (const struct gl_item *item = groups->items; item < groups->items + groups->count; item++) {
        if (item->member_count && bsearch(&request->uid, item->members, item->member_count,
                                          sizeof *item->members, compare_ids))
            return true;
    }
    return gl_selection_has_number(groups, request->gid);
}
