/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Warnings of settings that go against the nodes, or against a partition's own configuration. */
#include "cli/check/check.h"

#include <inttypes.h>
#include <string.h>

#include "common/arithmetic.h"
#include "rules/cluster/shape.h"
#include "rules/rewrite/estimate.h"

/* What holds for any job in one partition. */
struct scope {
    struct gl_check *check;
    const struct gl_partition *partition;
    struct gl_settings settings;
    bool has_gpus;
};

static void check_share(struct gl_check *check, const struct gl_rule *rule, enum gl_setting setting)
{
    const char *unit = setting == GL_SET_MEM_PER_GPU ? "M" : "";
    uint64_t asked = rule->settings.value[setting];
    uint64_t largest = 0;

    if (!asked || asked == GL_AUTO || rule->selections[GL_SELECT_GPUS].count)
        return;
    for (size_t i = 0; i < check->cluster->group_count; i++) {
        const struct gl_group *group = &check->cluster->groups[i];
        const struct gl_shape *shape = group->shape;

        if (shape->gpus && gl_check_reaches(rule, group))
            largest = gl_max(largest, (*unit ? shape->memory : shape->cpus) / shape->gpus);
    }
    if (largest && asked > largest)
        gl_check_warn(check, &rule->origin,
                      "%s=%" PRIu64 "%s would leave GPUs idle: these nodes have at most %" PRIu64
                      "%s for each",
                      gl_setting_name(setting), asked, unit, largest, unit);
}

static bool selects_whole_partition(const struct gl_rule *rule, const char *partition)
{
    const struct gl_selection *names = &rule->selections[GL_SELECT_PARTITION];

    for (enum gl_selector other = GL_SELECT_PARTITION + 1; other < GL_SELECTOR_COUNT; other++) {
        if (rule->selections[other].count)
            return false;
    }
    return !names->count ||
           gl_selection_has_name(names, GL_SELECT_PARTITION, gl_span_of(partition));
}

static struct scope scope_of(struct gl_check *check, const struct gl_partition *partition)
{
    struct scope scope = {.check = check, .partition = partition};
    const struct gl_rule *rule = NULL;

    for (size_t i = 0; (rule = gl_rules_line(check->rules, i)); i++) {
        if (selects_whole_partition(rule, partition->name))
            gl_settings_overlay(&scope.settings, &rule->settings);
    }
    for (size_t i = 0; i < partition->set_count; i++)
        scope.has_gpus |= partition->sets[i].shape->gpus > 0;
    return scope;
}

static void warn(const struct scope *scope, enum gl_setting setting, const char *cause)
{
    gl_check_warn(scope->check, scope->settings.origin[setting], "%s in partition %s: %s",
                  gl_setting_name(setting), scope->partition->name, cause);
}

static void check_default(const struct scope *scope, enum gl_setting share, enum gl_setting cap,
                          const char *name, uint64_t slurm_default)
{
    const uint64_t *value = scope->settings.value;
    struct gl_message cause;

    gl_message_set(&cause, "slurm.conf has %s=%" PRIu64, name, slurm_default);
    if (slurm_default && value[share] && value[share] != slurm_default) {
        gl_message_append(&cause, ", and this line wins over it");
        warn(scope, share, cause.text);
    } else if (!value[share] && value[cap] && slurm_default > value[cap]) {
        gl_message_append(&cause, ", which is above this cap; set %s", gl_setting_name(share));
        warn(scope, cap, cause.text);
    }
}

/* 0 for a node without whole GPUs: a job that names no type is not sized for MIG slices. */
static uint64_t share_on(const struct gl_shape *shape, enum gl_setting setting)
{
    for (size_t i = 0; i < shape->gres_count; i++) {
        if (strcmp(shape->gres[i].name, "gpu") == 0 && shape->gres[i].count &&
            gl_gres_slices(&shape->gres[i]) == GL_MIG_SLICES)
            return (setting == GL_SET_MEM_PER_GPU ? shape->memory : shape->cpus) /
                   gl_shape_cards(shape);
    }
    return 0;
}

