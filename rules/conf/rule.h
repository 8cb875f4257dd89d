/* SPDX-License-Identifier: GPL-2.0-or-later */
/* One line of rules: which jobs it selects, and what it sets for them. */
#ifndef GL_RULES_CONF_RULE_H
#define GL_RULES_CONF_RULE_H

#include "common/pool.h"
#include "rules/conf/rules.h"

enum gl_selector {
    GL_SELECT_PARTITION,
    GL_SELECT_GPU_TYPE,
    GL_SELECT_FEATURE,
    GL_SELECT_GPUS,
    GL_SELECT_USER,
    GL_SELECT_ACCOUNT,
    GL_SELECT_QOS,
    GL_SELECT_GROUP,
    GL_SELECT_RESERVATION,
    GL_SELECTOR_COUNT,
};

struct gl_item {
    struct gl_span name; /* as written; a NUL follows it */
    /* For Gpus, the counts. For User and Group, the id twice; least > most if it is unknown. */
    uint32_t least;
    uint32_t most;
    uint32_t *members; /* a group's uids, sorted */
    size_t member_count;
};

/* Without items it selects every job, as PartitionName=DEFAULT does. */
struct gl_selection {
    size_t count;
    struct gl_item *items;
};

struct gl_rule {
    struct gl_origin origin;
    struct gl_selection selections[GL_SELECTOR_COUNT];
    struct gl_settings settings; /* it sets those that have an origin */
    bool calls_lua;
};

/* As the rules file spells it: "PartitionName". */
const char *gl_selector_name(enum gl_selector selector);

/* Reads a comma list into the pool. Its users are all unknown at first. */
bool gl_selection_parse(struct gl_selection *selection, enum gl_selector selector, const char *list,
                        struct gl_pool *pool, struct gl_message *error);

/*
 * They ask the name service, which may be slow, and return whether it has the name. A group's
 * members are mixed into *digest.
 */
bool gl_item_look_up_user(struct gl_item *item);
bool gl_item_look_up_group(struct gl_item *item, struct gl_pool *pool, uint64_t *digest);

/* Whether the job runs under one of the groups, or its user is listed in one. */
bool gl_selection_has_member(const struct gl_selection *groups, const struct gl_request *request);

/* Whether the list has this name, in the letter case that matters for the selector. */
bool gl_selection_has_name(const struct gl_selection *selection, enum gl_selector selector,
                           struct gl_span name);
bool gl_selection_has_number(const struct gl_selection *selection, uint32_t number);

/* Takes the next feature off a --constraint such as "[a*2&(b|c)]". After the last it is empty. */
struct gl_span gl_next_feature(const char **constraint);

bool gl_rule_selects(const struct gl_rule *rule, const struct gl_subject *subject);

#endif
