/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "rules/rewrite/job.h"

#include "common/arithmetic.h"
#include "rules/cluster/shape.h"
#include "rules/rewrite/allowance.h"
#include "rules/rewrite/quirks.h"

enum {
    MAX_TYPES = 64
};

/* The types of GPU that a job could get, each once. */
struct types {
    size_t count;
    struct gl_span names[MAX_TYPES];
};

static bool is_gpu(const struct gl_gres *gres)
{
    return strcmp(gres->name, "gpu") == 0;
}

static void add_types(const struct gl_shape *shape, struct types *types)
{
    for (const struct gl_gres *gres = shape->gres; gres < shape->gres + shape->gres_count; gres++) {
        size_t i = 0;

        while (i < types->count && !gl_span_is(types->names[i], gres->type))
            i++;
        if (i == types->count && i < MAX_TYPES && is_gpu(gres))
            types->names[types->count++] = gl_span_of(gres->type);
    }
}

static bool gets_whole_nodes(const struct gl_job *job, const struct gl_partition *partition)
{
    const struct gl_cluster *cluster = job->site->cluster;

    return job->request->exclusive || partition->whole_nodes ||
           (job->request->core_spec && cluster && cluster->allows_core_spec);
}

uint64_t gl_policy_nodes(const struct gl_policy *policy)
{
    uint64_t nodes = 0;

    for (size_t i = 0; i < policy->kind_count; i++)
        nodes += policy->kinds[i].excluded ? 0 : policy->kinds[i].count;
    return nodes;
}

bool gl_job_is_enforced(const struct gl_job *job)
{
    for (size_t i = 0; i < job->policy_count; i++) {
        if (job->policies[i].settings.value[GL_SET_MODE] == GL_MODE_ENFORCE)
            return true;
    }
    return false;
}

bool gl_job_uses_gpus(const struct gl_job *job)
{
    for (size_t i = 0; job->whole_nodes && i < job->kind_count; i++) {
        if (job->kinds[i].on.shape->gpus && job->kinds[i].policy->whole_nodes)
            return true;
    }
    return job->form.wants_gpus || job->form.wants_gpu_share;
}

/* For Gpus= in the rules. */
static uint64_t gpus_on_node(const struct gl_job *job, const struct gl_policy *policy)
{
    const struct gl_form *form = &job->form;
    uint64_t whole = 0;
    uint64_t nodes = 0;

    for (size_t i = 0; policy->whole_nodes && i < policy->kind_count; i++)
        whole = gl_stricter(whole, policy->kinds[i].on.shape->gpus);
    if (whole || form->gpus_per_node || !form->wants_gpus)
        return whole ? whole : form->gpus_per_node;
    for (size_t i = 0; i < policy->kind_count; i++)
        nodes = gl_stricter(nodes, gl_nodes_needed(form, &policy->kinds[i].on));
    return gl_part_even(form, nodes ? nodes : gl_nodes_least(form, policy->candidate)).gpus;
}

static enum gl_rules_outcome apply_rules(const struct gl_job *job, const struct gl_policy *policy,
                                         const struct gl_span *types, size_t type_count,
                                         struct gl_settings *settings, struct gl_message *message)
{
    struct gl_request request = *job->request;
    struct gl_subject subject = {
        .request = &request,
        .form = &job->form,
        .partition = policy->candidate->partition->name,
        .reservation = policy->candidate->reservation_name,
        .gpu_types = types,
        .gpu_type_count = type_count,
        .gpus_on_node = (uint32_t)gl_min(gpus_on_node(job, policy), UINT32_MAX),
        .sets = policy->candidate->sets,
        .set_count = policy->candidate->set_count,
    };

    request.qos = policy->candidate->qos;
    if (gl_rules_have_function(job->site->rules))
        subject.totals = gl_job_totals(job, policy);
    return gl_rules_apply(job->site->rules, &subject, settings, message);
}