static void check_auto(const struct scope *scope, enum gl_setting setting)
{
    const struct gl_partition *partition = scope->partition;
    const uint64_t *value = scope->settings.value;
    const char *unit = setting == GL_SET_MEM_PER_GPU ? "M" : " CPUs";
    struct gl_message nodes = {""};
    struct gl_message cause;
    uint64_t least = 0;
    uint64_t most = 0;

    for (size_t i = 0; i < partition->set_count; i++) {
        least = gl_stricter(least, share_on(partition->sets[i].shape, setting));
        most = gl_max(most, share_on(partition->sets[i].shape, setting));
    }
    if (value[setting] != GL_AUTO || least == most || value[GL_SET_REQUIRE_GPU_TYPE] ||
        value[GL_SET_DEFAULT_GPU_TYPE])
        return;
    for (size_t i = 0; i < partition->set_count; i++) {
        if (share_on(partition->sets[i].shape, setting) == least)
            gl_message_append(&nodes, "%s%s", nodes.text[0] ? "," : "",
                              partition->sets[i].shape->nodes);
    }
    gl_message_set(&cause,
                   "%s=auto in partition %s is sized for %.200s, with %" PRIu64
                   "%s for each GPU, though other nodes "
                   "have up to %" PRIu64 "%s. A job gets more if it names a GPU type or a feature",
                   gl_setting_name(setting), partition->name, nodes.text, least, unit, most, unit);
    gl_check_note(scope->check, scope->settings.origin[setting], cause.text);
}

static void check_default_type(const struct scope *scope)
{
    struct gl_span type = gl_span_of(scope->settings.default_gpu_type);

    for (size_t i = 0; i < scope->partition->set_count; i++) {
        const struct gl_shape *shape = scope->partition->sets[i].shape;

        for (size_t j = 0; j < shape->gres_count; j++) {
            if (gl_span_is_nocase(type, shape->gres[j].type))
                return;
        }
    }
    warn(scope, GL_SET_DEFAULT_GPU_TYPE, "no node there has that type");
}

static void check_memory(const struct scope *scope)
{
    static const char uncounted[] = "Slurm does not allocate memory there; add _Memory to "
                                    "SelectTypeParameters";
    const struct gl_partition *partition = scope->partition;
    const uint64_t *value = scope->settings.value;

    if (!partition->counts_memory) {
        if (value[GL_SET_MEM_PER_GPU])
            warn(scope, GL_SET_MEM_PER_GPU, uncounted);
        else if (value[GL_SET_MAX_MEM_PER_GPU])
            warn(scope, GL_SET_MAX_MEM_PER_GPU, uncounted);
        return;
    }
    check_auto(scope, GL_SET_MEM_PER_GPU);
    check_default(scope, GL_SET_MEM_PER_GPU, GL_SET_MAX_MEM_PER_GPU, "DefMemPerGPU",
                  partition->def_mem_per_gpu);
    if (value[GL_SET_MAX_MEM_PER_GPU] && !value[GL_SET_MEM_PER_GPU] &&
        !partition->def_mem_per_gpu && !partition->def_mem_per_cpu && !partition->def_mem_per_node)
        warn(scope, GL_SET_MAX_MEM_PER_GPU,
             "slurm.conf has no default, so a job that names no memory asks for a whole node's; "
             "set MemPerGpu");
}

static bool has_choice(const struct gl_shape *shape)
{
    return gl_has_choice_of_socket(&(struct gl_form){0}, shape);
}

static bool is_unlocated(const struct gl_shape *shape)
{
    return shape->sockets > 1 && !has_choice(shape);
}

static bool needs_offer(const struct gl_shape *shape)
{
    return shape->sockets == 1 && !shape->restricted_cores_per_gpu;
}

