/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Warnings of partitions, GPU types, features and nodes that the cluster does not have. */
#include "cli/check/check.h"

#include <inttypes.h>
#include <string.h>

#include "common/spelling.h"
#include "controller/shapes.h"

struct search {
    struct gl_selection wanted;
    enum gl_selector selector;
    struct gl_spelling *spelling; /* is offered each name that is met; or NULL */
};

static bool is_wanted(const struct search *search, struct gl_span name)
{
    if (search->spelling)
        gl_spelling_offer(search->spelling, name);
    return gl_selection_has_name(&search->wanted, search->selector, name);
}

static bool group_has(const struct gl_group *group, const struct search *search)
{
    const struct gl_shape *shape = group->shape;

    if (search->selector == GL_SELECT_GPU_TYPE) {
        for (size_t i = 0; i < shape->gres_count; i++) {
            if (strcmp(shape->gres[i].name, "gpu") == 0 &&
                is_wanted(search, gl_span_of(shape->gres[i].type)))
                return true;
        }
        return false;
    }
    struct gl_span rest =
        gl_span_of(search->selector == GL_SELECT_FEATURE ? group->features : group->partitions);
    while (rest.start) {
        if (is_wanted(search, gl_span_cut(&rest, ',')))
            return true;
    }
    return false;
}

bool gl_check_reaches(const struct gl_rule *rule, const struct gl_group *group)
{
    const struct gl_selection *gpus = &rule->selections[GL_SELECT_GPUS];

    for (enum gl_selector selector = 0; selector <= GL_SELECT_FEATURE; selector++) {
        struct search search = {rule->selections[selector], selector, NULL};

        if (search.wanted.count && !group_has(group, &search))
            return false;
    }
    for (size_t i = 0; i < gpus->count; i++) {
        if (gpus->items[i].least <= group->shape->gpus)
            return true;
    }
    return gpus->count == 0;
}

static bool check_name(struct gl_check *check, const struct gl_rule *rule,
                       enum gl_selector selector, const struct gl_item *item)
{
    static const char *const lacks[] = {[GL_SELECT_PARTITION] = "no node is in a partition",
                                        [GL_SELECT_GPU_TYPE] = "no node has the GPU type",
                                        [GL_SELECT_FEATURE] = "no node has the feature"};
    struct gl_spelling spelling = {.typed = item->name};
    struct gl_item copy = *item;
    struct search search = {{1, &copy}, selector, &spelling};
    struct gl_message cause;

    for (size_t i = 0; i < check->cluster->group_count; i++) {
        if (group_has(&check->cluster->groups[i], &search))
            return true;
    }
    gl_message_set(&cause, "%s \"%s\"", lacks[selector], item->name.start);
    gl_spelling_suggest(&spelling, &cause);
    gl_check_warn(check, &rule->origin, "%s", cause.text);
    return false;
}

static void check_rule(struct gl_check *check, const struct gl_rule *rule)
{
    bool names_exist = true;

    for (enum gl_selector selector = 0; selector <= GL_SELECT_FEATURE; selector++) {
        for (size_t i = 0; i < rule->selections[selector].count; i++)
            names_exist &= check_name(check, rule, selector, &rule->selections[selector].items[i]);
    }
    for (size_t i = 0; i < check->cluster->group_count; i++) {
        if (gl_check_reaches(rule, &check->cluster->groups[i]))
            return;
    }
    if (names_exist)
        gl_check_warn(check, &rule->origin,
                      "the line can never match: no node fits all of its selectors");
}

struct corrected {
    struct gl_check *check;
    const struct gl_correction *correction;
    bool warned;
};

/* Stops at the first node that does not fit. */
static bool check_corrected_node(const char *name, void *context)
{
    struct corrected *corrected = context;
    const struct gl_correction *correction = corrected->correction;
    const struct gl_node *node = gl_cluster_node(corrected->check->cluster, name);
    const struct gl_shape *shape = node ? node->group->shape : NULL;
    uint32_t gpus = 0;

    for (uint32_t socket = 0; socket < correction->sockets; socket++)
        gpus += correction->gpus_on_socket[socket];
    if (shape && shape->sockets == correction->sockets && shape->gpus == gpus)
        return true;
    if (shape)
        gl_check_warn(corrected->check, &correction->origin,
                      "GpusPerSocket has %" PRIu32 " GPUs on %" PRIu32
                      " sockets, but node %s has %" PRIu32 " on %" PRIu32,
                      gpus, correction->sockets, name, shape->gpus, shape->sockets);
    else
        gl_check_warn(corrected->check, &correction->origin, "there is no node \"%s\"", name);
    corrected->warned = true;
    return false;
}

void gl_check_names(struct gl_check *check)
{
    const struct gl_rule *rule = NULL;
    const struct gl_correction *correction = NULL;

    for (size_t i = 0; (rule = gl_rules_line(check->rules, i)); i++)
        check_rule(check, rule);
    for (size_t i = 0; (correction = gl_rules_correction(check->rules, i)); i++) {
        struct corrected corrected = {check, correction, false};

        if (!gl_controller_hostlist(correction->nodes, check_corrected_node, &corrected) &&
            !corrected.warned)
            gl_check_warn(check, &correction->origin, "Slurm cannot read the host list \"%s\"",
                          correction->nodes);
    }
}
