/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "cli/replay/outcome.h"

#include <search.h>
#include <stdlib.h>

#include "cli/output.h"
#include "cli/site/user.h"
#include "controller/shapes.h"
#include "rules/conf/rule.h"

enum {
    SLOTS = 1 << 15,
    KEY_MAX = 1024 /* a longer request is decided each time */
};

/* All that a decision depends on. */
struct key {
    size_t length; /* past KEY_MAX, the rest is missing */
    char bytes[KEY_MAX + sizeof(uint64_t)];
};

struct slot {
    size_t key_length;
    char *key;
    struct gl_outcome outcome;
};

struct user {
    const char *name;
    uint32_t uid;
    uint32_t gid;
};

struct gl_outcomes {
    struct gl_site site;
    struct gl_sbatch sbatch;
    struct gl_option_index index;
    const char *default_choice;
    const char *default_partitions;
    bool selects_by[GL_COLUMN_COUNT];
    bool has_function;
    void *users; /* a tree, in the pool */
    struct gl_pool pool;
    struct gl_outcome unkept; /* of a request that has not come before */
    uint32_t seen[SLOTS];     /* the latest hash that led to each slot */
    struct slot slots[SLOTS];
};

static char *no_hostfile(const char *path, struct gl_message *error)
{
    gl_message_set(error, "%s is not read", path);
    return NULL;
}

static void note_selectors(struct gl_outcomes *outcomes, const struct gl_rule *rule)
{
    static const struct {
        enum gl_selector selector;
        enum gl_column column;
    } needs[] = {
        {GL_SELECT_USER, GL_COLUMN_USER},           {GL_SELECT_GROUP, GL_COLUMN_USER},
        {GL_SELECT_ACCOUNT, GL_COLUMN_ACCOUNT},     {GL_SELECT_QOS, GL_COLUMN_QOS},
        {GL_SELECT_FEATURE, GL_COLUMN_CONSTRAINTS}, {GL_SELECT_RESERVATION, GL_COLUMN_RESERVATION},
    };

    for (size_t i = 0; i < sizeof needs / sizeof *needs; i++)
        outcomes->selects_by[needs[i].column] |= rule->selections[needs[i].selector].count > 0;
}

struct gl_outcomes *gl_outcomes_create(const struct gl_policy *site)
{
    struct gl_outcomes *outcomes = gl_need(calloc(1, sizeof *outcomes));
    const struct gl_arguments *arguments = &site->plugstack.arguments;
    const char *select = gl_conf_value(&site->slurm_conf, "SelectTypeParameters");
    const struct gl_rule *rule = NULL;

    outcomes->site = (struct gl_site){site->rules, site->cluster, gl_controller_hostlist};
    outcomes->sbatch = (struct gl_sbatch){
        .release = site->cluster->slurm_release,
        .enforces_binding = select && strcasestr(select, "ENFORCE_BINDING_GRES"),
        .hostlist = gl_controller_hostlist,
        .read_hostfile = no_hostfile,
    };
    gl_option_index_build(&outcomes->index, site->cluster->slurm_release);
    if (arguments->preset.level != GL_LEVEL_UNSET) {
        char *text = gl_need(gl_pool_alloc(&outcomes->pool, GL_OPTION_TEXT_MAX, 1));

        outcomes->default_choice = gl_option_format(&arguments->preset, text);
        outcomes->default_partitions = arguments->partitions[0] ? arguments->partitions : NULL;
    }
    for (size_t i = 0; site->rules && (rule = gl_rules_line(site->rules, i)); i++)
        note_selectors(outcomes, rule);
    outcomes->has_function = site->rules && gl_rules_have_function(site->rules);
    return outcomes;
}

static void keep_node(void *node)
{
    (void)node;
}