/* Leaves only the mode of settings that are not to be enforced, and tells whether they are. */
static bool enforce(struct gl_settings *settings, bool audit_as_enforce)
{
    uint64_t mode = settings->value[GL_SET_MODE];

    if (mode == GL_MODE_AUDIT && audit_as_enforce)
        settings->value[GL_SET_MODE] = GL_MODE_ENFORCE;
    else if (mode != GL_MODE_ENFORCE)
        *settings = (struct gl_settings){.value[GL_SET_MODE] = mode};
    return settings->value[GL_SET_MODE] == GL_MODE_ENFORCE;
}

static void take_stricter_caps(const struct gl_form *form, const struct gl_nodes *on,
                               struct gl_settings *caps, const struct gl_settings *other)
{
    static const enum gl_setting all[] = {GL_SET_MAX_CPUS_PER_GPU, GL_SET_MAX_MEM_PER_GPU};

    for (const enum gl_setting *cap = all; cap < all + sizeof all / sizeof *all; cap++) {
        uint64_t so_far = gl_allowance_per_gpu(form, on, caps, *cap);

        if (gl_stricter(so_far, gl_allowance_per_gpu(form, on, other, *cap)) != so_far) {
            caps->value[*cap] = other->value[*cap];
            caps->origin[*cap] = other->origin[*cap];
        }
    }
}

static void take_caps_of_types(const struct gl_job *job, const struct gl_policy *policy,
                               const struct gl_nodes *on, bool audit_as_enforce,
                               struct gl_settings *caps)
{
    struct types types;
    struct gl_settings settings;
    struct gl_message unused;

    types.count = 0;
    add_types(on->shape, &types);
    for (size_t t = 0; t < types.count; t++) {
        apply_rules(job, policy, &types.names[t], 1, &settings, &unused);
        if (enforce(&settings, audit_as_enforce))
            take_stricter_caps(&job->form, on, caps, &settings);
    }
}

/* A job that names no type gets the caps of the type that it lands on. */
static void find_caps_by_type(const struct gl_job *job, const struct gl_policy *policy,
                              bool audit_as_enforce, struct gl_pool *pool)
{
    struct gl_settings *caps = gl_pool_alloc(pool, policy->kind_count, sizeof *caps);

    for (size_t i = 0; caps && i < policy->kind_count; i++) {
        take_caps_of_types(job, policy, &policy->kinds[i].on, audit_as_enforce, &caps[i]);
        if (policy->kinds[i].on.shape->gpus)
            policy->kinds[i].caps = &caps[i];
    }
}

static void find_settings(const struct gl_job *job, struct gl_policy *policy, bool audit_as_enforce,
                          struct gl_pool *pool, struct gl_decision *decision)
{
    struct types types;
    struct gl_message message;

    types.names[0] = job->form.gpu_type;
    types.count = job->form.gpu_type.length > 0;
    if (!types.count && (job->form.wants_gpu_share || gpus_on_node(job, policy))) {
        for (size_t i = 0; i < policy->candidate->set_count; i++)
            add_types(policy->candidate->sets[i].shape, &types);
    }

    enum gl_rules_outcome outcome =
        apply_rules(job, policy, types.names, types.count, &policy->settings, &message);
    if (outcome == GL_RULES_LUA_FAILED)
        decision->log = message;
    if (enforce(&policy->settings, audit_as_enforce) && outcome == GL_RULES_REFUSED)
        *gl_decision_refuse(decision, (struct gl_cause){"LuaRules", NULL}) = message;

    bool may_get_others =
        !job->form.gpu_type.length && policy->kind_count > policy->candidate->set_count;

    if ((types.count > 1 || may_get_others) && gl_rules_may_refuse(job->site->rules))
        find_caps_by_type(job, policy, audit_as_enforce, pool);

    const struct gl_partition *partition = policy->candidate->partition;
    /* After an update, Slurm may run on any type a job that we think fits nowhere. */
    bool is_unfit = job->request->is_queued && !types.count && job->form.wants_gpus;