/* A host list of the partition's GPU nodes that pass the test; empty if none does. */
static struct gl_message nodes_where(const struct gl_partition *partition,
                                     bool (*test)(const struct gl_shape *))
{
    struct gl_message nodes = {""};

    for (size_t i = 0; i < partition->set_count; i++) {
        const struct gl_shape *shape = partition->sets[i].shape;

        if (shape->gpus && test(shape))
            gl_message_append(&nodes, "%s%s", nodes.text[0] ? "," : "", shape->nodes);
    }
    return nodes;
}

static void note_on_hold(const struct scope *scope, const char *cause)
{
    struct gl_message text;

    gl_message_set(&text, "Locality in partition %s: %s", scope->partition->name, cause);
    gl_check_note(scope->check, scope->settings.origin[GL_SET_LOCALITY], text.text);
}

/* Names the nodes on which, or because of which, a job is not held to a socket. */
static void check_hold(const struct scope *scope)
{
    struct gl_message unlocated = nodes_where(scope->partition, is_unlocated);
    struct gl_message single = nodes_where(scope->partition, needs_offer);
    bool holds = nodes_where(scope->partition, has_choice).text[0];
    struct gl_message cause;

    if (unlocated.text[0]) {
        gl_message_set(&cause,
                       "Slurm does not know on which sockets the GPUs of %.200s are, so it cannot "
                       "keep a job to one there; give Cores= in gres.conf",
                       unlocated.text);
        if (holds)
            note_on_hold(scope, cause.text);
        else
            warn(scope, GL_SET_LOCALITY, cause.text);
    }
    if (!holds || !single.text[0])
        return;
    /* With that, the scheduler itself can give such a node to a job that has enforce-binding. */
    if (scope->check->cluster->slurm_release >= 2405) {
        gl_message_set(&cause,
                       "some held jobs get its nodes of one socket only when the plugin offers "
                       "them. For the scheduler to use them itself, add to their line of "
                       "slurm.conf: NodeName=%.200s RestrictedCoresPerGPU=1",
                       single.text);
        warn(scope, GL_SET_LOCALITY, cause.text);
    } else {
        gl_message_set(&cause,
                       "some held jobs get %.200s, of one socket, only when the plugin offers "
                       "them. A partition of their own avoids that",
                       single.text);
        note_on_hold(scope, cause.text);
    }
}

static void check_partition(const struct scope *scope)
{
    const uint64_t *value = scope->settings.value;

    if (value[GL_SET_MODE] == GL_MODE_OFF || !scope->partition->set_count)
        return;
    if (!scope->has_gpus) {
        if (value[GL_SET_REQUIRE_GPU])
            warn(scope, GL_SET_REQUIRE_GPU, "no node there has a GPU, so no job could run");
        return;
    }
    if (value[GL_SET_SINGLE_NODE] && scope->partition->min_nodes > 1)
        warn(scope, GL_SET_SINGLE_NODE, "its MinNodes allows no job on one node");
    if (value[GL_SET_DEFAULT_GPU_TYPE])
        check_default_type(scope);
    if (scope->partition->whole_nodes)
        return;
    if (scope->settings.locality.level >= GL_LEVEL_SOCKET)
        check_hold(scope);
    check_auto(scope, GL_SET_CPUS_PER_GPU);
    check_default(scope, GL_SET_CPUS_PER_GPU, GL_SET_MAX_CPUS_PER_GPU, "DefCpuPerGPU",
                  scope->partition->def_cpus_per_gpu);
    check_memory(scope);
}

void gl_check_partitions(struct gl_check *check)
{
    const struct gl_rule *rule = NULL;

    for (size_t i = 0; (rule = gl_rules_line(check->rules, i)); i++) {
        check_share(check, rule, GL_SET_CPUS_PER_GPU);
        check_share(check, rule, GL_SET_MEM_PER_GPU);
    }
    for (size_t i = 0; i < check->cluster->partition_count; i++) {
        struct scope scope = scope_of(check, &check->cluster->partitions[i]);

        check_partition(&scope);
    }
}