void gl_outcomes_destroy(struct gl_outcomes *outcomes)
{
    for (struct slot *slot = outcomes->slots; slot < outcomes->slots + SLOTS; slot++) {
        free(slot->key);
        free(slot->outcome.text);
    }
    free(outcomes->unkept.text);
    tdestroy(outcomes->users, keep_node);
    gl_pool_free(&outcomes->pool);
    free(outcomes);
}

bool gl_outcomes_need(const struct gl_outcomes *outcomes, enum gl_column column)
{
    return outcomes->selects_by[column];
}

/* One who has left has no uid, and is in no group. */
static void identify(struct gl_outcomes *outcomes, const char *name, struct gl_request *request)
{
    struct user **found = tfind(&(struct user){.name = name}, &outcomes->users, gl_compare_names);
    struct gl_message unused;

    if (!found) {
        struct user *user = gl_need(gl_pool_alloc(&outcomes->pool, 1, sizeof *user));

        request->uid = request->gid = NO_VAL;
        if (gl_user_id(name, &request->uid, &unused))
            gl_user_identify(request, &outcomes->pool);
        *user = (struct user){gl_need(gl_pool_string(&outcomes->pool, gl_span_of(name))),
                              request->uid, request->gid};
        found = gl_need(tsearch(user, &outcomes->users, gl_compare_names));
    }
    request->user = (*found)->name;
    request->uid = (*found)->uid;
    request->gid = (*found)->gid;
}

static enum gl_effect effect_of(const struct gl_decision *decision, const struct gl_cause *cause)
{
    enum gl_setting setting = gl_setting_named(gl_span_of(cause->name));

    if (setting == GL_SET_CPUS_PER_GPU || setting == GL_SET_MEM_PER_GPU)
        return GL_EFFECT_RESIZE;
    /* A level that is not from the rules has no setting. */
    return (setting == GL_SET_LOCALITY || setting == GL_SETTING_COUNT) &&
                   decision->tag.socket == GL_SOCKET_HELD
               ? GL_EFFECT_HOLD
               : GL_EFFECT_PLACE;
}

static void take_decision(const struct gl_decision *decision, struct gl_outcome *outcome)
{
    outcome->unchecked = decision->log.text[0];
    if (decision->refused) {
        outcome->actions[outcome->action_count++] =
            (struct gl_rule_effect){GL_EFFECT_REFUSE, decision->refusal_cause};
        outcome->text = gl_format("%s", decision->refusal.text);
    }
    for (const struct gl_change *change = decision->changes;
         change < decision->changes + decision->change_count; change++) {
        size_t i = 0;

        while (i < outcome->action_count && outcome->actions[i].cause.name != change->cause.name)
            i++;
        if (i == outcome->action_count && i < GL_MAX_RULE_EFFECTS && change->cause.name)
            outcome->actions[outcome->action_count++] =
                (struct gl_rule_effect){effect_of(decision, &change->cause), change->cause};
    }
}

static bool knows_a_partition(const struct gl_cluster *cluster, const char *list)
{
    struct gl_span names = gl_span_of(list ? list : "");

    return gl_next_partition(cluster, &names);
}

static void decide(struct gl_outcomes *outcomes, const struct gl_row *row,
                   const struct gl_submit_line *line, struct gl_outcome *outcome)
{
    const struct gl_cluster *cluster = outcomes->site.cluster;
    struct gl_decision decision;
    struct gl_message error;
    struct gl_past_job job;
    struct gl_request *request = &job.sent.request;

    if (!gl_past_job_read(&outcomes->sbatch, cluster, row, line, &job, &error)) {
        *outcome = (struct gl_outcome){.is_malformed = true, .text = gl_format("%s", error.text)};
    } else if (!knows_a_partition(cluster, request->partitions)) {
        *outcome = (struct gl_outcome){.lost_partition = true, .gpus = job.gpus};
    } else {
        *outcome = (struct gl_outcome){.doubts = job.doubts, .gpus = job.gpus};
        request->default_choice = outcomes->default_choice;
        request->default_partitions = outcomes->default_partitions;
        if (outcomes->has_function || outcomes->selects_by[GL_COLUMN_USER])
            identify(outcomes, row->field[GL_COLUMN_USER].start, request);
        gl_decide_as_enforced(&outcomes->site, request, &decision);
        take_decision(&decision, outcome);
    }
    gl_sbatch_job_clear(&job.sent);
}