    for (size_t i = 0; is_unfit && i < partition->set_count; i++)
        take_caps_of_types(job, policy,
                           &(struct gl_nodes){policy->candidate, partition->sets[i].shape},
                           audit_as_enforce, &policy->settings);
}

struct gl_span gl_job_cap_type(const struct gl_job *job, const struct gl_kind *kind,
                               enum gl_setting cap)
{
    struct types types = {job->form.gpu_type.length > 0, {job->form.gpu_type}};
    struct gl_settings settings;
    struct gl_message unused;

    if (!types.count)
        add_types(kind->on.shape, &types);
    apply_rules(job, kind->policy, NULL, 0, &settings, &unused);
    if (settings.value[cap] == kind->caps->value[cap])
        return (struct gl_span){0};
    for (size_t i = 0; i < types.count; i++) {
        apply_rules(job, kind->policy, &types.names[i], 1, &settings, &unused);
        if (settings.value[cap] == kind->caps->value[cap])
            return types.names[i];
    }
    return (struct gl_span){0};
}

const char *gl_job_help(const struct gl_job *job, struct gl_cause cause)
{
    const char *help = NULL;

    /* Of several partitions, one in which the refusing line holds. */
    for (size_t i = 0; job->policies && i < job->policy_count; i++) {
        const struct gl_settings *settings = &job->policies[i].settings;

        for (enum gl_setting setting = 0; cause.origin && setting < GL_SETTING_COUNT; setting++) {
            if (settings->origin[setting] == cause.origin)
                return settings->help && *settings->help ? settings->help : NULL;
        }
        if (!help && settings->help && *settings->help)
            help = settings->help;
    }
    return help;
}

/* Whether so many nodes are in service that take an equal part of the job. */
static bool has_nodes_up(const struct gl_form *form, const struct gl_policy *policy, uint64_t nodes)
{
    struct gl_part part = gl_part_even(form, nodes);
    uint64_t up = 0;

    for (size_t i = 0; i < policy->kind_count && up < nodes; i++)
        up += gl_fits(form, &policy->kinds[i].on, part) ? policy->kinds[i].up : 0;
    return up >= nodes;
}

/* A node with reserved cores counts as down, but a job that needs it can run on the others. */
static void find_free_cores(const struct gl_form *form, struct gl_policy *policy)
{
    for (struct gl_kind *kind = policy->kinds; kind < policy->kinds + policy->kind_count; kind++) {
        struct gl_nodes left = {policy->candidate, kind->on.shape->unreserved};
        uint64_t nodes =
            left.shape && kind->up < kind->count ? gl_nodes_needed(form, &kind->on) : 0;

        if (nodes && (kind->required || !has_nodes_up(form, policy, nodes)) &&
            gl_fits(form, &left, gl_part_least(form, policy->candidate)))
            kind->free = left;
    }
}

static bool takes_less(const struct gl_form *form, const struct gl_nodes *on, struct gl_part part)
{
    if (!gl_form_may_take_less(form))
        return false;
    if (form->mixes_gpu_types)
        part.gpus = part.tasks = 1;
    else if (gl_form_may_lose_sockets(form))
        part.gpus = form->typed[GL_PER_SOCKET];
    else
        part.tasks = 1;
    return gl_fits(form, on, part);
}

