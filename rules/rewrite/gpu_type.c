/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "rules/rewrite/gpu_type.h"

#include <inttypes.h>
#include <stdio.h>

#include "common/arithmetic.h"
#include "rules/cluster/tres.h"
#include "rules/rewrite/verify.h"

static const struct gl_policy *policy_for_untyped(const struct gl_job *job, enum gl_setting setting)
{
    if (!job->form.wants_gpus || job->form.gpu_type.length || job->form.mixes_gpu_types)
        return NULL;
    for (size_t i = 0; i < job->policy_count; i++) {
        if (job->policies[i].settings.value[setting])
            return &job->policies[i];
    }
    return NULL;
}

static void list_types(const struct gl_shape *shape, struct gl_message *list)
{
    for (const struct gl_gres *gres = shape->gres; gres < shape->gres + shape->gres_count; gres++) {
        if (strcmp(gres->name, "gpu") == 0 && gres->type[0] &&
            !gl_span_in_list(gl_span_of(gres->type), list->text))
            gl_message_append(list, "%s%s", list->text[0] ? "," : "", gres->type);
    }
}

/* A comma list: those that could hold the job, or else all of the partition's. */
static struct gl_message types_on_offer(const struct gl_policy *policy)
{
    const struct gl_partition *partition = policy->candidate->partition;
    struct gl_message list = {""};

    for (size_t i = 0; i < policy->kind_count; i++)
        list_types(policy->kinds[i].on.shape, &list);
    for (size_t i = 0; !policy->kind_count && i < partition->set_count; i++)
        list_types(partition->sets[i].shape, &list);
    return list;
}

void gl_require_type(const struct gl_job *job, struct gl_decision *decision)
{
    const struct gl_policy *policy = policy_for_untyped(job, GL_SET_REQUIRE_GPU_TYPE);

    for (; policy && policy < job->policies + job->policy_count; policy++) {
        struct gl_message types = types_on_offer(policy);
        struct gl_span rest = gl_span_of(types.text[0] ? types.text : "TYPE");
        struct gl_span first = gl_span_cut(&rest, ',');

        /* Where GPUs have no types, nobody could name one. */
        if (!policy->settings.value[GL_SET_REQUIRE_GPU_TYPE] ||
            (policy->kind_count && !types.text[0]))
            continue;

        struct gl_message *refusal = gl_decision_refuse(
            decision, gl_setting_cause(&policy->settings, GL_SET_REQUIRE_GPU_TYPE));
        gl_message_set(
            refusal,
            "partition %.100s needs the type of GPU. Name it, as with --gpus=%.*s:%" PRIu64,
            policy->candidate->partition->name, GL_SPAN_ARGS(first),
            gl_max(gl_max(job->form.gpus, job->form.gpus_per_node), 1));
        if (types.text[0])
            gl_message_append(refusal, ". On offer: %s", types.text);
        return;
    }
}

/* Rules may have a type in any letter case, but Slurm may not. */
static const char *as_nodes_spell(const struct gl_job *job, const char *type)
{
    for (const struct gl_kind *kind = job->kinds; kind < job->kinds + job->kind_count; kind++) {
        for (size_t i = 0; i < kind->on.shape->gres_count; i++) {
            if (gl_span_is_nocase(gl_span_of(type), kind->on.shape->gres[i].type))
                return kind->on.shape->gres[i].type;
        }
    }
    return NULL;
}

/* Puts the type into each entry for GPUs, in the given storage. False if that is too small. */
static bool add_type(const char **list, const char *type, char storage[GL_TRES_TEXT_MAX])
{
    struct gl_message typed = {""};
    bool changed = false;

    for (struct gl_span rest = gl_span_of(*list); rest.start;) {
        struct gl_span text = gl_span_cut(&rest, ',');
        struct gl_span unread = text;
        struct gl_tres entry;

        if (gl_tres_next(&unread, &entry) == GL_TRES_ENTRY && gl_span_is(entry.name, "gpu")) {
            gl_message_append(&typed, "%.*sgpu:%s%c%" PRIu64, (int)(entry.name.start - text.start),
                              text.start, type, memchr(text.start, '=', text.length) ? '=' : ':',
                              entry.count);
            changed = true;
        } else {
            gl_message_append(&typed, "%.*s", GL_SPAN_ARGS(text));
        }
        gl_message_append(&typed, "%s", rest.start ? "," : "");
    }
    if (!changed)
        return true;
    *list = storage;
    return snprintf(storage, GL_TRES_TEXT_MAX, "%s", typed.text) < GL_TRES_TEXT_MAX;
}