static void add(struct key *key, const void *bytes, size_t length)
{
    if (key->length + length <= KEY_MAX)
        memcpy(key->bytes + key->length, bytes, length);
    key->length += length;
}

static void make_key(const struct gl_outcomes *outcomes, const struct gl_row *row,
                     const struct gl_submit_line *line, struct key *key)
{
    static const bool always[GL_COLUMN_COUNT] = {[GL_COLUMN_PARTITION] = true,
                                                 [GL_COLUMN_REQUESTED] = true,
                                                 [GL_COLUMN_ALLOCATED] = true,
                                                 [GL_COLUMN_RESERVATION] = true,
                                                 [GL_COLUMN_CONSTRAINTS] = true};
    static const bool for_function[GL_COLUMN_COUNT] = {[GL_COLUMN_USER] = true,
                                                       [GL_COLUMN_ACCOUNT] = true,
                                                       [GL_COLUMN_QOS] = true,
                                                       [GL_COLUMN_TIME_LIMIT] = true,
                                                       [GL_COLUMN_NAME] = true};

    key->length = 0;
    for (enum gl_column column = 0; column < GL_COLUMN_COUNT; column++) {
        if (always[column] || outcomes->selects_by[column] ||
            (for_function[column] && outcomes->has_function))
            add(key, row->field[column].start, row->field[column].length + 1);
    }
    add(key, (const char[]){(char)line->client, (char)line->is_whole, (char)line->count}, 3);
    add(key, line->options, line->count * sizeof(struct gl_sbatch_option *));
    add(key, line->values, line->length);
}

/* Fibonacci hashing, eight bytes at a time. */
static uint64_t hash_of(struct key *key)
{
    uint64_t hash = 0;

    memset(key->bytes + key->length, 0, sizeof hash);
    for (size_t i = 0; i < key->length; i += sizeof hash) {
        uint64_t word = 0;

        memcpy(&word, key->bytes + i, sizeof word);
        hash = (hash ^ word) * UINT64_C(0x9e3779b97f4a7c15);
        hash ^= hash >> 32;
    }
    return hash;
}

const struct gl_outcome *gl_outcome_of(struct gl_outcomes *outcomes, const struct gl_row *row)
{
    const struct gl_span *id = &row->field[GL_COLUMN_JOB];
    struct gl_submit_line line;
    struct key key;

    /* The line of a heterogeneous job has all its parts. */
    gl_submit_line_read(&outcomes->index,
                        memchr(id->start, '+', id->length) ? gl_span_of("")
                                                           : row->field[GL_COLUMN_SUBMIT_LINE],
                        &line);
    make_key(outcomes, row, &line, &key);

    uint64_t hash = key.length <= KEY_MAX ? hash_of(&key) : 0;
    uint32_t *seen = &outcomes->seen[hash % SLOTS];
    struct slot *slot = &outcomes->slots[hash % SLOTS];
    struct gl_outcome *outcome = &outcomes->unkept;

    /* A request is kept only when it comes again, so one that never does costs no slot. */
    if (hash && *seen == hash >> 32) {
        outcome = &slot->outcome;
        if (slot->key_length == key.length && memcmp(slot->key, key.bytes, key.length) == 0)
            return outcome;
        slot->key_length = key.length;
        slot->key = memcpy(gl_need(realloc(slot->key, key.length)), key.bytes, key.length);
    }
    *seen = (uint32_t)(hash >> 32);
    free(outcome->text);
    decide(outcomes, row, &line, outcome);
    return outcome;
}