/* Also drops the candidate's node sets that can hold no part of the job, which Lua is shown. */
static void find_kinds(struct gl_job *job, struct gl_candidate *candidate, struct gl_policy *policy)
{
    struct gl_part least = gl_part_least(&job->form, candidate);
    bool counts_system =
        candidate->partition->max_cpus_per_node &&
        gl_quirk_with(job, gl_only(GL_HAS_CPU_LIMIT_BY_NODE), GL_COUNT_SYSTEM_CORES);
    size_t set_count = 0;

    *policy = (struct gl_policy){.candidate = candidate,
                                 .kinds = job->kinds + job->kind_count,
                                 .whole_nodes = gets_whole_nodes(job, candidate->partition)};
    for (size_t i = 0; i < candidate->set_count; i++) {
        struct gl_node_set set = candidate->sets[i];
        struct gl_kind kind = {.on = {candidate, set.shape},
                               .free = {candidate, set.shape},
                               .policy = policy,
                               .caps = &policy->settings,
                               .count = set.nodes,
                               .up = set.nodes - set.down,
                               .required = set.required,
                               .usable = true};

        if (counts_system && !candidate->reservation)
            kind.system_cpus =
                set.shape->sockets * set.shape->cores_per_socket * set.shape->cpus_per_core -
                set.shape->cpus;
        policy->prefers_gpus |=
            candidate->preferred && gl_shape_gpus(set.shape, job->form.gpu_type);
        bool fits = gl_fits(&job->form, &kind.on, least);

        if (!fits && takes_less(&job->form, &kind.on, least)) {
            kind.count = kind.up = 0;
            kind.usable = false;
            kind.only_for_caps = true;
        }
        if (fits)
            candidate->sets[set_count++] = set;
        if (fits || kind.only_for_caps)
            policy->kinds[policy->kind_count++] = kind;
    }
    find_free_cores(&job->form, policy);
    candidate->set_count = set_count;
    job->kind_count += policy->kind_count;
    job->whole_nodes |= policy->kind_count && policy->whole_nodes;
}

/* A list of partitions is off if all are, and is audited unless all are enforced. */
static enum gl_mode common_mode(const struct gl_job *job)
{
    uint64_t mode = job->policies->settings.value[GL_SET_MODE];

    for (size_t i = 1; i < job->policy_count; i++) {
        if (job->policies[i].settings.value[GL_SET_MODE] != mode)
            return GL_MODE_AUDIT;
    }
    return (enum gl_mode)mode;
}

void gl_job_look_up(struct gl_job *job, bool audit_as_enforce, struct gl_pool *pool,
                    struct gl_decision *decision)
{
    const struct gl_site *site = job->site;
    struct gl_candidate *candidates = NULL;
    bool limits_memory = false;
    size_t sets = 0;
    /* For CPUs that no task needs, Slurm adds any nodes that the job's range allows. */
    uint32_t most_nodes =
        job->request->has_spare_cpus ? job->request->max_nodes : gl_form_most_nodes(&job->form);

    job->release = site->cluster ? site->cluster->slurm_release : 0;
    job->form.default_cpus_rise = job->request->history.default_cpus_rise;
    job->policy_count = gl_candidates_find(site->cluster, site->hostlist, job->request, most_nodes,
                                           pool, &candidates);
    for (size_t i = 0; i < job->policy_count; i++) {
        sets += candidates[i].set_count;
        job->form.task_per_core |=
            candidates[i].partition->task_per_core && job->request->tasks_per_core <= 1;
        job->form.default_cpus_rise |=
            i > 0 && job->default_cpus != candidates[i].partition->def_cpus_per_gpu;
        job->default_cpus = gl_max(job->default_cpus, candidates[i].partition->def_cpus_per_gpu);
        job->has_default_memory |= candidates[i].partition->def_mem_per_gpu > 0;
        limits_memory |= candidates[i].partition->max_mem_per_cpu > 0;
    }
    job->form.memory_is_mincpus =
        limits_memory &&
        gl_quirk_with(job, gl_only(GL_HAS_MEMORY_LIMIT_BY_CPU), GL_COUNT_MEMORY_AS_MINCPUS);
    job->policies = gl_pool_alloc(pool, job->policy_count, sizeof *job->policies);
    job->kinds = gl_pool_alloc(pool, sets, sizeof *job->kinds);
    if (pool->exhausted)
        return;
    for (size_t i = 0; i < job->policy_count; i++) {
        find_kinds(job, &candidates[i], &job->policies[i]);
        if (site->rules && !gl_rules_empty(site->rules) && !decision->refused)
            find_settings(job, &job->policies[i], audit_as_enforce, pool, decision);
    }
    job->mode = common_mode(job);
}