static bool has_room(const struct gl_job *job, const struct gl_policy *policy)
{
    uint64_t up = 0;
    uint64_t needed = 0;
    uint64_t required = 0;

    for (const struct gl_kind *kind = policy->kinds; kind < policy->kinds + policy->kind_count;
         kind++) {
        uint64_t nodes = gl_nodes_needed(&job->form, &kind->on);

        if (nodes && gl_kind_allows(kind, &job->form, nodes)) {
            up += kind->up;
            required += kind->required;
            needed = gl_max(needed, nodes);
        }
    }
    return needed && up >= needed && required >= policy->candidate->required;
}

/* Returns NULL, or why the job cannot have the type. */
static const char *try_type(const struct gl_job *job, const char *wanted, struct gl_job *typed,
                            bool audit_as_enforce, struct gl_pool *pool,
                            struct gl_decision *decision)
{
    static const char no_room[] = "too few of the nodes that it may use have enough of them";
    struct gl_request *request = gl_pool_alloc(pool, 1, sizeof *request);
    const char *type = as_nodes_spell(job, wanted);
    struct gl_message unused;

    for (size_t i = 0; i < job->policy_count; i++) {
        if (job->policies[i].candidate->uncertain)
            return "it is not certain which nodes it may use; name a type as with --gpus=TYPE:1";
        if (job->policies[i].kind_count &&
            !gl_span_is_nocase(gl_span_of(wanted), job->policies[i].settings.default_gpu_type))
            return "that is not the default in all its partitions; name a type as with "
                   "--gpus=TYPE:1";
    }
    if (!request || !type)
        return no_room;
    *request = *job->request;
    *typed = (struct gl_job){.site = job->site, .request = request};
    if (!add_type(&request->tres_per_job, type, decision->storage.typed[GL_PER_JOB]) ||
        !add_type(&request->tres_per_node, type, decision->storage.typed[GL_PER_NODE]) ||
        !add_type(&request->tres_per_socket, type, decision->storage.typed[GL_PER_SOCKET]) ||
        !add_type(&request->tres_per_task, type, decision->storage.typed[GL_PER_TASK]) ||
        !gl_form_of(request, &typed->form, &unused) || !typed->form.gpu_type.length)
        return "its options leave no place for a type; use --gpus";

    gl_job_look_up(typed, audit_as_enforce, pool, decision);
    for (size_t i = 0; !pool->exhausted && i < typed->policy_count; i++) {
        if (i < job->policy_count &&
            has_room(job, &job->policies[i]) != has_room(typed, &typed->policies[i]))
            return no_room;
    }
    return typed->kind_count ? NULL : no_room;
}

void gl_give_default_type(struct gl_job *job, bool audit_as_enforce, struct gl_pool *pool,
                          struct gl_decision *decision)
{
    const struct gl_policy *policy = policy_for_untyped(job, GL_SET_DEFAULT_GPU_TYPE);

    if (!policy)
        return;

    struct gl_job typed;
    const char *type = policy->settings.default_gpu_type;
    const char *fault = try_type(job, type, &typed, audit_as_enforce, pool, decision);

    if (fault) {
        decision->refused = false; /* Lua may have refused the type that the job does not get */
        gl_message_set(gl_decision_note(decision),
                       "the job does not get the default type of GPU, %s: %s", type, fault);
        return;
    }
    *job = typed;
    job->type_cause = gl_setting_cause(&policy->settings, GL_SET_DEFAULT_GPU_TYPE);
    gl_message_set(gl_decision_note(decision),
                   "the job gets GPUs of the default type, %s; name another as with --gpus=TYPE:1",
                   type);
}
